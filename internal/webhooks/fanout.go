package webhooks

import (
	"context"

	"github.com/riverqueue/river"

	"anlyond/internal/db"
	"anlyond/internal/events"
	"anlyond/internal/jobs"
)

// EnqueueDue makes a message for each new event that a subscription wants, and
// a job for each message whose time has come.
func (s *Service) EnqueueDue(ctx context.Context, client *jobs.Client) error {
	// A message's id comes from its event, so that even after a restore a subscriber knows a repeat.
	err := db.Exec(ctx, s.pool, `
		WITH behind AS (
			SELECT s.environment_id, s.id, s.event_types, s.position AS after, least(head.position, s.position + 5000) AS through
			FROM subscriptions s, LATERAL (SELECT max(position) AS position FROM journal WHERE environment_id = s.environment_id) AS head
			WHERE s.enabled AND s.position < head.position FOR NO KEY UPDATE OF s SKIP LOCKED
		), made AS (
			INSERT INTO messages (environment_id, id, subscription_id, position)
			SELECT environment_id, `+messageIDStart("position")+` || left(md5(id || extract(epoch FROM at)), 11), id, position
			FROM behind, LATERAL (
				SELECT position, at, type FROM journal
				WHERE environment_id = behind.environment_id AND position > after AND position <= through ORDER BY position) AS entry
			WHERE type = ANY ($1) AND EXISTS (SELECT FROM unnest(event_types) AS pattern WHERE `+events.MatchSQL+`)
		)
		UPDATE subscriptions s SET position = through FROM behind WHERE (s.environment_id, s.id) = (behind.environment_id, behind.id)`, events.Types)
	if err != nil {
		return err
	}
	return jobs.EnqueueDue(ctx, s.pool, client, `
		UPDATE messages SET due_at = NULL WHERE ctid = ANY (ARRAY(
			SELECT ctid FROM messages WHERE due_at <= now() ORDER BY due_at LIMIT 1000 FOR UPDATE SKIP LOCKED))
		RETURNING environment_id, id, subscription_id`,
		func(job messageJob) (river.JobArgs, string) { return job, jobs.Webhooks })
}

// messageIDStart is the SQL for how the id of every message of one event begins.
func messageIDStart(position string) string {
	return `'msg_' || lpad(to_hex(` + position + `), 10, '0')`
}
