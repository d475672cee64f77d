package tests

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	common "go.opentelemetry.io/proto/otlp/common/v1"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// A collector takes OTLP over HTTP, as a real one does, and keeps it.
type collector struct {
	t testing.TB

	mu       sync.Mutex
	spans    []*otlp.Span
	resource []*common.KeyValue
	bytes    []byte
}

func (c *collector) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != "/otlp/v1/traces" || r.Header.Get("Content-Type") != "application/x-protobuf" || r.Header.Get("Authorization") != "Bearer a=b" {
		c.t.Errorf("the collector got %s with %v", r.URL, r.Header)
	}
	body := must(io.ReadAll(must(gzip.NewReader(r.Body))))
	var batch otlp.TracesData
	must(0, proto.Unmarshal(body, &batch))
	c.mu.Lock()
	defer c.mu.Unlock()
	c.bytes = append(c.bytes, body...)
	for _, source := range batch.ResourceSpans {
		c.resource = source.Resource.Attributes
		for _, scope := range source.ScopeSpans {
			c.spans = append(c.spans, scope.Spans...)
		}
	}
	w.Header().Set("Content-Type", "application/x-protobuf")
}

func (c *collector) where(matches func(*otlp.Span) bool) []*otlp.Span {
	c.mu.Lock()
	defer c.mu.Unlock()
	found := slices.DeleteFunc(slices.Clone(c.spans), func(s *otlp.Span) bool { return !matches(s) })
	slices.SortStableFunc(found, func(a, b *otlp.Span) int { return int(int64(a.StartTimeUnixNano - b.StartTimeUnixNano)) })
	return found
}

func (c *collector) children(trace, parent []byte) []*otlp.Span {
	return c.where(func(s *otlp.Span) bool { return bytes.Equal(s.TraceId, trace) && bytes.Equal(s.ParentSpanId, parent) })
}

// await returns the first span that matches. Spans arrive in the order in which they end.
func (c *collector) await(t testing.TB, what string, matches func(*otlp.Span) bool) *otlp.Span {
	t.Helper()
	eventually(t, "a span "+what, func() bool { return len(c.where(matches)) > 0 })
	return c.where(matches)[0]
}

func (c *collector) under(t testing.TB, parent agentSpan) *otlp.Span {
	t.Helper()
	return c.await(t, "under the caller's", func(s *otlp.Span) bool {
		return bytes.Equal(s.TraceId, parent.trace[:]) && bytes.Equal(s.ParentSpanId, parent.id[:])
	})
}

// follow returns the span that another's first link leads to.
func (c *collector) follow(t testing.TB, from *otlp.Span) *otlp.Span {
	t.Helper()
	if len(from.Links) == 0 {
		t.Fatalf("%s has no link", from.Name)
	}
	return c.await(t, "that is linked to", func(s *otlp.Span) bool {
		return bytes.Equal(s.TraceId, from.Links[0].TraceId) && bytes.Equal(s.SpanId, from.Links[0].SpanId)
	})
}

// outline spells a span and all below it, with ! for an error.
func (c *collector) outline(span *otlp.Span) string {
	text := span.Name
	if span.Status.GetCode() == otlp.Status_STATUS_CODE_ERROR {
		text += "!"
	}
	var below []string
	for _, child := range c.children(span.TraceId, span.SpanId) {
		below = append(below, c.outline(child))
	}
	if below != nil {
		text += " (" + strings.Join(below, ", ") + ")"
	}
	return text
}

func attributeOf(all []*common.KeyValue, key string) string {
	for _, pair := range all {
		if number, ok := pair.Value.Value.(*common.AnyValue_IntValue); ok && pair.Key == key {
			return fmt.Sprint(number.IntValue)
		} else if pair.Key == key {
			return pair.Value.GetStringValue()
		}
	}
	return ""
}

func hasAttributes(t testing.TB, span *otlp.Span, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		equal(t, span.Name+": "+pairs[i], attributeOf(span.Attributes, pairs[i]), pairs[i+1])
	}
}

// An agentSpan is a caller's own.
type agentSpan struct {
	trace [16]byte
	id    [8]byte
}

func newAgentSpan() (s agentSpan) {
	rand.Read(s.trace[:])
	rand.Read(s.id[:])
	return s
}

func (s agentSpan) traceparent() string { return fmt.Sprintf("00-%x-%x-01", s.trace, s.id) }

func (c client) within(s agentSpan) client { return c.with("Traceparent", s.traceparent()) }

