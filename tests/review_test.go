package tests

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
)

func (w *world) approval(invocation answer) answer {
	w.t.Helper()
	return w.agent.get("/approvals/" + invocation.text("approvalId"))
}

func TestAQuorumCountsPeople(t *testing.T) {
	w := newWorld(t)
	ann, bob := w.person("ann@example.com"), w.person("bob@example.com")
	w.policy(object{"requiredApprovals": 3})
	asked := w.agent.invoke("open", "k", nil).is(202)
	ann.decide("approve", asked, nil).is(200, "approval.status", "pending", "approval.approvedCount", 1, "approval.decidedBy", nil, "invocation.grade", "pending")
	w.key("--role", "approver", "--user", "ann@example.com").decide("approve", asked, nil).fails(409, "APPROVAL_ALREADY_DECIDED")
	w.approver.decide("approve", asked, nil).is(200, "approval.approvedCount", 2)
	w.key("--role", "approver").decide("approve", asked, nil).fails(409, "APPROVAL_ALREADY_DECIDED")

	// A stolen key's vote goes with the key.
	w.run("keys", "revoke", w.approver.key).succeeded(t)
	bob.decide("approve", asked, nil).is(200, "approval.status", "pending", "approval.approvedCount", 2, "approval.requiredApprovals", 3)
	w.sent(0)
	w.key("--role", "approver").decide("approve", asked, nil).is(200, "approval.votes.#", 3, "invocation.grade", "confirmed")
	w.sent(1)

	second := w.agent.invoke("open", "k2", nil)
	ann.decide("approve", second, nil).is(200)
	ann.decide("deny", second, object{"note": "On second thoughts."}).is(200, "approval.status", "denied", "approval.approvedCount", 0, "approval.decisionNote", "On second thoughts.")
}

func TestOnlyNamedApproversDecideAndAnEditEscapesNobody(t *testing.T) {
	w := newWorld(t)
	ann, bob := w.person("ann@example.com"), w.person("bob@example.com")
	w.policy(object{"approvers": []string{"ann@example.com"}, "condition": `input.subject == "for ann"`})
	w.policy(object{"approvers": []string{"bob@example.com"}, "condition": `input.subject == "for bob"`})
	asked := w.agent.invoke("open", "k", object{"subject": "for ann"})
	for _, outsider := range []client{bob, w.approver} {
		outsider.decide("deny", asked, nil).fails(403, "AUTHORIZATION_ERROR")
		outsider.decide("approve", asked, object{"input": email(object{"subject": "for bob"})}).fails(403, "AUTHORIZATION_ERROR")
	}
	edited := ann.decide("approve", asked, object{"input": email(object{"subject": "for bob"})}).
		is(200, "approval.status", "pending", "approval.requiredApprovals", 2, "approval.approvers", []string{"ann@example.com", "bob@example.com"}).
		says("approval.policyExplanation", `"for ann". Since the edit:`)
	seen := object{"requestDigest": edited.text("approval.requestDigest")}
	again := bob.decide("approve", asked, merge(object{"input": email(object{"subject": "for nobody"})}, seen)).is(200, "approval.status", "pending")
	ann.decide("approve", asked, object{"requestDigest": again.text("approval.requestDigest")}).
		is(200, "invocation.grade", "confirmed", "invocation.edit.from.subject", "for ann", "invocation.edit.to.subject", "for nobody")
}

