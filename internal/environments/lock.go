package environments

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"anlyond/internal/db"
	"anlyond/internal/journal"
)

// Locked is an environment as the holder of its lock sees it.
type Locked struct {
	ID uuid.UUID
	// Revision changes with the configuration, so it tells whether a cached copy still holds.
	Revision uuid.UUID
	HaltedAt *time.Time
	// Now is the database's clock once the lock was won, which all replicas share.
	Now time.Time
}

// Lock queues the environment's lock on tx, and fills the result when tx is
// next flushed. Every writer takes this lock first, so what one reads of the
// environment stays true until it commits. Only a change to people waits for another.
func Lock(tx *db.Tx, id uuid.UUID) *Locked {
	// A commit must survive a crash, whatever the server's default.
	const durable = `set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), true)`
	locked := &Locked{}
	type row struct {
		Locked
		Settings string
	}
	db.QueueRead(tx, func(r *row) { *locked = r.Locked }, `
		SELECT id, revision, halted_at, clock_timestamp() AS now, concat(`+db.Evictable+`, `+db.ByIndex+`, `+durable+`) AS settings
		FROM (SELECT id, revision, halted_at FROM environments WHERE id = $1 FOR NO KEY UPDATE) AS environment`, id)
	return locked
}

// Peek reads what Lock does without the lock, so it may be stale at once.
func Peek(ctx context.Context, q db.Querier, id uuid.UUID) (*Locked, error) {
	return db.Find[Locked](ctx, q, "environment", id.String(), `SELECT id, revision, halted_at, now() FROM environments WHERE id = $1`, id)
}

// A Change is one transaction on an environment's configuration.
type Change struct {
	*db.Tx
	*Locked
	By      journal.Actor
	entries []journal.Entry
}

// Record journals what was changed.
func (c *Change) Record(entryType, subject string, data journal.Data) {
	c.entries = append(c.entries, journal.Entry{Type: entryType, Actor: c.By, Subject: subject, Data: data})
}

// Configure runs work under the environment's lock. Once it returns, no send
// can begin under the old configuration, on any replica.
func Configure[T any](ctx context.Context, pool *pgxpool.Pool, id uuid.UUID, by journal.Actor, work func(context.Context, *Change) (T, error)) (result T, err error) {
	err = db.InTx(ctx, pool, func(ctx context.Context, tx *db.Tx) error {
		change := &Change{Tx: tx, Locked: Lock(tx, id), By: by}
		if err := tx.Flush(ctx); err != nil {
			return err
		}
		if result, err = work(ctx, change); err != nil {
			return err
		}
		tx.Queue(`UPDATE environments SET revision = gen_random_uuid() WHERE id = $1`, id)
		journal.Append(tx, id, change.Now, change.entries...)
		return nil
	})
	return result, err
}

// SetHalt halts the environment at a time, or resumes it when that is nil.
func (c *Change) SetHalt(ctx context.Context, at *time.Time, reason *string) (*Environment, error) {
	return db.One[Environment](ctx, c, `
		UPDATE environments SET halted_at = $2, halted_reason = $3, updated_at = $4
		WHERE id = $1 RETURNING `+columns, c.ID, at, reason, c.Now)
}
