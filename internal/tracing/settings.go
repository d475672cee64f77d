package tracing

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/net/http/httpguts"
)

const forAll, forTraces = "OTEL_EXPORTER_OTLP_", "OTEL_EXPORTER_OTLP_TRACES_"

// setting prefers the variable for traces to the one for all signals.
func setting(suffix string) (name, value string) {
	if value := variable(forTraces + suffix); value != "" {
		return forTraces + suffix, value
	}
	return forAll + suffix, variable(forAll + suffix)
}

// collectorFromEnvironment returns nil if no endpoint is set. Its errors leave out what may hold a token.
func collectorFromEnvironment(log zerolog.Logger) (*collector, error) {
	name, value := setting("ENDPOINT")
	if value == "" {
		return nil, nil
	}
	endpoint, err := url.Parse(value)
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || endpoint.Hostname() == "" {
		return nil, fmt.Errorf("%s is not a URL: write it as http://collector:4318", name)
	}
	if name == forAll+"ENDPOINT" {
		endpoint = endpoint.JoinPath("v1/traces")
	}
	if name, value := setting("PROTOCOL"); value != "" && !strings.EqualFold(value, "http/protobuf") {
		return nil, fmt.Errorf("%s is %q: use http/protobuf, with the collector's port for HTTP", name, value)
	}
	c := &collector{url: endpoint.String(), timeout: 10 * time.Second, log: log}
	if name, value := setting("TIMEOUT"); value != "" {
		milliseconds, err := strconv.ParseUint(value, 10, 31)
		if err != nil || milliseconds == 0 {
			return nil, fmt.Errorf("%s is %q: give milliseconds, such as 10000", name, value)
		}
		c.timeout = time.Duration(milliseconds) * time.Millisecond
	}
	if c.header, err = headerFromEnvironment(); err != nil {
		return nil, err
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if transport.TLSClientConfig, err = tlsFromEnvironment(); err != nil {
		return nil, err
	}
	c.transport = transport
	return c, nil
}

func headerFromEnvironment() (http.Header, error) {
	header := http.Header{"User-Agent": {"anlyond"}}
	name, pairs := setting("HEADERS")
	for pair := range strings.SplitSeq(pairs, ",") {
		if strings.TrimSpace(pair) == "" {
			continue
		}
		key, escaped, ok := strings.Cut(pair, "=")
		value, err := url.PathUnescape(strings.TrimSpace(escaped))
		if key = strings.TrimSpace(key); !ok || err != nil || !httpguts.ValidHeaderFieldName(key) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf("%s is not valid: write it as name=value,name=value, with each value percent-encoded", name)
		}
		header.Set(key, value)
	}
	header.Set("Content-Type", "application/x-protobuf")
	switch name, value := setting("COMPRESSION"); strings.ToLower(value) {
	case "", "none":
	case "gzip":
		header.Set("Content-Encoding", "gzip")
	default:
		return nil, fmt.Errorf("%s is %q: use gzip or none", name, value)
	}
	return header, nil
}

func tlsFromEnvironment() (*tls.Config, error) {
	config := &tls.Config{}
	if name, file := setting("CERTIFICATE"); file != "" {
		authorities, err := os.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("%s: %s holds no certificate in PEM", name, file)
		}
	}
	certificateName, certificate := setting("CLIENT_CERTIFICATE")
	if keyName, key := setting("CLIENT_KEY"); certificate != "" || key != "" {
		pair, err := tls.LoadX509KeyPair(certificate, key)
		if err != nil {
			return nil, fmt.Errorf("%s and %s: %w", certificateName, keyName, err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
