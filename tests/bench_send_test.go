package tests

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func BenchmarkSend(b *testing.B) {
	for _, c := range []struct {
		name, action             string
		size, recipients, limits int
		per                      any
	}{
		{"plain", "open", 1 << 10, 2, 1, nil},
		{"approved", "gated", 1 << 10, 2, 1, nil},
		{"approved and heard", "gated", 1 << 10, 2, 1, nil},
		{"under 20 policies", "open", 1 << 10, 2, 1, nil},
		{"50 limits", "open", 1 << 10, 2, 50, nil},
		{"50 recipients each limited", "open", 1 << 10, 50, 1, "recipient"},
		{"250 KB", "open", 250_000, 2, 1, nil},
	} {
		b.Run(c.name, func(b *testing.B) {
			w := newWorld(b)
			defer w.discard()
			for range c.limits {
				w.limit(1<<40, object{"period": "day", "per": c.per})
			}
			body := string(must(json.Marshal(object{"input": email(object{"text": words(c.size), "to": addresses(0, c.recipients)})})))
			for i := 0; i < 20 && strings.HasSuffix(c.name, "policies"); i++ {
				w.policy(object{"effect": "auto_deny", "condition": fmt.Sprintf(`recipients.exists(r, r.endsWith("@rival%d.com")) || input.subject.contains("urgent")`, i)})
			}
			var listener *subscriber
			if strings.HasSuffix(c.name, "heard") {
				listener = w.subscribe(object{"eventTypes": []string{"action.succeeded"}})
			}
			b.ResetTimer()
			inParallel(64, b.N, func(i int) {
				toNewPeople := strings.ReplaceAll(body, `"person`, fmt.Sprint(`"p`, i, "-"))
				receipt := gjson.Get(w.agent.quick("POST", "/actions/"+c.action+"/invoke", toNewPeople), "data")
				if approval := receipt.Get("approvalId").String(); approval != "" {
					receipt = gjson.Get(w.approver.quick("POST", "/approvals/"+approval+"/approve", ""), "data.invocation")
				}
				equal(b, "status", receipt.Get("status").String(), "succeeded")
			})
			if listener != nil {
				listener.await(b.N)
			}
			b.StopTimer()
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "sends/s")
			b.ReportMetric(w.server.peakMegabytes(), "MB")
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
			defer w.discard()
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
			inParallel(32, b.N, func(int) {
				body, _ := json.Marshal(object{"input": c.input()})
				if answer := w.agent.quick("POST", "/actions/"+c.path, string(body)); strings.HasSuffix(c.path, "invoke") {
					equal(b, "status", gjson.Get(answer, "data.status").String(), "succeeded")
				}
			})
			b.StopTimer()
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "calls/s")
		})
	}
}
