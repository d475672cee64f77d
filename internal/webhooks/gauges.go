package webhooks

import (
	"context"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"anlyond/internal/db"
	"anlyond/internal/jobs"
	"anlyond/internal/tally"
)

// Messages have no tallies, so counting them stops here. A subscriber that is down for days can leave millions.
const mostWaiting, mostDead = 50_000, 10_000

// Backlogs returns the messages that have yet to reach an enabled subscription, in the environments that have any.
// If there are too many to count them all, whole is false, and environments may be missing.
func Backlogs(ctx context.Context, pool *pgxpool.Pool) (backlogs []*tally.Wait, whole bool, err error) {
	// No index has the pending messages, but each is on a timer or has a job, and for a moment both.
	rows, err := db.AllByIndex[struct {
		tally.Wait
		Seen int
	}](ctx, pool, `
		WITH waiting AS (
			(SELECT environment_id, id, subscription_id, give_up_at FROM messages WHERE due_at IS NOT NULL LIMIT $1)
			UNION
			(SELECT (args->>'environment')::uuid, args->>'id', args->>'subscription', (args->>'giveUpAt')::timestamptz
			 FROM (`+jobs.SelectUnfinished(jobs.Webhooks)+`) AS job LIMIT $1)
		), owed AS (
			SELECT environment_id, subscription_id, count(*), min(give_up_at) AS give_up_at FROM waiting GROUP BY 1, 2
		)
		SELECT owed.environment_id, coalesce(sum(count) FILTER (WHERE enabled), 0)::bigint AS count, sum(sum(count)) OVER ()::bigint AS seen,
		       coalesce(extract(epoch FROM `+giveUpAt+` - min(give_up_at) FILTER (WHERE enabled)), 0)::float8 AS seconds
		FROM owed JOIN subscriptions s ON (s.environment_id, s.id) = (owed.environment_id, owed.subscription_id) GROUP BY 1`, mostWaiting)
	for _, row := range rows {
		backlogs = append(backlogs, &row.Wait)
	}
	return backlogs, len(rows) == 0 || rows[0].Seen < mostWaiting, err
}

// A DeadCount is how many dead letters an environment has.
type DeadCount struct {
	EnvironmentID uuid.UUID
	Count         int64
}

// DeadCounts returns one for each of environments.
func DeadCounts(ctx context.Context, pool *pgxpool.Pool, environments []uuid.UUID) ([]*DeadCount, error) {
	return db.AllByIndex[DeadCount](ctx, pool, `
		SELECT environment AS environment_id,
		       (SELECT count(*) FROM (SELECT FROM messages WHERE environment_id = environment AND dead LIMIT $2) AS letters) AS count
		FROM unnest($1::uuid[]) AS environment`, environments, mostDead)
}
