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
	"golang.org/x/net/http/httpguts"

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
	Method string
	URL    string
	Header http.Header
	Body   []byte
	// Credentials are those whose stubs the URL, the header or the body holds.
	Credentials []*Credential
	// Writes marks a GET that has an effect. Any other method is taken to have one.
	Writes bool
	// Paced says that the provider's rate headers count calls in one second.
	Paced bool
	// Label stands for the host in metrics and traces, where that is a user's own.
	Label string
}

func (r Request) redact(foreign string) string {
	for _, credential := range r.Credentials {
		foreign = credential.redact(foreign)
	}
	return foreign
}

// A Response is a provider's answer.
type Response struct {
	Status int
	Rate   Rate
	Body   string
	// BrokeOff says that the connection failed before the body's end.
	BrokeOff bool
	// Replayed says that the provider has repeated what it once answered to this idempotency key.
	Replayed bool
	// Date is the header, which tells the provider's time.
	Date string
}

// An Error is a call that got no answer.
type Error struct {
	// Written is false only if the provider provably received nothing.
	Written bool
	// Forbidden says that it was not allowed to be made, so waiting will not help.
	Forbidden bool
	cause     string
}

func (e *Error) Error() string { return e.cause }

// A Client makes calls.
type Client struct {
	guard    guard
	public   *way
	routed   map[string]*way
	duration *prometheus.HistogramVec
}

// A way is how hosts are reached.
type way struct {
	// scheme, if set, replaces the request's.
	scheme        string
	pooled, fresh *http.Transport
}

// New returns a client that may also reach the allowed private networks. The
// targets of routes are the operator's own choice, and skip the address check.
func New(routes []Route, allowed []netip.Prefix, metrics prometheus.Registerer) *Client {
	guard := newGuard(allowed)
	guarded := &net.Dialer{Timeout: connectTimeout, Control: guard.control}
	c := &Client{
		guard:  guard,
		public: newWay("", guarded.DialContext),
		routed: map[string]*way{},
		duration: promauto.With(metrics).NewHistogramVec(prometheus.HistogramOpts{
			Name: "anlyond_provider_call_duration_seconds",
			Help: "Calls to providers and webhooks. The status is 0 for a call that got no answer.",
		}, []string{"host", "method", "status"}),
	}
	for _, route := range routes {
		c.routed[route.host] = newWay(route.scheme, func(ctx context.Context, network, _ string) (net.Conn, error) {
			return (&net.Dialer{Timeout: connectTimeout}).DialContext(ctx, network, route.address)
		})
	}
	return c
}

func newWay(scheme string, dial func(ctx context.Context, network, address string) (net.Conn, error)) *way {
	// HTTP/2 has retries of its own, not all of them safe.
	var http1 http.Protocols
	http1.SetHTTP1(true)
	pooled := &http.Transport{
		DialContext:            dial,
		Protocols:              &http1,
		TLSHandshakeTimeout:    connectTimeout,
		IdleConnTimeout:        idleTimeout,
		MaxIdleConnsPerHost:    256,
		MaxResponseHeaderBytes: 256 << 10,
	}
	fresh := pooled.Clone()
	fresh.DisableKeepAlives = true
	return &way{scheme, pooled, fresh}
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
		return nil, &Error{Forbidden: true, cause: err.Error()}
	}

	began, status := time.Now(), 0
	defer func() {
		host := cmp.Or(call.Label, request.URL.Hostname())
		c.duration.WithLabelValues(host, call.Method, strconv.Itoa(status)).Observe(time.Since(began).Seconds())
		traceCall(ctx, call.Method, host, status, began)
	}()
	// Unlike http.Client, a bare transport follows no redirect.
	answer, err := transport.RoundTrip(request)
	if err != nil {
		if errors.Is(err, context.DeadlineExceeded) {
			err = errors.New("it timed out")
		}
		return nil, &Error{Written: connected.Load(), Forbidden: errors.Is(err, errPrivateAddress), cause: text.Excerpt(call.redact(err.Error()))}
	}
	defer answer.Body.Close()
	status = answer.StatusCode

	// The status stands even if the body breaks off. That of a 101 is the bare
	// connection, which Go no longer closes at the deadline.
	var body []byte
	if status != http.StatusSwitchingProtocols {
		body, err = io.ReadAll(io.LimitReader(answer.Body, maxBody))
	}
	return &Response{
		Status: status, Rate: readRate(answer.Header, call.Paced), Body: call.redact(string(body)),
		BrokeOff: err != nil, Replayed: answer.Header.Get("Idempotent-Replayed") == "true", Date: answer.Header.Get("Date"),
	}, nil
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
	if call.Header = call.Header.Clone(); call.Header == nil {
		call.Header = http.Header{}
	}
	for _, credential := range call.Credentials {
		credential.reveal(&call)
	}
	request, err := http.NewRequestWithContext(ctx, call.Method, call.URL, bytes.NewReader(call.Body))
	if err != nil {
		return nil, nil, errors.New("the request's URL is not valid")
	}
	host := strings.ToLower(request.URL.Hostname())
	for _, credential := range call.Credentials {
		if request.URL.Scheme != "https" || !credential.Allows(host) {
			return nil, nil, fmt.Errorf("the secret may not go to %s://%s", request.URL.Scheme, call.redact(host))
		}
	}
	request.Header = call.Header
	request.Header.Set("User-Agent", cmp.Or(request.UserAgent(), "anlyond"))
	for name := range request.Header {
		if !httpguts.ValidHeaderFieldValue(request.Header.Get(name)) {
			return nil, nil, fmt.Errorf("the header %s would hold a line break or a control character", name)
		}
	}

	way := cmp.Or(c.routed[host], c.public)
	request.URL.Scheme = cmp.Or(way.scheme, request.URL.Scheme)
	// When a reused connection dies, Go silently writes a request again if it
	// can rewind the body or there is none, even after the server has read it all.
	request.GetBody = nil
	if len(call.Body) == 0 && (call.Writes || call.Method != http.MethodGet) {
		return request, way.fresh, nil
	}
	return request, way.pooled, nil
}