func TestAnEditIsCheckedCountedAndSentInPlaceOfTheRequest(t *testing.T) {
	w := newWorld(t)
	limit := w.limit(10, nil)
	w.policy(object{"name": "no rivals", "matchActionName": "gated", "effect": "auto_deny", "condition": `"eve@rival.com" in recipients`})
	asked := w.agent.invoke("gated", "k", object{"text": "You get 120."})
	original := w.approval(asked).text("requestDigest")
	edit := func(fields object) answer { return w.approver.decide("approve", asked, object{"input": email(fields)}) }

	edit(object{"from": "ceo@mail.example.com"}).blames("input.from")
	w.approver.decide("approve", asked, object{"input": object{"text": "Only this."}}).blames("input.from")
	w.approver.decide("approve", asked, raw(`{"input": null}`)).blames("input")
	w.approver.decide("deny", asked, object{"input": email(nil)}).blames("input")
	equal(t, "names the policy", strings.Contains(edit(object{"cc": "eve@rival.com"}).fails(409, "CONFLICT").problem("message"), "no rivals"), true)
	w.approval(asked).is(200, "status", "pending", "requestDigest", original, "edit", nil, "votes.#", 0)

	changed := object{"text": "You get 50.", "cc": "Bob <bob@example.com>, ann@example.com"}
	done := edit(changed).is(200, "invocation.grade", "confirmed", "approval.payload.input.cc", []string{"bob@example.com"})
	equal(t, "sent", *w.provider.Emails()[0].Text, "You get 50.")
	w.operator.get(limit).is(200, "consumed", 2)
	w.effect(asked).is(200, "request.text", "You get 50.", "impact.0.amount", 2, "bindingDigest", done.text("approval.payload.bindingDigest"))
	for _, repeat := range []object{{"text": "You get 120."}, changed} {
		w.agent.invoke("gated", "k", repeat).is(200, "id", asked.text("id"), "edit.from.text", "You get 120.", "edit.to.text", "You get 50.").
			says("guidance", `changed cc to ["bob@example.com"] and text from "You get 120." to "You get 50."; after that edit, this was sent`)
	}
	w.agent.invoke("gated", "k", nil).fails(409, "OPERATION_KEY_REUSE")
	equal(t, "journal", w.story(asked.text("id")), "invocation.awaiting_approval invocation.edited invocation.sending action.succeeded")

	w.approver.decide("approve", w.agent.invoke("gated", "same", nil), object{"input": email(object{"to": "Ann <ann@example.com>"})}).is(200, "invocation.edit", nil)
	w.approver.decide("approve", w.agent.invoke("gated", "big", nil), object{"input": email(object{"to": addresses(0, 8)})}).is(200, "invocation.grade", "refused")
	w.sent(2)
}

func TestAnEditNeedsTheGreaterQuorumAndEarlierVotesLapse(t *testing.T) {
	w := newWorld(t)
	ann, bob := w.person("ann@example.com"), w.person("bob@example.com")
	w.policy(object{"matchActionName": "gated", "requiredApprovals": 2, "condition": `input.subject == "big"`})
	for i, subjects := range [][2]string{{"big", "small"}, {"small", "big"}} {
		asked := w.agent.invoke("gated", fmt.Sprint(i), object{"subject": subjects[0]})
		stale := object{"requestDigest": w.approval(asked).text("requestDigest")}
		if i == 0 {
			bob.decide("approve", asked, nil).is(200)
		}
		edited := ann.decide("approve", asked, object{"input": email(object{"subject": subjects[1]})}).
			is(200, "approval.status", "pending", "approval.requiredApprovals", 2, "approval.votes.#", 1)
		w.agent.invoke("gated", fmt.Sprint(i), object{"subject": subjects[0]}).is(202, "edit.to.subject", subjects[1])
		for _, ballot := range []object{{}, stale, {"input": email(nil)}} {
			equal(t, "field", bob.decide("approve", asked, ballot).fails(409, "CONFLICT").problem("details.field"), "requestDigest")
		}
		ann.decide("approve", asked, nil).fails(409, "APPROVAL_ALREADY_DECIDED")
		w.sent(i)
		bob.decide("approve", asked, object{"requestDigest": edited.text("approval.requestDigest")}).is(200, "invocation.grade", "confirmed")
		equal(t, "sent", w.provider.Emails()[i].Subject, subjects[1])
	}
}

func TestOfRacingEditsAndVotesOnlyWhatTwoPeopleSawIsSent(t *testing.T) {
	w := newWorld(t)
	other := w.serve()
	people := []client{w.person("a@example.com"), w.person("b@example.com").at(other), w.person("c@example.com"), w.person("d@example.com").at(other)}
	w.policy(object{"requiredApprovals": 2})
	for round := range 20 {
		asked := w.agent.invoke("open", fmt.Sprint(round), object{"subject": "asked"})
		seen := w.approval(asked).text("requestDigest")
		var plain atomic.Int64
		inParallel(4, 4, func(i int) {
			ballot := object{"requestDigest": seen}
			if i < 2 {
				ballot["input"] = email(object{"subject": fmt.Sprint("edit ", i)})
			}
			if people[i].decide("approve", asked, ballot).status == 200 && i >= 2 {
				plain.Add(1)
			}
		})
		if now := w.approval(asked); plain.Load() == 2 {
			now.is(200, "status", "approved", "edit", nil)
		} else {
			now.is(200, "status", "pending", "approvedCount", 1).says("payload.input.subject", "edit")
		}
	}
	for _, sent := range w.provider.Emails() {
		equal(t, "subject", sent.Subject, "asked")
	}
}

