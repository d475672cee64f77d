package tally

import (
	"context"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"anlyond/internal/db"
)

// A Wait is one environment's rows that are waiting for something.
type Wait struct {
	EnvironmentID uuid.UUID
	Count         int64
	// Seconds is the longest that one has waited.
	Seconds float64
}

// Waits returns those of environments that have rows in a state. The column since says when a row entered it.
// That is read from each owner's first so many rows, which is exact if rows enter the state in their order.
func (l List) Waits(ctx context.Context, pool *pgxpool.Pool, environments []uuid.UUID, state, since string, first int) ([]*Wait, error) {
	// OFFSET keeps this a probe for each environment, since other lists' tallies grow with time.
	return db.AllByIndex[Wait](ctx, pool, `
		SELECT environment_id, sum(cell.count)::bigint AS count, extract(epoch FROM now() - min(earliest.since))::float8 AS seconds
		FROM unnest($1::uuid[]) AS environment,
		LATERAL (SELECT * FROM tallies WHERE environment_id = environment AND list = $2 AND state = $3 AND count > 0 OFFSET 0) AS cell,
		LATERAL (SELECT min(since) AS since FROM (
			SELECT `+since+` AS since FROM `+l.Table+` WHERE `+l.InCell+` ORDER BY `+l.Key+` LIMIT $4) AS first) AS earliest
		WHERE earliest.since IS NOT NULL GROUP BY environment_id`, environments, l.Table, state, first)
}
