package tracing

import (
	"bytes"
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/uuid"
	"github.com/rs/zerolog"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
)

func setOnly(t *testing.T, settings ...string) {
	for _, inherited := range os.Environ() {
		if name, _, _ := strings.Cut(inherited, "="); strings.HasPrefix(name, "OTEL_") {
			t.Setenv(name, "")
		}
	}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
}

func TestTracesAreOffUnlessTheSettingsAreSound(t *testing.T) {
	const endpoint = forAll + "ENDPOINT=http://collector.invalid:4318"
	for _, c := range []struct {
		settings []string
		on       bool
		blame    string
	}{
		{settings: nil},
		{settings: []string{"OTEL_SERVICE_NAME=x", "OTEL_TRACES_EXPORTER=otlp", forAll + "ENDPOINT= "}},
		{settings: []string{endpoint, "OTEL_SDK_DISABLED=TRUE"}},
		{settings: []string{endpoint, "OTEL_TRACES_EXPORTER=none"}},
		{settings: []string{endpoint + "\r"}, on: true},
		{settings: []string{endpoint, forTraces + "ENDPOINT=https://other.invalid/in"}, on: true},
		{settings: []string{endpoint, forAll + "PROTOCOL=grpc", forTraces + "PROTOCOL=http/protobuf"}, on: true},
		{settings: []string{forAll + "ENDPOINT=collector:4318?T0ken"}, blame: forAll + "ENDPOINT"},
		{settings: []string{forTraces + "ENDPOINT=http://:4318"}, blame: forTraces + "ENDPOINT"},
		{settings: []string{endpoint, forAll + "PROTOCOL=grpc"}, blame: forAll + "PROTOCOL"},
	} {
		t.Run(strings.Join(c.settings, " "), func(t *testing.T) {
			setOnly(t, c.settings...)
			var log bytes.Buffer
			tracer := FromEnvironment(t.Context(), uuid.New(), zerolog.New(&log))
			defer tracer.Close()
			if said := log.String(); (tracer != nil) != c.on || (said == "") != (c.blame == "") || !strings.Contains(said, c.blame) || strings.Contains(said, "T0ken") {
				t.Errorf("got %v and the log %q", tracer, said)
			}
		})
	}
}

func TestLostBatchesAreLoggedOnce(t *testing.T) {
	statuses, calls := []int{200, 400, 400, 200}, atomic.Int64{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(statuses[calls.Add(1)-1]) }))
	defer server.Close()
	setOnly(t, forAll+"ENDPOINT="+server.URL+"\r")
	var log bytes.Buffer
	c, err := collectorFromEnvironment(t.Context(), zerolog.New(&log))
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{"", "dropping spans", "", "takes spans again"} {
		log.Reset()
		if err := c.ExportSpans(t.Context(), tracetest.SpanStubs{{Name: "a"}}.Snapshots()); err != nil || (log.Len() == 0) != (want == "") || !strings.Contains(log.String(), want) {
			t.Errorf("upload %d: %v, and the log %q", i, err, log.String())
		}
	}
}

func TestUntracedWorkAllocatesNothing(t *testing.T) {
	if allocations := testing.AllocsPerRun(100, func() {
		_, span := Start(context.Background(), "work")
		span.End()
	}); allocations > 0 {
		t.Errorf("got %v allocations", allocations)
	}
}
