package tests

import (
	"net/http"
	"os"
	"testing"

	"github.com/tidwall/gjson"
)

// released returns a world with a dump loaded and no server, and the notes that go with the dump.
func released(t *testing.T, schema string) (*world, gjson.Result) {
	w := emptyWorld(t, "template0")
	dump, _ := os.ReadFile("testdata/" + schema + ".sql")
	notes, _ := os.ReadFile("testdata/" + schema + ".json")
	w.load(string(dump))
	return w, gjson.ParseBytes(notes)
}

func (w *world) open(kept gjson.Result) {
	w.server = w.serve("ANLYON_ROOT_KEY=" + kept.Get("rootKey").String())
	w.agent, w.approver, w.operator = w.client(kept.Get("agent").String()), w.client(kept.Get("approver").String()), w.client(kept.Get("operator").String())
}

func TestADatabaseOfSchema6OpensWholeAndItsWorkGoesOn(t *testing.T) {
	w, kept := released(t, "schema-6")
	// As if it were left a moment ago.
	w.exec(`UPDATE approvals SET expires_at = now() + interval '1 day'`)
	w.exec(`UPDATE invocations SET due_at = NULL, attempts = regexp_replace(attempts::text, '20[0-9-]{8}T[^"]+', to_json(now())#>>'{}', 'g')::json`)
	w.open(kept)

	w.approver.decide("approve", w.agent.invoke("gated", "awaiting", nil).is(202), nil).is(200, "invocation.grade", "confirmed")
	// The rest is done under another root key.
	w.server.stop()
	w.rotate(rootKeys(w.rootKey(), kept.Get("rootKey").String())).succeeded(t)
	equal(t, "under the old key", w.opensWith(kept.Get("rootKey").String()), 0)
	w.restart()
	w.client(kept.Get("bo").String()).decide("approve", w.agent.invoke("open", "edited", object{"subject": "Quorum"}).is(202), object{
		"requestDigest": w.approval(w.agent.invoke("open", "edited", object{"subject": "Quorum"})).text("requestDigest"),
	}).is(200, "invocation.grade", "confirmed", "invocation.edit.to.text", "Edited")
	w.operator.onEffect("replay", w.agent.invoke("open", "unknown", nil), nil).is(200, "grade", "confirmed")
	w.agent.invoke("open", "resolved", nil).is(200, "grade", "failed", "resolution.outcome", "failed")
	w.agent.invoke("open", "confirmed", nil).is(200, "grade", "confirmed")
	w.sent(3)
	w.operator.get("/impact-limits").is(200, "0.consumed", 4, "0.reserved", 0)
	w.operator.get("/events/topics/anlyon/subscriptions").is(200, "#", 1)
	w.approver.get("/approvals?status=pending").is(200, "#.title", []string{"Free"})
	w.visitor().post("/console/sign-in", "email", "admin@example.com", "password", password).shows(303)

	w.refunds(nil)
	w.graded(w.agent.refund("k", "pi_Slow", 100).is(200, "grade", "pending").text("id"), "confirmed")
}

func TestWhatSchema2HadApprovedAndNotSentIsStillApproved(t *testing.T) {
	w, kept := released(t, "schema-2")
	w.exec(`
		UPDATE invocations SET state = 'queued', reason = 'environment_halted', due_at = now(),
			decision = json_build_object('status', 'approved', 'requestDigest', encode(request_digest, 'base64'), 'at', now())
		WHERE state = 'awaiting_approval'`)
	w.open(kept)
	w.graded(w.agent.invoke("gated", "awaiting", nil).text("id"), "confirmed")
}

func TestADatabaseOfSchema2OpensWholeAndItsWorkGoesOn(t *testing.T) {
	w, kept := released(t, "schema-2")
	// As if it were left a moment ago.
	w.exec(`UPDATE approvals SET expires_at = now() + interval '1 day'`)
	w.exec(`UPDATE invocations SET due_at = now(), give_up_at = now() + interval '1 hour' WHERE state = 'queued'`)
	w.provider.reads(func(rw http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/emails" {
			reply(200, `{"data":`+kept.Get("emails").Raw+`}`)(rw, r)
		} else if old := kept.Get(`emails.#(id=="` + r.URL.Path[len("/emails/"):] + `")`); old.Exists() {
			reply(200, old.Raw)(rw, r)
		} else {
			w.provider.ServeHTTP(rw, r)
		}
	})
	w.open(kept)

	w.approver.decide("approve", w.agent.invoke("gated", "awaiting", nil).is(202), nil).is(200, "invocation.grade", "confirmed")
	for _, key := range []string{"confirmed", "acknowledged", "unknown", "queued"} {
		w.graded(w.agent.invoke("open", key, nil).text("id"), "confirmed")
	}
	w.agent.with("Idempotency-Key", "i").invoke("open", "confirmed", nil).is(200, "grade", "confirmed")
	w.agent.invoke("gated", "denied", nil).is(200, "grade", "denied").says("guidance", "No.")
	w.agent.retry("open", "failed after doubt", w.agent.invoke("open", "failed after doubt", nil), nil).fails(409, "CONFLICT")
	w.agent.retry("open", "failed", w.agent.invoke("open", "failed", nil), nil).is(200, "grade", "confirmed")
	w.sent(3)
	equal(t, "the secret", w.provider.Emails()[0].APIKey, resendKey)
	w.operator.get("/impact-limits").is(200, "0.consumed", 6, "0.reserved", 0)

	admin := w.signedIn("ann@example.com", "admin")
	admin.get("/receipts?q=ANN@example").shows(200, "Your ticket", "ann@example.com")
	equal(t, "grades", w.count(`SELECT sum(count) FROM tallies WHERE list = 'grades'`), w.count(`SELECT count(*) FROM invocations`))

	failures := w.operator.get("/events?type=action.failed").is(200, "#.data.operationKey", []string{"failed after doubt", "failed", "denied"})
	equal(t, "old events", failures.total(), 3)
}
