package tracing

import (
	"context"
	"sync"
	"time"

	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// Parent is the name of the header, or of the member of MCP's _meta, that carries a caller's trace.
const Parent = "traceparent"

// A Request is the span of one request that we serve.
type Request struct {
	tracer trace.Tracer
	began  time.Time

	mu    sync.Mutex
	span  trace.Span
	moved bool
}

// Request continues a caller's trace, or begins one if traceparent is not valid.
func (t *Tracer) Request(ctx context.Context, traceparent string, began time.Time) (context.Context, *Request) {
	r := &Request{tracer: t.tracer, began: began}
	return r.start(ctx, parse(traceparent)), r
}

// Move puts the request under a parent that its body named. It must have no child yet. Only the first valid one counts.
func (r *Request) Move(ctx context.Context, traceparent string) context.Context {
	r.mu.Lock()
	defer r.mu.Unlock()
	if parent := parse(traceparent); parent.IsValid() && !r.moved {
		r.moved = true
		return r.start(ctx, parent) // the span that this replaces never ends, and so is never exported
	}
	return trace.ContextWithSpan(ctx, r.span)
}

// Span is for its caller to name and end.
func (r *Request) Span() trace.Span {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.span
}

func (r *Request) start(ctx context.Context, parent trace.SpanContext) context.Context {
	ctx, r.span = r.tracer.Start(trace.ContextWithRemoteSpanContext(ctx, parent), "request", trace.WithSpanKind(trace.SpanKindServer), trace.WithTimestamp(r.began))
	return ctx
}

// parse leaves out tracestate and baggage, which are a caller's free text.
func parse(traceparent string) trace.SpanContext {
	return trace.SpanContextFromContext(propagation.TraceContext{}.Extract(context.Background(), propagation.MapCarrier{Parent: traceparent}))
}
