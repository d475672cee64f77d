package egress

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"anlyond/internal/tracing"
)

// traceCall adds a call that has ended to ctx's trace, with no more than its metric says. The provider is told nothing of the trace.
func traceCall(ctx context.Context, method, host string, status int, began time.Time) {
	if !tracing.Recording(ctx) {
		return
	}
	_, span := tracing.Start(ctx, method+" "+host, trace.WithSpanKind(trace.SpanKindClient), trace.WithTimestamp(began),
		trace.WithAttributes(attribute.String("http.request.method", method), attribute.String("anlyond.provider", host)))
	defer span.End()
	if status == 0 {
		tracing.Fail(span, "no_answer")
		return
	}
	span.SetAttributes(attribute.Int("http.response.status_code", status))
	if status >= http.StatusBadRequest {
		tracing.Fail(span, strconv.Itoa(status))
	}
}
