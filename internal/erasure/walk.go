package erasure

import (
	"context"
	"time"

	"anlyond/internal/db"
)

const (
	// A batch ends early at this many stored bytes.
	batchBytes = 2 << 20
	// What is still open is looked at again after this.
	longestWait = 24 * time.Hour
)

// A Walk goes through a table once, oldest first, by its primary key. So it needs no
// index of its own, and never reads a row again unless that had to wait.
type Walk struct {
	// Table has environment_id, created_at, and an id that sorts by age.
	Table string
	// Wanted is the SQL for whether a row has anything to erase, and Bytes for how much.
	Wanted, Bytes string
	// Erase must ask Due of each row, and erase it if so.
	Erase func(ctx context.Context, b *Batch, ids []string) error
}

type candidate struct {
	ID          string
	Old, Wanted bool
	Bytes       int
	// DueAt is set for one that has waited.
	DueAt *time.Time
}

type wait struct {
	id    string
	dueAt time.Time
}

// Due reports whether a row ended long enough ago, and otherwise has it looked at again. EndedAt is nil while it is open.
func (b *Batch) Due(id string, endedAt *time.Time) bool {
	again := b.Now.Add(longestWait)
	if endedAt != nil {
		dueAt := endedAt.Add(b.after)
		if !dueAt.After(b.Now) {
			b.Erased++
			return true
		}
		if dueAt.Before(again) {
			again = dueAt
		}
	}
	b.waiting = append(b.waiting, wait{id, again})
	return false
}

// Passes returns one for the rows that have come of age, and one for those that have waited.
func (w Walk) Passes() []Pass { return []Pass{w.advance, w.revisit} }

func (w Walk) columns() string {
	return `id, created_at <= $3 AS old, ` + w.Wanted + ` AS wanted, coalesce(` + w.Bytes + `, 0) AS bytes`
}

func (w Walk) advance(ctx context.Context, s *Sweep) (bool, error) {
	return w.batch(ctx, s, `
		SELECT `+w.columns()+` FROM `+w.Table+` WHERE environment_id = $1
		AND id > coalesce((SELECT through FROM erasure_cursors WHERE environment_id = $1 AND kind = $2), '') ORDER BY id LIMIT $4`,
		func(tx *db.Tx, last *candidate) {
			tx.Queue(`
				INSERT INTO erasure_cursors AS c VALUES ($1, $2, $3)
				ON CONFLICT (environment_id, kind) DO UPDATE SET through = greatest(c.through, excluded.through)`, s.Environment, w.Table, last.ID)
		})
}

func (w Walk) revisit(ctx context.Context, s *Sweep) (bool, error) {
	// One is taken whatever its age, since After may have been raised.
	return w.batch(ctx, s, `
		SELECT waited.id, waited.due_at, true AS old, found.wanted, found.bytes FROM erasure_waits AS waited, LATERAL (
			SELECT `+w.columns()+` FROM `+w.Table+` WHERE environment_id = $1 AND id BETWEEN waited.id AND waited.id ORDER BY id LIMIT 1) AS found
		WHERE environment_id = $1 AND kind = $2 AND due_at <= now() ORDER BY due_at, waited.id LIMIT $4`,
		func(tx *db.Tx, last *candidate) {
			tx.Queue(`DELETE FROM erasure_waits WHERE environment_id = $1 AND kind = $2 AND (due_at, id) <= ($3, $4)`, s.Environment, w.Table, last.DueAt, last.ID)
		})
}

// batch chooses its rows before it takes the lock, which also brings them in from the disk. Passed notes how far it came.
func (w Walk) batch(ctx context.Context, s *Sweep, query string, passed func(tx *db.Tx, last *candidate)) (more bool, err error) {
	found, err := db.AllByIndex[candidate](ctx, s.Pool, query, s.Environment, w.Table, s.Cutoff, BatchSize)
	var ids []string
	var last *candidate
	for i, bytes := 0, 0; i < len(found) && found[i].Old && bytes < batchBytes; i++ {
		if last = found[i]; last.Wanted {
			ids, bytes = append(ids, last.ID), bytes+last.Bytes
		}
	}
	switch {
	case err != nil || last == nil:
		return false, err
	case len(ids) == 0:
		return true, db.InTx(ctx, s.Pool, func(_ context.Context, tx *db.Tx) error {
			passed(tx, last)
			return nil
		})
	}
	return true, s.Commit(ctx, w.Table, func(ctx context.Context, b *Batch) error {
		passed(b.Tx, last)
		err := w.Erase(ctx, b, ids)
		db.QueueRows(b.Tx, `INSERT INTO erasure_waits SELECT $1, unnest($2::text[]), unnest($3::timestamptz[]), unnest($4::text[]) ON CONFLICT DO NOTHING`,
			b.ID, b.waiting, func(row wait) []any { return []any{w.Table, row.dueAt, row.id} })
		return err
	})
}
