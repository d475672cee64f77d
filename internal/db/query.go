package db

import (
	"context"
	"fmt"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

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

func collect[T any](ctx context.Context, q Querier, scan pgx.RowToFunc[T], sql string, args []any) ([]T, error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	rows, err := q.Query(ctx, sql, args...)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, scan)
}

// A Page is a window on a list.
type Page struct{ Limit, Offset int }

// A Match keeps the rows whose column holds one of some values. Nil values keep every row.
type Match struct {
	Column string
	Values []string
}

// Newest returns one page of an environment's rows, newest first. Only the
// matches in use reach the SQL, so that each combination gets the index that suits it.
func Newest[T any](ctx context.Context, q Querier, table, columns string, environment uuid.UUID, page Page, matches ...Match) ([]T, error) {
	// A cached plan would ignore the values, and how rare they are decides the index.
	args := []any{pgx.QueryExecModeCacheDescribe, environment, page.Limit, page.Offset}
	var conditions strings.Builder
	for _, match := range matches {
		switch {
		case match.Values == nil:
		case len(match.Values) == 1: // only equality lets an index supply the order
			fmt.Fprintf(&conditions, " AND %s = $%d", match.Column, len(args))
			args = append(args, match.Values[0])
		default:
			fmt.Fprintf(&conditions, " AND %s = ANY ($%d)", match.Column, len(args))
			args = append(args, match.Values)
		}
	}
	return All[T](ctx, q, `SELECT `+columns+` FROM `+table+` WHERE environment_id = $1`+conditions.String()+` ORDER BY id DESC LIMIT $2 OFFSET $3`, args...)
}
