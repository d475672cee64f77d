package tests

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"anlyond/internal/standin"
)

const stripeKey = "sk_test_S3cr3tValueOfTheTests"

func refundAdapter(config object) object {
	return object{
		"type": "stripe.refund", "credentialSecret": "STRIPE_KEY",
		"config": merge(object{"account": standin.StripeAccount, "mode": "test", "currency": "eur"}, config),
	}
}

// refunds defines the action "refund", and a limit of 200 euros on it, whose path it returns.
func (w *world) refunds(config object) (limit string) {
	w.t.Helper()
	w.operator.call("PUT", "/secrets/STRIPE_KEY", object{"value": stripeKey, "allowedHosts": []string{"api.stripe.com"}}).is(200)
	w.operator.post("/actions", object{"name": "refund", "adapter": refundAdapter(config)}).is(201)
	return w.limit(20000, object{"dimension": "money", "currency": "eur"})
}

func refundOf(payment string, amount any) object {
	return object{"paymentIntent": payment, "amount": amount, "currency": "eur"}
}

func (c client) refund(operationKey, payment string, amount int) answer {
	c.t.Helper()
	return c.post("/actions/refund/invoke", object{"operationKey": operationKey, "input": refundOf(payment, amount)})
}

func (w *world) refunded(amounts ...int64) {
	w.t.Helper()
	made := w.stripe.Refunds()
	equal(w.t, "refunds at Stripe", len(made), len(amounts))
	for i := range min(len(made), len(amounts)) {
		equal(w.t, "the amount", made[i].Amount, amounts[i])
	}
}

// later makes the next lookup of each invocation due, as if so much time had passed since they began.
func (w *world) later(interval string) {
	w.t.Helper()
	eventually(w.t, "a lookup to be planned", func() bool {
		return w.count(`WITH moved AS (
			UPDATE invocations SET due_at = now(), completed_at = completed_at - $1::interval,
				recovery = (recovery::jsonb || jsonb_build_object('lookingSince', now() - $1::interval))::json
			WHERE due_at IS NOT NULL RETURNING 1) SELECT count(*) FROM moved`, interval) > 0
	})
}

// hide fails the reads whose address begins so.
func (p *scripted) hide(prefix string) {
	p.reads(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.RequestURI, prefix) {
			outage(w, r)
		} else {
			p.plain.ServeHTTP(w, r)
		}
	})
}

func stripeError(status int, kind, code string) http.HandlerFunc {
	return reply(status, `{"error":{"type":"`+kind+`","code":"`+code+`","message":"Words of Stripe's."}}`)
}

func TestRefundsAreCappedInMinorUnitsAndShownAsPeopleWriteThem(t *testing.T) {
	w := newWorld(t)
	limit := w.refunds(nil)
	w.policy(object{"matchActionName": "refund", "minAmount": 5001})
	small := w.agent.refund("small", "pi_1", 4000).is(200, "grade", "confirmed", "responseStatus", 200)
	w.effect(small).is(200, "impact.#.amount", []int{4000, 1}, "impact.0.currency", "eur", "target.resourceKey", "stripe:acct_standin:payment_intent/pi_1",
		"providerReference", w.stripe.Refunds()[0].ID, "capabilities.asynchronousCompletion.supported", true)

	large := w.agent.refund("large", "pi_2", 12000).is(202)
	w.approval(large).is(200, "payload.review.0.value", "€120.00 EUR", "payload.review.1.value", "acct_standin, in test mode")
	equal(t, "calls before approval", w.stripe.gets.Load(), 2)
	w.approver.decide("approve", large, object{"input": refundOf("pi_2", 5000)}).is(200, "invocation.grade", "confirmed", "approval.payload.review.0.value", "€50.00 EUR").
		says("invocation.guidance", "amount from 12000 (€120.00 EUR) to 5000 (€50.00 EUR)")

	w.approver.decide("approve", w.agent.refund("over", "pi_3", 11001), nil).is(200, "invocation.grade", "refused").
		says("invocation.guidance", "has €110.00 EUR left and this needs €110.01 EUR")
	w.refunded(4000, 5000)
	w.operator.get(limit).is(200, "consumed", 9000)
}

