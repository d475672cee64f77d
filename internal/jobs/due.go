package jobs

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"

	"anlyond/internal/db"
)

// DueInterval is how often a replica looks for work whose time has come.
const DueInterval = 200 * time.Millisecond

// EnqueueDue turns due times into jobs. The query takes rows off their timers
// and returns them; it must skip locked rows, so that it never waits.
//
// Times are kept on the rows, and not in scheduled jobs, because River looks at
// those only every five seconds, and because most are never needed: an approval
// is usually decided before it expires.
func EnqueueDue[T any](ctx context.Context, pool *pgxpool.Pool, client *Client, query string, job func(T) (river.JobArgs, string)) error {
	return pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{BeginQuery: "BEGIN; SELECT " + db.Evictable + ", " + db.ByIndex}, func(tx pgx.Tx) error {
		due, err := db.All[T](ctx, tx, query)
		if err != nil || len(due) == 0 {
			return err
		}
		inserts := make([]river.InsertManyParams, len(due))
		for i, row := range due {
			args, queue := job(row)
			inserts[i] = river.InsertManyParams{Args: args, InsertOpts: &river.InsertOpts{Queue: queue}}
		}
		_, err = client.InsertManyTx(ctx, tx, inserts)
		return err
	})
}
