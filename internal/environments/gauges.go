package environments

import (
	"context"

	"anlyond/internal/db"
)

// A Status says whether an environment is halted.
type Status struct {
	Name
	Halted bool
}

// Statuses returns those of every workspace's environments.
func Statuses(ctx context.Context, q db.Querier) ([]Status, error) {
	return db.All[Status](ctx, q, `
		SELECT e.id, w.slug AS workspace, e.slug, e.halted_at IS NOT NULL AS halted
		FROM environments e JOIN workspaces w ON w.id = e.workspace_id`)
}