func TestTheAccountModeAndCurrencyArePinned(t *testing.T) {
	w := newWorld(t)
	w.refunds(nil)
	for field, input := range map[string]any{
		"input.currency":      merge(refundOf("pi_1", 1), object{"currency": "usd"}),
		"input.paymentIntent": refundOf("pi_1/../../account", 1),
		"input.amount":        raw(`{"paymentIntent": "pi_1", "amount": 120.0, "currency": "eur"}`),
		"input.reason":        merge(refundOf("pi_1", 1), object{"reason": "They asked."}),
	} {
		body := any(object{"input": input})
		if text, ok := input.(raw); ok {
			body = `{"input":` + text + `}`
		}
		w.agent.post("/actions/refund/invoke", body).blames(field)
	}
	w.agent.post("/actions/refund/invoke", object{"input": object{"paymentIntent": "pi_1", "currency": "eur"}}).blames("input.amount")
	w.agent.refund("yen", "pi_Yen", 12000).is(200, "grade", "failed", "body", nil).says("guidance", "made in JPY")
	w.agent.refund("missing", "pi_Missing", 1).is(200, "grade", "failed").says("guidance", "resource_missing")
	w.operator.post("/actions", object{"name": "live", "adapter": refundAdapter(object{"mode": "live"})}).fails(400, "VALIDATION_ERROR")

	// What was approved for one account is not paid from another.
	w.operator.call("PATCH", "/actions/refund", object{"requiresApproval": true}).is(200)
	waiting, edited := w.agent.refund("waiting", "pi_1", 1).is(202), w.agent.refund("edited", "pi_1", 2).is(202)
	w.operator.call("PATCH", "/actions/refund", object{"adapter": refundAdapter(object{"account": "acct_other"})}).is(200)
	w.approver.decide("approve", waiting, nil).is(200, "invocation.grade", "refused").says("invocation.error", "action_changed")
	w.approver.decide("approve", edited, object{"input": refundOf("pi_1", 3)}).fails(409, "CONFLICT")
	w.agent.refund("waiting", "pi_1", 1).is(200, "id", waiting.text("id"))
	w.approver.decide("approve", w.agent.refund("other", "pi_1", 1), nil).is(200, "invocation.grade", "failed").says("invocation.guidance", "belongs to the account acct_standin")

	// Nor is it paid in another currency, or in the other mode.
	w.operator.call("PATCH", "/actions/refund", object{"adapter": refundAdapter(object{"currency": "jpy"})}).is(200)
	w.approver.decide("approve", edited, object{"input": merge(refundOf("pi_Yen", 3), object{"currency": "jpy"})}).fails(409, "CONFLICT")
	w.operator.call("PATCH", "/actions/refund", object{"adapter": refundAdapter(nil), "requiresApproval": false}).is(200)
	w.stripe.reads(reply(200, `{"id": "acct_standin", "currency": "eur", "livemode": true}`))
	w.agent.refund("live", "pi_1", 1).is(200, "grade", "failed").says("guidance", "not made in test mode")
	equal(t, "writes", w.stripe.posts.Load(), 0)
}