func TestARequestThatWasJustDeniedSaysSo(t *testing.T) {
	w := newWorld(t)
	first, twin := w.agent.invoke("gated", "1", nil), w.agent.invoke("gated", "2", nil)
	w.approver.decide("deny", first, object{"note": "No."}).is(200, "approval.deniedBefore", nil)
	for _, again := range []answer{twin, w.agent.invoke("gated", "3", object{"to": "Ann <ann@example.com>"})} {
		w.approval(again).is(200, "deniedBefore.approvalId", first.text("approvalId"), "deniedBefore.note", "No.")
	}
	w.approval(w.agent.invoke("gated", "4", object{"text": "Other"})).is(200, "deniedBefore", nil)

	w.run("environments", "create", "staging").succeeded(t)
	setUp(w.key("--role", "operator", "--env", "staging"))
	stranger := w.key("--env", "staging")
	stranger.get("/approvals/"+stranger.invoke("gated", "1", nil).text("approvalId")).is(200, "deniedBefore", nil)
	w.exec(`UPDATE approvals SET decided_at = now() - interval '25 hours' WHERE status = 'denied'`)
	w.approval(twin).is(200, "deniedBefore", nil)
}

func TestFreeStandingApprovals(t *testing.T) {
	w := newWorld(t)
	ask := func(c client, body string) answer { return c.post("/approvals", raw(body)) }
	const body = `{"title": "Deploy?", "payload": {"build": 12345678901234567890, "to": "eu"}}`
	asked := ask(w.agent.with("Idempotency-Key", "i"), body).is(201, "kind", "custom", "status", "pending", "requiredApprovals", 1).says("payload", "12345678901234567890")
	ask(w.agent.with("Idempotency-Key", "i"), body).is(201, "id", asked.text("id"))
	path := "/approvals/" + asked.text("id")
	w.approver.post(path+"/approve", object{"input": object{"build": 1}}).blames("input")
	w.approver.post(path+"/deny", nil).is(200, "approval.status", "denied")
	again := ask(w.agent, `{"payload": {"to": "eu", "build": 12345678901234567890}, "title": "Deploy?"}`).is(201, "deniedBefore.approvalId", asked.text("id"))

	w.exec(`UPDATE approvals SET expires_at = now() WHERE status = 'pending'`)
	w.agent.get("/approvals/"+again.text("id")+"?waitSeconds=55").is(200, "status", "expired", "decisionOrigin", "system")
	w.operator.get("/events?type=approval.expired").is(200, "0.data.kind", "custom", "0.data.title", "Deploy?", "0.data.invocationId", nil)

	both := w.key("--scopes", "approvals:write,approvals:decide")
	both.post("/approvals/"+ask(both, body).is(201).text("id")+"/approve", nil).fails(403, "AUTHORIZATION_ERROR")
	for field, bad := range map[string]string{"title": `{}`, "payload": `{"title": "t", "payload": []}`, "expiresInSeconds": `{"title": "t", "expiresInSeconds": 59}`} {
		ask(w.agent, bad).blames(field)
	}
}

