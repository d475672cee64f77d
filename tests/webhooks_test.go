package tests

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

func (h webhook) signedWith(secret string) bool {
	verifier, err := standardwebhooks.NewWebhook(secret)
	return err == nil && verifier.Verify([]byte(h.body), h.header) == nil
}

func TestTwoEventTypesTellHowEveryInvocationEnded(t *testing.T) {
	w := newWorld(t)
	w.agent.invoke("open", "before the subscription", nil).is(200)
	s := w.subscribe(object{"eventTypes": []string{"action.succeeded", "action.failed"}})
	w.operator.post("/actions", action("brief", object{"requiresApproval": true, "approvalExpiresInSeconds": 1})).is(201)

	w.agent.invoke("brief", "expired", nil).is(202)
	w.agent.invoke("open", "sent", nil).is(200)
	w.approver.decide("deny", w.agent.invoke("gated", "denied", nil), nil).is(200)
	w.agent.cancel(w.agent.invoke("gated", "cancelled", nil).text("id")).is(200)
	w.provider.sends(reply(422, ""))
	w.agent.invoke("open", "rejected", nil).is(200)
	w.operator.onEffect("resolve", w.drop("resolved"), ruling("failed")).is(200)
	w.lose("found")
	w.provider.reads(nil)
	w.limit(0, nil)
	w.agent.invoke("open", "capped", nil).is(200)

	var heard []string
	for _, call := range s.await(8) {
		heard = append(heard, call.text("data.operationKey")+" "+call.text("type")+" "+call.text("data.grade"))
		equal(t, "signed", call.signedWith(s.secret), true)
		w.operator.get("/events/"+call.text("id")).is(200, "type", call.text("type"), "createdAt", call.text("timestamp"), "status", "fanned_out",
			"data.effectId", call.text("data.effectId"), "deliveries.#.messageId", call.header["Anlyon-Message-Id"])
	}
	slices.Sort(heard)
	equal(t, "heard", strings.Join(heard, ", "), "cancelled action.failed refused, capped action.failed refused, denied action.failed denied, "+
		"expired action.failed refused, found action.succeeded confirmed, rejected action.failed failed, resolved action.failed failed, sent action.succeeded confirmed")
}

func TestPatternsAndEnvironmentsNarrowWhatIsHeard(t *testing.T) {
	w := newWorld(t)
	w.run("environments", "create", "staging").succeeded(t)
	staging := w.key("--role", "operator", "--env", "staging")
	approvals, all, off := w.subscribe(object{"eventTypes": []string{"approval.*", "budget.alert"}}), w.subscribe(nil), w.subscribe(object{"enabled": false})
	staging.post("/environment/halt", nil).is(200)
	asked := w.agent.invoke("gated", "k", nil)
	equal(t, "approval", approvals.await(1)[0].text("data.approvalId"), asked.text("approvalId"))
	all.await(1)

	w.operator.call("PATCH", off.path, object{"enabled": true}).is(200)
	w.operator.post("/environment/halt", object{"reason": "A drill."}).is(200)
	halted := off.await(1)[0]
	equal(t, "the halt", halted.text("data.slug")+": "+halted.text("data.reason"), "production: A drill.")
	all.await(2)
	equal(t, "messages", w.count(`SELECT count(*) FROM messages`), 1+2+1)

	equal(t, "events", w.operator.get("/events?topic=anlyon&limit=1&offset=1").is(200, "#.type", []string{"approval.requested"}).total(), 2)
	staging.get("/events").is(200, "#.data.slug", []string{"staging"}, "0.status", "no_subscribers")
	w.operator.get("/events?type=action.suceeded").blames("type")
	w.operator.get("/events?topic=orders").fails(404, "NOT_FOUND")
	w.operator.post("/events", object{"topic": "anlyon", "type": "action.succeeded"}).fails(403, "RESERVED_TOPIC")
	w.operator.call("DELETE", "/events/topics/anlyon", nil).fails(403, "RESERVED_TOPIC")
}

func TestAMessageIsRetriedThenDeadThenRedelivered(t *testing.T) {
	w := newWorld(t)
	s := w.subscribe(nil).answers(reply(307, "Moved", "Location", "/elsewhere"))
	w.agent.invoke("open", "k", nil).is(200)
	calls := s.await(2)
	equal(t, "the same message", calls[0].body+calls[0].header.Get("Webhook-Id"), calls[1].body+calls[1].header.Get("Anlyon-Message-Id"))
	equal(t, "attempt", calls[1].header.Get("X-Delivery-Attempt"), "2")
	eventually(t, "the second try to be stored", func() bool { return w.count(`SELECT attempts FROM messages`) == 2 })
	w.operator.get("/dlq/stats").is(200, "totalFailed", 0, "oldestFailure", nil)

	w.exec(`UPDATE messages SET attempts = 30, due_at = now()`)
	letter := "/dlq/" + w.deadLetters(1).is(200, "0.body", calls[0].body).text("0.messageId")
	w.operator.get(letter).is(200, "status", "failed", "attempts", 31, "responseStatus", 307, "responseBody", "Moved")

	rotated := w.operator.post(s.path+"/rotate-secret", nil).is(200).text("secret")
	s.answers(nil)
	w.operator.post(letter+"/retry", nil).is(200)
	again := s.await(4)[3]
	equal(t, "signed with the new secret alone", again.signedWith(rotated) && !again.signedWith(s.secret), true)
	equal(t, "id and attempt", "/dlq/"+again.header.Get("Webhook-Id")+again.header.Get("X-Delivery-Attempt"), letter+"1")
	w.operator.get(letter).fails(404, "NOT_FOUND")
	eventually(t, "the delivery to be stored", func() bool {
		return w.operator.get("/events/"+again.text("id")).text("deliveries.0.status") == "delivered"
	})
}