func TestAPendingRefundIsFollowedToItsEnd(t *testing.T) {
	w := newWorld(t)
	w.stripe.Forgetful = false
	limit := w.refunds(nil)
	w.stripe.hide("/v1/refunds")
	paid := w.agent.refund("paid", "pi_Slow", 100).is(200, "grade", "pending", "status", "running", "completedAt", nil).says("guidance", "not finished")
	failed := w.agent.refund("failed", "pi_SlowFails", 20).is(200, "grade", "pending")
	w.agent.onEffect("reconcile", paid, nil).is(200, "stage", "reconciling", "outcome", "pending", "unresolvedExposure", true,
		"reservations.0.exposure", "pending", "attempts.0.observedOutcome", "pending")
	w.operator.get(limit).is(200, "reserved", 120, "consumed", 0)
	w.agent.cancel(paid.text("id")).fails(409, "CONFLICT")
	equal(t, "unresolved", w.operator.get("/actions/effects?unresolved=true").total(), 2)

	w.stripe.reads(nil)
	w.graded(paid.text("id"), "confirmed")
	w.graded(failed.text("id"), "failed").says("guidance", "expired_or_canceled_card")
	equal(t, "events", w.events(paid.text("id")), "pending succeeded")
	equal(t, "events", w.events(failed.text("id")), "pending failed")
	w.operator.get(limit).is(200, "reserved", 0, "consumed", 100)

	// Stripe would repeat the failed refund to the same key.
	w.agent.post("/actions/refund/invoke", object{"operationKey": "failed", "retryOf": failed.text("id"), "input": refundOf("pi_1", 20)}).is(200, "grade", "confirmed")
}

func TestARefundThatNeverFinishesIsUnknownUntilItDoes(t *testing.T) {
	w := newWorld(t)
	limit := w.refunds(nil)
	w.stripe.hide("/v1/refunds")
	stuck := w.agent.refund("k", "pi_Slow", 100).is(200, "grade", "pending")
	w.later("49 days")
	w.agent.onEffect("reconcile", stuck, nil).is(200, "grade", "pending")
	w.later("51 days")
	w.graded(stuck.text("id"), "unknown")
	w.operator.get(limit).is(200, "unknownExposure", 100)
	w.agent.onEffect("reconcile", stuck, nil).is(200, "grade", "unknown")
	w.stripe.reads(nil)
	w.agent.onEffect("reconcile", stuck, nil).is(200, "grade", "confirmed")
	equal(t, "events", w.events(stuck.text("id")), "pending unknown succeeded")
}

func TestALostRefundIsFoundAmongThoseOfItsPayment(t *testing.T) {
	w := newWorld(t)
	limit := w.refunds(object{"faultDrill": "drop_response_after_send"})
	w.stripe.hide("/v1/refunds")
	lost := w.agent.refund("k", "pi_Slow", 100).is(200, "grade", "unknown")
	w.operator.onEffect("resolve", lost, ruling("failed")).is(200, "grade", "failed")
	for range 150 {
		request, _ := http.NewRequest(http.MethodPost, w.stripe.URL+"/v1/refunds", strings.NewReader("payment_intent=pi_Slow&amount=100"))
		request.Header = http.Header{"Authorization": {"Bearer " + stripeKey}, "Content-Type": {"application/x-www-form-urlencoded"}}
		response, err := httpClient.Do(request)
		equal(t, "a bystander's refund", err, nil)
		response.Body.Close()
	}
	w.stripe.reads(nil)
	w.effect(w.graded(lost.text("id"), "confirmed")).is(200, "providerReference", w.stripe.Refunds()[0].ID)
	equal(t, "events", w.events(lost.text("id")), "unknown failed corrected corrected")
	w.operator.get(limit).is(200, "consumed", 100, "reserved", 0)
}

func TestStripesOwnApprovalIsDoubtThatIsNeverReplayed(t *testing.T) {
	w := newWorld(t)
	limit := w.refunds(nil)
	held := make(chan *http.Request, 1)
	w.stripe.sends(func(rw http.ResponseWriter, r *http.Request) {
		_ = r.ParseForm()
		held <- r
		stripeError(400, "invalid_request_error", "approval_required")(rw, r)
	})
	parked := w.agent.refund("k", "pi_1", 100).is(200, "grade", "unknown").says("guidance", "approval of its own")
	equal(t, "reason", w.operator.onEffect("replay", parked, nil).fails(409, "REPLAY_REFUSED").problem("details.reason"), "provider_holds_it")
	w.operator.get(limit).is(200, "unknownExposure", 100)

	w.later("13 days")
	w.agent.onEffect("reconcile", parked, nil).is(200, "grade", "unknown", "reconciliation.exhausted", false)
	w.stripe.ServeHTTP(httptest.NewRecorder(), <-held)
	w.later("13 days")
	w.graded(parked.text("id"), "confirmed")
	w.refunded(100)
}

