package invocations

import (
	"context"
	"errors"
	"reflect"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"anlyond/internal/db"
	"anlyond/internal/problem"
	"anlyond/internal/tracing"
)

// An invocation's first request, with any send that it makes, is in its caller's
// trace. All later work is in the invocation's sequel, to which that request links.

const idAttribute = attribute.Key("anlyond.invocation.id")

// Annotate says on a span which invocation it is about, and how that now stands.
func (inv *Invocation) Annotate(span trace.Span) {
	if inv == nil || !span.IsRecording() {
		return
	}
	view := inv.State.View()
	span.SetAttributes(
		idAttribute.String(inv.ID), attribute.String("anlyond.action", inv.ActionName), attribute.String("anlyond.invocation.grade", string(view.Grade)),
		attribute.String("anlyond.invocation.status", view.Status), attribute.String("anlyond.invocation.reason", inv.Reason),
	)
}

func (s *Service) sequel(id string) tracing.Sequel { return s.Tracer.Sequel("invocation", id) }

// startLater begins a span in an invocation's sequel.
func (s *Service) startLater(ctx context.Context, name, id string) (context.Context, trace.Span) {
	if s.Tracer == nil {
		return ctx, tracing.Off
	}
	ctx, span := s.sequel(id).Start(ctx, name)
	span.SetAttributes(idAttribute.String(id))
	return ctx, span
}

// startSend returns the context of a send that a step has claimed, which outlives the step's own.
func (s *Service) startSend(ctx context.Context, st step, claimed *send) (context.Context, trace.Span) {
	if s.Tracer == nil {
		return s.alive, tracing.Off
	}
	var span trace.Span
	switch st.(type) {
	case *admission, *wakeUp:
		_, span = tracing.Start(ctx, "send")
	default:
		_, span = s.startLater(ctx, "send", claimed.invocationID)
	}
	return trace.ContextWithSpan(s.alive, span), span
}

// endSend takes an invocation that is nil if the send's result was not stored.
func endSend(span trace.Span, report *settlement, inv *Invocation) {
	if span.IsRecording() {
		span.SetAttributes(idAttribute.String(report.invocationID), attribute.String("anlyond.send.outcome", string(report.answer.Outcome)))
		if inv == nil || inv.State == Unknown || inv.State == Failed {
			tracing.Fail(span, string(report.answer.Outcome))
		}
		span.End()
	}
}

// linkSequel leads from a request to the later work on an invocation that the request's own work has left open.
func (s *Service) linkSequel(ctx context.Context, st step, done result) {
	inv := done.invocation
	if s.Tracer == nil || inv == nil || inv.State.Graded() && !inv.Reconcilable() {
		return
	}
	if _, first := st.(*admission); !first || done.repeat {
		s.sequel(inv.ID).Mention(ctx)
		return
	}
	root := s.sequel(inv.ID).Open(ctx)
	inv.Annotate(root)
	root.End()
}

// A passage is what a lane notes of a turn that is traced. The spans are made afterwards, so that the lane does not wait for them.
type passage struct {
	arrived, taken time.Time
	steps          int
	invocation     *Invocation
}

// take notes the first set that holds the turn.
func (p *passage) take(steps int) {
	if p != nil && p.steps == 0 {
		p.taken, p.steps = time.Now(), steps
	}
}

// see notes the row that a step has just been applied to.
func (p *passage) see(s *set, t *turn) {
	if p == nil {
		return
	}
	switch st := t.step.(type) {
	case *wakeUp:
		p.invocation = s.rows.byID.Get(st.id)
	case *lookup:
		p.invocation = s.rows.byID.Get(st.id)
	default:
		p.invocation = t.result.invocation
	}
}

func (p *passage) report(ctx context.Context, t *turn) {
	_, waiting := tracing.Start(ctx, "wait for the lane", trace.WithTimestamp(p.arrived))
	waiting.End(trace.WithTimestamp(p.taken))

	name := reflect.Indirect(reflect.ValueOf(t.step)).Type().Name()
	_, committing := tracing.Start(ctx, "commit "+name, trace.WithTimestamp(p.taken), trace.WithAttributes(attribute.Int("anlyond.commit.steps", p.steps)))
	defer committing.End()
	refusal, refused := errors.AsType[*problem.Error](t.err)
	switch {
	case t.err == nil:
		p.invocation.Annotate(committing)
		p.invocation.Annotate(trace.SpanFromContext(ctx))
	case refused:
		committing.SetAttributes(attribute.String("anlyond.problem", string(refusal.Code)))
	case errors.Is(t.err, db.ErrInDoubt):
		tracing.Fail(committing, "commit_in_doubt")
	case db.Unavailable(t.err):
		tracing.Fail(committing, "database_unavailable")
	default:
		tracing.Fail(committing, "internal")
	}
}
