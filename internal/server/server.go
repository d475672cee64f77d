// Package server assembles anlyond from its parts, runs it, and stops it in order.
package server

import (
	"context"
	"errors"
	"fmt"
	stdlog "log"
	"net"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/riverqueue/river"
	"golang.org/x/sync/errgroup"

	"anlyond/internal/actions"
	"anlyond/internal/api"
	"anlyond/internal/approvals"
	"anlyond/internal/auth"
	"anlyond/internal/console"
	"anlyond/internal/db"
	"anlyond/internal/egress"
	"anlyond/internal/events"
	"anlyond/internal/gauges"
	"anlyond/internal/idempotency"
	"anlyond/internal/invocations"
	"anlyond/internal/jobs"
	"anlyond/internal/journal"
	"anlyond/internal/limits"
	"anlyond/internal/mcp"
	"anlyond/internal/policies"
	"anlyond/internal/previews"
	"anlyond/internal/providers"
	"anlyond/internal/replicas"
	"anlyond/internal/tracing"
	"anlyond/internal/vault"
	"anlyond/internal/webhooks"
)

// A send takes at most 17 s, and Kubernetes allows 30 by default.
const shutdownTimeout = 25 * time.Second

// A Server is one replica.
type Server struct {
	// API holds the services, for a caller in the same process.
	API *api.API

	config   Config
	metrics  *prometheus.Registry
	tracer   *tracing.Tracer
	replica  *replicas.Replica
	follower *journal.Follower
	jobs     *jobs.Client
	rescuer  *jobs.Rescuer
}

// New builds a server on a migrated database. It fails on a wrong root key.
func New(ctx context.Context, config Config) (*Server, error) {
	pool := config.Pool
	s := &Server{config: config, metrics: prometheus.NewRegistry(), follower: journal.NewFollower(pool)}
	s.metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		&gauges.Collector{Pool: pool, Log: config.Log})
	secrets, err := vault.Open(ctx, pool, config.RootKey)
	if err != nil {
		return nil, err
	}
	if s.replica, err = replicas.Join(ctx, config.DirectPool); err != nil {
		return nil, err
	}

	s.tracer = tracing.FromEnvironment(ctx, s.replica.ID, config.Log)
	client := egress.New(config.ConnectTo, config.EgressAllow, s.metrics)
	definitions := actions.Service{Pool: pool, Vault: secrets, Adapters: providers.All(client)}
	s.API = &api.API{
		Pool:          pool,
		Authenticator: auth.NewAuthenticator(pool),
		Vault:         secrets,
		Actions:       definitions,
		Approvals:     approvals.Service{Pool: pool, Follower: s.follower},
		Limits:        limits.Service{Pool: pool},
		Policies:      policies.Service{Pool: pool, Actions: definitions},
		Events:        events.Service{Pool: pool, Follower: s.follower, Tails: &events.Tails{Pool: pool}},
		Webhooks:      webhooks.New(pool, secrets, client),
		Invocations: invocations.New(invocations.Config{
			Pool: pool, Actions: definitions, Vault: secrets, Follower: s.follower,
			Replica: s.replica.ID, Log: config.Log, Metrics: s.metrics, Tracer: s.tracer,
		}),
	}
	workers := river.NewWorkers()
	s.API.Invocations.AddWorkers(workers)
	s.API.Webhooks.AddWorkers(workers)
	s.rescuer = &jobs.Rescuer{Replica: s.replica.ID}
	purges := []func(context.Context, db.Querier) error{idempotency.Purge, auth.PurgeLogins, previews.Purge}
	s.jobs, err = jobs.NewClient(config.DirectPool, s.rescuer, workers, purges, config.Log)
	return s, err
}

// Run serves until ctx ends, and then lets the sends in flight finish. The
// listener for metrics may be nil.
func (s *Server) Run(ctx context.Context, listener, metricsListener net.Listener) error {
	// The heartbeat outlives ctx, or other replicas would doubt the sends that we are finishing.
	living, die := context.WithCancel(context.WithoutCancel(ctx))
	defer die()
	if err := s.jobs.Start(living); err != nil {
		return fmt.Errorf("starting background work: %w", err)
	}
	heartbeat := s.startHeartbeat(living)

	running, ctx := errgroup.WithContext(ctx)
	web, metrics := s.httpServer(s.router()), s.httpServer(promhttp.HandlerFor(s.metrics, promhttp.HandlerOpts{}))
	open := watchConnections(web)
	running.Go(func() error { return serve(web, listener) })
	if metricsListener != nil {
		running.Go(func() error { return serve(metrics, metricsListener) })
	}
	running.Go(func() error { s.follower.Run(ctx); return nil })
	running.Go(func() error { s.keepUp(ctx); return nil })
	running.Go(func() error { s.paceCollector(ctx); return nil })
	s.config.Log.Info().Stringer("address", listener.Addr()).Stringer("replica", s.replica.ID).Msg("ready")

	<-ctx.Done()
	s.config.Log.Info().Msg("stopping, once the sends in flight have finished")
	grace, cancel := context.WithTimeout(living, shutdownTimeout)
	defer cancel()
	open.part(grace, s.config.Lull)
	s.API.Invocations.Close()
	s.API.Webhooks.Close()
	var stopping errgroup.Group
	stopping.Go(func() error { return web.Shutdown(grace) })
	stopping.Go(func() error { return s.jobs.Stop(grace) })
	if err := stopping.Wait(); err != nil {
		s.config.Log.Warn().Err(err).Msg("cut off the requests or jobs that were still open")
	}
	s.API.Drain(grace)
	s.API.Invocations.Drain(grace)
	die()
	<-heartbeat
	s.tracer.Close()
	return errors.Join(web.Close(), metrics.Close(), running.Wait())
}

func (s *Server) router() http.Handler {
	router := chi.NewRouter()
	router.Use(api.Observe(s.config.Log, s.metrics, s.tracer), middleware.StripSlashes)
	router.Get("/healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	router.Get("/readyz", func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
		defer cancel()
		if err := s.config.Pool.Ping(ctx); err != nil {
			api.WriteError(w, r, err)
			return
		}
		fmt.Fprintln(w, "ready")
	})
	s.API.Mount(router)
	router.With(s.API.Admit).Handle("/mcp", mcp.Handler(s.API))
	pages := &console.Console{
		Pool: s.API.Pool, Vault: s.API.Vault, Actions: s.API.Actions, Approvals: s.API.Approvals, Policies: s.API.Policies, Limits: s.API.Limits,
		Events: s.API.Events, Invocations: s.API.Invocations, Webhooks: s.API.Webhooks,
		PublicURL: s.config.PublicURL, Explain: api.Explain,
	}
	pages.Mount(router)
	return router
}

func (s *Server) httpServer(handler http.Handler) *http.Server {
	return &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       30 * time.Second,
		WriteTimeout:      90 * time.Second, // past the longest wait
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          stdlog.New(s.config.Log, "", 0),
	}
}

func serve(server *http.Server, listener net.Listener) error {
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