func TestA410DisablesASubscriptionAndKeepsItsLetters(t *testing.T) {
	w := newWorld(t)
	s := w.subscribe(nil).answers(outage)
	for i := range 3 {
		w.agent.invoke("open", fmt.Sprint(i), nil).is(200)
	}
	s.await(3)
	s.answers(reply(410, ""))
	first := w.deadLetters(3).text("0.messageId")
	w.operator.get("/events/topics/anlyon/subscriptions").is(200, "#.enabled", []bool{false})
	w.operator.get("/dlq?page=2&limit=2").is(200, "#", 1)

	w.operator.call("DELETE", "/dlq/"+first, nil).is(200)
	w.operator.post("/dlq/"+w.deadLetters(2).text("0.messageId")+"/retry", nil).fails(409, "CONFLICT")
	w.operator.post("/dlq/retry-all", nil).is(200, "retriedCount", 0, "remaining", 0)
	w.operator.call("PATCH", s.path, object{"enabled": true}).is(200)
	w.operator.post("/dlq/retry-all", nil).is(200, "retriedCount", 2, "remaining", 0)
	w.deadLetters(2)
	w.operator.call("DELETE", s.path, nil).is(200)
	w.operator.call("DELETE", "/dlq", nil).is(200, "deletedCount", 0, "remaining", 0)
	w.operator.get("/events/topics/anlyon/subscriptions").is(200, "#", 0)
}

func TestAnEditAppliesOnlyToLaterEvents(t *testing.T) {
	w := newWorld(t)
	s := w.subscribe(nil)
	for i := range 5 {
		w.agent.invoke("open", fmt.Sprint(i), nil).is(200)
		w.operator.call("PATCH", s.path, object{"enabled": false}).is(200)
		w.agent.invoke("open", fmt.Sprint("unheard ", i), nil).is(200)
		w.operator.call("PATCH", s.path, object{"enabled": true}).is(200)
	}
	w.operator.get("/events").is(200, "#.subscriptionCount", slices.Repeat([]int{0, 1}, 5))
}

func TestAMessageThatWaitsTooLongIsADeadLetter(t *testing.T) {
	w := newWorld(t)
	w.subscribe(nil).answers(outage)
	w.agent.invoke("open", "k", nil).is(200)
	eventually(t, "the message", func() bool { return w.count(`SELECT count(*) FROM messages`) == 1 })
	w.exec(`UPDATE messages SET give_up_at = now()`)
	w.deadLetters(1).says("0.errorMessage", "four days")
	w.operator.call("DELETE", "/dlq", nil).is(200, "deletedCount", 1, "remaining", 0)
}

func TestAnEndpointThatHangsHoldsUpNeitherOthersNorAShutdown(t *testing.T) {
	w := newWorld(t)
	dead, live := w.subscribe(nil).answers(hang), w.subscribe(nil)
	inParallel(8, 150, func(i int) { w.agent.invoke("open", fmt.Sprint(i), nil).is(200) })
	live.await(150)
	equal(t, "calls to the one that hangs", len(dead.await(64)), 64)

	equal(t, "exit code", w.server.stop(), 0)
	equal(t, "cut off", strings.Contains(w.server.log(), "cut off"), false)
	dead.answers(nil)
	w.serve()
	dead.await(64 + 150)
}

func TestAMessageWhoseProcessIsKilledIsDeliveredByAnother(t *testing.T) {
	w := newWorld(t)
	s := w.subscribe(nil).answers(hang)
	w.agent.invoke("open", "k", nil).is(200)
	s.await(1)
	w.server.kill()
	s.answers(nil)
	w.exec(`DELETE FROM replicas`) // as its silence would in ten seconds
	w.serve()
	calls := s.await(2)
	equal(t, "id", calls[1].header.Get("Webhook-Id"), calls[0].header.Get("Webhook-Id"))
}

