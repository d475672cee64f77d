package limits

import (
	"context"
	"time"

	"github.com/google/uuid"

	"anlyond/internal/db"
	"anlyond/internal/erasure"
)

// LongestPeriod is more than any period lasts but Total.
const LongestPeriod = 32 * 24 * time.Hour

// Erasure deletes the counters of recipients and resources that have stopped binding: those of old periods, and of
// limits that were archived long ago. Revisable returns the holds whose capacity may yet be given back, and so must stay counted.
func Erasure(revisable func(context.Context, db.Querier, uuid.UUID) ([]Hold, error)) erasure.Pass {
	return func(ctx context.Context, s *erasure.Sweep) (more bool, err error) {
		var spent []Account
		// What is spent in one snapshot stays so: nothing new is counted there.
		err = db.InSnapshot(ctx, s.Pool, func(ctx context.Context, tx *db.Tx) error {
			tx.Queue(`SELECT ` + db.ByIndex)
			all, err := db.All[Limit](ctx, tx, selectLimits+` AND per IS NOT NULL`, s.Environment)
			if err != nil || len(all) == 0 {
				return err
			}
			held, err := revisable(ctx, tx, s.Environment)
			for i := 0; i < len(all) && len(spent) == 0 && err == nil; i++ {
				spent, err = all[i].spent(ctx, tx, s.Cutoff, held)
			}
			return err
		})
		if err != nil || len(spent) == 0 {
			return false, err
		}
		return true, s.Commit(ctx, "counters", func(_ context.Context, b *erasure.Batch) error {
			// The counter with no subject keeps the highest use, which is what a limit's history shows.
			for _, account := range spent {
				b.Queue(`
					WITH gone AS (DELETE FROM limit_counters WHERE environment_id = $1 AND limit_id = $2 AND period = $3 AND subject = $4 RETURNING consumed)
					INSERT INTO limit_counters AS c SELECT $1, $2, $3, '', consumed, 0, 0 FROM gone
					ON CONFLICT (environment_id, limit_id, period, subject) DO UPDATE SET consumed = excluded.consumed WHERE c.consumed < excluded.consumed`,
					b.ID, account.LimitID, account.PeriodKey, account.Subject)
			}
			b.Erased = len(spent)
			return nil
		})
	}
}

// spent relies on a limit's periods sorting by time.
func (l *Limit) spent(ctx context.Context, q db.Querier, cutoff time.Time, held []Hold) ([]Account, error) {
	before, err := l.periodAt(cutoff)
	if err != nil {
		return nil, err
	}
	if l.Archived && l.UpdatedAt.Before(cutoff) {
		before = "~"
	}
	periods, subjects := []string{}, []string{}
	for _, hold := range held {
		if hold.LimitID == l.ID {
			periods, subjects = append(periods, hold.PeriodKey), append(subjects, hold.Subject)
		}
	}
	return db.All[Account](ctx, q, `
		SELECT limit_id, period AS period_key, subject FROM limit_counters
		WHERE environment_id = $1 AND limit_id = $2 AND period < $3 AND subject <> '' AND in_flight = 0 AND in_doubt = 0
		AND (period, subject) NOT IN (SELECT unnest($4::text[]), unnest($5::text[])) ORDER BY period, subject LIMIT $6`,
		l.EnvironmentID, l.ID, before, periods, subjects, erasure.BatchSize)
}
