package main

import (
	"context"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

type job struct{ Key string }

func (job) Kind() string { return "send" }

// onRiver gives River every advantage: the shortest pauses that it allows, a small
// job, and a worker that tells the caller itself, with no wait for the job to be marked done.
func (s sender) onRiver(ctx context.Context) (send func(context.Context, ask) error, err error) {
	var callers sync.Map
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, j *river.Job[job]) error {
		asked := ask{Key: j.Args.Key}
		err := s.pool.QueryRow(ctx, `SELECT email FROM asks WHERE key = $1`, asked.Key).Scan(&asked.Email)
		if err == nil {
			err = s.finish(ctx, asked)
		}
		if caller, waits := callers.LoadAndDelete(asked.Key); waits {
			caller.(chan error) <- err
		}
		return err
	}))
	migrator, err := rivermigrate.New(riverpgxv5.New(s.pool), nil)
	if err == nil {
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	if err != nil {
		return nil, err
	}
	client, err := river.NewClient(riverpgxv5.New(s.pool), &river.Config{
		Workers: workers, Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 1000}},
		FetchCooldown: river.FetchCooldownMin, FetchPollInterval: river.FetchPollIntervalMin,
	})
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, asked ask) error {
		outcome := make(chan error, 1)
		err := s.reserve(ctx, asked, func(tx pgx.Tx) error {
			callers.Store(asked.Key, outcome)
			_, err := client.InsertTx(ctx, tx, job{asked.Key}, nil)
			return err
		})
		if err != nil {
			return err
		}
		return <-outcome
	}, client.Start(ctx)
}
