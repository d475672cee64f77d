package tests

import (
	"sync/atomic"
	"testing"
)

func (c client) preview(fields object) answer {
	c.t.Helper()
	return c.post("/actions/open/previews", object{"input": email(fields)})
}

func (c client) invokeWith(action string, fields, more object) answer {
	c.t.Helper()
	return c.post("/actions/"+action+"/invoke", merge(object{"input": email(fields)}, more))
}

func bound(preview answer) object { return object{"previewId": preview.text("id")} }

func dependsOn(other answer, outcome string) []object {
	return []object{{"effect": other.text("effectId"), "outcome": outcome}}
}

func TestAPreviewServesOneInvocationOfJustItsRequest(t *testing.T) {
	w := newWorld(t)
	limit := w.limit(1, nil)
	keyed := w.agent.with("Idempotency-Key", "p")
	shown := keyed.preview(object{"to": "Ann <ann@example.com>"}).is(201, "request.to", []string{"ann@example.com"}, "expired", false, "effectId", nil,
		"allowances.0.available", 1, "allowances.0.requested", 1, "allowances.0.sufficient", true, "blocks.#.type", []string{"fields", "fields", "impact", "limitations"})
	keyed.preview(object{"to": "Ann <ann@example.com>"}).is(201, "id", shown.text("id"))
	w.agent.preview(object{"to": addresses(0, 2)}).is(201, "allowances.0.sufficient", false)
	w.agent.preview(object{"to": ""}).blames("input.to")
	w.operator.get(limit).is(200, "available", 1)
	equal(t, "calls", w.provider.gets.Load()+w.provider.posts.Load(), 0)

	equal(t, "field", w.agent.invokeWith("open", object{"text": "Other"}, bound(shown)).fails(409, "PREVIEW_MISMATCH").problem("details.field"), "request")
	equal(t, "field", w.agent.invokeWith("gated", nil, bound(shown)).fails(409, "PREVIEW_MISMATCH").problem("details.field"), "action")
	w.run("environments", "create", "staging").succeeded(t)
	w.key("--env", "staging").get("/actions/previews/"+shown.text("id")).fails(404, "NOT_FOUND")

	var used atomic.Pointer[answer]
	replicas := []client{w.agent, w.agent.at(w.serve())}
	inParallel(8, 8, func(i int) {
		if got := replicas[i%2].invokeWith("open", nil, bound(shown)); got.status != 200 {
			got.fails(409, "PREVIEW_ALREADY_USED")
		} else if used.Swap(&got) != nil {
			t.Error("it served two")
		}
	})
	w.sent(1)
	w.effect(*used.Load()).is(200, "previewId", shown.text("id"), "preview.effectId", used.Load().text("effectId"), "bindingDigest", shown.text("bindingDigest"))
	w.agent.invokeWith("open", nil, merge(bound(shown), object{"operationKey": used.Load().text("operationKey")})).is(200, "id", used.Load().text("id"))
}

func TestAPreviewExpiresAndSoDoesWhatIsBoundToIt(t *testing.T) {
	w := newWorld(t)
	stale := w.agent.post("/actions/gated/previews", object{"input": email(nil), "ttlSeconds": 60}).is(201)
	w.operator.call("PATCH", "/actions/gated", object{"approvalExpiresInSeconds": 9000}).is(200)
	equal(t, "field", w.agent.invokeWith("gated", nil, bound(stale)).fails(409, "PREVIEW_MISMATCH").problem("details.field"), "actionVersion")
	refresh := func(of answer) answer { return w.agent.post("/actions/previews/"+of.text("id")+"/refresh", nil) }
	expired := refresh(stale).is(201, "supersedes", stale.text("id"))
	w.exec(`UPDATE previews SET expires_at = now() - interval '8 days'`)
	w.agent.get("/actions/previews/"+expired.text("id")).is(200, "expired", true)
	w.agent.invokeWith("gated", nil, bound(expired)).fails(409, "PREVIEW_EXPIRED")

	w.operator.call("PATCH", "/actions/open", object{"holdSeconds": 3600}).is(200)
	w.agent.invokeWith("open", nil, bound(w.agent.preview(nil))).fails(409, "PREVIEW_EXPIRED")

	fresh := refresh(expired)
	asked := w.agent.invokeWith("gated", nil, bound(fresh)).is(202)
	w.approval(asked).is(200, "expiresAt", fresh.text("expiresAt"), "payload.previewId", fresh.text("id"))
	w.exec(`UPDATE invocations SET lineage = (lineage::jsonb || jsonb_build_object('previewExpiresAt', now()))::json`)
	w.approver.decide("approve", asked, nil).is(200, "invocation.grade", "refused").says("invocation.error", "preview_expired")
	w.operator.call("DELETE", "/actions/gated", nil).is(200)
	refresh(fresh).fails(409, "CONFLICT")

	// Only the unused ones are purged.
	w.exec(`UPDATE previews SET expires_at = now() - interval '8 days'`)
	w.server.stop()
	w.restart()
	eventually(t, "the purge", func() bool { return w.count(`SELECT count(*) FROM previews`) == 1 })
	w.effect(asked).is(200, "preview.id", fresh.text("id"))
}

func TestADependencyMustHoldWhenAskedAndAgainWhenSent(t *testing.T) {
	w := newWorld(t)
	sent, waiting := w.agent.invoke("open", "sent", nil), w.agent.invoke("gated", "waiting", nil)
	w.provider.reads(outage)
	lost := w.lose("lost")
	w.provider.sends(nil)
	for actual, other := range map[string]answer{"not_dispatched": waiting, "unknown": lost, "succeeded": sent, "": {body: `{"data":{"effectId":"eff_none"}}`}} {
		refusal := w.agent.invokeWith("open", nil, object{"operationKey": "k", "dependsOn": dependsOn(other, "failed")}).fails(409, "DEPENDENCY_UNRESOLVED")
		equal(t, "actual", refusal.problem("details.unmet.0.actual"), actual)
	}
	w.agent.invokeWith("open", nil, object{"dependsOn": dependsOn(sent, "confirmed")}).blames("dependsOn[0].outcome")

	w.operator.onEffect("resolve", lost, ruling("failed")).is(200)
	fallback := w.agent.invokeWith("gated", nil, object{"operationKey": "k", "dependsOn": append(dependsOn(sent, "succeeded"), dependsOn(lost, "failed")...)}).is(202)
	w.provider.reads(nil)
	w.operator.onEffect("reconcile", lost, nil).is(200, "grade", "confirmed")
	w.approver.decide("approve", fallback, nil).is(200, "invocation.grade", "refused")
	w.effect(fallback).is(200, "rejectionReason", "dependency_unresolved", "dependsOn.1", object{"effectId": lost.text("effectId"), "outcome": "failed"})

	w.agent.invokeWith("open", nil, object{"compensates": waiting.text("effectId")}).fails(409, "CONFLICT")
	w.agent.invokeWith("open", nil, object{"compensates": "eff_none"}).fails(404, "NOT_FOUND")
	amends := w.agent.invokeWith("open", nil, object{"compensates": sent.text("effectId"), "dependsOn": dependsOn(lost, "succeeded")}).is(200, "grade", "confirmed")
	w.effect(amends).is(200, "compensates", sent.text("effectId"))
	w.signedIn("ann@example.com", "viewer").get("/receipts/"+amends.text("id")).shows(200, "makes up for", "only if this one has succeeded")
	w.sent(3)
}
