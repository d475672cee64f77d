package api

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"net/http"
	"regexp"
	"runtime/debug"
	"strconv"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	"github.com/google/uuid"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/rs/zerolog"
	"go.opentelemetry.io/otel/trace"

	"anlyond/internal/auth"
	"anlyond/internal/idempotency"
	"anlyond/internal/invocations"
	"anlyond/internal/tracing"
)

var requestIDPattern = regexp.MustCompile(`^[A-Za-z0-9._~-]{1,128}$`)

// An exchange is what we learn of one request as it goes.
type exchange struct {
	*observer
	id             string
	began          time.Time
	handedOver     bool
	token          string
	caller         auth.Caller
	idempotencyKey idempotency.Key
	// invocationID ties the request's log line to its receipt.
	invocationID string
	// fault is an error that is ours, and is logged but not shown.
	fault error
	// trace is nil unless the request is traced.
	trace *tracing.Request
}

type exchangeKey struct{}

func exchangeOf(ctx context.Context) *exchange { return ctx.Value(exchangeKey{}).(*exchange) }

// Concerns ties a request's log line and span to an invocation.
func Concerns(ctx context.Context, inv *invocations.Invocation) {
	exchangeOf(ctx).invocationID = inv.ID
	inv.Annotate(trace.SpanFromContext(ctx))
}

// CallerOf returns the caller of a request that has passed Admit.
func CallerOf(ctx context.Context) auth.Caller { return exchangeOf(ctx).caller }

// Observe gives each request an id, one log line, one measurement and one span. They name
// the route's pattern and never its path, which may hold anything.
func Observe(log zerolog.Logger, metrics prometheus.Registerer, tracer *tracing.Tracer) func(http.Handler) http.Handler {
	durations := promauto.With(metrics).NewHistogramVec(prometheus.HistogramOpts{
		Name: "anlyond_http_request_duration_seconds",
		Help: "Requests served.",
	}, []string{"route", "status"})
	watcher := &observer{log, durations}

	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			x := &exchange{observer: watcher, id: requestID(r), began: time.Now()}
			w.Header().Set("X-Request-Id", x.id)
			w.Header().Set("Cache-Control", "no-store")
			w.Header().Set("X-Content-Type-Options", "nosniff")
			ctx := context.WithValue(r.Context(), exchangeKey{}, x)
			if tracer != nil && worthTracing(r) {
				ctx, x.trace = tracer.Request(ctx, r.Header.Get(tracing.Parent), x.began)
			}
			x.serve(next, middleware.NewWrapResponseWriter(w, r.ProtoMajor), r.WithContext(ctx))
		})
	}
}

type observer struct {
	log       zerolog.Logger
	durations *prometheus.HistogramVec
}

type statusWriter interface {
	http.ResponseWriter
	Status() int
}

func (x *exchange) serve(next http.Handler, w statusWriter, r *http.Request) {
	defer x.finish(w, r)
	next.ServeHTTP(w, r)
}

func (x *exchange) finish(w statusWriter, r *http.Request) {
	if broken := recover(); broken != nil {
		WriteError(w, r, fmt.Errorf("panic: %v\n%s", broken, debug.Stack()))
	}
	if x.handedOver {
		return
	}
	route, status, took := "unknown", cmp.Or(w.Status(), http.StatusOK), time.Since(x.began)
	if pattern := chi.RouteContext(r.Context()).RoutePattern(); pattern != "" {
		route = r.Method + " " + pattern
	}
	x.durations.WithLabelValues(route, strconv.Itoa(status)).Observe(took.Seconds())
	x.logLine().Str("route", route).Int("status", status).Dur("ms", took).Msg("request")
	if x.trace != nil {
		x.endSpan(route, status)
	}
}

// handOver returns the exchange for another goroutine to serve and finish.
func (x *exchange) handOver() *exchange {
	rest := *x
	x.handedOver = true
	return &rest
}

func (x *exchange) logLine() *zerolog.Event {
	level := zerolog.InfoLevel
	if x.fault != nil {
		level = zerolog.ErrorLevel
	}
	line := x.log.WithLevel(level).Err(x.fault).Str("request_id", x.id)
	if x.caller.KeyID != uuid.Nil {
		line.Stringer("environment", x.caller.EnvironmentID).Stringer("key_id", x.caller.KeyID)
	}
	if x.invocationID != "" {
		line.Str("invocation", x.invocationID)
	}
	if x.trace != nil {
		line.Stringer("trace_id", x.trace.Span().SpanContext().TraceID())
	}
	return line
}

func requestID(r *http.Request) string {
	if id := r.Header.Get("X-Request-Id"); requestIDPattern.MatchString(id) {
		return id
	}
	var random [16]byte
	rand.Read(random[:])
	return "req_" + hex.EncodeToString(random[:])
}
