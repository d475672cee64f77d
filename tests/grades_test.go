package tests

import (
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tidwall/sjson"

	"anlyond/internal/standin"
)

func hangUp(w http.ResponseWriter, _ *http.Request) {
	conn, _, _ := http.NewResponseController(w).Hijack()
	conn.Close()
}

func TestAGradeClaimsNoMoreThanTheAnswerProves(t *testing.T) {
	w := newWorld(t)
	limit, doubts := w.limit(100, nil), 0
	for _, c := range []struct {
		name        string
		answer      http.HandlerFunc
		grade, says string
	}{
		{"bad input", reply(422, `{"name":"invalid_parameter","message":"No such\nsender."}`), "failed", "422 (invalid_parameter: No such sender)"},
		{"bad key", reply(401, `<html>`), "failed", "401"},
		{"quota", reply(429, `{"name":"daily_quota_exceeded"}`), "failed", "daily_quota_exceeded"},
		{"conflict", reply(409, `{"name":"concurrent_idempotent_requests"}`), "unknown", "409"},
		{"gateway timeout", reply(408, ``), "unknown", "408"},
		{"server error", reply(500, `{"name":"application_error"}`), "unknown", "500"},
		{"outage", reply(503, ``), "unknown", "503"},
		{"redirect", reply(307, ``, "Location", "/emails"), "unknown", "307"},
		{"no id", reply(200, `{}`), "unknown", "without an email id"},
		{"id that climbs the path", reply(200, `{"id":"../domains"}`), "unknown", "without an email id"},
		{"binary", reply(200, "\x00\xff\xfe"), "unknown", "without an email id"},
		{"huge", reply(500, strings.Repeat("é\x00", 3<<20)), "unknown", "500"},
		{"cut short", reply(200, `{"id":"ab`, "Content-Length", "100"), "unknown", "without an email id"},
		{"upgrade", func(rw http.ResponseWriter, _ *http.Request) {
			conn, _, _ := http.NewResponseController(rw).Hijack()
			_, _ = conn.Write([]byte("HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: x\r\n\r\n"))
			t.Cleanup(func() { conn.Close() })
		}, "unknown", "101"},
		{"hang-up", hangUp, "unknown", "no answer"},
	} {
		t.Run(c.name, func(t *testing.T) {
			before, agent := w.provider.posts.Load(), w.agent.in(t)
			w.provider.sends(c.answer)
			got := agent.invoke("open", c.name, nil).is(200, "grade", c.grade, "status", c.grade).says("guidance", c.says).says("error", c.says)
			agent.invoke("open", c.name, nil).is(200, "id", got.text("id"))
			equal(t, "writes", w.provider.posts.Load()-before, 1)
			equal(t, "body within its cap", len(got.text("body")) <= 64<<10, true)
			if c.grade == "unknown" {
				doubts++
			}
			w.operator.in(t).get(limit).is(200, "consumed", 0, "reserved", doubts, "unknownExposure", doubts)
		})
	}
	equal(t, "unresolved", w.agent.get("/actions/effects?unresolved=true").total(), doubts)
}

// Go's HTTP client would write this request again by itself, and report success.
func TestAReusedConnectionThatDiesIsNotWrittenAgain(t *testing.T) {
	w := newWorld(t)
	w.agent.invoke("open", "opens the connection", nil).is(200, "grade", "confirmed")
	w.provider.sends(func(rw http.ResponseWriter, r *http.Request) {
		w.provider.sends(nil)
		w.provider.ServeHTTP(httptest.NewRecorder(), r)
		hangUp(rw, r)
	})
	lost := w.agent.invoke("open", "k", nil).is(200, "grade", "unknown")
	w.graded(lost.text("id"), "confirmed")
	w.sent(2)
	equal(t, "events", w.events(lost.text("id")), "unknown succeeded")
}

func TestConfirmedNeedsARecordThatAgrees(t *testing.T) {
	w := newWorld(t)
	for _, c := range []struct {
		name, path  string
		value       any
		grade, says string
	}{
		{"id", "id", "another", "acknowledged", "in id"},
		{"from", "from", "Support <sales@mail.example.com>", "acknowledged", "in from"},
		{"to", "to", []string{"ann@example.com", "eve@example.com"}, "acknowledged", "in to"},
		{"cc", "cc", nil, "acknowledged", "in cc"},
		{"bcc", "bcc", []string{"eve@example.com"}, "acknowledged", "in bcc"},
		{"reply-to", "reply_to", []string{"eve@example.com"}, "acknowledged", "in replyTo"},
		{"subject", "subject", "Other", "acknowledged", "in subject"},
		{"text", "text", nil, "acknowledged", "in text"},
		{"html", "html", "<p>", "acknowledged", "in html"},
		{"tag", "tags.0.value", "other", "acknowledged", "in tag"},
		{"failed", "last_event", "failed", "acknowledged", "may not have gone out"},
		{"suppressed", "last_event", "suppressed", "acknowledged", "may not have gone out"},
		{"canceled", "last_event", "canceled", "acknowledged", "may not have gone out"},
		{"no tags", "tags", nil, "confirmed", "confirms"},
		{"null list", "bcc", nil, "confirmed", "confirms"},
		{"other case", "to", []string{"ANN@example.com"}, "confirmed", "confirms"},
		{"odd headers", "headers", []int{1}, "confirmed", "confirms"},
		{"bounced", "last_event", "bounced", "confirmed", "confirms"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w.provider.reads(func(rw http.ResponseWriter, r *http.Request) {
				record := httptest.NewRecorder()
				w.provider.ServeHTTP(record, r)
				altered, _ := sjson.Set(record.Body.String(), c.path, c.value)
				reply(200, altered)(rw, r)
			})
			w.agent.in(t).invoke("open", c.name, object{"cc": "bo@example.com"}).is(200, "status", "succeeded", "grade", c.grade).says("guidance", c.says)
		})
	}
}

