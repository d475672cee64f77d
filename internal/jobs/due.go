package jobs

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
	"github.com/tidwall/gjson"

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

const (
	seatsPerOwner = 64
	seatPatience  = 100 * time.Millisecond
)

// Seats bounds the jobs that one owner, such as an action or a subscription,
// runs at once in a queue. Otherwise one that hangs would fill the queue's
// workers and hold up all the others. Its zero value is ready.
type Seats struct{ byOwner sync.Map }

// Run calls work in one of the owner's seats, or snoozes the job if none comes free.
func (s *Seats) Run(job *rivertype.JobRow, owner string, work func() error) error {
	found, _ := s.byOwner.LoadOrStore([2]string{job.Queue, owner}, make(chan struct{}, seatsPerOwner))
	seats := found.(chan struct{})
	select {
	case seats <- struct{}{}:
		defer func() { <-seats }()
		return work()
	case <-time.After(seatPatience):
		// Longer each time, so that a large backlog does not keep the database busy.
		snoozes := gjson.GetBytes(job.Metadata, "snoozes").Int()
		return river.JobSnooze(rand.N(time.Second << min(snoozes, 6)))
	}
}