func TestWhatASubscriptionMayBe(t *testing.T) {
	w := newWorld(t)
	const path = "/events/topics/anlyon/subscriptions"
	// All are disabled, so nothing is ever sent to these addresses.
	for _, c := range []struct {
		field string
		edit  object
	}{
		{"url", object{"url": ""}}, {"url", object{"url": "example.com/hook"}}, {"url", object{"url": "ftp://example.com"}},
		{"url", object{"url": "https://example.com:99999"}}, {"url", object{"url": "https://me:pw@example.com"}},
		{"url", object{"url": "http://%ff.example.com/"}}, {"headers.X-A", object{"headers": object{"X-A": "[redacted]"}}},
		{"url", object{"url": "https://example.com/a b"}}, {"url", object{"url": "http://127.0.0.2/"}}, {"url", object{"url": "http://[::1]/"}},
		{"url", object{"url": "http://api.resend.com", "headers": object{"Authorization": "{{secret:RESEND_KEY}}"}}},
		{"eventTypes", object{"eventTypes": []string{}}}, {"eventTypes[1]", object{"eventTypes": []string{"*", "action*"}}},
		{"eventTypes[0]", object{"eventTypes": []string{"action.suceeded"}}}, {"eventTypes[0]", object{"eventTypes": []string{"secret.put"}}},
		{"headers", object{"headers": object{"A B": "c"}}}, {"headers.X-A", object{"headers": object{"X-A": "a\r\nB: c"}}},
		{"headers.webhook-id", object{"headers": object{"webhook-id": "1"}}}, {"headers.X-Api-Key", object{"headers": object{"X-Api-Key": "plain"}}},
	} {
		w.operator.post(path, merge(object{"url": "https://hooks.example.com/", "enabled": false}, c.edit)).blames(c.field)
	}
	stolen := object{"url": "https://hooks.example.com/", "enabled": false, "headers": object{"X-Key": "{{secret:RESEND_KEY}}"}}
	equal(t, "field", w.operator.post(path, stolen).fails(400, "VALIDATION_ERROR").problem("details.field"), "headers.X-Key")
	w.key("--scopes", "events:write").post(path, stolen).fails(403, "AUTHORIZATION_ERROR")
	w.operator.get(path).is(200, "#", 0)
}

func TestAWebhooksSecretsStaySealed(t *testing.T) {
	const token = "T0kenForTheSubscriber"
	w := emptyWorld(t, "migrated")
	s := &subscriber{w: w}
	endpoint := newEndpoint(t, s.answers(func(rw http.ResponseWriter, r *http.Request) { reply(410, r.Header.Get("Authorization"))(rw, r) }))
	w.populate("ANLYON_CONNECT_TO=hooks.example.com=" + endpoint)
	w.operator.call("PUT", "/secrets/HOOK", object{"value": token, "allowedHosts": []string{"hooks.example.com"}}).is(200)
	body := object{"url": "https://hooks.example.com/private-path", "headers": object{"Authorization": "Bearer {{secret:HOOK}}", "X-Team": "support"}}
	once := w.operator.with("Idempotency-Key", "i")
	created := once.post("/events/topics/anlyon/subscriptions", body).is(201, "headers.X-Team", "[redacted]")
	once.post("/events/topics/anlyon/subscriptions", body).is(201, "id", created.text("id"), "secret", created.text("secret"))

	w.operator.post("/environment/halt", nil).is(200)
	call := s.await(1)[0]
	equal(t, "headers", call.header.Get("Authorization")+" "+call.header.Get("X-Team"), "Bearer "+token+" support")
	shown := w.deadLetters(1).is(200, "0.responseBody", "Bearer [redacted]").body + w.operator.get("/events/topics/anlyon/subscriptions").body
	logs := w.server.log() + w.run("journal").stdout
	for _, secret := range []string{token, strings.TrimPrefix(created.text("secret"), "whsec_")} {
		equal(t, "leaked", strings.Contains(shown+logs+w.dump(), secret), false)
	}
	readable := w.approver.get("/events/topics/anlyon/subscriptions").is(200).body + w.approver.get("/events/"+call.text("id")).is(200).body
	equal(t, "the URL's path for a key that cannot set it", strings.Contains(logs+readable, "private-path"), false)
}

func TestALimitWarnsOnceAPeriodAt80Percent(t *testing.T) {
	w := newWorld(t)
	limit := w.limit(5, object{"period": "month"})
	w.limit(2, object{"name": "each", "per": "recipient"})
	for i, want := range []int{0, 0, 1, 2, 2} {
		w.agent.invoke("open", fmt.Sprint(i), object{"to": stranger([]int{0, 1, 1, 0, 2}[i])}).is(200, "grade", "confirmed")
		equal(t, "warnings", w.operator.get("/events?type=limit.near").total(), want)
	}
	warnings := w.operator.get("/events?type=limit.near").is(200, "#.data.used", []int{4, 2}, "0.data.limitId", strings.TrimPrefix(limit, "/impact-limits/"))
	equal(t, "an address in a warning", strings.Contains(warnings.body, "@"), false)

	w.rewrite(`UPDATE limit_counters SET period = 'month:2020-01' WHERE period <> 'total'`)
	w.agent.invoke("open", "next month", object{"to": []string{stranger(5), stranger(6), stranger(7), stranger(8)}}).is(200, "grade", "confirmed")
	equal(t, "warnings", w.operator.get("/events?type=limit.near").total(), 3)
}