func TestAnEditableFreeStandingApprovalFollowsTheRulesOfAnEdit(t *testing.T) {
	w := newWorld(t)
	ann, bob := w.person("ann@example.com"), w.person("bob@example.com")
	w.policy(object{"name": "never all", "matchKind": "custom", "matchActionName": nil, "effect": "auto_deny", "condition": `input.input.hosts > 100`})
	w.policy(object{"matchKind": "custom", "matchActionName": nil, "requiredApprovals": 2, "condition": `input.input.hosts > 10`})
	question := func(payload string) answer {
		return w.agent.post("/approvals", raw(`{"title": "Restart?", "payload": `+payload+`}`))
	}
	ask := func(hosts int) (path, digest string) {
		asked := question(fmt.Sprintf(`{"editable": true, "\u0069nput": {"zone": "eu", "hosts": %d}, "tool": "restart"}`, hosts)).is(201)
		return "/approvals/" + asked.text("id"), asked.text("requestDigest")
	}
	edit := func(hosts int) object { return object{"input": object{"hosts": hosts, "zone": "eu"}} }

	for _, hosts := range [][2]int{{50, 5}, {5, 50}} {
		path, stale := ask(hosts[0])
		if hosts[0] > 10 {
			bob.post(path+"/approve", nil).is(200, "approval.status", "pending")
		}
		equal(t, "names the policy", strings.Contains(ann.post(path+"/approve", edit(500)).fails(409, "CONFLICT").problem("message"), "never all"), true)
		w.agent.get(path).is(200, "edit", nil, "requestDigest", stale)
		edited := ann.post(path+"/approve", edit(hosts[1])).is(200, "approval.status", "pending", "approval.requiredApprovals", 2, "approval.votes.#", 1)
		for _, ballot := range []object{{}, {"requestDigest": stale}} {
			equal(t, "field", bob.post(path+"/approve", ballot).fails(409, "CONFLICT").problem("details.field"), "requestDigest")
		}
		bob.post(path+"/approve", object{"requestDigest": edited.text("approval.requestDigest")}).is(200, "approval.status", "approved")
		w.agent.get(path).is(200, "edit.from.hosts", hosts[0], "edit.to.hosts", hosts[1], "payload.input.hosts", hosts[1], "payload.@keys", []string{"editable", "input", "tool"})
		_, digest := ask(hosts[1])
		equal(t, "digest", edited.text("approval.requestDigest"), digest)
		equal(t, "journal", w.story(strings.TrimPrefix(path, "/approvals/")), "approval.requested "+map[int]string{50: "approval.voted "}[hosts[0]]+"approval.edited approval.voted approval.approved")
	}
	same, _ := ask(5)
	ann.post(same+"/approve", edit(5)).is(200, "approval.status", "approved", "approval.edit", nil)

	// A policy that comes later judges the request as it has been edited.
	into, _ := ask(5)
	outOf, _ := ask(60)
	seen := object{"requestDigest": ann.post(into+"/approve", edit(60)).is(200).text("approval.requestDigest")}
	w.policy(object{"matchKind": "custom", "matchActionName": nil, "effect": "auto_deny", "condition": `input.input.hosts == 60`, "priority": 1})
	bob.post(into+"/approve", seen).is(200, "approval.status", "denied", "approval.decisionOrigin", "policy")
	ann.post(outOf+"/approve", edit(6)).is(200, "approval.status", "pending", "approval.payload.input.hosts", 6)

	for _, payload := range []string{`{"input": {"hosts": 1}}`, `{"editable": "true", "input": {"hosts": 1}}`, `{"editable": true, "input": [1]}`} {
		ann.post("/approvals/"+question(payload).is(201).text("id")+"/approve", edit(2)).blames("input")
	}
	question(`{"editable": true, "input": {"amount": 1}, "amount": 1}`).blames("payload.amount")
}

func TestAHoldLeavesTimeToCancel(t *testing.T) {
	w := newWorld(t)
	limit := w.limit(5, nil)
	w.operator.call("PATCH", "/actions/gated", object{"holdSeconds": 3600}).is(200, "holdSeconds", 3600)
	w.operator.call("PATCH", "/actions/open", object{"holdSeconds": 1}).is(200)
	w.operator.call("PATCH", "/actions/open", object{"holdSeconds": -1}).blames("holdSeconds")
	asked := w.agent.invoke("gated", "k", nil)
	cancel := "/actions/invocations/" + asked.text("id") + "/cancel"
	w.approver.post(cancel, nil).fails(403, "AUTHORIZATION_ERROR")
	w.approver.decide("approve", asked, nil).is(200, "invocation.status", "running").says("invocation.guidance", "can be cancelled until then")

	// Neither a resume nor a timer that fires early ends it.
	w.operator.post("/environment/halt", nil).is(200)
	w.exec(`UPDATE invocations SET due_at = NULL`)
	w.operator.post("/environment/resume", nil).is(200)
	eventually(t, "it to be held again", func() bool {
		return w.count(`SELECT count(*) FROM invocations WHERE due_at > now() + interval '59 minutes'`) == 1
	})
	w.operator.get(limit).is(200, "available", 5)
	w.approver.post(cancel, nil).is(200, "grade", "refused")

	w.graded(w.agent.invoke("open", "brief", nil).is(200, "grade", "pending").text("id"), "confirmed")
	equal(t, "sent after the hold", w.count(`SELECT count(*) FROM invocations WHERE (attempts->0->>'startedAt')::timestamptz >= created_at + interval '1 s'`), 1)
	w.sent(1)
}
