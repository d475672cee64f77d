package tests

import (
	"fmt"
	"strings"
	"sync"
	"testing"
)

func TestDenialReachesTheModelAndIsFinal(t *testing.T) {
	w := newWorld(t)
	asked := w.agent.invoke("gated", "k", nil)
	w.approver.decide("deny", asked, object{"note": strings.Repeat("x", 1001)}).blames("note")
	w.approver.decide("deny", asked, object{"note": "Wrong customer."}).is(200, "approval.status", "denied", "approval.votes.0.decision", "deny")
	w.approver.decide("approve", asked, nil).fails(409, "APPROVAL_ALREADY_DECIDED")
	w.agent.invoke("gated", "k", nil).
		is(200, "status", "denied", "grade", "denied", "error", nil, "decision.code", "HUMAN_DENIED").says("guidance", `"Wrong customer."`)
	w.effect(asked).is(200, "stage", "rejected", "rejectionReason", "approval_denied", "verification", "not_dispatched")
	equal(t, "journal", w.story(asked.text("id")), "invocation.awaiting_approval action.failed")
	w.sent(0)
}

func TestApprovalsExpireByThemselves(t *testing.T) {
	w := newWorld(t)
	w.operator.call("PATCH", "/actions/gated", object{"approvalExpiresInSeconds": 1}).is(200)
	asked := w.agent.invoke("gated", "k", nil)
	w.agent.get("/approvals/"+asked.text("approvalId")+"?waitSeconds=999").is(200, "status", "expired", "decisionOrigin", "system", "decidedBy", nil)
	w.agent.get("/actions/invocations/"+asked.text("id")).is(200, "status", "expired", "grade", "refused", "decision.code", "APPROVAL_EXPIRED")
	w.approver.decide("approve", asked, nil).fails(409, "APPROVAL_ALREADY_DECIDED")
	w.sent(0)
}

func TestAnOverdueApprovalCannotBeApprovedBeforeItsTimerFires(t *testing.T) {
	w := newWorld(t)
	asked := w.agent.invoke("gated", "k", nil)
	w.exec(`UPDATE approvals SET expires_at = now()`)
	w.approver.decide("approve", asked, nil).fails(409, "APPROVAL_ALREADY_DECIDED")
	w.agent.get("/actions/invocations/"+asked.text("id")).is(200, "status", "expired")
	w.sent(0)
}

func TestALongPollHearsOfADecisionOnAnotherReplica(t *testing.T) {
	w := newWorld(t)
	other, asked := w.agent.at(w.serve()), w.agent.invoke("gated", "k", nil)
	path := "/approvals/" + asked.text("approvalId")

	heard := make(chan answer)
	go func() { heard <- other.get(path + "?waitSeconds=55") }()
	other.get(path+"?waitSeconds=1").is(200, "status", "pending")
	w.approver.decide("approve", asked, nil).is(200)
	// Had the first poll merely run out, this later one would be answered before it.
	later := make(chan answer, 1)
	go func() {
		later <- other.get("/approvals/" + w.agent.invoke("gated", "k2", nil).text("approvalId") + "?waitSeconds=30")
	}()
	select {
	case got := <-heard:
		got.is(200, "status", "approved")
	case <-later:
		t.Error("the poll was not woken")
	}
	w.approver.decide("deny", w.agent.invoke("gated", "k2", nil), nil).is(200)
	if !t.Failed() {
		(<-later).is(200, "status", "denied")
	}
	other.get("/approvals/apr_absent?waitSeconds=55").fails(404, "NOT_FOUND")
}

func TestWhoeverAskedNeverDecides(t *testing.T) {
	w := newWorld(t)
	for _, person := range []string{"Ann@example.com", "bo@example.com"} {
		w.run("users", "create", person, "--role", "approver").succeeded(t)
	}
	both := w.key("--scopes", "actions:invoke, approvals:decide", "--user", "ann@example.com")
	asked := both.invoke("gated", "k", nil).is(202)

	rotated := w.client(w.run("keys", "rotate", both.key).succeeded(t))
	for _, verb := range []string{"approve", "deny"} {
		both.decide(verb, asked, nil).fails(403, "AUTHORIZATION_ERROR")
		rotated.decide(verb, asked, nil).fails(403, "AUTHORIZATION_ERROR")
		w.key("--role", "approver", "--user", "ANN@example.com").decide(verb, asked, nil).fails(403, "SELF_APPROVAL_NOT_ALLOWED")
	}
	bo := w.key("--role", "approver", "--user", "bo@example.com")
	bo.decide("approve", asked, object{"requestDigest": "00"}).fails(409, "CONFLICT")
	w.sent(0)
	bo.decide("approve", asked, nil).is(200, "invocation.grade", "confirmed")
}