func TestATraceExplainsAnInvocation(t *testing.T) {
	const (
		id, grade, status = "anlyond.invocation.id", "anlyond.invocation.grade", "anlyond.invocation.status"
		invoke            = "POST /api/v2/actions/{ref}/invoke"
		admit             = "wait for the lane, commit admission"
		send              = "send (POST api.resend.com, GET api.resend.com, wait for the lane, commit settlement)"
		private           = "Pr1vate"
	)
	c := &collector{t: t}
	w := emptyWorld(t, "migrated").populate(
		"OTEL_EXPORTER_OTLP_ENDPOINT="+newEndpoint(t, c)+"/otlp/", "OTEL_EXPORTER_OTLP_HEADERS=Authorization=Bearer%20a=b", "OTEL_EXPORTER_OTLP_COMPRESSION=gzip",
		"OTEL_BSP_SCHEDULE_DELAY=20", "OTEL_RESOURCE_ATTRIBUTES=deployment.environment.name=test")
	agent, approver := w.agent, w.approver

	t.Run("a send continues the caller's trace, and the provider is not told", func(t *testing.T) {
		watch := func(rw http.ResponseWriter, r *http.Request) {
			for name := range r.Header {
				if strings.Contains(name, "Trace") || name == "Baggage" {
					t.Errorf("the provider got %s", name)
				}
			}
			w.provider.plain.ServeHTTP(rw, r)
		}
		w.provider.sends(watch)
		w.provider.reads(watch)
		defer w.provider.sends(nil)
		defer w.provider.reads(nil)
		parent := newAgentSpan()
		caller := agent.in(t).within(parent)
		caller.header["Tracestate"], caller.header["Baggage"] = []string{"a=" + private}, []string{"a=" + private}
		got := caller.invoke("open", private, object{"subject": private}).is(200, "grade", "confirmed")
		request := c.under(t, parent)
		equal(t, "the trace", c.outline(request), invoke+" ("+admit+", "+send+")")
		hasAttributes(t, request, id, got.text("id"), "anlyond.action", "open", grade, "confirmed", status, "succeeded", "http.response.status_code", "200")
		equal(t, "links", len(request.Links), 0)
		w.server.await(`"invocation":"` + got.text("id") + `","trace_id":"` + hex.EncodeToString(parent.trace[:]) + `"`)
	})

	t.Run("a send after an approval is a link away from the agent and the approver", func(t *testing.T) {
		asking, approving := newAgentSpan(), newAgentSpan()
		waiting := agent.in(t).within(asking).invoke("gated", "later", nil).is(202)
		approver.in(t).within(approving).decide("approve", waiting, object{"note": private}).is(200)
		request, vote := c.under(t, asking), c.under(t, approving)
		hasAttributes(t, request, id, waiting.text("id"), grade, "pending", status, "pending_approval")
		hasAttributes(t, vote, id, waiting.text("id"), grade, "confirmed")
		sequel := c.follow(t, request)
		equal(t, "the sequel", c.outline(sequel), "invocation ("+send+")")
		equal(t, "the way back", c.follow(t, sequel), request)
		equal(t, "the approver's link", c.follow(t, vote), c.children(sequel.TraceId, sequel.SpanId)[0])
	})

	t.Run("so is a send from a job", func(t *testing.T) {
		w.provider.sends(func(rw http.ResponseWriter, r *http.Request) {
			w.provider.sends(nil)
			reply(429, `{"message":"`+private+`"}`)(rw, r)
		})
		parent := newAgentSpan()
		got := agent.in(t).within(parent).invoke("open", "busy", nil).is(200, "grade", "confirmed")
		request := c.under(t, parent)
		equal(t, "the trace", c.outline(request), invoke+" ("+admit+", send (POST api.resend.com!, wait for the lane, commit settlement), wait for the outcome)")
		hasAttributes(t, request, grade, "confirmed")
		job := c.await(t, "of the job", func(s *otlp.Span) bool { return s.Name == "wake up" && attributeOf(s.Attributes, id) == got.text("id") })
		hasAttributes(t, job, grade, "confirmed")
		equal(t, "the sequel", c.outline(c.follow(t, request)), "invocation (wake up (wait for the lane, commit wakeUp, "+send+"))")
	})

	t.Run("and the search that ends a doubt", func(t *testing.T) {
		w.provider.loseAnswers()
		defer w.provider.sends(nil)
		parent := newAgentSpan()
		agent.in(t).within(parent).invoke("open", "lost", object{"subject": "Lost"}).is(200, "grade", "unknown")
		request := c.under(t, parent)
		equal(t, "the trace", c.outline(request), invoke+" ("+admit+", send! (POST api.resend.com!, wait for the lane, commit settlement))")
		sequel := c.follow(t, request)
		search := c.await(t, "of the search", func(s *otlp.Span) bool {
			return bytes.Equal(s.ParentSpanId, sequel.SpanId) && attributeOf(s.Attributes, grade) == "confirmed"
		})
		if outline := c.outline(search); !strings.HasPrefix(outline, "look up (wait for the lane, commit lookup, GET api.resend.com") {
			t.Errorf("the search is %s", outline)
		}
	})

	t.Run("MCP names its trace in _meta", func(t *testing.T) {
		parent := newAgentSpan()
		got := agent.in(t).rpc("tools/call", object{"name": "action_open", "arguments": email(object{"text": private}), "_meta": object{"traceparent": parent.traceparent()}})
		request := c.under(t, parent)
		equal(t, "the trace", c.outline(request), "POST /mcp ("+admit+", "+send+")")
		hasAttributes(t, request, id, got.text("invocationId"), grade, "confirmed", "anlyond.operation", "tools/call invoke_action")
		equal(t, "spans for the request", len(c.where(func(s *otlp.Span) bool { return s.Name == "POST /mcp" })), 1)
		w.server.await(`"trace_id":"` + hex.EncodeToString(parent.trace[:]) + `","route":"POST /mcp"`)
		agent.in(t).rpc("tools/list", nil).says("tools.#.name", "invoke_action")
		agent.in(t).rpc("tools/call", object{"name": private, "_meta": object{"traceparent": 1}})
		agent.in(t).rpc(private, object{})
	})

	t.Run("a long poll ends its span", func(t *testing.T) {
		parent := newAgentSpan()
		agent.in(t).within(parent).get("/actions/invocations/inv_"+private+"?waitSeconds=1").fails(404, "NOT_FOUND")
		equal(t, "the span", c.outline(c.under(t, parent)), "GET /api/v2/actions/invocations/{id}")
	})

	t.Run("a caller's choice not to sample holds, and a malformed header is passed over", func(t *testing.T) {
		unsampled := agent.in(t).with("Traceparent", strings.TrimSuffix(newAgentSpan().traceparent(), "1")+"0").invoke("open", "unsampled", nil).is(200)
		malformed := agent.in(t).with("Traceparent", private).invoke("open", "malformed", nil).is(200)
		root := c.await(t, "of a new trace", func(s *otlp.Span) bool {
			return s.Name == invoke && attributeOf(s.Attributes, id) == malformed.text("id")
		})
		equal(t, "its parent", len(root.ParentSpanId), 0)
		equal(t, "unsampled spans", len(c.where(func(s *otlp.Span) bool { return attributeOf(s.Attributes, id) == unsampled.text("id") })), 0)
	})

	t.Run("nothing private is exported", func(t *testing.T) {
		w.notesSecret()
		w.declare("note", object{"urlTemplate": notesURL + "?q=" + private}).is(201)
		w.notes.sends(reply(422, private))
		parent := newAgentSpan()
		agent.in(t).within(parent).ask("note", "note", object{"ticket": private}).is(200, "grade", "failed")
		equal(t, "the trace", c.outline(c.under(t, parent)), invoke+" ("+admit+", send! (POST declared!, wait for the lane, commit settlement))")
		agent.in(t).invoke(private, "missing", nil).fails(404, "NOT_FOUND")
		agent.in(t).invoke("open", "invalid", object{"to": private}).blames("input.to")
		agent.in(t).call(strings.ToUpper(private), "/"+private, nil)
		fetch(t, w.server.url+"/healthz")

		equal(t, "the exit code", w.server.stop(), 0)
		for _, secret := range []string{private, "example.com", "/tickets", "/emails", resendKey, notesKey, agent.key, "healthz"} {
			if bytes.Contains(bytes.ToLower(c.bytes), bytes.ToLower([]byte(secret))) {
				t.Errorf("the spans hold %s", secret)
			}
		}
		equal(t, "the service", attributeOf(c.resource, "service.name"), "anlyond")
		equal(t, "the operator's attribute", attributeOf(c.resource, "deployment.environment.name"), "test")
	})
}

