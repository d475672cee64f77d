package invocations

import (
	"context"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"anlyond/internal/tally"
)

// UnknownWaits returns how many invocations are unknown, and since when, in those of environments that have any.
func UnknownWaits(ctx context.Context, pool *pgxpool.Pool, environments []uuid.UUID) ([]*tally.Wait, error) {
	// The first to be asked for need not be the first to be sent, since approvals take their time.
	const candidates = 100
	return list.Waits(ctx, pool, environments, string(Unknown), "coalesce(completed_at, created_at)", candidates)
}
