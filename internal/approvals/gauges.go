package approvals

import (
	"context"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"anlyond/internal/tally"
)

// PendingWaits returns how many approvals are pending, and since when, in those of environments that have any.
func PendingWaits(ctx context.Context, pool *pgxpool.Pool, environments []uuid.UUID) ([]*tally.Wait, error) {
	return list.Waits(ctx, pool, environments, string(Pending), "created_at", 1)
}
