package tests

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestWithTheDatabaseDownTheAnswerIs503AndNothingIsSent(t *testing.T) {
	w, cable := cabledWorld(t)
	asked := w.agent.invoke("gated", "waiting", nil)
	cable.setDown(true)
	for range 3 {
		got := w.agent.invoke("open", "k", nil).fails(503, "SERVICE_UNAVAILABLE")
		equal(t, "Retry-After", got.header.Get("Retry-After"), "1")
		w.approver.decide("approve", asked, nil).fails(503, "SERVICE_UNAVAILABLE")
	}
	equal(t, "readyz", fetch(t, w.server.url+"/readyz")[:3], "503")
	equal(t, "healthz", fetch(t, w.server.url+"/healthz")[:3], "200")
	equal(t, "calls to the provider", w.provider.posts.Load(), 0)

	cable.setDown(false)
	eventually(t, "the server to recover", func() bool { return w.agent.invoke("open", "k", nil).text("grade") == "confirmed" })
	w.sent(1)
}

func TestAReceiptSurvivesAnOutageAfterTheSend(t *testing.T) {
	w, cable := cabledWorld(t)
	w.provider.sends(func(rw http.ResponseWriter, r *http.Request) {
		cable.setDown(true)
		w.provider.ServeHTTP(rw, r)
	})
	// The approver hears that it is under way, and not an error that would suggest it is not.
	asked := w.agent.invoke("gated", "k", nil)
	w.approver.decide("approve", asked, nil).is(200, "approval.status", "approved", "invocation.status", "running")
	cable.setDown(false)
	w.graded(asked.text("id"), "confirmed")
	w.sent(1)
}

func TestACommitInDoubtNeverSendsTwice(t *testing.T) {
	for _, fault := range []string{cutBefore, cutAfter} {
		t.Run("claim "+fault, func(t *testing.T) {
			w, cable := cabledWorld(t)
			limit := w.limit(1, nil)
			cable.spoil("Marked subject", fault)
			got := w.agent.post("/actions/open/invoke", object{"input": email(object{"subject": "Marked subject"})})
			if fault == cutBefore {
				key := got.fails(503, "SERVICE_UNAVAILABLE").problem("details.operationKey")
				w.sent(0)
				w.server.await(`"status":503`)
				equal(t, "the operation key in the log", strings.Contains(w.server.log(), key), false)
				got = w.agent.invoke("open", key, object{"subject": "Marked subject"})
			}
			got.is(200, "grade", "confirmed")
			equal(t, "the cut was made", cable.spoiling.Load(), nil)
			w.sent(1)
			w.operator.get(limit).is(200, "consumed", 1, "reserved", 0)
		})
		t.Run("approval "+fault, func(t *testing.T) {
			w, cable := cabledWorld(t)
			asked := w.agent.invoke("gated", "k", nil)
			cable.spoil("Marked note", fault)
			got := w.approver.decide("approve", asked, object{"note": "Marked note"})
			if fault == cutBefore {
				got.fails(503, "SERVICE_UNAVAILABLE")
				got = w.approver.decide("approve", asked, nil)
			}
			got.is(200, "approval.status", "approved", "invocation.grade", "confirmed")
			equal(t, "the cut was made", cable.spoiling.Load(), nil)
			w.sent(1)
		})
		t.Run("receipt "+fault, func(t *testing.T) {
			w, cable := cabledWorld(t)
			limit := w.limit(1, nil)
			cable.spoil("provider_response", fault)
			got := w.agent.invoke("open", "k", nil).is(200, "grade", "confirmed")
			equal(t, "the cut was made", cable.spoiling.Load(), nil)
			w.effect(got).is(200, "evidence.#", 2)
			w.operator.get(limit).is(200, "consumed", 1, "reserved", 0)
			equal(t, "journal", w.story(got.text("id")), "invocation.sending action.succeeded")
		})
	}
}

