package tracing

import (
	"context"
	"crypto/rand"
	"crypto/sha256"

	"go.opentelemetry.io/otel/trace"
)

// A Sequel is the trace of what happens to one thing after the request that made it. Its ids come
// from the thing's own, so any replica can add to it or link to it at any time, with nothing stored.
type Sequel struct {
	tracer trace.Tracer
	root   trace.Span
}

type subjectKey struct{}

// Sequel returns that of the thing with this id. Whether it is sampled is the sampler's choice, as for any new trace.
func (t *Tracer) Sequel(name, id string) Sequel {
	_, root := t.tracer.Start(context.WithValue(context.Background(), subjectKey{}, id), name)
	return Sequel{t.tracer, root}
}

// Open links the sequel and ctx's span to each other, and returns its root, which its caller ends. That is done once for each thing.
func (s Sequel) Open(ctx context.Context) trace.Span {
	link(trace.SpanFromContext(ctx), s.root)
	return s.root
}

// Mention links ctx's span to the sequel.
func (s Sequel) Mention(ctx context.Context) {
	trace.SpanFromContext(ctx).AddLink(trace.Link{SpanContext: s.root.SpanContext()})
}

// Start begins a span in the sequel. That and ctx's span, if there is one, link to each other.
func (s Sequel) Start(ctx context.Context, name string) (context.Context, trace.Span) {
	within, span := s.tracer.Start(trace.ContextWithSpan(ctx, s.root), name)
	link(trace.SpanFromContext(ctx), span)
	return within, span
}

func link(a, b trace.Span) {
	if a.IsRecording() && b.IsRecording() {
		a.AddLink(trace.Link{SpanContext: b.SpanContext()})
		b.AddLink(trace.Link{SpanContext: a.SpanContext()})
	}
}

// idGenerator makes random ids, but for the root of a sequel.
type idGenerator struct{}

func (g idGenerator) NewIDs(ctx context.Context) (id trace.TraceID, root trace.SpanID) {
	if subject, ok := ctx.Value(subjectKey{}).(string); ok {
		hash := sha256.Sum256([]byte(subject))
		return trace.TraceID(hash[:16]), trace.SpanID(hash[16:24])
	}
	rand.Read(id[:])
	return id, g.NewSpanID(ctx, id)
}

func (idGenerator) NewSpanID(context.Context, trace.TraceID) (id trace.SpanID) {
	rand.Read(id[:])
	return id
}