func TestAReplayedRefundIsGradedAsItStandsNow(t *testing.T) {
	w := newWorld(t)
	w.refunds(nil)
	w.stripe.Forgetful = false
	w.stripe.loseAnswers()
	w.stripe.hide("/v1/refunds?")
	lost := w.agent.refund("k", "pi_1", 100).is(200, "grade", "unknown")
	w.stripe.Amend(0, func(r *standin.Refund) { r.Status = "failed" })
	w.stripe.sends(nil)
	w.operator.onEffect("replay", lost, nil).is(200, "grade", "failed")
	w.refunded(100)
}

func TestARefundThatFailsDaysLaterIsEvidenceAndAnEvent(t *testing.T) {
	w := newWorld(t)
	w.refunds(nil)
	paid := w.agent.refund("k", "pi_1", 100).is(200, "grade", "confirmed")
	w.later("1 day")
	eventually(t, "a lookup", func() bool { return w.effect(paid).text("reconciliation.attempts") == "1" })
	w.effect(paid).is(200, "evidence.#", 1)

	w.stripe.Amend(0, func(r *standin.Refund) { r.Status, r.FailureReason = "failed", "lost_or_stolen_card" })
	w.later("20 days")
	eventually(t, "the news", func() bool { return w.effect(paid).text("delivery") == "failed" })
	w.effect(paid).is(200, "evidence.1.impliedOutcome", "failed", "reconciliation.nextAt", nil).says("evidence.1.summary", "lost_or_stolen_card").says("guidance", "reported it as failed")
	w.operator.get("/events?type=action.delivery_changed").is(200, "#.data.delivery", []string{"failed"})
	w.agent.post("/actions/open/invoke", object{"input": email(nil), "dependsOn": dependsOn(paid, "succeeded")}).fails(409, "DEPENDENCY_UNRESOLVED")

	old := w.agent.refund("old", "pi_2", 100)
	w.later("36 days")
	eventually(t, "the watch to end", func() bool {
		return w.count(`SELECT count(*) FROM invocations WHERE recovery->>'lookingSince' IS NOT NULL`) == 0
	})
	w.agent.onEffect("reconcile", old, nil).is(200, "grade", "confirmed", "evidence.#", 2)
}

func TestEachOfStripesAnswersGetsItsGrade(t *testing.T) {
	w := newWorld(t)
	w.refunds(nil)
	refund := func(more string) http.HandlerFunc {
		return reply(200, `{"object":"refund","id":"re_1","currency":"eur","payment_intent":"pi_1",`+more+`}`)
	}
	for name, c := range map[string]struct {
		answer http.HandlerFunc
		grade  string
	}{
		"already refunded":  {stripeError(400, "invalid_request_error", "charge_already_refunded"), "failed"},
		"other parameters":  {stripeError(400, "idempotency_error", ""), "unknown"},
		"key in use":        {stripeError(409, "invalid_request_error", "idempotency_key_in_use"), "unknown"},
		"approval as a 202": {stripeError(202, "invalid_request_error", "approval_required"), "unknown"},
		"unreadable 400":    {reply(400, `{"error":{"type":"idempo`), "unknown"},
		"500":               {stripeError(500, "api_error", ""), "unknown"},
		"no refund":         {reply(200, `{"id":"re_1"}`), "unknown"},
		"canceled":          {refund(`"amount":1,"status":"canceled"`), "failed"},
		"requires action":   {refund(`"amount":1,"status":"requires_action"`), "pending"},
		"a new status":      {refund(`"amount":1,"status":"in_review"`), "pending"},
		"another amount":    {refund(`"amount":2,"status":"succeeded"`), "acknowledged"},
	} {
		w.stripe.sends(c.answer)
		equal(t, name, w.agent.refund(name, "pi_1", 1).text("grade"), c.grade)
	}
	w.stripe.sends(func(rw http.ResponseWriter, r *http.Request) {
		w.stripe.sends(nil)
		stripeError(429, "invalid_request_error", "lock_timeout")(rw, r)
	})
	w.agent.refund("locked", "pi_1", 1).is(200, "grade", "confirmed")
	w.refunded(1)
}

