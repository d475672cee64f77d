package tests

import (
	"net/http"
	"strings"
	"testing"
)

func ruling(outcome string) object {
	return object{"outcome": outcome, "reason": "Checked the provider's dashboard.", "externalReference": "TICKET-7"}
}

func TestAResolutionIsLabelledAsTheOperatorsAndSettlesTheLimit(t *testing.T) {
	w := newWorld(t)
	limit, operator := w.limit(5, nil), w.operator.get("/auth/identity").text("apiKeyId")
	went, stayed := w.drop("went"), w.drop("stayed")
	w.operator.onEffect("notes", went, object{"note": "Asked Ann."}).
		is(201, "grade", "unknown", `evidence.#(source=="operator_note").summary`, "Asked Ann.", `evidence.#(source=="operator_note").actor.id`, operator)

	once := w.operator.with("Idempotency-Key", "i")
	for range 2 {
		once.onEffect("resolve", went, ruling("succeeded")).is(200, "grade", "acknowledged", "verification", "manual").says("guidance", "An operator found")
	}
	w.operator.post("/actions/invocations/"+stayed.text("id")+"/resolve", object{"outcome": "failed", "evidence": "Ann got nothing."}).
		is(200, "grade", "failed", "resolution.outcome", "failed", "resolution.evidence", "Ann got nothing.", "resolution.resolvedBy.id", operator)
	w.operator.get(limit).is(200, "consumed", 1, "reserved", 0)
	w.operator.onEffect("resolve", went, ruling("failed")).fails(409, "CONFLICT")

	equal(t, "events", w.events(went.text("id"))+", "+w.events(stayed.text("id")), "unknown succeeded, unknown failed")
	w.operator.get("/events?type=action.failed").is(200, "0.data.verification", "manual")
	equal(t, "words in the journal", strings.Contains(w.run("journal").stdout, "Ann "), false)
}

func TestWhatAResolutionMustSay(t *testing.T) {
	w := newWorld(t)
	lost := w.drop("k")
	for field, change := range map[string]object{
		"outcome": {"outcome": "maybe"}, "reason": {"reason": "   ok       "}, "externalReference": {"externalReference": ""},
		"partialEffect": {"partialEffect": "possible"}, "actualImpact": {"actualImpact": []object{{"dimension": "emails", "amount": 0}}},
	} {
		w.operator.onEffect("resolve", lost, merge(ruling("succeeded"), change)).blames(field)
	}
	w.operator.onEffect("notes", lost, object{"note": strings.Repeat("x", 2001)}).blames("note")
	w.operator.onEffect("resolve", lost, merge(ruling("succeeded"), object{"partialEffect": "none", "actualImpact": []object{{"dimension": "emails", "amount": 1}}})).is(200)
}

func TestTheKeyThatAskedNeitherResolvesNorReplays(t *testing.T) {
	w := newWorld(t)
	w.agent = w.key("--scopes", "actions:invoke,actions:read,actions:resolve")
	lost := w.drop("k")
	w.agent.onEffect("resolve", lost, ruling("failed")).fails(403, "AUTHORIZATION_ERROR")
	w.agent.onEffect("replay", lost, nil).fails(403, "AUTHORIZATION_ERROR")
	equal(t, "writes", w.provider.posts.Load(), 1)
}

func TestARecordOverridesAnOperatorAndCorrectsTheLimit(t *testing.T) {
	w := newWorld(t)
	limit, lost := w.limit(1, nil), w.lose("k")
	w.operator.onEffect("resolve", lost, ruling("failed")).is(200, "grade", "failed")
	w.operator.get(limit).is(200, "available", 1)

	w.provider.reads(nil)
	w.effect(w.graded(lost.text("id"), "confirmed").is(200, "resolution.outcome", "failed")).is(200, "verification", "provider")
	w.operator.get(limit).is(200, "consumed", 1, "available", 0)
	equal(t, "events", w.events(lost.text("id")), "unknown failed corrected")
	w.operator.get("/events?type=action.corrected").is(200, "0.data.previousGrade", "failed", "0.data.grade", "confirmed")
}

func TestALateAnswerOverridesAnOperator(t *testing.T) {
	for _, c := range []struct {
		ruled, grade, events string
		late                 http.HandlerFunc
		consumed             int
	}{
		{"succeeded", "failed", "unknown succeeded corrected", reply(422, ""), 0},
		{"succeeded", "acknowledged", "unknown succeeded", reply(200, `{"id":"abc"}`), 1},
		{"failed", "acknowledged", "unknown failed corrected", reply(200, `{"id":"abc"}`), 1},
		{"failed", "failed", "unknown failed", reply(422, ""), 0},
	} {
		t.Run(c.ruled+" then "+c.grade, func(t *testing.T) {
			w := newWorld(t)
			limit := w.limit(1, nil)
			w.provider.sends(func(rw http.ResponseWriter, r *http.Request) {
				w.exec(`UPDATE invocations SET replica_id = gen_random_uuid()`)
				id := w.agent.get("/actions/invocations").text("0.id")
				w.operator.onEffect("resolve", w.graded(id, "unknown"), ruling(c.ruled)).is(200)
				c.late(rw, r)
			})
			got := w.agent.invoke("open", "k", nil).is(200, "grade", c.grade)
			w.effect(got).is(200, "verification", "provider")
			w.operator.get(limit).is(200, "consumed", c.consumed, "reserved", 0)
			equal(t, "events", w.events(got.text("id")), c.events)
		})
	}
}

