package tracing

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/rs/zerolog"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdk "go.opentelemetry.io/otel/sdk/trace"
)

const forAll, forTraces = "OTEL_EXPORTER_OTLP_", "OTEL_EXPORTER_OTLP_TRACES_"

// A collector logs when uploads start and stop failing, and not each batch that is lost.
type collector struct {
	sdk.SpanExporter
	log     zerolog.Logger
	failing atomic.Bool
}

// collectorFromEnvironment returns nil if no endpoint is set. The exporter reads the
// variables itself, but would fall back to localhost if the endpoint were misspelt.
func collectorFromEnvironment(ctx context.Context, log zerolog.Logger) (*collector, error) {
	name, value := setting("ENDPOINT")
	if value == "" {
		return nil, nil
	}
	if endpoint, err := url.Parse(value); err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || endpoint.Hostname() == "" {
		return nil, fmt.Errorf("%s is not a URL: write it as http://collector:4318", name)
	}
	if name, value := setting("PROTOCOL"); strings.EqualFold(value, "grpc") {
		return nil, fmt.Errorf("%s is grpc: use http/protobuf, with the collector's port for HTTP", name)
	}
	exporter, err := otlptracehttp.New(ctx)
	if err != nil {
		return nil, err
	}
	return &collector{SpanExporter: exporter, log: log}, nil
}

// setting prefers the variable for traces to the one for all signals.
func setting(suffix string) (name, value string) {
	if value := variable(forTraces + suffix); value != "" {
		return forTraces + suffix, value
	}
	return forAll + suffix, variable(forAll + suffix)
}

func (c *collector) ExportSpans(ctx context.Context, spans []sdk.ReadOnlySpan) error {
	err := c.SpanExporter.ExportSpans(ctx, spans)
	switch failed := c.failing.Swap(err != nil); {
	case err != nil && !failed:
		c.log.Warn().Err(err).Msg("dropping spans until the trace collector takes them")
	case err == nil && failed:
		c.log.Info().Msg("the trace collector takes spans again")
	}
	return nil
}
