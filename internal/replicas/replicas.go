// Package replicas lets the processes that share a database notice when one dies.
package replicas

import (
	"context"
	"sync"
	"time"

	"github.com/google/uuid"

	"anlyond/internal/db"
)

const (
	// BeatInterval is how often a process must call Beat.
	BeatInterval = time.Second
	// Silence is how long a process may go unheard before it counts as dead.
	Silence = 10 * time.Second
	// After a database outage everyone looks dead. A process judges the others
	// only once it has itself been heard for this long, and so could they.
	grace = 3 * BeatInterval
)

// A Replica is this process.
type Replica struct {
	ID uuid.UUID

	mu                     sync.Mutex
	steadySince, lastHeard time.Time
}

// Join announces a new process.
func Join(ctx context.Context, q db.Querier) (*Replica, error) {
	r := &Replica{ID: uuid.New()}
	return r, r.Beat(ctx, q)
}

// Beat says that this process lives.
func (r *Replica) Beat(ctx context.Context, q db.Querier) error {
	err := db.Exec(ctx, q, `INSERT INTO replicas (id, seen_at) VALUES ($1, now()) ON CONFLICT (id) DO UPDATE SET seen_at = now()`, r.ID)
	if err == nil {
		r.noteHeard()
	}
	return err
}

func (r *Replica) noteHeard() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.lastHeard) > grace {
		r.steadySince = time.Now()
	}
	r.lastHeard = time.Now()
}

// Bury strikes silent processes off the replicas table. Work whose owner is
// missing from that table may be taken over.
func (r *Replica) Bury(ctx context.Context, q db.Querier) error {
	r.mu.Lock()
	steady := time.Since(r.lastHeard) < grace && r.lastHeard.Sub(r.steadySince) >= grace
	r.mu.Unlock()
	if !steady {
		return nil
	}
	return db.Exec(ctx, q, `DELETE FROM replicas WHERE seen_at < now() - $1::interval`, Silence)
}

// Leave announces that this process has stopped.
func (r *Replica) Leave(ctx context.Context, q db.Querier) error {
	return db.Exec(ctx, q, `DELETE FROM replicas WHERE id = $1`, r.ID)
}
