package auth

import (
	"context"

	"github.com/google/uuid"

	"anlyond/internal/db"
	"anlyond/internal/journal"
)

// Names returns what to call each of actors: a key's name, or a person's address.
func Names(ctx context.Context, q db.Querier, caller Caller, actors ...journal.Actor) (map[journal.Actor]string, error) {
	var wanted []uuid.UUID
	for _, actor := range actors {
		if id, err := uuid.Parse(actor.ID); err == nil {
			wanted = append(wanted, id)
		}
	}
	rows, err := db.All[struct {
		journal.Actor
		Name string
	}](ctx, q, `
		SELECT 'api_key' AS actor_type, id::text AS actor_id, name FROM api_keys WHERE environment_id = $1 AND id = ANY ($3)
		UNION ALL SELECT 'user', id::text, email FROM users WHERE workspace_id = $2 AND id = ANY ($3)`, caller.EnvironmentID, caller.WorkspaceID, wanted)
	names := map[journal.Actor]string{}
	for _, row := range rows {
		names[row.Actor] = row.Name
	}
	return names, err
}
