package webhooks

import (
	"context"
	"time"

	"anlyond/internal/db"
	"anlyond/internal/erasure"
)

// Erasure erases what subscribers answered to failed tries, which may quote the event.
var Erasure = erasure.Walk{
	Table: "messages", Wanted: `(status = 'pending' OR dead OR response_body <> '') IS TRUE`, Bytes: `0`,
	Erase: func(ctx context.Context, b *erasure.Batch, ids []string) error {
		all, err := db.All[struct {
			ID             string
			Open, Answered bool
			UpdatedAt      time.Time
		}](ctx, b, db.ByKeys("messages", `id, updated_at, status = 'pending' OR dead AS open,
			status <> 'pending' AND coalesce(response_body, '') NOT IN ('', '`+erasure.Word+`') AS answered`, "id"), b.ID, ids)
		for _, message := range all {
			if message.Answered {
				if !b.Due(message.ID, &message.UpdatedAt) {
					continue
				}
				b.Queue(`UPDATE messages SET response_body = $3 WHERE environment_id = $1 AND id = $2 AND response_body <> ''`, b.ID, message.ID, erasure.Word)
			}
			// It may yet get another answer, and so may a dead letter that is redelivered.
			if message.Open {
				b.Due(message.ID, nil)
			}
		}
		return err
	},
}
