package tests

import (
	"fmt"
	"net/http"
	"sync"
	"testing"
)

func (c client) retry(action, operationKey string, earlier answer, fields object) answer {
	c.t.Helper()
	return c.post("/actions/"+action+"/invoke", object{"operationKey": operationKey, "retryOf": earlier.text("id"), "input": email(fields)})
}

func (c client) cancel(id string) answer {
	c.t.Helper()
	return c.post("/actions/invocations/"+id+"/cancel", nil)
}

func TestWaitingForAGrade(t *testing.T) {
	w := newWorld(t)
	asked, other, polled := w.agent.invoke("gated", "k", nil), w.serve(), make(chan answer)
	path := "/actions/invocations/" + asked.text("id")
	go func() { polled <- w.agent.at(other).get(path + "?waitSeconds=55") }()
	w.agent.at(other).get(path+"?waitSeconds=1").is(200, "grade", "pending")
	w.approver.decide("approve", asked, nil).is(200)
	(<-polled).is(200, "grade", "confirmed")
}

func TestCancelWorksUntilTheSendBegins(t *testing.T) {
	w := newWorld(t)
	asked := w.agent.invoke("gated", "asked", nil)
	w.key().cancel(asked.text("id")).fails(403, "AUTHORIZATION_ERROR")
	for range 2 {
		w.agent.cancel(asked.text("id")).is(200, "grade", "refused").says("guidance", "cancelled")
	}
	w.approver.decide("approve", asked, nil).fails(409, "APPROVAL_ALREADY_DECIDED")
	equal(t, "pending approvals", w.approver.get("/approvals?status=pending").total(), 0)
	equal(t, "events", w.events(asked.text("id")), "failed")

	queued := w.queue("queued")
	w.operator.post("/environment/halt", nil).is(200)
	w.operator.cancel(queued).is(200, "grade", "refused")
	w.operator.post("/environment/resume", nil).is(200)

	id, release := w.startStalledSend(w.server)
	equal(t, "grade", w.agent.cancel(id).fails(409, "CONFLICT").problem("details.grade"), "pending")
	release()
	w.sent(1)
}

func TestOfACancelAndAnApprovalOnlyOneWins(t *testing.T) {
	w := newWorld(t)
	other, sent := w.serve(), 0
	for i := range 30 {
		asked := w.agent.invoke("gated", fmt.Sprint(i), nil)
		var cancelled, approved answer
		var race sync.WaitGroup
		race.Go(func() { cancelled = w.agent.at(other).cancel(asked.text("id")) })
		race.Go(func() { approved = w.approver.decide("approve", asked, nil) })
		race.Wait()
		equal(t, "statuses", cancelled.status+approved.status, 200+409)
		if approved.status == 200 {
			sent++
		}
	}
	w.sent(sent)
}

func TestARetryTakesOverTheKeyAndIsReviewedAfresh(t *testing.T) {
	w := newWorld(t)
	var keys []string
	w.provider.sends(func(rw http.ResponseWriter, r *http.Request) {
		keys = append(keys, r.Header.Get("Idempotency-Key"))
		reply(422, "{}")(rw, r)
	})
	first := w.agent.invoke("gated", "k", nil)
	w.approver.decide("approve", first, nil).is(200, "invocation.grade", "failed")
	w.provider.sends(nil)
	w.agent.invoke("gated", "k", nil).is(200, "id", first.text("id"), "grade", "failed")

	corrected, retries := object{"subject": "Corrected"}, make([]answer, 20)
	inParallel(20, 20, func(i int) {
		retries[i] = w.agent.retry("gated", "k", first, corrected).is(202, "retryOf", first.text("id"))
	})
	second := retries[0]
	equal(t, "invocations", w.agent.get("/actions/invocations").total(), 2)
	w.agent.get("/actions/invocations/"+first.text("id")).is(200, "grade", "failed", "retriedBy", second.text("id"))
	w.sent(0)

	w.approver.decide("approve", second, nil).is(200, "invocation.grade", "confirmed")
	w.agent.invoke("gated", "k", corrected).is(200, "id", second.text("id"))
	w.agent.invoke("gated", "k", nil).fails(409, "OPERATION_KEY_REUSE")
	w.agent.retry("gated", "another key", first, nil).fails(409, "CONFLICT")
	w.agent.retry("gated", "k", second, corrected).fails(409, "CONFLICT")
	w.sent(1)
	equal(t, "the provider's key is new after its rejection", w.provider.Emails()[0].IdempotencyKey != keys[0], true)
}

func TestWhatCanBeRetried(t *testing.T) {
	w := newWorld(t)
	denied := w.agent.invoke("gated", "denied", nil)
	w.approver.decide("deny", denied, nil).is(200)
	w.agent.retry("gated", "denied", denied, nil).fails(409, "CONFLICT")

	doubted := w.drop("doubted")
	w.agent.retry("open", "doubted", doubted, nil).fails(409, "CONFLICT")
	w.operator.onEffect("resolve", doubted, ruling("failed")).is(200)
	w.agent.retry("open", "doubted", doubted, nil).fails(409, "CONFLICT")

	limit := w.limit(0, nil)
	refused := w.agent.invoke("open", "refused", nil).is(200, "grade", "refused")
	w.agent.retry("gated", "refused", refused, nil).blames("retryOf")
	w.agent.retry("open", "doubted", refused, nil).fails(409, "OPERATION_KEY_REUSE")
	w.agent.post("/actions/open/invoke", object{"retryOf": "inv_none", "input": email(nil)}).fails(404, "NOT_FOUND")
	again := w.agent.retry("open", "refused", refused, nil).is(200, "grade", "refused", "retryOf", refused.text("id"))
	w.sent(0)

	w.operator.call("PATCH", limit, object{"amount": 5}).is(200)
	w.agent.retry("open", "a new key", again, nil).is(200, "grade", "confirmed")
	w.agent.retry("open", "refused", again, nil).fails(409, "CONFLICT")
	w.sent(1)
}
