// Package egress is the only code that calls out, to providers and to webhooks.
//
// A call is written at most once, follows no redirect, reaches only a public
// address of a host that its credentials allow, and comes back with those
// credentials redacted.
package egress

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"anlyond/internal/text"
)

const (
	// Enough for the largest request to be read back with every character escaped.
	maxBody = 4 << 20

	connectTimeout = 5 * time.Second
	// A write to a connection that the server is just closing ends in doubt, so
	// we close idle ones before even an impatient server (five seconds) does.
	idleTimeout = 4 * time.Second
)

// A Request is one call.
type Request struct {
	Method  string
	URL     string
	Header  http.Header
	Body    []byte
	Secrets []SecretHeader
	// Label stands for the host in metrics, where that is a user's own.
	Label string
}

// A SecretHeader is a header whose value holds a credential.
type SecretHeader struct {
	Name, Before string
	Credential   *Credential
	After        string
}

// Bearer sends a credential as a bearer token.
func Bearer(credential *Credential) []SecretHeader {
	return []SecretHeader{{Name: "Authorization", Before: "Bearer ", Credential: credential}}
}

func (r Request) redact(foreign string) string {
	for _, secret := range r.Secrets {
		foreign = secret.Credential.redact(foreign)
	}
	return foreign
}

// A Response is a provider's answer. The body may be cut short.
type Response struct {
	Status int
	Rate   Rate
	Body   string
}

// An Error is a call that got no answer.
type Error struct {
	// Written is false only if the provider provably received nothing.
	Written bool
	cause   string
}

func (e *Error) Error() string { return e.cause }

// A Client makes calls.
type Client struct {
	guard    guard
	public   *http.Transport
	routed   map[string]routed
	duration *prometheus.HistogramVec
}

type routed struct {
	scheme    string
	transport *http.Transport
}

// New returns a client that may also reach the allowed private networks. The
// targets of routes are the operator's own choice, and skip the address check.
func New(routes []Route, allowed []netip.Prefix, metrics prometheus.Registerer) *Client {
	guard := newGuard(allowed)
	guarded := &net.Dialer{Timeout: connectTimeout, Control: guard.control}
	c := &Client{
		guard:  guard,
		public: newTransport(guarded.DialContext),
		routed: map[string]routed{},
		duration: promauto.With(metrics).NewHistogramVec(prometheus.HistogramOpts{
			Name: "anlyond_provider_call_duration_seconds",
			Help: "Calls to providers and webhooks. The status is 0 for a call that got no answer.",
		}, []string{"host", "method", "status"}),
	}
	for _, route := range routes {
		c.routed[route.host] = routed{route.scheme, newTransport(func(ctx context.Context, network, _ string) (net.Conn, error) {
			return (&net.Dialer{Timeout: connectTimeout}).DialContext(ctx, network, route.address)
		})}
	}
	return c
}

func newTransport(dial func(ctx context.Context, network, address string) (net.Conn, error)) *http.Transport {
	// HTTP/2 has retries of its own, not all of them safe.
	var http1 http.Protocols
	http1.SetHTTP1(true)
	return &http.Transport{
		DialContext:            dial,
		Protocols:              &http1,
		TLSHandshakeTimeout:    connectTimeout,
		IdleConnTimeout:        idleTimeout,
		MaxIdleConnsPerHost:    256,
		MaxResponseHeaderBytes: 256 << 10,
	}
}

// Do makes one call, within ctx's deadline. Any error is an *Error.
func (c *Client) Do(ctx context.Context, call Request) (*Response, error) {
	// Only "no connection was ever obtained" proves that nothing was written.
	// The trace's later events can trail the bytes.
	var connected atomic.Bool
	ctx, cancel := outlastFreeze(ctx, &connected)
	defer cancel()
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	request, transport, err := c.prepare(ctx, call)
	if err != nil {
		return nil, &Error{cause: err.Error()}
	}

	began, status := time.Now(), 0
	defer func() {
		c.duration.WithLabelValues(cmp.Or(call.Label, request.URL.Hostname()), call.Method, strconv.Itoa(status)).Observe(time.Since(began).Seconds())
	}()
	// Unlike http.Client, a bare transport follows no redirect.
	answer, err := transport.RoundTrip(request)
	if err != nil {
		if errors.Is(err, context.DeadlineExceeded) {
			err = errors.New("it timed out")
		}
		return nil, &Error{Written: connected.Load(), cause: text.Excerpt(call.redact(err.Error()))}
	}
	defer answer.Body.Close()
	status = answer.StatusCode

	// The status stands even if the body breaks off. That of a 101 is the bare
	// connection, which Go no longer closes at the deadline.
	var body []byte
	if status != http.StatusSwitchingProtocols {
		body, _ = io.ReadAll(io.LimitReader(answer.Body, maxBody))
	}
	return &Response{Status: status, Rate: readRate(answer.Header), Body: call.redact(string(body))}, nil
}

// outlastFreeze ends with ctx, unless the process slept through its deadline
// with a call under way. The answer may then be waiting, and gets a second to be read.
func outlastFreeze(ctx context.Context, connected *atomic.Bool) (context.Context, context.CancelFunc) {
	if ctx.Err() != nil {
		return ctx, func() {}
	}
	patient, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		if deadline, ok := ctx.Deadline(); ok && connected.Load() && time.Since(deadline) > 50*time.Millisecond {
			time.Sleep(time.Second)
		}
		cancel(ctx.Err())
	})
	return patient, func() { stop(); cancel(nil) }
}

func (c *Client) prepare(ctx context.Context, call Request) (*http.Request, *http.Transport, error) {
	request, err := http.NewRequestWithContext(ctx, call.Method, call.URL, bytes.NewReader(call.Body))
	if err != nil {
		return nil, nil, errors.New("the request's URL is not valid")
	}
	host := strings.ToLower(request.URL.Hostname())
	// When a reused connection dies, Go silently writes a request again if it
	// can rewind the body or there is none, even after the server has read it all.
	request.GetBody = nil
	if call.Method != http.MethodGet && len(call.Body) == 0 {
		return nil, nil, errors.New("a write with no body could be sent twice")
	}

	maps.Copy(request.Header, call.Header)
	request.Header.Set("User-Agent", "anlyond")
	for _, secret := range call.Secrets {
		if request.URL.Scheme != "https" || !secret.Credential.Allows(host) {
			return nil, nil, fmt.Errorf("the secret may not go to %s://%s", request.URL.Scheme, host)
		}
		request.Header.Set(secret.Name, secret.Before+secret.Credential.value()+secret.After)
	}
	if route, ok := c.routed[host]; ok {
		request.URL.Scheme = route.scheme
		return request, route.transport, nil
	}
	return request, c.public, nil
}
