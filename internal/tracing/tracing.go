// Package tracing exports OpenTelemetry traces, if the operator has named a collector.
//
// A span holds ids, names that an operator chose, and codes of our own. It never
// holds an error's text, a URL or input, since those may hold anything.
package tracing

import (
	"context"
	"os"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/rs/zerolog"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"anlyond/internal/release"
)

const (
	scope        = "anlyond"
	closeTimeout = time.Second
)

// Off is the span of work that is not traced.
var Off trace.Span = noop.Span{}

// A Tracer begins traces. A nil one is off.
type Tracer struct {
	provider  *sdk.TracerProvider
	tracer    trace.Tracer
	collector *collector
}

// FromEnvironment reads the OTEL_* variables, and returns nil unless they name an endpoint.
// A mistake in them is logged and does not stop the server, since other programs share them.
func FromEnvironment(ctx context.Context, replica uuid.UUID, log zerolog.Logger) *Tracer {
	if strings.EqualFold(variable("OTEL_SDK_DISABLED"), "true") || strings.EqualFold(variable("OTEL_TRACES_EXPORTER"), "none") {
		return nil
	}
	collector, err := collectorFromEnvironment(ctx, log)
	if err != nil {
		log.Error().Err(err).Msg("traces are off")
	}
	if collector == nil {
		return nil
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.Warn().Err(err).Msg("tracing") }))
	// The provider reports a mistake in the variables that this reads.
	described, _ := resource.New(ctx, resource.WithAttributes(
		attribute.String("service.name", "anlyond"), attribute.String("service.version", release.Name()), attribute.Stringer("service.instance.id", replica),
	), resource.WithFromEnv())
	// A batcher drops spans when its queue is full, so no request ever waits for the collector.
	provider := sdk.NewTracerProvider(sdk.WithBatcher(collector), sdk.WithResource(described), sdk.WithIDGenerator(idGenerator{}))
	return &Tracer{provider, provider.Tracer(scope), collector}
}

func variable(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// Close gives the last spans a moment, unless the collector is known to be down.
func (t *Tracer) Close() {
	if t == nil || t.collector.failing.Load() {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	_ = t.provider.Shutdown(ctx) // the spans are lost, and nothing else
}

// Recording reports whether ctx has a span that will be exported.
func Recording(ctx context.Context) bool { return trace.SpanFromContext(ctx).IsRecording() }

// Start begins a child of ctx's span, if that is recording.
func Start(ctx context.Context, name string, options ...trace.SpanStartOption) (context.Context, trace.Span) {
	parent := trace.SpanFromContext(ctx)
	if !parent.IsRecording() {
		return ctx, Off
	}
	return parent.TracerProvider().Tracer(scope).Start(ctx, name, options...)
}

// Fail marks a span with a kind of failure, which must be a word of our own.
func Fail(span trace.Span, kind string) {
	span.SetStatus(codes.Error, "")
	span.SetAttributes(attribute.String("error.type", kind))
}
