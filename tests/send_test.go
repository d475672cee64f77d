package tests

import (
	"context"
	"fmt"
	"strings"
	"testing"
)

func TestApprovedEmailIsSentAsReviewedAndConfirmed(t *testing.T) {
	w := newWorld(t)
	limit := w.limit(10, nil)
	asked := w.agent.post("/actions/gated/invoke", raw(`{
		"operationKey": "ticket 42 ✉",
		"context": {"reason": "They asked", "ticket": 12345678901234567890123},
		"input": {
			"from": "Acme, Inc. <Support@mail.example.com>",
			"to": "Ann Lee <ann@example.com>, \"Roe, Bo\" <bo@example.com>", "cc": null, "bcc": ["ANN@example.com", "cy@example.com"],
			"subject": " Re: 注文 🎉 ", "text": "line one\r\n<b>&amp;</b> {{secret:RESEND_KEY}} \u202e", "html": "<p>שלום</p>",
			"inReplyTo": "b@example.com", "references": "<a@example.com>"}}`))
	asked.is(202, "status", "pending_approval", "grade", "pending", "pendingApproval", true, "completedAt", nil)
	equal(t, "calls to the provider before approval", w.provider.posts.Load(), 0)
	w.operator.get(limit).is(200, "available", 10)

	const body = "line one\r\n<b>&amp;</b> {{secret:RESEND_KEY}} \u202e"
	review := w.approver.get("/approvals/"+asked.text("approvalId")).is(200,
		"status", "pending", "title", `Run action "gated"`, "payload.invocationId", asked.text("id"),
		"payload.input", object{
			"from": `"Acme, Inc." <Support@mail.example.com>`, "to": []string{"ann@example.com", "bo@example.com"}, "bcc": []string{"cy@example.com"},
			"subject": "Re: 注文 🎉", "text": body, "html": "<p>שלום</p>",
			"inReplyTo": "<b@example.com>", "references": []string{"<a@example.com>", "<b@example.com>"},
		})
	if !strings.Contains(review.body, `"ticket":12345678901234567890123`) || !strings.Contains(review.body, `\u202e`) {
		t.Errorf("the reviewer must get every digit, and see the direction mark: %s", review.body)
	}

	w.approver.decide("approve", asked, object{"note": "Fine", "requestDigest": review.text("requestDigest")}).is(200,
		"approval.status", "approved", "approval.decisionNote", "Fine", "approval.decisionOrigin", "human", "approval.approvedCount", 1,
		"invocation.status", "succeeded", "invocation.grade", "confirmed", "invocation.decision.code", "HUMAN_APPROVED")

	w.sent(1)
	got := w.provider.Emails()[0]
	equal(t, "envelope", fmt.Sprint(got.From, got.To, got.Cc, got.Bcc), `"Acme, Inc." <Support@mail.example.com>[ann@example.com bo@example.com] [] [cy@example.com]`)
	equal(t, "content", [3]string{got.Subject, *got.Text, *got.HTML}, [3]string{"Re: 注文 🎉", body, "<p>שלום</p>"})
	equal(t, "headers", fmt.Sprint(got.Headers), "map[In-Reply-To:<b@example.com> References:<a@example.com> <b@example.com>]")
	equal(t, "credential", got.APIKey, resendKey)

	w.effect(asked).is(200,
		"stage", "settled", "verification", "provider", "providerReference", got.ID, "operationKey", "ticket 42 ✉",
		"impact", []object{{"dimension": "emails", "amount": 3, "bound": "exact"}},
		"target.resourceKey", "resend:mail.example.com:from/support@mail.example.com",
		"evidence.#.source", []string{"provider_response", "provider_lookup"}, "evidence.1.details.providerStatus", "delivered",
		"attempts.#.observedOutcome", []string{"succeeded"}, "reservations.#.settled", []int{3}, "context.reason", "They asked")
	w.operator.get(limit).is(200, "consumed", 3, "reserved", 0, "available", 7)
	equal(t, "journal", w.story(asked.text("id")), "invocation.awaiting_approval invocation.sending action.succeeded")
	equal(t, "journal", w.story(asked.text("approvalId")), "approval.requested approval.approved")
}