func TestRacingDecisionsHaveOneWinner(t *testing.T) {
	w := newWorld(t)
	servers, approved := []*process{w.server, w.serve()}, 0
	for round := range 15 {
		asked, answers := w.agent.invoke("gated", fmt.Sprint(round), nil), make([]answer, 6)
		var racers sync.WaitGroup
		for i := range answers {
			racers.Go(func() { answers[i] = w.approver.at(servers[i%2]).decide([]string{"approve", "deny"}[i/3], asked, nil) })
		}
		racers.Wait()
		winners := 0
		for i, a := range answers {
			if a.status != 200 {
				a.fails(409, "APPROVAL_ALREADY_DECIDED")
				continue
			}
			winners, approved = winners+1, approved+1-i/3
		}
		equal(t, "winners", winners, 1)
	}
	w.sent(approved)
}

func TestWaitingWorkMeetsTheRulesOfTheMomentItIsSent(t *testing.T) {
	for name, c := range map[string]struct {
		change func(w *world)
		reason string
	}{
		"action disabled": {func(w *world) { w.operator.call("PATCH", "/actions/gated", object{"enabled": false}).is(200) }, "action_disabled"},
		"action replaced": {func(w *world) {
			w.operator.call("DELETE", "/actions/gated", nil).is(200)
			w.operator.post("/actions", action("gated", nil)).is(201)
		}, "action_disabled"},
		"sender removed": {func(w *world) {
			w.operator.call("PATCH", "/actions/gated", object{"adapter": adapter("sales@mail.example.com")}).is(200)
		}, "action_changed"},
		"key revoked":    {func(w *world) { w.run("keys", "revoke", w.agent.key).succeeded(w.t) }, "authority_revoked"},
		"secret deleted": {func(w *world) { w.operator.call("DELETE", "/secrets/RESEND_KEY", nil).is(200) }, "credential_unavailable"},
		"host removed":   {func(w *world) { putSecret(w.operator, resendKey, ".api.resend.com") }, "credential_unavailable"},
		"limit added":    {func(w *world) { w.limit(0, nil) }, "impact_limit_exceeded"},
		"request altered in the database": {func(w *world) {
			w.exec(`UPDATE invocations SET request = replace(request::text, 'ann@', 'eve@')::json`)
			w.exec(`UPDATE invocations SET request_digest = sha256(convert_to(adapter, 'UTF8') || '\x00'::bytea || convert_to(request::text, 'UTF8'))`)
		}, "binding_mismatch"},
		"sender added": {func(w *world) {
			w.operator.call("PATCH", "/actions/gated", object{"name": "renamed", "adapter": adapter("sales@mail.example.com", "support@mail.example.com")}).is(200)
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			asked := w.agent.invoke("gated", "k", nil).is(202)
			c.change(w)
			decided := w.approver.decide("approve", asked, nil)
			if c.reason == "" {
				decided.is(200, "invocation.grade", "confirmed")
				return
			}
			decided.is(200, "invocation.grade", "refused", "invocation.status", "failed").says("invocation.error", "Dispatch refused ("+c.reason+"): ")
			w.effect(asked).is(200, "rejectionReason", c.reason, "attempts.#", 0)
			equal(t, "calls to the provider", w.provider.posts.Load(), 0)
		})
	}
}

func TestOneKeyCannotBuryTheApprovers(t *testing.T) {
	w := newWorld(t)
	statuses := make([]int, 1010)
	inParallel(32, len(statuses), func(i int) { statuses[i] = w.agent.invoke("gated", fmt.Sprint(i), nil).status })
	equal(t, "answers", fmt.Sprint(tally(statuses)), "map[202:1000 429:10]")

	w.key().invoke("gated", "another key", nil).is(202)
	w.approver.post("/approvals/"+w.approver.get("/approvals?offset=1").text("0.id")+"/deny", nil).is(200)
	w.agent.invoke("gated", "room again", nil).is(202)
}

func inParallel(workers, tasks int, task func(i int)) {
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			for i := worker; i < tasks; i += workers {
				task(i)
			}
		})
	}
	group.Wait()
}

func tally[T comparable](values []T) map[T]int {
	counts := map[T]int{}
	for _, value := range values {
		counts[value]++
	}
	return counts
}

func TestAHaltHoldsApprovedWorkUntilTheResume(t *testing.T) {
	w := newWorld(t)
	other := w.agent.at(w.serve())
	other.invoke("open", "warms its rules", nil).is(200)
	asked := w.agent.invoke("gated", "k", nil)

	w.operator.post("/environment/resume", nil).fails(409, "CONFLICT")
	w.operator.post("/environment/halt", object{"reason": "A loop"}).is(200, "halted", true, "haltedReason", "A loop")
	w.operator.post("/environment/halt", nil).fails(409, "CONFLICT")
	other.invoke("open", "during", nil).fails(409, "ENVIRONMENT_HALTED")
	other.invoke("gated", "during", nil).fails(409, "ENVIRONMENT_HALTED")
	w.approver.decide("approve", asked, nil).is(200, "invocation.status", "running").says("invocation.guidance", "halted")
	w.operator.post("/actions", action("configuring-goes-on", nil)).is(201)
	w.sent(1)

	w.operator.post("/environment/resume", nil).is(200, "halted", false, "haltedReason", nil)
	w.graded(asked.text("id"), "confirmed")
	other.invoke("open", "during", nil).is(200, "grade", "confirmed")
	w.sent(3)
	equal(t, "journal", w.story(other.get("/environment").text("id")), "environment.created environment.halted environment.resumed")
}
