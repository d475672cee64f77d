package invocations

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"anlyond/internal/batch"
	"anlyond/internal/db"
	"anlyond/internal/environments"
)

// These keep a set, and so the wait for the environment's lock, short. The bytes are those of new input.
const (
	maxSetSteps = 256
	maxSetBytes = 4 << 20
)

// A lane commits one environment's steps, a set at a time.
type lane struct {
	service     *Service
	environment uuid.UUID
	turns       batch.Queue[*turn]
	rules       atomic.Pointer[rules]
}

// A turn is a step on its way through a lane.
type turn struct {
	step   step
	result result
	err    error
}

func (s *Service) lane(environment uuid.UUID) *lane {
	found, ok := s.lanes.Load(environment)
	if !ok {
		l := &lane{service: s, environment: environment}
		l.turns.Run, l.turns.Fits = l.run, fits
		l.rules.Store(noRules)
		found, _ = s.lanes.LoadOrStore(environment, l)
	}
	return found.(*lane)
}

func fits(waiting []*turn) int {
	bytes := 0
	for i, t := range waiting {
		switch step := t.step.(type) {
		case *admission:
			bytes += len(step.Input) + len(step.Context)
		case *previewing:
			bytes += len(step.Input)
		case *asking:
			bytes += len(step.Payload)
		case *vote:
			bytes += len(step.ballot.Input)
		}
		if i == maxSetSteps || bytes > maxSetBytes {
			return i
		}
	}
	return len(waiting)
}

// commit runs a step. If the error is db.ErrInDoubt, the result says what may have been committed.
func (l *lane) commit(st step) (result, error) {
	t := &turn{step: st}
	l.turns.Do(t)
	return t.result, t.err
}

// insist runs a step that is safe to repeat until the database has it, or ctx ends.
func (l *lane) insist(ctx context.Context, st step) (result, error) {
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		done, err := l.commit(st)
		if err == nil {
			return done, nil
		}
		l.service.Log.Warn().Err(err).Stringer("environment", l.environment).Msg("could not store a step; trying again")
		select {
		case <-ctx.Done():
			return result{}, err
		case <-time.After(pause):
		}
	}
}

// sideBySide does each of all, so many at once, so that their steps share commits. It returns the first error.
func sideBySide[T any](all []T, atOnce int, do func(T) error) error {
	var steps errgroup.Group
	steps.SetLimit(atOnce)
	for _, one := range all {
		steps.Go(func() error { return do(one) })
	}
	return steps.Wait()
}

func (l *lane) run(turns []*turn) {
	err := l.transact(turns)
	if err == nil {
		return
	}
	l.rules.Store(noRules) // the failed set may have noted a secret's use
	// Halving finds a step that spoils its set, so that it fails alone.
	if len(turns) > 1 && !db.Unavailable(err) {
		l.run(turns[:len(turns)/2])
		l.run(turns[len(turns)/2:])
		return
	}
	for _, t := range turns {
		if t.err = err; !errors.Is(err, db.ErrInDoubt) {
			t.result = result{}
		}
	}
}

func (l *lane) transact(turns []*turn) (err error) {
	defer func() {
		if broken := recover(); broken != nil {
			err = fmt.Errorf("broken invariant: %v\n%s", broken, debug.Stack())
		}
	}()
	var s *set
	err = db.InTx(context.Background(), l.service.Pool, func(ctx context.Context, tx *db.Tx) error {
		s = &set{tx: tx, Locked: environments.Lock(tx, l.environment), rules: l.rules.Load(), replica: l.service.Replica}
		if err := l.load(ctx, s, turns); err != nil {
			return err
		}
		for _, t := range turns {
			t.result, t.err = t.step.apply(s)
		}
		s.save()
		return nil
	})
	if err == nil {
		l.service.setSize.Observe(float64(len(turns)))
		for _, state := range s.entered {
			l.service.transitions.WithLabelValues(string(state)).Inc()
		}
	}
	return err
}

// load fetches all that the steps want. The first guess travels with the lock,
// and for a plain send under unchanged rules it is the only round trip.
func (l *lane) load(ctx context.Context, s *set, turns []*turn) error {
	s.ID, s.Now = l.environment, time.Now()
	for {
		for _, t := range turns {
			t.step.want(s)
		}
		if s.fetch(); !s.tx.Pending() {
			return nil
		}
		if err := s.tx.Flush(ctx); err != nil {
			return err
		}
		if s.rules.revision != s.Revision {
			var err error
			if s.rules, err = l.service.loadRules(ctx, s.tx, s.Locked); err != nil {
				return err
			}
			l.rules.Store(s.rules)
		}
	}
}