func TestAnOperationKeyActsOnce(t *testing.T) {
	w := newWorld(t)
	first := w.agent.invoke("open", "k", nil).is(200, "grade", "confirmed")
	equal(t, "replay header of a first call", first.header.Get("X-Idempotent-Replay"), "")

	// Another key, the action's id and another spelling of the input are still the same request.
	id := w.operator.get("/actions/open").text("id")
	again := w.key().invoke(id, "k", object{"to": "Ann <ann@example.com>", "cc": []string{}}).is(200, "id", first.text("id"))
	equal(t, "replay header", again.header.Get("X-Idempotent-Replay"), "current-state")

	for _, other := range []answer{w.agent.invoke("open", "k", object{"text": "Reworded"}), w.agent.invoke("gated", "k", nil)} {
		other.fails(409, "OPERATION_KEY_REUSE")
		equal(t, "details", [3]string{other.problem("details.invocationId"), other.problem("details.grade"), other.problem("details.guidance")},
			[3]string{first.text("id"), "confirmed", first.text("guidance")})
	}

	w.operator.call("PATCH", "/actions/open", object{"name": "renamed", "enabled": false}).is(200)
	w.operator.post("/environment/halt", nil).is(200)
	w.agent.invoke("renamed", "k", nil).is(200, "id", first.text("id"))

	// A repeat that the action can no longer take must still learn that it was sent.
	w.operator.call("PATCH", "/actions/renamed", object{"adapter": adapter("sales@mail.example.com")}).is(200)
	for _, refused := range []answer{w.agent.invoke("renamed", "k", nil).blames("input.from"), w.agent.invoke("open", "k", nil).fails(404, "NOT_FOUND")} {
		equal(t, "told", refused.problem("details.grade") == "confirmed" && strings.Contains(refused.problem("message"), first.text("guidance")), true)
	}
	w.sent(1)
}

func TestIdempotencyKeys(t *testing.T) {
	w := newWorld(t)
	agent := w.agent.with("Idempotency-Key", "one")
	agent.post("/actions/open/invoke", object{"input": object{}}).blames("input.from") // an error leaves the key free
	first := agent.post("/actions/open/invoke", object{"input": email(nil), "runId": "run_1"}).is(200, "operationKey", "one")

	w.operator.call("DELETE", "/actions/open", nil).is(200)
	agent.post("/actions/open/invoke/", raw(`{"runId":"run_1", "input": {"text":"Hello", "to":["ann@example.com"], "subject":"Your ticket", "from":"Support <support@mail.example.com>"}}`)).
		is(200, "id", first.text("id"))
	agent.post("/actions/open/invoke", object{"input": email(nil)}).fails(409, "idempotency_key_reuse")
	w.key().with("Idempotency-Key", "one").post("/actions/open/invoke", object{"input": email(nil), "runId": "run_1"}).fails(409, "idempotency_key_reuse")

	operator := w.operator.with("Idempotency-Key", "two")
	created := operator.post("/actions", action("open", nil)).is(201)
	w.operator.call("PATCH", "/actions/open", object{"description": "changed since"}).is(200)
	replayed := operator.post("/actions", action("open", nil)).is(201)
	equal(t, "replayed body", replayed.body, created.body)
	equal(t, "replay header", replayed.header.Get("X-Idempotent-Replay"), "true")
	w.exec(`UPDATE idempotency_keys SET expires_at = now() WHERE key = 'two'`)
	operator.post("/actions", action("open", nil)).fails(409, "CONFLICT")
	operator.post("/actions", action("another", nil)).is(201)

	asked, approver := w.agent.invoke("gated", "k", nil), w.approver.with("Idempotency-Key", "three")
	approver.decide("approve", asked, nil).is(200, "invocation.grade", "confirmed")
	approver.decide("approve", asked, nil).is(200, "invocation.grade", "confirmed", "approval.votes.#", 1)
	approver.decide("deny", asked, nil).fails(409, "idempotency_key_reuse")
	w.sent(2)

	// With neither kind of key, two calls are two effects.
	w.agent.post("/actions/open/invoke", object{"input": email(nil)}).is(200).says("operationKey", "op_")
	w.agent.post("/actions/open/invoke", object{"input": email(nil)}).is(200)
	w.sent(4)
}

// hangUpOnceSent invokes with the key "k", and leaves as soon as the provider has the email.
func (c client) hangUpOnceSent(p *provider) {
	c.t.Helper()
	ctx, leave := context.WithCancel(c.t.Context())
	gone, before := make(chan struct{}), len(p.Emails())
	go func() {
		defer close(gone)
		_, _ = c.try(ctx, "POST", "/actions/open/invoke", object{"operationKey": "k", "input": email(nil)})
	}()
	p.await(c.t, before+1)
	leave()
	<-gone
}