// forget does to an operation key what a restore would.
func (w *world) forget() { w.exec(`UPDATE invocations SET operation_key = id`) }

func TestAfterARestoreStripeStillKnowsARefundThatWasRetriedBeforeAnyWrite(t *testing.T) {
	w := newWorld(t)
	w.refunds(nil)
	w.stripe.Forgetful = false
	w.stripe.reads(stripeError(403, "invalid_request_error", ""))
	refused := w.agent.refund("k", "pi_1", 100).is(200, "grade", "failed")
	w.stripe.reads(nil)
	w.agent.post("/actions/refund/invoke", object{"operationKey": "k", "retryOf": refused.text("id"), "input": refundOf("pi_1", 100)}).is(200, "grade", "confirmed")
	w.forget()
	w.agent.refund("k", "pi_1", 100).is(200, "grade", "confirmed")
	w.refunded(100)
}

func TestAnOldRefundThatFailedSaysNothingOfANewOne(t *testing.T) {
	w := newWorld(t)
	w.refunds(nil)
	w.agent.refund("k", "pi_Fails", 100).is(200, "grade", "failed")
	w.stripe.Amend(0, func(r *standin.Refund) { r.Created -= 2 * 24 * 3600 })
	w.forget()
	w.stripe.sends(outage)
	w.agent.onEffect("reconcile", w.agent.refund("k", "pi_Fails", 100), nil).is(200, "grade", "unknown")
}

func TestARefundThatGoesBackToWaitingIsNotReliedOn(t *testing.T) {
	w := newWorld(t)
	w.refunds(nil)
	paid := w.agent.refund("k", "pi_1", 100).is(200, "grade", "confirmed")
	follow := object{"dependsOn": dependsOn(paid, "succeeded")}
	for range 2 {
		waiting := w.agent.invokeWith("gated", nil, follow).is(202)
		w.stripe.Amend(0, func(r *standin.Refund) { r.Status = "requires_action" })
		w.agent.onEffect("reconcile", paid, nil).is(200, "delivery", "delivery_delayed").says("guidance", "unfinished again")
		w.agent.invokeWith("open", nil, follow).fails(409, "DEPENDENCY_UNRESOLVED")
		w.signedIn(waiting.text("id")+"@example.com", "approver").get("/approvals/"+waiting.text("approvalId")).shows(200, "would be refused", "in question")
		w.stripe.Amend(0, func(r *standin.Refund) { r.Status = "succeeded" })
		w.agent.onEffect("reconcile", paid, nil).is(200, "delivery", "delivered")
	}
	equal(t, "events", w.operator.get("/events?type=action.delivery_changed").total(), 4)
}

func TestARefundIsWatchedThoughItDiffersOrCannotBeRead(t *testing.T) {
	w := newWorld(t)
	w.refunds(nil)
	w.stripe.hide("/v1/refunds/")
	odd := w.agent.refund("k", "pi_Slow", 100)
	w.stripe.Amend(0, func(r *standin.Refund) { r.Amount = 99 })
	w.stripe.reads(nil)
	w.graded(odd.text("id"), "acknowledged")

	w.stripe.reads(outage)
	w.later("36 days")
	eventually(t, "the failed read to be noted", func() bool { return strings.Contains(w.effect(odd).text("evidence.@reverse.0.summary"), "503") })
	w.stripe.Amend(0, func(r *standin.Refund) { r.Status = "failed" })
	w.stripe.reads(nil)
	w.later("1 day")
	eventually(t, "the news", func() bool { return w.effect(odd).text("delivery") == "failed" })
}
