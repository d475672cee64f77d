// Package erasure finds what is old enough to lose its contents, and paces the
// work. What is erased of a row is up to the package that owns it.
//
// A batch takes the environment's lock, since a lane writes back the whole of
// each row that it has read. So batches are small, and the lock is mostly left free.
package erasure

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"anlyond/internal/db"
	"anlyond/internal/environments"
	"anlyond/internal/journal"
)

const (
	// Word stands where text has been erased. The trigger on evidence knows it too.
	Word = "[erased]"
	// Shortest outlasts a webhook's retries, an Idempotency-Key and an unused preview, which all hold or need contents.
	Shortest = 7 * 24 * time.Hour
	// BatchSize is the most rows that one transaction erases.
	BatchSize = 100

	// A replica works for a shift at most, on an environment that is its own for the lease.
	shift, lease = 5 * time.Second, time.Minute
	// An environment with nothing left to erase is left alone for this long.
	rest = 10 * time.Minute
	// After a batch, the lock is left free for so many times as long as the batch took.
	restraint = 3
)

// A Pass erases one batch of one kind, and reports whether there may be more.
type Pass func(context.Context, *Sweep) (more bool, err error)

// An Eraser erases what ended longer ago than After. Any number of replicas may run one.
type Eraser struct {
	Pool   *pgxpool.Pool
	After  time.Duration
	Passes []Pass
}

// A Sweep is one replica's turn at one environment.
type Sweep struct {
	*Eraser
	Environment uuid.UUID
	// Cutoff is After ago, by the database's clock.
	Cutoff time.Time
}

// Work takes up the environments that are due, longest waiting first, for one shift.
func (e *Eraser) Work(ctx context.Context) error {
	if err := db.Exec(ctx, e.Pool, `
		INSERT INTO erasure_sweeps SELECT id, now() FROM environments
		WHERE NOT EXISTS (SELECT FROM erasure_sweeps WHERE environment_id = id) ORDER BY id ON CONFLICT DO NOTHING`); err != nil {
		return err
	}
	for end := time.Now().Add(shift); time.Now().Before(end); {
		sweep, err := db.One[Sweep](ctx, e.Pool, `
			UPDATE erasure_sweeps SET due_at = now() + $1::interval
			WHERE environment_id = (SELECT environment_id FROM erasure_sweeps WHERE due_at <= now() ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED)
			RETURNING environment_id AS environment, now() - $2::interval AS cutoff`, lease, e.After)
		if sweep == nil {
			return err
		}
		sweep.Eraser = e
		if err := sweep.run(ctx, end); err != nil {
			return err
		}
	}
	return nil
}

// run gives the passes a batch each in turn, so that a backlog of one kind does not starve the others.
func (s *Sweep) run(ctx context.Context, end time.Time) error {
	busy := s.Passes
	for len(busy) > 0 && time.Now().Before(end) {
		var still []Pass
		for _, pass := range busy {
			if more, err := pass(ctx, s); err != nil {
				return err
			} else if more {
				still = append(still, pass)
			}
		}
		busy = still
	}
	pause := rest
	if len(busy) > 0 {
		pause = 0
	}
	return db.Exec(ctx, s.Pool, `UPDATE erasure_sweeps SET due_at = now() + $2::interval WHERE environment_id = $1`, s.Environment, pause)
}

// A Batch is one transaction of a sweep, under the environment's lock.
type Batch struct {
	*db.Tx
	*environments.Locked
	// Erased counts its rows, for the journal.
	Erased int

	after   time.Duration
	waiting []wait
}

// Commit runs one batch, and then pauses. Its journal entry also tells each lane that what it remembers is stale.
func (s *Sweep) Commit(ctx context.Context, kind string, work func(context.Context, *Batch) error) error {
	began := time.Now()
	err := db.InTx(ctx, s.Pool, func(ctx context.Context, tx *db.Tx) error {
		b := &Batch{Tx: tx, Locked: environments.Lock(tx, s.Environment), after: s.After}
		if err := tx.Flush(ctx); err != nil {
			return err
		}
		began = time.Now() // the wait for the lock held nobody up
		if err := work(ctx, b); err != nil {
			return err
		}
		if b.Erased > 0 {
			journal.Append(tx, b.ID, b.Now, journal.Entry{
				Type: "contents.erased", Actor: journal.System, Subject: b.ID.String(), Data: journal.Data{"of": kind, "count": b.Erased},
			})
		}
		return nil
	})
	if err == nil {
		time.Sleep(min(restraint*time.Since(began), time.Second))
	}
	return err
}

// Among is the SQL that matches the rows of the environment $1 whose key, the next column of the table's primary key, is in
// the array $2. With "= ANY", a plan made while the table is small reads the whole environment, and goes on doing so as that grows.
// It passes over a row that someone changes meanwhile, so it is only for rows that the environment's lock guards.
func Among(table, key string) string {
	return table + `.ctid = ANY (ARRAY(SELECT found.ctid FROM unnest($2::text[]) AS wanted, LATERAL (
		SELECT ctid FROM ` + table + ` WHERE environment_id = $1 AND ` + key + ` BETWEEN wanted AND wanted ORDER BY ` + key + `) AS found))`
}

// Text returns what stands for some text once it is erased.
func Text(text string) string {
	if text == "" {
		return ""
	}
	return Word
}

// Note is Text for what may be absent.
func Note(note *string) *string {
	if note == nil {
		return nil
	}
	return new(Text(*note))
}
