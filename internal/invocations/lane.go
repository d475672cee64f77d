package invocations

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"anlyond/internal/batch"
	"anlyond/internal/db"
	"anlyond/internal/environments"
	"anlyond/internal/journal"
	"anlyond/internal/tracing"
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

	// Only the set that is running uses these. The lane guesses when no probation is left.
	memory    *memory
	probation int
}

// A turn is a step on its way through a lane.
type turn struct {
	step   step
	result result
	err    error
	// passage is nil unless the turn is traced.
	passage *passage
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
func (l *lane) commit(st step) (result, error) { return l.commitTraced(context.Background(), st) }

// commitTraced is commit as part of ctx's trace. The end of ctx does not stop it.
func (l *lane) commitTraced(ctx context.Context, st step) (result, error) {
	t := &turn{step: st}
	if tracing.Recording(ctx) {
		t.passage = &passage{arrived: time.Now()}
		defer t.passage.report(ctx, t)
	}
	l.turns.Do(t)
	return t.result, t.err
}

// insist runs a step that is safe to repeat until the database has it, or ctx ends.
func (l *lane) insist(ctx context.Context, st step) (result, error) {
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		done, err := l.commitTraced(ctx, st)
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
	for _, t := range turns {
		t.passage.take(len(turns))
	}
	err := l.transact(turns)
	if err == nil {
		return
	}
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

// transact guesses if it can, and otherwise reads first.
func (l *lane) transact(turns []*turn) error {
	if m := l.memory; m != nil && l.probation == 0 && time.Since(m.readAt) < memoryLifetime {
		err := l.transactOn(turns, func(_ context.Context, s *set) error { return m.guess(s, turns) })
		switch {
		case errors.Is(err, errNotRemembered):
		case db.GuessedWrong(err):
			l.service.wrongGuesses.Inc()
			l.probation = probation
		case errors.Is(err, db.ErrInDoubt):
			// It may still be on its way to the lock, and must not commit after a later set has found that it did not.
			time.Sleep(guessLifetime)
			fallthrough
		default:
			return err
		}
	}
	return l.transactOn(turns, func(ctx context.Context, s *set) error { return l.load(ctx, s, turns) })
}

// transactOn commits the steps on what fill puts in their set.
func (l *lane) transactOn(turns []*turn, fill func(context.Context, *set) error) (err error) {
	s, began := &set{rules: l.rules.Load(), replica: l.service.Replica}, time.Now()
	defer func() {
		if broken := recover(); broken != nil {
			err = fmt.Errorf("broken invariant: %v\n%s", broken, debug.Stack())
		}
		if err != nil && !errors.Is(err, errNotRemembered) {
			// The steps may have changed remembered rows, and noted a secret's use.
			l.memory = nil
			l.rules.Store(l.rules.Load().outdated())
		}
	}()
	err = db.InTx(context.Background(), l.service.Pool, func(ctx context.Context, tx *db.Tx) error {
		s.tx = tx
		if err := fill(ctx, s); err != nil {
			return err
		}
		for _, t := range turns {
			t.result, t.err = t.step.apply(s)
			t.passage.see(s, t)
		}
		s.save()
		return nil
	})
	if err != nil {
		return err
	}
	if l.memory != nil && !l.memory.follows(s) || slices.ContainsFunc(turns, func(t *turn) bool { return t.result.repeat }) {
		l.probation = probation
	} else {
		l.probation = max(0, l.probation-1)
	}
	l.memory = l.memory.after(s)
	if time.Since(began) > guessLifetime/4 {
		l.memory = nil // its idea of the time may be that far behind
	}
	l.service.setSize.Observe(float64(len(turns)))
	for _, state := range s.entered {
		l.service.transitions.WithLabelValues(string(state)).Inc()
	}
	return nil
}

// load fetches all that the steps want. What they first ask for travels with the
// lock, and for a plain send under unchanged rules that is the only round trip.
func (l *lane) load(ctx context.Context, s *set, turns []*turn) error {
	s.Locked = environments.Lock(s.tx, l.environment)
	db.QueueRead(s.tx, func(head *journal.Mark) { s.head = *head }, journal.SelectMark, l.environment)
	s.ID, s.Now = l.environment, time.Now()
	for {
		for _, t := range turns {
			t.step.want(s)
		}
		if s.fetch(); s.tx.Queued() == 0 {
			s.clock = s.Now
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
