package webhooks

import (
	"context"
	"errors"

	"github.com/riverqueue/river"

	"anlyond/internal/db"
	"anlyond/internal/environments"
	"anlyond/internal/events"
	"anlyond/internal/jobs"
)

// EnqueueDue makes a message for each new event that a subscription wants, and
// a job for each message whose time has come.
func (s *Service) EnqueueDue(ctx context.Context, client *jobs.Client) error {
	fannedOut := db.InTx(ctx, s.pool, func(_ context.Context, tx *db.Tx) error {
		tx.Queue(`SELECT ` + db.Evictable + `, ` + db.ByIndex)
		// The bounds keep a round short, and chance gives every subscription its turn.
		tx.Queue(fanOut(`least(head.position, s.position + 2000)`, `ORDER BY random() LIMIT 100 FOR NO KEY UPDATE OF s SKIP LOCKED`), events.Types)
		return nil
	})
	return errors.Join(fannedOut, jobs.EnqueueDue(ctx, s.pool, client, `
		UPDATE messages SET due_at = NULL WHERE ctid = ANY (ARRAY(
			SELECT ctid FROM messages WHERE due_at <= now() ORDER BY due_at LIMIT 1000 FOR UPDATE SKIP LOCKED))
		RETURNING environment_id, id, subscription_id, give_up_at`,
		func(job messageJob) (river.JobArgs, string) { return job, jobs.Webhooks }))
}

// catchUp makes all of one subscription's messages, so that an edit applies only to later events.
func catchUp(change *environments.Change, id string) {
	change.Queue(fanOut(`head.position`, `AND s.environment_id = $2 AND s.id = $3 FOR NO KEY UPDATE OF s`), events.Types, change.ID, id)
}

// fanOut is the statement that moves some subscriptions on through a position.
// A message's id comes from its event, so that even after a restore a subscriber knows a repeat.
func fanOut(through, which string) string {
	return `
		WITH behind AS (
			SELECT s.environment_id, s.id, s.event_types, s.position AS after, ` + through + ` AS through
			FROM subscriptions s, LATERAL (SELECT max(position) AS position FROM journal WHERE environment_id = s.environment_id) AS head
			WHERE s.enabled AND s.position < head.position ` + which + `
		), made AS (
			INSERT INTO messages (environment_id, id, subscription_id, position, give_up_at)
			SELECT behind.environment_id, ` + messageIDStart("entry.position") + ` || left(md5(behind.id || extract(epoch FROM entry.at)), 11),
			       behind.id, entry.position, ` + giveUpAt + `
			FROM behind, LATERAL (
				SELECT position, at, type FROM journal
				WHERE environment_id = behind.environment_id AND position > after AND position <= through ORDER BY position) AS entry
			WHERE type = ANY ($1) AND EXISTS (SELECT FROM unnest(event_types) AS pattern WHERE ` + events.MatchSQL + `)
		)
		UPDATE subscriptions s SET position = through FROM behind WHERE (s.environment_id, s.id) = (behind.environment_id, behind.id)`
}

// messageIDStart is the SQL for how the id of every message of one event begins.
func messageIDStart(position string) string {
	return `'msg_' || lpad(to_hex(` + position + `), 10, '0')`
}