func TestARepeatDuringTheSendAnswersAtOnceAndAHangUpCancelsNothing(t *testing.T) {
	w := newWorld(t)
	limit, release := w.limit(5, nil), w.provider.stall(t)
	w.agent.hangUpOnceSent(w.provider)

	running := w.agent.invoke("open", "k", nil).is(200, "status", "running", "grade", "pending")
	w.effect(running).is(200, "stage", "dispatching", "attempts.0.status", "started", "reservations.0.exposure", "dispatching")
	w.operator.get(limit).is(200, "consumed", 0, "reserved", 1, "available", 4)
	release()
	w.graded(running.text("id"), "confirmed")
	w.sent(1)
}

func TestTheProviderCatchesARepeatThatTheDatabaseForgot(t *testing.T) {
	w := emptyWorld(t, "migrated")
	w.provider.Forgetful = false
	w.populate()
	w.agent.invoke("open", "same", nil).is(200, "grade", "confirmed")
	w.agent.invoke("open", "reworded", nil).is(200, "grade", "confirmed")
	w.exec(`DELETE FROM invocations`) // as after a restore from an older backup

	w.agent.invoke("open", "same", nil).is(200, "grade", "confirmed")
	w.agent.invoke("open", "reworded", object{"text": "Other words"}).is(200, "grade", "unknown")
	w.sent(2)
}

func TestTheLargestEmailSurvives(t *testing.T) {
	w := newWorld(t)
	text, html := strings.Repeat("é", 128<<10), strings.Repeat("x", 256<<10)
	asked := w.agent.invoke("gated", "k", object{"text": text, "html": html, "to": addresses(0, 50)})
	w.approver.decide("approve", asked, nil).is(200, "invocation.grade", "confirmed", "approval.payload.input.text", text)
	got := w.provider.Emails()[0]
	equal(t, "survived", *got.Text == text && *got.HTML == html && len(got.To) == 50, true)
}

func addresses(from, count int) []string {
	all := make([]string, count)
	for i := range all {
		all[i] = fmt.Sprintf("person%d@example.com", from+i)
	}
	return all
}

func TestListsFilterAndPage(t *testing.T) {
	w := newWorld(t)
	w.limit(1, nil)
	w.agent.invoke("open", "confirmed", nil)
	w.agent.invoke("open", "refused", nil)
	w.approver.decide("deny", w.agent.invoke("gated", "denied", nil), nil)
	w.agent.invoke("gated", "pending", nil)

	for path, want := range map[string][]string{
		"/actions/invocations":                             {"pending", "denied", "refused", "confirmed"},
		"/actions/invocations?limit=2&offset=1":            {"denied", "refused"},
		"/actions/invocations?status=failed":               {"refused"},
		"/actions/invocations?action=gated":                {"pending", "denied"},
		"/actions/open/invocations?status=succeeded":       {"confirmed"},
		"/actions/effects?stage=rejected&limit=1&offset=1": {"refused"},
		"/actions/effects?stage=rejected":                  {"denied", "refused"},
		"/actions/effects?grade=pending&action=gated":      {"pending"},
		"/actions/effects?outcome=succeeded":               {"confirmed"},
		"/actions/effects?outcome=pending":                 {},
		"/actions/effects?unresolved=true":                 {},
		"/actions/effects?unresolved=false&limit=1":        {"pending"},
		"/actions/effects?grade=denied&outcome=unknown":    {},
	} {
		t.Log(path)
		if got := w.agent.get(path).is(200, "#.operationKey", want); !strings.Contains(path, "limit=") {
			equal(t, "total", got.total(), len(want))
		}
	}
	page := w.agent.get("/actions/invocations?limit=3")
	if want := `"pagination":{"hasMore":true,"limit":3,"page":1,"total":4,"totalPages":2}`; !strings.Contains(page.body, want) {
		t.Errorf("want %s in %s", want, page.body)
	}
	for query, want := range map[string][]string{
		"": {"pending", "denied"}, "status=pending": {"pending"}, "decisionOrigin=human": {"denied"}, "decisionOrigin=policy": {},
	} {
		equal(t, "total", w.agent.get("/approvals?"+query).is(200, "#.status", want).total(), len(want))
	}
	w.agent.get("/actions/invocations?action=absent").fails(404, "NOT_FOUND")
}
