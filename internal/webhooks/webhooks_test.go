package webhooks

import (
	"errors"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"anlyond/internal/egress"
	"anlyond/internal/problem"
)

func TestRetriesLastThreeDays(t *testing.T) {
	var total time.Duration
	for attempts := range MaxRetries {
		total += retryPause(attempts)
	}
	if total < 72*time.Hour || total > 72*time.Hour+longestPause {
		t.Error(total)
	}
}

// Nothing is dialled: this is only what may be stored.
func FuzzAnEndpointThatPassesCanBeCalled(f *testing.F) {
	service := &Service{client: egress.New(nil, nil, prometheus.NewRegistry())}
	f.Add("https://example.com:8443/a?b=c", "X-Team", "support")
	f.Add("http://[::ffff:127.0.0.1]/", "Authorization", "Bearer {{secret:KEY}}")
	f.Fuzz(func(t *testing.T, address, name, value string) {
		endpoint := Endpoint{URL: address, Headers: map[string]string{name: value}}
		for _, err := range []error{service.checkURL(address), checkHeaders(endpoint.Headers)} {
			if _, ok := errors.AsType[*problem.Error](err); ok {
				return
			} else if err != nil {
				t.Fatal(err)
			}
		}
		parsed, err := url.Parse(address)
		if err != nil || parsed.User != nil || endpoint.host() == "" || strings.ContainsAny(name+value, "\r\n\x00") ||
			strings.EqualFold(name, "Webhook-Signature") || strings.EqualFold(name, "Authorization") && !endpoint.usesSecrets() {
			t.Fatalf("%+v passed", endpoint)
		}
	})
}
