package tracing

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/uuid"
	"github.com/rs/zerolog"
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
		settings   []string
		url, blame string
	}{
		{settings: nil},
		{settings: []string{"OTEL_SERVICE_NAME=x", "OTEL_TRACES_EXPORTER=otlp", forAll + "ENDPOINT= "}},
		{settings: []string{endpoint, "OTEL_SDK_DISABLED=TRUE"}},
		{settings: []string{endpoint, "OTEL_TRACES_EXPORTER=none"}},
		{settings: []string{endpoint + "\r"}, url: "http://collector.invalid:4318/v1/traces"},
		{settings: []string{endpoint, forTraces + "ENDPOINT=https://other.invalid/in"}, url: "https://other.invalid/in"},
		{settings: []string{endpoint, forAll + "PROTOCOL=grpc", forTraces + "PROTOCOL=http/protobuf"}, url: "http://collector.invalid:4318/v1/traces"},
		{settings: []string{forAll + "ENDPOINT=collector:4318?T0ken"}, blame: forAll + "ENDPOINT"},
		{settings: []string{forTraces + "ENDPOINT=http://:4318"}, blame: forTraces + "ENDPOINT"},
		{settings: []string{endpoint, forAll + "PROTOCOL=grpc"}, blame: forAll + "PROTOCOL"},
		{settings: []string{endpoint, forAll + "TIMEOUT=10s"}, blame: forAll + "TIMEOUT"},
		{settings: []string{endpoint, forAll + "HEADERS=Authorization: T0ken"}, blame: forAll + "HEADERS"},
		{settings: []string{endpoint, forAll + "COMPRESSION=zstd"}, blame: forAll + "COMPRESSION"},
		{settings: []string{endpoint, forAll + "CERTIFICATE=tracing.go"}, blame: forAll + "CERTIFICATE"},
		{settings: []string{endpoint, forAll + "CLIENT_KEY=missing"}, blame: forAll + "CLIENT_KEY"},
	} {
		t.Run(strings.Join(c.settings, " "), func(t *testing.T) {
			setOnly(t, c.settings...)
			var log bytes.Buffer
			tracer, url := FromEnvironment(t.Context(), uuid.New(), zerolog.New(&log)), ""
			defer tracer.Close()
			if tracer != nil {
				url = tracer.collector.url
			}
			if said := log.String(); url != c.url || (said == "") != (c.blame == "") || !strings.Contains(said, c.blame) || strings.Contains(said, "T0ken") {
				t.Errorf("got the endpoint %q and the log %q", url, said)
			}
		})
	}
}

func TestAnUploadUsesTLSAndIsRepeatedOnlyIfThatMayHelp(t *testing.T) {
	statuses, calls := []int{503, 200, 400, 307, 200}, atomic.Int64{}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(statuses[calls.Add(1)-1])
	}))
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	server.StartTLS()
	defer server.Close()
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(t.TempDir(), "both.pem")
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	if err := os.WriteFile(file, both, 0o600); err != nil {
		t.Fatal(err)
	}
	setOnly(t, forAll+"ENDPOINT="+server.URL, forAll+"CERTIFICATE="+file, forAll+"CLIENT_CERTIFICATE="+file, forAll+"CLIENT_KEY="+file)
	var log bytes.Buffer
	c, err := collectorFromEnvironment(zerolog.New(&log))
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []struct {
		calls  int64
		logged string
	}{{2, ""}, {3, "it answered 400"}, {4, ""}, {5, "takes spans again"}} {
		log.Reset()
		if err := c.UploadTraces(t.Context(), nil); err != nil || calls.Load() != want.calls || (log.Len() == 0) != (want.logged == "") || !strings.Contains(log.String(), want.logged) {
			t.Errorf("upload %d: %v, %d calls, and the log %q", i, err, calls.Load(), log.String())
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