func TestTheCollectorNeverHoldsUpTheServer(t *testing.T) {
	w := newWorld(t)
	var calls atomic.Int64
	hanging := newEndpoint(t, http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		_, _ = io.Copy(io.Discard, r.Body)
		hang(rw, r)
	}))
	// The timeout is past the tests' patience, and the queue is soon full.
	replica := w.serve("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT="+hanging, "OTEL_EXPORTER_OTLP_TIMEOUT=600000", "OTEL_BSP_EXPORT_TIMEOUT=600000",
		"OTEL_BSP_MAX_QUEUE_SIZE=4", "OTEL_BSP_MAX_EXPORT_BATCH_SIZE=2")
	for i := range 5 {
		w.agent.at(replica).invoke("open", fmt.Sprint(i), nil).is(200, "grade", "confirmed")
	}
	eventually(t, "the collector to be called", func() bool { return calls.Load() == 1 })
	began := time.Now()
	equal(t, "the exit code", replica.stop(), 0)
	if took := time.Since(began); took > 10*time.Second {
		t.Errorf("stopping took %s", took)
	}

	// A sound one gets the last spans at shutdown, well before their batch is due.
	var flushed atomic.Bool
	sound := newEndpoint(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		flushed.Store(bytes.Contains(must(io.ReadAll(r.Body)), []byte("commit settlement")))
	}))
	replica = w.serve("OTEL_EXPORTER_OTLP_ENDPOINT="+sound, "OTEL_BSP_SCHEDULE_DELAY=600000")
	w.agent.at(replica).invoke("open", "last", nil).is(200)
	replica.stop()
	equal(t, "flushed", flushed.Load(), true)

	w.agent.within(newAgentSpan()).invoke("open", "untraced", nil).is(200)
	w.server.await(`"invocation":"inv_`)
	equal(t, "a trace id with no endpoint set", strings.Contains(w.server.log(), "trace_id"), false)
}
