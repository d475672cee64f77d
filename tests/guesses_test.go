package tests

import (
	"testing"
	"time"
)

// A replica that has just sent does not read before its next send. Whatever has happened meanwhile must still count.
func TestTheVeryNextSendKnowsWhatHappenedElsewhere(t *testing.T) {
	w := newWorld(t)
	limit, elsewhere := w.limit(1000, nil), w.agent.at(w.server)
	keyID := func(c client) string { return c.get("/auth/identity").text("apiKeyId") }
	for _, c := range []struct {
		name      string
		meanwhile func(agent client)
		check     func(answer)
	}{
		{"its operation key is used", func(client) { elsewhere.invoke("open", "its operation key is used", nil) },
			func(a answer) { equal(t, "replay", a.is(200).header.Get("X-Idempotent-Replay"), "current-state") }},
		{"its key is revoked", func(agent client) { w.run("keys", "revoke", keyID(agent)).succeeded(t) },
			func(a answer) { a.fails(401, "AUTHENTICATION_FAILED") }},
		{"its token is replaced", func(agent client) { w.run("keys", "rotate", keyID(agent), "--overlap", "0s").succeeded(t) },
			func(a answer) { a.fails(401, "AUTHENTICATION_FAILED") }},
		{"a halt", func(client) { w.operator.post("/environment/halt", nil).is(200) },
			func(a answer) {
				a.fails(409, "ENVIRONMENT_HALTED")
				w.operator.post("/environment/resume", nil).is(200)
			}},
	} {
		replica := w.serve()
		agent := w.key().at(replica)
		agent.invoke("open", "before "+c.name, nil).is(200, "grade", "confirmed")
		c.meanwhile(agent)
		c.check(agent.invoke("open", c.name, nil))
		replica.stop()
	}
	w.sent(5)

	w.operator.call("PATCH", limit, object{"amount": 7}).is(200)
	agent := w.agent.at(w.serve())
	agent.invoke("open", "sixth", nil).is(200, "grade", "confirmed")
	elsewhere.invoke("open", "seventh", nil).is(200, "grade", "confirmed")
	agent.invoke("open", "eighth", nil).is(200, "grade", "refused")
	w.sent(7)
}

func TestARevokedKeyGetsNoReceiptByRepeating(t *testing.T) {
	w := newWorld(t)
	id := w.agent.get("/auth/identity").text("apiKeyId")
	w.agent.with("Idempotency-Key", "i").invoke("open", "k", nil).is(200)
	w.exec(`WITH revoked AS (UPDATE api_keys SET revoked_at = now() WHERE id = $1) UPDATE environments SET revision = gen_random_uuid()`, id)
	w.agent.with("Idempotency-Key", "i").invoke("open", "k", nil).fails(401, "AUTHENTICATION_FAILED")
	w.agent.invoke("open", "k", object{"subject": "Other"}).fails(401, "AUTHENTICATION_FAILED")
}

func TestAClaimThatReachesTheDatabaseLateStrandsNothing(t *testing.T) {
	w, cable := cabledWorld(t)
	w.agent.invoke("open", "first", nil).is(200)
	marked := object{"subject": "Marked subject"}
	cable.spoil("Marked subject", late)
	w.agent.invoke("open", "k", marked)
	time.Sleep(200 * time.Millisecond) // until it has been delivered
	w.graded(w.agent.invoke("open", "k", marked).text("id"), "confirmed")
	equal(t, "the cut was made", cable.spoiling.Load(), nil)
	w.sent(2)
}
