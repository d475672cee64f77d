package db

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"anlyond/internal/problem"
)

// A Querier is a pool or a transaction.
type Querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

// All returns each row as a struct, matching columns to fields by name.
func All[T any](ctx context.Context, q Querier, sql string, args ...any) ([]T, error) {
	return collect(ctx, q, pgx.RowToStructByNameLax[T], sql, args)
}

// AllByIndex is All under ByIndex, for a query that reads few rows of a large table, whatever the planner believes.
func AllByIndex[T any](ctx context.Context, pool *pgxpool.Pool, sql string, args ...any) (rows []*T, err error) {
	err = InSnapshot(ctx, pool, func(_ context.Context, tx *Tx) error {
		tx.Queue(`SELECT ` + ByIndex)
		QueueRead(tx, func(row *T) { rows = append(rows, row) }, sql, args...)
		return nil
	})
	return rows, err
}

// One returns the first row as a struct, or nil if there is none.
func One[T any](ctx context.Context, q Querier, sql string, args ...any) (*T, error) {
	rows, err := All[T](ctx, q, sql, args...)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	return &rows[0], nil
}

// Find is One for a thing that a caller named: no row is a problem.
func Find[T any](ctx context.Context, q Querier, kind, ref, sql string, args ...any) (*T, error) {
	row, err := One[T](ctx, q, sql, args...)
	if err == nil && row == nil {
		return nil, problem.Missing(kind, ref)
	}
	return row, err
}

// Value returns the only column of a query that always yields one row.
func Value[T any](ctx context.Context, q Querier, sql string, args ...any) (value T, err error) {
	values, err := collect(ctx, q, pgx.RowTo[T], sql, args)
	if err != nil {
		return value, err
	}
	if len(values) != 1 {
		return value, fmt.Errorf("got %d rows from %s", len(values), sql)
	}
	return values[0], nil
}

// Exec runs a statement that returns nothing.
func Exec(ctx context.Context, q Querier, sql string, args ...any) error {
	_, err := All[struct{}](ctx, q, sql, args...)
	return err
}

// Purge deletes the rows of a table that meet a condition, a bounded number at a time.
func Purge(ctx context.Context, q Querier, table, condition string) error {
	const chunk = 10_000
	for {
		deleted, err := Value[int](ctx, q, `
			WITH deleted AS (
				DELETE FROM `+table+` WHERE ctid = ANY (ARRAY(SELECT ctid FROM `+table+` WHERE `+condition+` LIMIT $1 FOR UPDATE SKIP LOCKED))
				RETURNING 1)
			SELECT count(*) FROM deleted`, chunk)
		if err != nil || deleted < chunk {
			return err
		}
	}
}

func collect[T any](ctx context.Context, q Querier, scan pgx.RowToFunc[T], sql string, args []any) ([]T, error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	ctx, endTurn, err := takeTurn(ctx)
	if err != nil {
		return nil, err
	}
	defer endTurn()
	rows, err := q.Query(ctx, sql, args...)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, scan)
}

// A Page is a window on a list.
type Page struct{ Limit, Offset int }
