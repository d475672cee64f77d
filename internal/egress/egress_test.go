package egress

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
)

// The guard is asked directly, so no socket is opened.
func TestGuard(t *testing.T) {
	everything := []netip.Prefix{netip.MustParsePrefix("0.0.0.0/0"), netip.MustParsePrefix("::/0")}
	for address, want := range map[string]struct{ byDefault, whenAllowed bool }{
		"93.184.216.34:8443":         {true, true},
		"[2606:2800:220:1::1]:443":   {true, true},
		"127.0.0.1:443":              {false, true},
		"10.1.2.3:443":               {false, true},
		"[::ffff:10.1.2.3]:443":      {false, true},
		"100.64.0.1:443":             {false, true},
		"[::1]:443":                  {false, true},
		"[fd00::1]:443":              {false, true},
		"169.254.10.10:443":          {false, false},
		"[::ffff:169.254.10.10]:443": {false, false},
		"[fe80::1]:443":              {false, false},
	} {
		byDefault, whenAllowed := newGuard(nil).control("tcp", address, nil) == nil, newGuard(everything).control("tcp", address, nil) == nil
		if byDefault != want.byDefault || whenAllowed != want.whenAllowed {
			t.Errorf("%s: passes %v by default and %v when allowed, want %+v", address, byDefault, whenAllowed, want)
		}
	}
}

func TestRefusedCallsAreNeverWritten(t *testing.T) {
	var calls atomic.Int64
	own := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { calls.Add(1) }))
	defer own.Close()
	var routes []Route
	for _, host := range []string{"api.example.com", "other.example.com"} {
		route, err := ParseRoute(host + "=" + own.URL)
		if err != nil {
			t.Fatal(err)
		}
		routes = append(routes, route)
	}
	client, credential := New(routes, nil, prometheus.NewRegistry()), NewCredential("s3cret", []string{"api.example.com", "127.0.0.1"}, nil)

	for cause, call := range map[string]Request{
		"may not go to https://other": {Method: "GET", URL: "https://other.example.com/"},
		"may not go to http://api":    {Method: "GET", URL: "http://api.example.com/"},
		"not public":                  {Method: "GET", URL: "https://" + own.Listener.Addr().String()},
	} {
		call.Credentials = []*Credential{credential}
		_, err := client.Do(t.Context(), call)
		if refusal, ok := errors.AsType[*Error](err); !ok || refusal.Written || !refusal.Forbidden || !strings.Contains(err.Error(), cause) {
			t.Errorf("want %q and nothing written, got %#v", cause, err)
		}
	}
	if _, err := client.Do(t.Context(), Request{Method: "GET", URL: "https://API.example.com/", Credentials: []*Credential{credential}}); err != nil || calls.Load() != 1 {
		t.Errorf("only the allowed call must arrive: %d calls, %v", calls.Load(), err)
	}
}

func TestAllowedHosts(t *testing.T) {
	credential := NewCredential("s3cret", []string{"api.example.com", ".example.org"}, nil)
	for host, want := range map[string]bool{
		"api.example.com": true, "API.Example.com": true, "a.b.example.org": true,
		"x.api.example.com": false, "example.org": false, "badexample.org": false, "api.example.com.evil.example": false,
	} {
		if credential.Allows(host) != want {
			t.Errorf("%s: want %v", host, want)
		}
	}
}

func TestACredentialCannotBePrinted(t *testing.T) {
	credential := NewCredential("s3cret", nil, nil)
	for _, verb := range []string{"%v", "%+v", "%#v", "%s"} {
		if printed := fmt.Sprintf(verb+verb, credential, *credential); strings.Contains(printed, "s3cret") {
			t.Error(printed)
		}
	}
}

func FuzzRedaction(f *testing.F) {
	const secret = "re_S3cr3t/Value"
	f.Add(`{"message":"`, `"}`)
	f.Add(`{"a":"re_S3cr3t\/Value","b":"`, `\u0072e_S3cr3t/Value"}`)
	f.Fuzz(func(t *testing.T, before, after string) {
		redacted := NewCredential(secret, nil, nil).redact(before + secret + after)
		var decoded any
		if _ = json.Unmarshal([]byte(redacted), &decoded); strings.Contains(fmt.Sprint(redacted, decoded), secret) {
			t.Fatal(redacted)
		}
	})
}

func FuzzParseRoute(f *testing.F) {
	f.Add(" API.resend.com = http://127.0.0.1:9001/")
	f.Add("a=https://[::1]")
	f.Fuzz(func(t *testing.T, setting string) {
		route, err := ParseRoute(setting)
		if host, _, splitErr := net.SplitHostPort(route.address); err == nil && (splitErr != nil || host == "" || route.host == "") {
			t.Fatalf("%+v", route)
		}
	})
}

func TestASecretIsRedactedInEachUsualSpelling(t *testing.T) {
	const secret = `T0/B1+"x&y" z_S3cr3t`
	quoted, _ := json.Marshal(secret)
	twice, _ := json.Marshal(`"T0/B1+\"x&y\" z_S3cr3t"`)
	for _, echo := range []string{string(quoted), string(twice), url.QueryEscape(secret), url.PathEscape(secret), inPath(secret), html.EscapeString(secret),
		`T0/B1%2b%22x%26y%22+z%5FS3cr3t`, `T0&#x2F;B1&#43;&quot;x&amp;amp;y&quot; z_S3cr3t`, `T0\\\/B1+\"x\u0026y\" z_S3cr3t`, url.QueryEscape(url.QueryEscape(secret)),
	} {
		if redacted := NewCredential(secret, nil, nil).redact(echo); strings.Contains(redacted, "S3cr3t") {
			t.Error(redacted)
		}
	}
	for _, before := range []string{"", "Bearer ", "token:x:"} {
		echo := base64.StdEncoding.EncodeToString([]byte(before + secret + "!"))
		if redacted := NewCredential(secret, nil, nil).redact(echo); len(redacted) > len(echo)-14 {
			t.Error(redacted)
		}
	}
}

// Go would repeat each of these by itself, on a connection that it had used before.
func TestAWriteWithNoBodyIsNeverRepeated(t *testing.T) {
	var writes atomic.Int64
	own := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/write" {
			writes.Add(1)
			panic(http.ErrAbortHandler)
		}
	}))
	defer own.Close()
	route, _ := ParseRoute("api.example.com=" + own.URL)
	client := New([]Route{route}, nil, prometheus.NewRegistry())
	for _, method := range []string{"GET", "DELETE", "POST"} {
		if _, err := client.Do(t.Context(), Request{Method: "GET", URL: "https://api.example.com/warm"}); err != nil {
			t.Fatal(err)
		}
		writes.Store(0)
		_, err := client.Do(t.Context(), Request{Method: method, URL: "https://api.example.com/write", Header: http.Header{"Idempotency-Key": {"k"}}, Writes: method == "GET"})
		if failure, ok := errors.AsType[*Error](err); !ok || !failure.Written || writes.Load() != 1 {
			t.Errorf("%s: %d writes, %v", method, writes.Load(), err)
		}
	}
}
