package webhooks

import (
	"context"

	"anlyond/internal/db"
	"anlyond/internal/erasure"
)

// Erasure erases what subscribers answered to failed tries, which may quote the event.
var Erasure = erasure.Walk{
	Table: "messages", Wanted: `(status = 'pending' OR response_body <> '') IS TRUE`, Bytes: `0`,
	Erase: func(ctx context.Context, b *erasure.Batch, ids []string) error {
		all, err := db.All[Message](ctx, b, db.ByKeys("messages", "id, status, updated_at", "id"), b.ID, ids)
		for _, message := range all {
			endedAt := &message.UpdatedAt
			if message.Status == Pending {
				endedAt = nil
			}
			if b.Due(message.ID, endedAt) {
				b.Queue(`UPDATE messages SET response_body = $3 WHERE environment_id = $1 AND id = $2 AND response_body <> ''`, b.ID, message.ID, erasure.Word)
			}
		}
		return err
	},
}
