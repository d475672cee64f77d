package declared

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/prometheus/client_golang/prometheus"

	"anlyond/internal/adapters"
	"anlyond/internal/egress"
)

func TestACheckHoldsOnlyOnWhatTheAnswerShows(t *testing.T) {
	const removed = `{"path": "labels.*.name", "equals": "bug", "absent": true}`
	for _, c := range []struct {
		check, answer string
		holds         bool
	}{
		{`{"path": "a.1.b", "equals": "{{input.n}}"}`, `{"a": [0, {"b": 9007199254740993.0}]}`, true},
		{`{"path": "a", "equals": "{{input.n}}"}`, `{"a": 9007199254740992}`, false},
		{`{"path": "a", "equals": "{{input.n}}"}`, `{"a": "9007199254740993"}`, false},
		{`{"path": "a", "equals": null}`, `{"a": null}`, true},
		{`{"path": "a", "equals": null}`, `{}`, false},
		{`{"path": "a", "equals": true}`, `{"a": true`, false},
		{`{"path": "@id.a|b", "equals": false}`, `{"@id": {"a|b": false}}`, true},
		{`{"path": "*.name", "equals": "bug"}`, `[{"name": "x"}, {"name": "bug"}]`, true},
		{removed, `{"labels": []}`, true},
		{removed, `{"labels": [{"name": "bug"}]}`, false},
		{removed, `{"error": "busy"}`, false},
		{removed, `<html>`, false},
		{`{"path": "status", "equals": "active", "absent": true}`, `{"error": "not authorised"}`, false},
		{`{"path": "status", "equals": "active", "absent": true}`, `{"status": "closed"}`, true},
	} {
		o := defined(t, `"verify": {"url": "~/x", "status": 200, "match": [`+c.check+`]}`)
		if fault := o.Verify.faultIn(&egress.Response{Status: 200, Body: c.answer}, masked([]byte(`{"n": 9007199254740993}`))); (fault == "") != c.holds {
			t.Errorf("%s on %s: %q", c.check, c.answer, fault)
		}
	}
}

func TestAReadBackTakesOnlyDataFromTheAnswerAndNothingOfTheWrite(t *testing.T) {
	var answer, seen string
	own := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		seen = strings.Join(strings.Fields(r.Method+" "+r.RequestURI+" "+r.Header.Get("X-Key")+r.Header.Get("X-Http-Method-Override")+" "+r.Header.Get("X-Team")+" "+string(body)), " ")
		_, _ = io.WriteString(w, answer)
	}))
	defer own.Close()
	route, _ := egress.ParseRoute("api.example.com=" + own.URL)
	const byID = `{"url": "~/x/{{response.o.id}}", "status": 200}`
	const byQuery = `{"url": "~/graphql", "status": 200, "graphql": {"query": "query($i: ID!) {a}", "variables": {"i": "{{response.data.id}}"}}}`
	for _, c := range []struct {
		verify, answer string
		verdict        adapters.Verdict
		read           string
	}{
		{byID, `{"o": {"id": 12345678901234567890}}`, adapters.Agrees, "GET /x/12345678901234567890 t"},
		{byID, `{"o": {"id": "../admin"}}`, adapters.Unreadable, ""},
		{byID, `{"o": {"id": null}}`, adapters.Unreadable, ""},
		{byID, `Created`, adapters.Unreadable, ""},
		{byQuery, `{"data": {"id": "a"}}`, adapters.Agrees, `POST /graphql t {"query":"query($i: ID!) {a}","variables":{"i":"a"}}`},
		{byQuery, `{"data": {"id": "a"}, "errors": [{}]}`, adapters.NotYet, `POST /graphql t {"query":"query($i: ID!) {a}","variables":{"i":"a"}}`},
	} {
		o := defined(t, `"headers": {"X-Key": "{{idempotencyKey:1d}}", "X-Team": "t", "X-HTTP-Method-Override": "PATCH"}, "verify": `+c.verify)
		o.client, answer = egress.New([]egress.Route{route}, nil, prometheus.NewRegistry()), c.answer
		call := adapters.Call{Input: jsontext.Value("{}"), Credentials: adapters.Credentials{}}
		sent := o.Send(t.Context(), call)
		call.Memo, seen = sent.Memo, ""
		if finding := o.ReadBack(t.Context(), call, sent.Reference); sent.Outcome != adapters.Accepted || finding.Verdict != c.verdict || seen != c.read {
			t.Errorf("%s: %+v after %q", c.answer, finding, seen)
		}
	}
}

// Go would repeat each of these by itself, on a connection that it had used before.
func TestAWriteWithNoBodyIsSentOnce(t *testing.T) {
	var writes atomic.Int64
	own := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/x" {
			writes.Add(1)
			panic(http.ErrAbortHandler)
		}
	}))
	defer own.Close()
	route, _ := egress.ParseRoute("api.example.com=" + own.URL)
	client := egress.New([]egress.Route{route}, nil, prometheus.NewRegistry())
	for _, members := range []string{
		`"method": "GET", "impact": {"dimension": "n", "amount": "1", "bound": "exact"}`, `"method": "DELETE", "headers": {"Idempotency-Key": "{{idempotencyKey:1h}}"}`,
	} {
		o := defined(t, members)
		o.client = client
		writes.Store(0)
		_, err := client.Do(t.Context(), egress.Request{Method: "GET", URL: api + "/warm"})
		if answer := o.Send(t.Context(), adapters.Call{Input: jsontext.Value("{}")}); err != nil || answer.Outcome != adapters.InDoubt || writes.Load() != 1 {
			t.Errorf("%s: %d writes, %+v", members, writes.Load(), answer)
		}
	}
}
