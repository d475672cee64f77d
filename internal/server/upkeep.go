package server

import (
	"context"
	"sync"
	"time"

	"anlyond/internal/db"
	"anlyond/internal/erasure"
	"anlyond/internal/invocations"
	"anlyond/internal/jobs"
	"anlyond/internal/replicas"
	"anlyond/internal/webhooks"
)

// startHeartbeat beats until ctx ends. The channel closes once the replica has left.
func (s *Server) startHeartbeat(ctx context.Context) <-chan struct{} {
	left := make(chan struct{})
	go func() {
		defer close(left)
		s.every(ctx, replicas.BeatInterval, "heartbeat", func(ctx context.Context) error { return s.replica.Beat(ctx, s.config.DirectPool) })
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = s.replica.Leave(ctx, s.config.DirectPool) // otherwise the others notice the silence
	}()
	return left
}

// keepUp runs on every replica. River's periodic jobs would not do: they pause
// while a dead leader is replaced, which is just when recovery is needed.
func (s *Server) keepUp(ctx context.Context) {
	lifecycle, pool := s.API.Invocations, s.config.DirectPool
	var chores sync.WaitGroup
	chores.Go(func() {
		s.every(ctx, jobs.DueInterval, "due work", func(ctx context.Context) error { return lifecycle.EnqueueDue(ctx, s.jobs) })
	})
	chores.Go(func() {
		s.every(ctx, jobs.DueInterval, "webhooks", func(ctx context.Context) error { return s.API.Webhooks.EnqueueDue(ctx, s.jobs) })
	})
	chores.Go(func() {
		s.every(ctx, time.Second, "recovery", func(ctx context.Context) error {
			if err := s.replica.Bury(ctx, pool); err != nil {
				return err
			}
			if err := s.rescuer.Rescue(ctx, pool); err != nil {
				return err
			}
			return lifecycle.DoubtOrphans(ctx)
		})
	})
	chores.Go(func() { s.every(ctx, time.Second, "expiry", lifecycle.ExpireFreeStanding) })
	chores.Go(func() { s.every(ctx, time.Second, "root key", s.followRootKey) })
	chores.Go(func() {
		s.every(ctx, time.Second, "stalled locks", func(ctx context.Context) error { return db.EvictStalled(ctx, pool) })
	})
	if s.config.EraseAfter > 0 {
		eraser := &erasure.Eraser{Pool: pool, After: s.config.EraseAfter, Passes: append(invocations.Erasure(), webhooks.Erasure.Passes()...)}
		chores.Go(func() { s.every(ctx, time.Second, "erasure", eraser.Work) })
	}
	chores.Wait()
}

// every repeats a chore until ctx ends, and logs when it starts and stops failing.
func (s *Server) every(ctx context.Context, interval time.Duration, name string, chore func(context.Context) error) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	failing := false
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		bounded, cancel := context.WithTimeout(ctx, db.Timeout)
		err := chore(bounded)
		cancel()
		switch {
		case err != nil && !failing && ctx.Err() == nil:
			s.config.Log.Error().Err(err).Str("chore", name).Msg("failing")
		case err == nil && failing:
			s.config.Log.Info().Str("chore", name).Msg("working again")
		}
		failing = err != nil
	}
}
