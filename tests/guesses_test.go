package tests

import (
	"crypto/rand"
	"strings"
	"testing"
	"time"
)

// A replica that has just sent does not read before its next send. Whatever has happened meanwhile must still count.
func TestTheVeryNextSendKnowsWhatHasHappened(t *testing.T) {
	w := newWorld(t)
	limit, sent := w.limit(1000, nil), 0
	send := func(agent client, key string) {
		agent.invoke("open", key, nil).is(200, "grade", "confirmed")
		sent++
	}
	for name, then := range map[string]func(agent client, key string){
		"its operation key was used": func(agent client, key string) {
			equal(t, "replay", agent.invoke("open", key, nil).is(200).header.Get("X-Idempotent-Replay"), "current-state")
		},
		"its Idempotency-Key was used": func(agent client, key string) {
			agent.with("Idempotency-Key", key).invoke("open", rand.Text(), nil).fails(409, "idempotency_key_reuse")
		},
		"another replica took the last of a limit": func(agent client, _ string) {
			send(w.agent, rand.Text())
			agent.invoke("open", rand.Text(), nil).is(200, "grade", "refused")
		},
		"a halt": func(agent client, _ string) {
			defer w.operator.post("/environment/resume", nil)
			w.operator.post("/environment/halt", nil).is(200)
			agent.invoke("open", rand.Text(), nil).fails(409, "ENVIRONMENT_HALTED")
		},
	} {
		// After a slow commit it reads first, so on a busy machine this may take several tries.
		eventually(t, "a wrong guess when "+name, func() bool {
			w.operator.call("PATCH", limit, object{"amount": sent + 2}).is(200)
			metrics, key := freeAddress(t), rand.Text()
			replica := w.serve("ANLYON_METRICS_LISTEN=" + metrics)
			defer replica.stop()
			send(w.agent.at(replica).with("Idempotency-Key", key), key)
			then(w.agent.at(replica), key)
			w.sent(sent)
			return strings.Contains(fetch(t, "http://"+metrics), "anlyond_wrong_guesses_total 1")
		})
	}
}

func TestATokenThatWasGoodAMomentAgoGetsNothing(t *testing.T) {
	w := newWorld(t)
	for _, ending := range []string{`UPDATE api_keys SET revoked_at = now()`, `UPDATE api_key_tokens SET retires_at = now()`} {
		agent, key := w.key(), rand.Text()
		agent.with("Idempotency-Key", key).invoke("open", key, nil).is(200)
		w.rewrite(ending) // since a command would take much of the time for which a token is recognised
		agent.invoke("open", "new", nil).fails(401, "AUTHENTICATION_FAILED")
		agent.with("Idempotency-Key", key).invoke("open", key, nil).fails(401, "AUTHENTICATION_FAILED")
		agent.invoke("open", key, object{"subject": "Other"}).fails(401, "AUTHENTICATION_FAILED")
	}
	w.sent(2)
}

func TestAClaimThatReachesTheDatabaseLateStrandsNothing(t *testing.T) {
	w, cable := cabledWorld(t)
	sent, marked, guessed := 0, object{"subject": "Marked subject"}, make(chan bool, 1)
	eventually(t, "a claim that does not hold the lock yet", func() bool {
		key := rand.Text()
		w.agent.invoke("open", "before "+key, nil).is(200)
		cable.spoilAnd("Marked subject", late, func() {
			guessed <- w.count(`SELECT count(*) FROM (SELECT FROM environments FOR UPDATE SKIP LOCKED) AS free`) == 1
		})
		w.agent.invoke("open", key, marked)
		time.Sleep(200 * time.Millisecond) // until it has been delivered
		w.graded(w.agent.invoke("open", key, marked).text("id"), "confirmed")
		sent += 2
		w.sent(sent)
		return <-guessed
	})
}
