// Package tally counts a list's rows as they change, so that a page and its
// exact total cost the same however many rows there are.
package tally

import (
	"context"
	"maps"
	"slices"

	"github.com/google/uuid"

	"anlyond/internal/db"
)

// A List is a table whose rows each have an owner that stays, and a state that
// changes. It needs an index on the owner, the state and the key.
type List struct {
	Table string
	// Key is the column that orders rows by age.
	Key string
	// InCell is the SQL that matches a row to cell.owner and cell.state.
	InCell string
}

type cell struct{ list, owner, state string }

// Changes is what one transaction does to some lists. Its zero value is ready.
type Changes struct{ by map[cell]int }

// Move counts a row's change of state. A new row comes from "".
func (l List) Move(changes *Changes, owner, from, to string) {
	if from == to {
		return
	}
	if changes.by == nil {
		changes.by = map[cell]int{}
	}
	if from != "" {
		changes.by[cell{l.Table, owner, from}]--
	}
	changes.by[cell{l.Table, owner, to}]++
}

// Save queues changes on tx, which must hold the environment's lock.
func (changes *Changes) Save(tx *db.Tx, environment uuid.UUID) {
	db.QueueRows(tx, `
		INSERT INTO tallies AS t (environment_id, list, owner, state, count)
		SELECT $1, unnest($2::text[]), unnest($3::text[]), unnest($4::text[]), unnest($5::bigint[])
		ON CONFLICT (environment_id, list, owner, state) DO UPDATE SET count = t.count + excluded.count`,
		environment, slices.Collect(maps.Keys(changes.by)), func(c cell) []any { return []any{c.list, c.owner, c.state, changes.by[c]} })
}

// A Query is a page of the rows that have one of some owners and one of some states. Nil matches any.
type Query struct {
	Environment    uuid.UUID
	Owners, States []string
	db.Page
}

const matchingCells = `cell.environment_id = $1 AND cell.list = $2 AND cell.count > 0
	AND ($3::text[] IS NULL OR cell.owner = ANY ($3)) AND ($4::text[] IS NULL OR cell.state = ANY ($4))`

// Count returns how many rows match, whatever the page.
func (l List) Count(ctx context.Context, q db.Querier, query Query) (int, error) {
	return db.Value[int](ctx, q, `SELECT coalesce(sum(count), 0)::bigint FROM tallies cell WHERE `+matchingCells, query.Environment, l.Table, query.Owners, query.States)
}

// Newest returns the page, newest first, and how many rows match in all.
func Newest[T any](ctx context.Context, q db.Querier, list List, columns string, query Query) (rows []T, total int, err error) {
	if total, err = list.Count(ctx, q, query); err != nil {
		return nil, 0, err
	}
	all := `SELECT ` + columns + ` FROM ` + list.Table + ` WHERE environment_id = $1`
	if query.Owners == nil && query.States == nil {
		rows, err = db.All[T](ctx, q, all+` ORDER BY `+list.Key+` DESC LIMIT $2 OFFSET $3`, query.Environment, query.Limit, query.Offset)
		return rows, total, err
	}
	// Merging each cell's newest rows never passes over one that does not match.
	rows, err = db.All[T](ctx, q, all+` AND `+list.Key+` = ANY (ARRAY(
		SELECT newest.key FROM tallies cell, LATERAL (`+list.keysInCell()+` ORDER BY key DESC LIMIT $5::bigint + $6::bigint) AS newest
		WHERE `+matchingCells+` ORDER BY newest.key DESC LIMIT $5 OFFSET $6)) ORDER BY `+list.Key+` DESC`,
		query.Environment, list.Table, query.Owners, query.States, query.Limit, query.Offset)
	return rows, total, err
}

// InStates is the SQL for some columns of the rows of the environment $1 that are in one of the states $2.
// Run it under db.ByIndex, since the planner takes a rare state for a common one.
func (l List) InStates(columns string) string {
	return `(SELECT found.* FROM tallies cell, LATERAL (SELECT ` + columns + ` FROM ` + l.Table + ` WHERE ` + l.InCell + ` OFFSET 0) AS found
		WHERE cell.environment_id = $1 AND cell.list = '` + l.Table + `' AND cell.count > 0 AND cell.state = ANY ($2))`
}

func (l List) keysInCell() string {
	return `SELECT ` + l.Key + ` AS key FROM ` + l.Table + ` WHERE ` + l.InCell
}

// A Total is one owner's rows in one state.
type Total struct {
	Owner, State string
	Count        int
}

// Since returns the totals of the owners that sort at or after one.
func (l List) Since(ctx context.Context, q db.Querier, environment uuid.UUID, owner string) ([]Total, error) {
	return db.All[Total](ctx, q, `SELECT owner, state, count FROM tallies WHERE environment_id = $1 AND list = $2 AND owner >= $3`, environment, l.Table, owner)
}

// Fetch queues a read of each owner's total in a state.
func (l List) Fetch(tx *db.Tx, environment uuid.UUID, owners []string, state string, receive func(*Total)) {
	db.QueueRead(tx, receive, `
		SELECT wanted AS owner, coalesce((
			SELECT count FROM tallies WHERE environment_id = $1 AND list = $2 AND owner = wanted AND state = $4), 0) AS count
		FROM unnest($3::text[]) AS wanted`, environment, l.Table, owners, state)
}
