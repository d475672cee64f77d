// Package invocations runs the lifecycle: it admits, decides, dispatches and
// recovers. It is the only writer of an invocation's state.
//
// Every change is a step. An environment's lane takes the steps that are
// waiting as one set, and in one transaction locks the environment, fetches
// what they want, applies them in order, and saves the result with its journal
// entries. So steps never race, on any number of replicas, and each is plain
// code over rows in memory.
//
// A send is two steps. The first checks the rules, takes capacity and marks
// the invocation sending; the call then runs with no transaction open; the
// second stores what came of it. A crash in between leaves it unknown, and
// from there only a lookup, a webhook or an operator moves it on.
package invocations

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/rs/zerolog"

	"anlyond/internal/actions"
	"anlyond/internal/journal"
	"anlyond/internal/tracing"
	"anlyond/internal/vault"
)

// Config is what the lifecycle is built on.
type Config struct {
	Pool     *pgxpool.Pool
	Actions  actions.Service
	Vault    *vault.Vault
	Follower *journal.Follower
	// Replica is this process, which owns the sends that it begins.
	Replica uuid.UUID
	Log     zerolog.Logger
	Metrics prometheus.Registerer
	// Tracer is nil if traces are off.
	Tracer *tracing.Tracer
}

// Service is the lifecycle.
type Service struct {
	Config
	lanes sync.Map // by environment id

	// Sends belong to the service, so that a caller who hangs up cancels nothing.
	sends   sync.WaitGroup
	closed  atomic.Bool
	alive   context.Context
	abandon context.CancelFunc

	transitions  *prometheus.CounterVec
	setSize      prometheus.Histogram
	wrongGuesses prometheus.Counter
}

// New returns the lifecycle.
func New(config Config) *Service {
	s := &Service{
		Config: config,
		transitions: promauto.With(config.Metrics).NewCounterVec(prometheus.CounterOpts{
			Name: "anlyond_invocation_transitions_total",
			Help: "Invocations that entered each state, on this replica.",
		}, []string{"state"}),
		setSize: promauto.With(config.Metrics).NewHistogram(prometheus.HistogramOpts{
			Name:    "anlyond_commit_steps",
			Help:    "Lifecycle steps that shared one commit.",
			Buckets: prometheus.ExponentialBuckets(1, 2, 9),
		}),
		wrongGuesses: promauto.With(config.Metrics).NewCounter(prometheus.CounterOpts{
			Name: "anlyond_wrong_guesses_total",
			Help: "Commits that were sent without reading first, and had to be repeated.",
		}),
	}
	s.alive, s.abandon = context.WithCancel(context.Background())
	return s
}

// Close turns away callers' new steps, whose sends might not have time to finish.
func (s *Service) Close() { s.closed.Store(true) }

// Drain waits for the sends in flight to be made and stored, once nothing
// starts new ones. Those that outlast ctx are given up, and become unknown.
func (s *Service) Drain(ctx context.Context) {
	defer s.abandon()
	defer context.AfterFunc(ctx, s.abandon)()
	s.sends.Wait()
}
