package journal

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"anlyond/internal/db"
)

const followInterval = 50 * time.Millisecond

// AnySubject awaits every entry.
const AnySubject = ""

// ErrStopped says that the follower has stopped, and waiting is over.
var ErrStopped = errors.New("the server is stopping")

// A Follower wakes callers when an entry about their subject is committed, on
// any replica. It asks the database once for all of them, so a waiting caller
// holds no connection.
type Follower struct {
	pool    *pgxpool.Pool
	stopped chan struct{}

	mu      sync.Mutex
	watches map[uuid.UUID]*watch
}

// A watch is the waiting callers of one environment.
type watch struct {
	position int64
	waiters  map[string]map[chan struct{}]bool
}

// NewFollower returns a follower that does nothing until Run.
func NewFollower(pool *pgxpool.Pool) *Follower {
	return &Follower{pool: pool, stopped: make(chan struct{}), watches: map[uuid.UUID]*watch{}}
}

// Await calls settled now, and again after each entry about subject, until it
// says yes or fails. It also returns, with no error, when patience runs out or
// the follower stops.
func (f *Follower) Await(ctx context.Context, environment uuid.UUID, subject string, patience time.Duration, settled func() (bool, error)) error {
	timer := time.NewTimer(patience)
	defer timer.Stop()
	// Subscribing comes before the first look, so no entry can fall between them.
	woken, unsubscribe := f.subscribe(environment, subject, nil)
	if woken == nil {
		head, err := Head(ctx, f.pool, environment)
		if err != nil {
			return err
		}
		woken, unsubscribe = f.subscribe(environment, subject, &head)
	}
	defer unsubscribe()
	for {
		if done, err := settled(); done || err != nil {
			return err
		}
		select {
		case <-woken:
		case <-timer.C:
			return nil
		case <-f.stopped:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// subscribe needs the journal's head only for an environment's first waiter, and then returns nil without it.
func (f *Follower) subscribe(environment uuid.UUID, subject string, head *int64) (woken chan struct{}, unsubscribe func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	w := f.watches[environment]
	if w == nil {
		if head == nil {
			return nil, nil
		}
		w = &watch{position: *head, waiters: map[string]map[chan struct{}]bool{}}
		f.watches[environment] = w
	}
	if w.waiters[subject] == nil {
		w.waiters[subject] = map[chan struct{}]bool{}
	}
	woken = make(chan struct{}, 1)
	w.waiters[subject][woken] = true
	return woken, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		if delete(w.waiters[subject], woken); len(w.waiters[subject]) == 0 {
			delete(w.waiters, subject)
		}
		if len(w.waiters) == 0 {
			delete(f.watches, environment)
		}
	}
}

// Stopped reports whether Run has ended.
func (f *Follower) Stopped() bool {
	select {
	case <-f.stopped:
		return true
	default:
		return false
	}
}

// Run follows the journal until ctx ends, and then lets every caller go.
func (f *Follower) Run(ctx context.Context) {
	defer close(f.stopped)
	ticker := time.NewTicker(followInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			f.catchUp(ctx)
		}
	}
}

func (f *Follower) catchUp(ctx context.Context) {
	var environments []uuid.UUID
	var positions []int64
	f.mu.Lock()
	for environment, w := range f.watches {
		environments, positions = append(environments, environment), append(positions, w.position)
	}
	f.mu.Unlock()
	if len(environments) == 0 {
		return
	}

	// After an error the positions stand, so the next round reads the same entries.
	entries, _ := db.All[struct {
		Environment uuid.UUID
		Position    int64
		Subject     string
	}](ctx, f.pool, `
		SELECT watch.environment, entry.position, entry.subject
		FROM unnest($1::uuid[], $2::bigint[]) AS watch (environment, position), LATERAL (
			SELECT position, subject FROM journal
			WHERE environment_id = watch.environment AND position > watch.position
			ORDER BY position LIMIT 10000) AS entry`, environments, positions)

	f.mu.Lock()
	defer f.mu.Unlock()
	moved := map[*watch]bool{}
	for _, entry := range entries {
		if w := f.watches[entry.Environment]; w != nil {
			w.position, moved[w] = max(w.position, entry.Position), true
			w.wake(entry.Subject)
		}
	}
	for w := range moved {
		w.wake(AnySubject)
	}
}

func (w *watch) wake(subject string) {
	for woken := range w.waiters[subject] {
		select {
		case woken <- struct{}{}:
		default:
		}
	}
}
