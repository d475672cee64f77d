package api

import (
	"context"
	"net/http"
	"strconv"
	"strings"

	"github.com/google/uuid"
	"go.opentelemetry.io/otel/attribute"

	"anlyond/internal/tracing"
)

// worthTracing leaves out probes, pages and their assets.
func worthTracing(r *http.Request) bool {
	return r.Method != http.MethodGet || strings.HasPrefix(r.URL.Path, basePath+"/")
}

// ContinueTrace is for a door whose callers name their trace in the body, which then counts and not the header.
// Operation must be a name of our own.
func ContinueTrace(ctx context.Context, traceparent, operation string) context.Context {
	x := exchangeOf(ctx)
	if x.trace == nil {
		return ctx
	}
	ctx = x.trace.Move(ctx, traceparent)
	x.trace.Span().SetAttributes(attribute.String("anlyond.operation", operation))
	return ctx
}

func (x *exchange) endSpan(route string, status int) {
	span := x.trace.Span()
	span.SetName(route)
	span.SetAttributes(attribute.Int("http.response.status_code", status))
	if method, pattern, known := strings.Cut(route, " "); known {
		span.SetAttributes(attribute.String("http.request.method", method), attribute.String("http.route", pattern))
	}
	if x.caller.KeyID != uuid.Nil {
		span.SetAttributes(attribute.Stringer("anlyond.environment.id", x.caller.EnvironmentID), attribute.Stringer("anlyond.key.id", x.caller.KeyID))
	}
	if status >= http.StatusInternalServerError {
		tracing.Fail(span, strconv.Itoa(status))
	} else if x.fault != nil { // MCP answers 200 all the same
		tracing.Fail(span, "internal")
	}
	span.End()
}
