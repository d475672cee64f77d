package db

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"
)

// ErrInDoubt marks a commit whose answer was lost: it may or may not have happened.
var ErrInDoubt = errors.New("the commit's answer was lost")

// A Tx is a transaction whose statements are queued and travel together, so
// that several packages can read or write in one round trip. They run in order.
type Tx struct {
	conn   *pgxpool.Conn
	queued *pgx.Batch
}

// InTx commits what work queued or ran, unless it fails.
func InTx(ctx context.Context, pool *pgxpool.Pool, work func(context.Context, *Tx) error) error {
	// Callers lock and then read, which needs a fresh snapshot for each statement.
	return transact(ctx, pool, "BEGIN ISOLATION LEVEL READ COMMITTED", work)
}

// InSnapshot has all of work's reads see one moment.
func InSnapshot(ctx context.Context, pool *pgxpool.Pool, work func(context.Context, *Tx) error) error {
	return transact(ctx, pool, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", work)
}

func transact(ctx context.Context, pool *pgxpool.Pool, begin string, work func(context.Context, *Tx) error) error {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	ctx, endTurn, err := takeTurn(ctx)
	if err != nil {
		return err
	}
	defer endTurn()
	conn, err := pool.Acquire(ctx)
	if err != nil {
		return err
	}
	tx := &Tx{conn: conn, queued: &pgx.Batch{}}
	defer tx.release(ctx)

	tx.Queue(begin)
	if err := work(ctx, tx); err != nil {
		return err
	}
	tx.Queue("COMMIT")
	if err = tx.Flush(ctx); Unavailable(err) {
		return fmt.Errorf("%w: %w", ErrInDoubt, err)
	}
	return err
}

func (tx *Tx) release(ctx context.Context) {
	if tx.conn.Conn().PgConn().TxStatus() != 'I' {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		// If this fails, the pool closes the connection, which also rolls back.
		_, _ = tx.conn.Exec(ctx, "ROLLBACK")
	}
	tx.conn.Release()
}

// Queue adds a statement to the next round trip.
func (tx *Tx) Queue(sql string, args ...any) { tx.queued.Queue(sql, args...) }

// QueueRead adds a query to the next round trip, which hands each row to receive.
func QueueRead[T any](tx *Tx, receive func(*T), sql string, args ...any) {
	tx.queued.Queue(sql, args...).Query(func(rows pgx.Rows) error {
		all, err := pgx.CollectRows(rows, pgx.RowToAddrOfStructByNameLax[T])
		for _, row := range all {
			receive(row)
		}
		return err
	})
}

// QueueRows adds one statement that writes a whole set of rows, if there are
// any. Its first parameter is scope; then comes one array for each value that
// columns returns, ready for unnest. Put that in the select list: in FROM,
// Postgres makes a store for each array, which costs up to five times as much.
func QueueRows[T any](tx *Tx, sql string, scope any, rows []T, columns func(T) []any) {
	if len(rows) == 0 {
		return
	}
	var arrays []pgtype.FlatArray[any]
	for i, row := range rows {
		for column, value := range columns(row) {
			if i == 0 {
				arrays = append(arrays, make([]any, len(rows)))
			}
			if raw, ok := value.(jsontext.Value); ok {
				value = []byte(raw) // or pgx would parse it once more
			}
			arrays[column][i] = value
		}
	}
	args := []any{scope}
	for _, array := range arrays {
		args = append(args, array)
	}
	tx.Queue(sql, args...)
}

// Queued counts the statements of the next round trip.
func (tx *Tx) Queued() int { return tx.queued.Len() }

// Flush runs what is queued.
func (tx *Tx) Flush(ctx context.Context) error {
	if tx.Queued() == 0 {
		return nil
	}
	queued := tx.queued
	tx.queued = &pgx.Batch{}
	return tx.conn.SendBatch(ctx, queued).Close()
}

// Query runs what is queued, and then sql.
func (tx *Tx) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	if err := tx.Flush(ctx); err != nil {
		return nil, err
	}
	return tx.conn.Query(ctx, sql, args...)
}