func TestAReplayUsesTheSameKeyAndSendsOnlyWhatNeverArrived(t *testing.T) {
	w := emptyWorld(t, "migrated")
	w.provider.Forgetful = false
	limit := w.populate().limit(2, nil)
	w.operator.onEffect("replay", w.lose("arrived"), nil).is(200, "grade", "acknowledged", "attempts.#.kind", []string{"dispatch", "replay"})
	w.sent(1)
	w.provider.reads(nil)
	dropped := w.drop("never arrived")
	for range 2 {
		w.operator.with("Idempotency-Key", "i").onEffect("replay", dropped, nil).is(200, "grade", "confirmed")
	}
	w.sent(2)
	equal(t, "writes", w.provider.posts.Load(), 4)
	w.operator.get(limit).is(200, "consumed", 2, "reserved", 0)
	equal(t, "events", w.events(dropped.text("id")), "unknown succeeded")
}

func TestAReplayIsOneAttemptAndNeverErasesDoubt(t *testing.T) {
	w := newWorld(t)
	limit, lost := w.limit(1, nil), w.drop("k")
	for _, refusal := range []http.HandlerFunc{reply(429, "{}"), reply(422, "{}"), outage} {
		w.provider.sends(refusal)
		w.operator.onEffect("replay", lost, nil).is(200, "grade", "unknown")
		w.operator.get(limit).is(200, "unknownExposure", 1)
	}
	w.operator.onEffect("reconcile", lost, nil).is(200, "grade", "unknown")
	equal(t, "writes", w.provider.posts.Load(), 4)
}

func TestWhenAReplayIsRefused(t *testing.T) {
	w := newWorld(t)
	refused := func(invocation answer, reason string) {
		t.Helper()
		writes := w.provider.posts.Load()
		equal(t, "reason", w.operator.onEffect("replay", invocation, nil).fails(409, "REPLAY_REFUSED").problem("details.reason"), reason)
		equal(t, "writes", w.provider.posts.Load(), writes)
	}
	refused(w.agent.invoke("open", "fine", nil), "not_unknown")
	refused(w.agent.invoke("gated", "unapproved", nil), "not_unknown")

	old := w.drop("old")
	w.exec(`UPDATE invocations SET attempts = jsonb_set(attempts::jsonb, '{0,startedAt}', to_jsonb(now() - interval '23 hours 55 minutes'))::json WHERE id = $1`, old.text("id"))
	refused(old, "replay_window_passed")

	lost := w.drop("k")
	putSecret(w.operator, "re_AnotherTeamsKey", "api.resend.com")
	refused(lost, "credential_changed")
	putSecret(w.operator, resendKey, "api.resend.com")

	w.operator.call("PATCH", "/actions/open", object{"enabled": false}).is(200)
	refused(lost, "action_disabled")
	w.operator.call("PATCH", "/actions/open", object{"enabled": true}).is(200)

	w.operator.post("/environment/halt", nil).is(200)
	w.operator.onEffect("replay", lost, nil).fails(409, "ENVIRONMENT_HALTED")
	w.operator.post("/environment/resume", nil).is(200)

	w.provider.reads(outage)
	release, replayed := w.provider.stall(t), make(chan answer)
	go func() { replayed <- w.operator.onEffect("replay", lost, nil) }()
	w.provider.await(t, 2)
	refused(lost, "write_in_flight")
	w.operator.onEffect("resolve", lost, ruling("failed")).fails(409, "CONFLICT")
	release()
	(<-replayed).is(200, "grade", "acknowledged")
}

func TestAReplayInALaterPeriodMustFitInThatPeriod(t *testing.T) {
	w := newWorld(t)
	limit, lost := w.limit(1, object{"period": "month"}), w.drop("k")
	w.rewrite(`UPDATE limit_counters SET period = 'month:2020-01'`)
	w.exec(`UPDATE invocations SET holds = jsonb_set(holds::jsonb, '{0,period}', '"month:2020-01"')::json`)
	w.agent.invoke("open", "this month's", nil).is(200, "grade", "confirmed")
	equal(t, "reason", w.operator.onEffect("replay", lost, nil).fails(409, "REPLAY_REFUSED").problem("details.reason"), "impact_limit_exceeded")

	w.operator.call("PATCH", limit, object{"amount": 2}).is(200)
	w.operator.onEffect("replay", lost, nil).is(200, "grade", "confirmed", "reservations.#.state", []string{"settled", "settled"})
	w.operator.get(limit).is(200, "consumed", 2, "reserved", 0)
}
