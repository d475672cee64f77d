package tests

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// quick skips the contract check, which would cost more than the request.
func (c client) quick(method, path, body string) string {
	request, _ := http.NewRequest(method, c.url+"/api/v2"+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+c.key)
	request.Header.Set("Idempotency-Key", rand.Text()) // as the SDK does
	response, err := httpClient.Do(request)
	if err != nil {
		c.t.Error(err)
		return ""
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	if response.StatusCode >= 300 {
		c.t.Errorf("%s: %s", path, text)
	}
	return string(text)
}

// words does not compress, so its size is its cost.
func words(size int) string {
	var text strings.Builder
	for text.Len() < size {
		text.WriteString(strings.ToLower(rand.Text()[:7]) + " ")
	}
	return text.String()
}

func BenchmarkSend(b *testing.B) {
	for _, c := range []struct {
		name, action                       string
		inFlight, size, recipients, limits int
		per                                any
	}{
		{"alone", "open", 1, 1 << 10, 2, 1, nil},
		{"plain", "open", 64, 1 << 10, 2, 1, nil},
		{"approved", "gated", 64, 1 << 10, 2, 1, nil},
		{"approved and heard", "gated", 64, 1 << 10, 2, 1, nil},
		{"under 20 policies", "open", 64, 1 << 10, 2, 1, nil},
		{"50 limits", "open", 64, 1 << 10, 2, 50, nil},
		{"50 recipients each limited", "open", 64, 1 << 10, 50, 1, "recipient"},
		{"250 KB", "open", 64, 250_000, 2, 1, nil},
	} {
		b.Run(c.name, func(b *testing.B) {
			w := newWorld(b)
			for range c.limits {
				w.limit(1<<40, object{"period": "day", "per": c.per})
			}
			body, _ := json.Marshal(object{"input": email(object{"text": words(c.size), "to": addresses(0, c.recipients)})})
			for i := 0; i < 20 && strings.HasSuffix(c.name, "policies"); i++ {
				w.policy(object{"effect": "auto_deny", "condition": fmt.Sprintf(`recipients.exists(r, r.endsWith("@rival%d.com")) || input.subject.contains("urgent")`, i)})
			}
			var listener *subscriber
			if strings.HasSuffix(c.name, "heard") {
				listener = w.subscribe(object{"eventTypes": []string{"action.succeeded"}})
			}
			b.ResetTimer()
			inParallel(c.inFlight, b.N, func(int) {
				receipt := gjson.Get(w.agent.quick("POST", "/actions/"+c.action+"/invoke", string(body)), "data")
				if approval := receipt.Get("approvalId").String(); approval != "" {
					receipt = gjson.Get(w.approver.quick("POST", "/approvals/"+approval+"/approve", ""), "data.invocation")
				}
				equal(b, "status", receipt.Get("status").String(), "succeeded")
			})
			if listener != nil {
				listener.await(b.N)
			}
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "sends/s")
		})
	}
}

func BenchmarkAdapter(b *testing.B) {
	schema := object{"type": "object", "properties": object{"ticket": object{"type": "string"}, "text": object{"type": "string", "maxLength": 1 << 20}}}
	note := func(size int) func() object {
		text := words(size)
		return func() object { return object{"ticket": rand.Text(), "text": text} }
	}
	file := []object{{"filename": "a.pdf", "content": []byte(words(500_000))}}
	for _, c := range []struct {
		name, path string
		input      func() object
	}{
		{"email", "open/invoke", func() object { return email(nil) }},
		{"email with 500 KB attached", "open/invoke", func() object { return email(object{"attachments": file}) }},
		{"refund", "refund/invoke", func() object { return refundOf("pi_"+rand.Text(), 1) }},
		{"declared", "note/invoke", note(1 << 10)},
		{"declared among 2000 actions", "note/invoke", note(1 << 10)},
		{"declared with 250 KB", "note/invoke", note(250_000)},
		{"read", "notes/invoke", note(0)},
		{"preview", "note/previews", note(1 << 10)},
	} {
		b.Run(c.name, func(b *testing.B) {
			w := newWorld(b)
			w.notesSecret()
			w.operator.call("PATCH", w.refunds(nil), object{"amount": 1 << 40})
			w.limit(1<<40, nil)
			w.limit(1<<40, object{"dimension": "notes"})
			w.declare("note", object{"inputSchema": schema, "bodyTemplate": notesBody, "impact": oneNote, "verify": byItsTag})
			w.declare("notes", object{"method": "GET"})
			if paths := (object{}); strings.Contains(c.name, "among") {
				for i := range 2000 {
					paths[fmt.Sprint("/", i)] = object{"post": object{}}
				}
				w.operator.post("/actions/import", object{"baseUrl": notesAPI, "spec": object{"openapi": "3.1.0", "paths": paths}}).is(201, "skipped.#", 0)
			}
			b.ResetTimer()
			inParallel(64, b.N, func(int) {
				body, _ := json.Marshal(object{"input": c.input()})
				if answer := w.agent.quick("POST", "/actions/"+c.path, string(body)); strings.HasSuffix(c.path, "invoke") {
					equal(b, "status", gjson.Get(answer, "data.status").String(), "succeeded")
				}
			})
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "calls/s")
		})
	}
}

func BenchmarkStored(b *testing.B) {
	for _, stored := range []int{100, 500_000} {
		w := newWorld(b)
		limit := w.limit(1<<40, nil)
		first := w.agent.invoke("open", "first", object{"text": words(1 << 10)})
		reader := w.key("--scopes", "actions:invoke,actions:read,impact-limits:read,events:read")
		w.exec(`
			INSERT INTO invocations SELECT copy.* FROM invocations i, generate_series(2, $1::int) AS n, json_populate_record(i, json_build_object(
				'id', 'inv_0' || lpad(n::text, 20, '0'), 'operation_key', n, 'state', CASE WHEN n < $1 / 4 THEN 'refused' ELSE 'confirmed' END)) AS copy`, stored)
		w.exec(`
			INSERT INTO journal SELECT copy.* FROM (SELECT * FROM journal ORDER BY position DESC LIMIT 1) AS j, generate_series(2, $1::int) AS n,
				json_populate_record(NULL::journal, (to_jsonb(j) || jsonb_build_object('position', j.position + n - 1, 'type', 'action.succeeded', 'subject', $2::text))::json) AS copy`,
			stored, first.text("id"))
		w.exec(`DELETE FROM tallies WHERE list = 'invocations'`)
		w.exec(`INSERT INTO tallies SELECT environment_id, 'invocations', action_id, state, count(*) FROM invocations GROUP BY 1, 3, 4`)
		w.exec(`VACUUM ANALYZE`)
		w.exec(`CHECKPOINT`)
		invoke, _ := json.Marshal(object{"input": email(object{"text": words(1 << 10)})})
		for _, c := range [][4]string{
			{"receipt", "GET", "/actions/effects/" + first.text("effectId")},
			{"limit", "GET", limit},
			{"old failures", "GET", "/actions/invocations?status=failed"},
			{"whole list", "GET", "/actions/invocations"},
			{"events", "GET", "/events"},
			{"send", "POST", "/actions/open/invoke", string(invoke)},
		} {
			b.Run(fmt.Sprint(stored, "/", c[0]), func(b *testing.B) {
				for b.Loop() {
					reader.quick(c[1], c[2], c[3])
				}
			})
		}
		w.server.stop()
	}
}
