package limits

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"anlyond/internal/db"
)

// SharedUsage returns the present use of every environment's limits, but for those with Per:
// finding the subject that has used most would read them all.
func SharedUsage(ctx context.Context, pool *pgxpool.Pool) ([]Usage, error) {
	all, err := db.All[struct {
		Limit
		Now time.Time
	}](ctx, pool, `SELECT `+columns+`, now() FROM limits WHERE NOT archived AND per IS NULL`)
	if err != nil {
		return nil, err
	}
	usage := make([]Usage, len(all))
	environments, limitIDs, periodKeys := make([]uuid.UUID, len(all)), make([]string, len(all)), make([]string, len(all))
	for i, limit := range all {
		usage[i].Limit, environments[i], limitIDs[i] = limit.Limit, limit.EnvironmentID, limit.ID
		if periodKeys[i], err = limit.periodAt(limit.Now); err != nil {
			return nil, fmt.Errorf("limit %s: %w", limit.ID, err)
		}
	}
	counters, err := db.AllByIndex[struct {
		N int
		Counter
	}](ctx, pool, `
		SELECT n, c.* FROM unnest($1::uuid[], $2::text[], $3::text[]) WITH ORDINALITY AS l (environment, id, period, n), LATERAL (
			SELECT consumed, in_flight, in_doubt FROM limit_counters
			WHERE environment_id = l.environment AND limit_id = l.id AND period = l.period AND subject = '' LIMIT 1) AS c`,
		environments, limitIDs, periodKeys)
	for _, found := range counters {
		usage[found.N-1].Counter = found.Counter
	}
	return usage, err
}
