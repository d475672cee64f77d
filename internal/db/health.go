package db

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

// Vitals is what a server says of itself.
type Vitals struct {
	Version                         string
	Fsync, FullPageWrites, ReadOnly bool
	// RoundTrip is how long it took to answer, and Ahead how far its clock is ahead of ours.
	RoundTrip, Ahead time.Duration `db:"-"`
	Now              time.Time
}

// ReadVitals asks the server.
func ReadVitals(ctx context.Context, pool *pgxpool.Pool) (vitals *Vitals, err error) {
	for range 2 { // the first also prepares the statement
		asked := time.Now()
		if vitals, err = One[Vitals](ctx, pool, `
			SELECT split_part(current_setting('server_version'), ' ', 1) AS version, current_setting('fsync')::boolean AS fsync,
			       current_setting('full_page_writes')::boolean AS full_page_writes,
			       current_setting('transaction_read_only')::boolean AS read_only, clock_timestamp() AS now`); err != nil {
			return nil, err
		}
		vitals.RoundTrip = time.Since(asked)
		vitals.Ahead = vitals.Now.Sub(asked.Add(vitals.RoundTrip / 2))
	}
	return vitals, nil
}

// Hears reports whether a listener on one pool hears a notice through another. It does not
// if the first goes through a transaction pooler, or if they lead to different databases.
func Hears(ctx context.Context, listening, notifying *pgxpool.Pool) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout/2)
	defer cancel()
	held, err := listening.Acquire(ctx)
	if err != nil {
		return false, err
	}
	conn, channel := held.Hijack(), `"anlyond_`+rand.Text()+`"`
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, "LISTEN "+channel); err != nil {
		return false, err
	}
	if err := Exec(ctx, notifying, "NOTIFY "+channel); err != nil {
		return false, err
	}
	_, err = conn.WaitForNotification(ctx)
	return err == nil, nil
}