func TestASendingOnlyKeyIsAcknowledgedWithTheReason(t *testing.T) {
	w := newWorld(t)
	putSecret(w.operator, standin.SendingOnlyPrefix+"12345678", "api.resend.com")
	got := w.agent.invoke("open", "k", nil).is(200, "grade", "acknowledged").says("guidance", "sending-only")
	w.effect(got).is(200, "reconciliation", object{"attempts": 1, "nextAt": nil, "exhausted": true})
}

func TestALaterReadBackUpgradesTheGrade(t *testing.T) {
	w := newWorld(t)
	limit := w.limit(5, nil)
	for name, read := range map[string]http.HandlerFunc{
		"not there yet": reply(404, `{"name":"not_found"}`),
		"hangs":         hang,
	} {
		w.provider.reads(read)
		got := w.agent.invoke("open", name, nil).is(200, "grade", "acknowledged").says("guidance", "not been read back")
		w.provider.reads(nil)
		w.graded(got.text("id"), "confirmed").is(200, "completedAt", got.text("completedAt"))
		equal(t, "journal", strings.ReplaceAll(w.story(got.text("id")), " invocation.updated", ""), "invocation.sending action.succeeded action.confirmed action.delivery_changed")
	}
	w.sent(2)
	w.operator.get(limit).is(200, "consumed", 2, "reserved", 0)
}

func TestARateLimitedSendWaitsAndGoesOutOnce(t *testing.T) {
	w := newWorld(t)
	limit := w.limit(1, nil)
	w.provider.sends(func(rw http.ResponseWriter, r *http.Request) {
		w.provider.sends(nil)
		reply(429, `{"name":"rate_limit_exceeded"}`, "Retry-After", "1")(rw, r)
	})
	got := w.agent.invoke("open", "k", nil).is(200, "grade", "confirmed")
	w.sent(1)
	w.effect(got).is(200, "attempts.#.observedOutcome", []string{"not_dispatched", "succeeded"})
	w.operator.get(limit).is(200, "consumed", 1, "reserved", 0)
}

// queue leaves an invocation waiting for the provider for a long while, and returns its id.
func (w *world) queue(operationKey string) (id string) {
	w.t.Helper()
	w.provider.sends(reply(429, `{}`, "Retry-After", "1800"))
	defer w.provider.sends(nil)
	go w.agent.try(w.t.Context(), "POST", "/actions/open/invoke", object{"operationKey": operationKey, "input": email(nil)}) //nolint:errcheck // it is left waiting
	eventually(w.t, "the send to be queued", func() bool {
		id = w.agent.get("/actions/effects?stage=ready").text(`#(operationKey=="` + operationKey + `").invocationId`)
		return id != ""
	})
	return id
}

func TestAQueuedSendHoldsNothingAndMeetsTheRulesAgain(t *testing.T) {
	w := newWorld(t)
	limit, id := w.limit(1, nil), w.queue("k")
	w.agent.get("/actions/invocations/"+id).is(200, "status", "running").says("guidance", "rate limit")
	w.operator.get(limit).is(200, "available", 1)

	w.operator.call("PATCH", "/actions/open", object{"requiresApproval": true}).is(200)
	w.exec(`UPDATE invocations SET due_at = now()`)
	w.graded(id, "refused").says("error", "approval_required")
	w.sent(0)
}

func TestASendGivesUpAfterAnHourNotCountingAHalt(t *testing.T) {
	w := newWorld(t)
	late := w.queue("late")
	w.exec(`UPDATE invocations SET due_at = now(), give_up_at = now()`)
	w.graded(late, "failed").says("guidance", "within an hour")

	held := w.queue("held")
	w.operator.post("/environment/halt", nil).is(200)
	w.exec(`UPDATE environments SET halted_at = halted_at - interval '3 hours'`)
	w.exec(`UPDATE invocations SET due_at = now(), give_up_at = give_up_at - interval '3 hours' WHERE id = $1`, held)
	eventually(t, "the halt to hold it", func() bool {
		return strings.Contains(w.agent.get("/actions/invocations/"+held).text("guidance"), "halted")
	})
	w.operator.post("/environment/resume", nil).is(200)
	w.graded(held, "confirmed")
	w.sent(1)
}

func TestAProviderThatCannotBeReachedIsWaitedFor(t *testing.T) {
	w := emptyWorld(t, "migrated")
	// It accepts connections and never finishes a TLS handshake, so nothing is ever written.
	broken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer broken.Close()
	go func() {
		for conn, err := broken.Accept(); err == nil; conn, err = broken.Accept() {
			conn.Close()
		}
	}()
	w.populate("ANLYON_CONNECT_TO=api.resend.com=https://" + broken.Addr().String())
	id := w.queue("k")
	eventually(t, "a second try", func() bool { return w.count(`SELECT json_array_length(attempts) FROM invocations`) > 1 })

	equal(t, "exit code", w.server.stop(), 0)
	w.operator = w.operator.at(w.serve())
	w.graded(id, "confirmed")
	w.sent(1)
}
