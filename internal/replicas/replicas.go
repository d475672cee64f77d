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
	rootKeys               [][]byte
}

// Join announces a new process.
func Join(ctx context.Context, q db.Querier) (*Replica, error) {
	r := &Replica{ID: uuid.New()}
	return r, r.Beat(ctx, q)
}

// Beat says that this process lives.
func (r *Replica) Beat(ctx context.Context, q db.Querier) error {
	r.mu.Lock()
	rootKeys := r.rootKeys
	r.mu.Unlock()
	err := db.Exec(ctx, q, `
		INSERT INTO replicas (id, seen_at, root_keys) VALUES ($1, now(), $2) ON CONFLICT (id) DO UPDATE SET seen_at = now(), root_keys = $2`, r.ID, rootKeys)
	if err == nil {
		r.noteHeard()
	}
	return err
}

// HoldRootKeys sets the fingerprints that each Beat announces.
func (r *Replica) HoldRootKeys(fingerprints [][]byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.rootKeys = fingerprints
}

// Lacking returns the living processes that have not announced a root key.
func Lacking(ctx context.Context, q db.Querier, fingerprint []byte) ([]uuid.UUID, error) {
	return db.Value[[]uuid.UUID](ctx, q, `
		SELECT array_agg(id ORDER BY id) FROM replicas WHERE seen_at >= now() - $1::interval AND ($2 = ANY (root_keys)) IS NOT TRUE`, Silence, fingerprint)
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
