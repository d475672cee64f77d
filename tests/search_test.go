package tests

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"anlyond/internal/standin"
)

// bystanders adds emails with our subject, as another program on the same account would.
func (p *provider) bystanders(count int, to func(int) string) {
	for i := range count {
		body, _ := json.Marshal(email(object{"to": []string{to(i)}}))
		request := httptest.NewRequest(http.MethodPost, "/emails", strings.NewReader(string(body)))
		request.Header = http.Header{"User-Agent": {"another"}, "Authorization": {"Bearer re_another"}}
		p.ServeHTTP(httptest.NewRecorder(), request)
	}
}

func stranger(i int) string { return fmt.Sprintf("person%d@example.com", i) }
func ann(int) string        { return "ann@example.com" }

// lose returns an unknown invocation whose email the provider has, and cannot yet show.
func (w *world) lose(operationKey string) answer {
	w.t.Helper()
	w.provider.reads(outage)
	w.provider.loseAnswers()
	defer w.provider.sends(nil)
	return w.agent.invoke("open", operationKey, nil).is(200, "grade", "unknown")
}

// drop returns an unknown invocation whose email the provider does not have.
func (w *world) drop(operationKey string) answer {
	w.t.Helper()
	w.provider.sends(outage)
	defer w.provider.sends(nil)
	return w.agent.invoke("open", operationKey, nil).is(200, "grade", "unknown")
}

func (c client) onEffect(verb string, invocation answer, body any) answer {
	c.t.Helper()
	return c.post("/actions/effects/"+invocation.text("effectId")+"/"+verb, body)
}

func TestASearchFindsOneEmailAmongThousandsAndFetchesOnlyThoseThatFit(t *testing.T) {
	w := newWorld(t)
	limit, lost := w.limit(1, nil), w.lose("k")
	w.provider.bystanders(3, ann)
	w.provider.bystanders(3000, stranger)
	var pages, fetches atomic.Int64
	w.provider.reads(func(rw http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path != "/emails":
			fetches.Add(1)
			w.provider.ServeHTTP(rw, r)
		case pages.Add(1) == 20: // it must go on from here, and not begin again
			outage(rw, r)
		default:
			w.provider.ServeHTTP(rw, r)
		}
	})
	found := w.graded(lost.text("id"), "confirmed").is(200, "delivery", "delivered")
	w.effect(found).is(200, "providerReference", w.provider.Emails()[0].ID, "verification", "provider", "reconciliation.nextAt", nil)
	equal(t, "pages", pages.Load(), 31+1)
	equal(t, "fetches", fetches.Load(), 3+1)
	equal(t, "writes", w.provider.posts.Load(), 1)
	equal(t, "events", w.events(lost.text("id")), "unknown succeeded")
	w.operator.get(limit).is(200, "consumed", 1, "reserved", 0)
}

func TestAbsenceProvesNothingAndTheSearchStopsAtTheTimeOfTheAttempt(t *testing.T) {
	w := newWorld(t)
	w.provider.bystanders(500, ann)
	for i := range 500 {
		w.provider.Amend(i, func(e *standin.Email) { e.CreatedAt = time.Now().Add(-time.Hour).Format(time.RFC3339) })
	}
	w.provider.bystanders(1, ann) // the same words to the same person, without our tag
	limit, lost := w.limit(1, nil), w.drop("k")

	looked := w.agent.onEffect("reconcile", lost, nil).is(200, "grade", "unknown", "reconciliation.attempts", 1, "reconciliation.exhausted", false)
	looked.says("evidence.1.summary", "does not show that it was not sent")
	w.exec(`UPDATE invocations SET due_at = now(), recovery = '{"doubted":true,"lookingSince":"2020-01-01T00:00:00Z"}'`)
	eventually(t, "the lookups to end", func() bool { return w.effect(lost).text("reconciliation.exhausted") == "true" })
	equal(t, "a page and a fetch for each lookup", fmt.Sprint(w.provider.gets.Load()/2), w.effect(lost).text("reconciliation.attempts"))
	w.operator.get(limit).is(200, "unknownExposure", 1)
	w.operator.onEffect("reconcile", lost, nil).is(200, "grade", "unknown", "reconciliation.exhausted", false)
	equal(t, "writes", w.provider.posts.Load(), 1)
}

func TestWhatASearchFindsIsGradedByItsRecord(t *testing.T) {
	w := newWorld(t)
	for i, c := range []struct {
		amend       func(*standin.Email)
		grade, says string
	}{
		{func(e *standin.Email) { e.LastEvent = "suppressed" }, "acknowledged", "may not have gone out"},
		{func(e *standin.Email) { e.Text = new("Other") }, "acknowledged", "differs"},
		{func(e *standin.Email) { e.Tags = nil }, "unknown", "may or may not"},
		{func(e *standin.Email) { e.CreatedAt = "yesterday" }, "confirmed", "confirms"},
	} {
		lost := w.lose(fmt.Sprint(i))
		w.provider.Amend(i, c.amend)
		w.provider.reads(nil)
		w.operator.onEffect("reconcile", lost, nil).is(200, "grade", c.grade).says("guidance", c.says)
	}
}

func TestASendingOnlyKeyCannotSearchAndSaysSo(t *testing.T) {
	w := newWorld(t)
	putSecret(w.operator, standin.SendingOnlyPrefix+"12345678", "api.resend.com")
	lost := w.lose("k")
	w.provider.reads(nil)
	w.operator.onEffect("reconcile", lost, nil).is(200, "grade", "unknown", "reconciliation.exhausted", true).says("evidence.@reverse.0.summary", "sending-only")
	putSecret(w.operator, resendKey, "api.resend.com")
	w.operator.onEffect("reconcile", lost, nil).is(200, "grade", "confirmed")
	w.operator.onEffect("reconcile", lost, nil).fails(409, "CONFLICT")
}

func TestALaterSearchSkipsTheMailThatCameLongAfter(t *testing.T) {
	w := newWorld(t)
	lost := w.lose("k")
	tags := w.provider.Emails()[0].Tags
	w.provider.Amend(0, func(e *standin.Email) { e.Tags = nil })
	w.provider.bystanders(1000, ann)
	for i := range 1000 {
		w.provider.Amend(1+i, func(e *standin.Email) { e.CreatedAt = time.Now().Add(time.Hour).Format(time.RFC3339) })
	}
	w.provider.reads(nil)
	w.operator.onEffect("reconcile", lost, nil).is(200, "grade", "unknown")

	before := w.provider.gets.Load()
	w.provider.Amend(0, func(e *standin.Email) { e.Tags = tags })
	w.graded(lost.text("id"), "confirmed")
	equal(t, "fewer calls than the eleven pages", w.provider.gets.Load()-before <= 4, true)
}

func TestACandidateThatCannotBeReadHidesNoOther(t *testing.T) {
	w := newWorld(t)
	lost := w.lose("k")
	w.provider.bystanders(1, ann)
	w.provider.reads(func(rw http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, w.provider.Emails()[1].ID) {
			outage(rw, r)
		} else {
			w.provider.ServeHTTP(rw, r)
		}
	})
	w.graded(lost.text("id"), "confirmed")
}
