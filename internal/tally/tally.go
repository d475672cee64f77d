// Package tally counts a list's rows as they change, so that a page can state
// its exact total without reading them all.
package tally

import (
	"context"
	"maps"
	"slices"

	"github.com/google/uuid"

	"anlyond/internal/db"
)

// A List is a table whose rows each have an owner that stays, and a state that changes.
type List string

type cell struct{ owner, state string }

// Changes is what one transaction does to a list. Its zero value is ready.
type Changes struct{ by map[cell]int }

// Move counts a row's change of state. A new row comes from "".
func (c *Changes) Move(owner, from, to string) {
	if c.by == nil {
		c.by = map[cell]int{}
	}
	if from != "" {
		c.by[cell{owner, from}]--
	}
	c.by[cell{owner, to}]++
}

// Save queues changes on tx, which must hold the environment's lock.
func (l List) Save(tx *db.Tx, environment uuid.UUID, changes Changes) {
	db.QueueRows(tx, `
		INSERT INTO tallies AS t (environment_id, list, owner, state, count)
		SELECT $1, * FROM unnest($2::text[], $3::text[], $4::text[], $5::bigint[])
		ON CONFLICT (environment_id, list, owner, state) DO UPDATE SET count = t.count + excluded.count`,
		environment, slices.Collect(maps.Keys(changes.by)), func(c cell) []any { return []any{l, c.owner, c.state, changes.by[c]} })
}

// Count returns how many rows have one of these owners and one of these states. Nil matches any.
func (l List) Count(ctx context.Context, q db.Querier, environment uuid.UUID, owners, states []string) (int, error) {
	return db.Value[int](ctx, q, `
		SELECT coalesce(sum(count), 0)::bigint FROM tallies WHERE environment_id = $1 AND list = $2
		AND ($3::text[] IS NULL OR owner = ANY ($3)) AND ($4::text[] IS NULL OR state = ANY ($4))`, environment, l, owners, states)
}

// A Total is one owner's rows in one state.
type Total struct {
	Owner string
	Count int
}

// Fetch queues a read of each owner's total in a state.
func (l List) Fetch(tx *db.Tx, environment uuid.UUID, owners []string, state string, receive func(*Total)) {
	db.QueueRead(tx, receive, `
		SELECT wanted AS owner, coalesce((
			SELECT count FROM tallies WHERE environment_id = $1 AND list = $2 AND owner = wanted AND state = $4), 0) AS count
		FROM unnest($3::text[]) AS wanted`, environment, l, owners, state)
}
