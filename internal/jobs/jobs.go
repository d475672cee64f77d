// Package jobs sets up River, which runs background work on whichever replica has room.
package jobs

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivertype"
	"github.com/rs/zerolog"

	"anlyond/internal/db"
)

// The queues are separate so that slow work of one kind never holds up another.
const (
	Sends    = "sends"
	Lookups  = "lookups"
	Webhooks = "webhooks"
	Timers   = river.QueueDefault
)

// A Client inserts and runs jobs.
type Client = river.Client[pgx.Tx]

// NewClient returns a client that runs workers once it is started, and purges hourly. River
// listens on pool, which therefore must not go through a transaction pooler.
func NewClient(pool *pgxpool.Pool, rescuer *Rescuer, workers *river.Workers, purges []func(context.Context, db.Querier) error, log zerolog.Logger) (*Client, error) {
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, _ *river.Job[purge]) (err error) {
		for _, purge := range purges {
			err = errors.Join(err, purge(ctx, pool))
		}
		return err
	}))
	// Room for many owners that hang, each in all of its seats.
	wide := river.QueueConfig{MaxWorkers: river.QueueNumWorkersMax}
	return river.NewClient(riverpgxv5.New(pool), &river.Config{
		ID:         rescuer.Replica.String(), // the rescuer finds a replica's jobs by it
		Middleware: []rivertype.Middleware{rescuer},
		Workers:    workers,
		Queues:     map[string]river.QueueConfig{Sends: wide, Lookups: wide, Webhooks: wide, Timers: {MaxWorkers: seatsPerOwner}},
		PeriodicJobs: []*river.PeriodicJob{river.NewPeriodicJob(river.PeriodicInterval(time.Hour),
			func() (river.JobArgs, *river.InsertOpts) { return purge{}, &river.InsertOpts{MaxAttempts: 1} },
			&river.PeriodicJobOpts{RunOnStart: true})},
		FetchCooldown:     10 * time.Millisecond,
		FetchPollInterval: time.Second,
		// Every job is safe to repeat, and a discarded one would strand its invocation.
		MaxAttempts:                 math.MaxInt16,
		RetryPolicy:                 steadyRetry{},
		JobTimeout:                  time.Minute,
		RescueStuckJobsAfter:        2 * time.Minute,
		CompletedJobRetentionPeriod: time.Hour,
		Logger:                      slog.New(zerolog.NewSlogHandler(log.Level(max(log.GetLevel(), zerolog.WarnLevel)))),
	})
}

type purge struct{}

func (purge) Kind() string { return "purge_idempotency_keys" }

// steadyRetry waits a second longer after each failure, up to a minute.
type steadyRetry struct{}

func (steadyRetry) NextRetry(job *rivertype.JobRow) time.Time {
	return time.Now().Add(min(time.Duration(job.Attempt)*time.Second, time.Minute))
}