func TestAReplicaLostInTheMiddleOfACommitLosesTheLock(t *testing.T) {
	w, cable := cabledWorld(t)
	healthy := w.serve()
	cable.spoil("Marked subject", stalled)
	go w.agent.try(t.Context(), "POST", "/actions/open/invoke", object{"input": email(object{"subject": "Marked subject"})}) //nolint:errcheck // its server dies
	eventually(t, "the stall", func() bool { return cable.spoiling.Load() == nil })
	w.server.kill()
	eventually(t, "a halt to get through", func() bool { return w.operator.at(healthy).post("/environment/halt", nil).status == 200 })
	w.sent(0)
}

// onInsert runs a statement in each commit that stores a new invocation.
func (w *world) onInsert(statement string) {
	w.t.Helper()
	w.exec(`CREATE FUNCTION hook() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN ` + statement + `; RETURN NULL; END $$`)
	w.exec(`CREATE TRIGGER hook AFTER INSERT ON invocations FOR EACH ROW EXECUTE FUNCTION hook()`)
}

func TestAClaimIsDurableWhateverTheDatabasesDefault(t *testing.T) {
	w := emptyWorld(t, "migrated")
	w.exec(`ALTER DATABASE ` + w.db.Config().ConnConfig.Database + ` SET synchronous_commit = off`)
	w.onInsert(`ASSERT current_setting('synchronous_commit') = 'on'`)
	w.populate().agent.invoke("open", "k", nil).is(200, "grade", "confirmed")
}

func TestAStaleClaimIsHandedBackUnused(t *testing.T) {
	w := newWorld(t)
	w.onInsert(`PERFORM pg_sleep(5.5)`)
	got := w.agent.invoke("open", "k", nil).is(200)
	w.effect(w.graded(got.text("id"), "confirmed")).is(200, "attempts.#.observedOutcome", []string{"not_dispatched", "succeeded"})
	w.sent(1)
}

func TestAKeyRevokedWhileItsRequestWaitsForTheLockDoesNothing(t *testing.T) {
	w := newWorld(t)
	asked := w.agent.invoke("gated", "asked", nil)
	for name, request := range map[string]func(client) answer{
		"approver": func(c client) answer { return c.decide("approve", asked, nil) },
		"agent":    func(c client) answer { return c.invoke("open", "k", nil) },
	} {
		caller, answered := w.key("--role", name), make(chan answer)
		revoking, err := w.db.Begin(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		_, _ = revoking.Exec(t.Context(), `UPDATE environments SET revision = gen_random_uuid()`)
		_, _ = revoking.Exec(t.Context(), `UPDATE api_keys SET revoked_at = now() WHERE id = $1`, caller.get("/auth/identity").text("apiKeyId"))
		go func() { answered <- request(caller) }()
		eventually(t, "the request to wait", func() bool {
			return w.count(`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`) > 0
		})
		equal(t, "commit", revoking.Commit(t.Context()), nil)
		(<-answered).fails(401, "AUTHENTICATION_FAILED")
	}
	w.sent(0)
}

func TestAStepThatSpoilsItsSetFailsAlone(t *testing.T) {
	w := newWorld(t)
	limit := w.limit(1000, nil)
	w.exec(`ALTER TABLE invocations ADD CHECK (operation_key NOT LIKE '%7')`)
	const invokes = 200
	inParallel(50, invokes, func(i int) {
		if got := w.agent.invoke("open", fmt.Sprint(i), object{"text": "Private words"}); i%10 == 7 {
			got.fails(500, "INTERNAL_SERVER_ERROR")
		} else {
			got.is(200, "status", "succeeded")
		}
	})
	w.sent(invokes * 9 / 10)
	w.operator.get(limit).is(200, "consumed", invokes*9/10, "reserved", 0)
	equal(t, "a message in the log", strings.Contains(w.server.log(), "Private words"), false)
}
