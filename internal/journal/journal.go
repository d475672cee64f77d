// Package journal records every change to an environment, in the transaction
// that makes it.
//
// Writers hold the environment's lock, so positions count up from 1 in commit
// order with no gaps, and a reader that has seen position n has missed nothing
// before it. Entries hold ids and salted digests: never a message, an address
// or a secret.
package journal

import (
	"context"
	"strings"
	"time"

	"github.com/google/uuid"

	"anlyond/internal/db"
	"anlyond/internal/tally"
)

// An Actor is who made a change.
type Actor struct {
	Type string `db:"actor_type" json:"type"`
	ID   string `db:"actor_id"   json:"id,omitempty"`
}

// The actors that have no id.
var (
	System      = Actor{Type: "system"}
	CommandLine = Actor{Type: "command_line"}
)

// Data is what an entry says about its subject.
type Data map[string]any

// An Entry is one change. Append assigns its position and time.
type Entry struct {
	Position int64     `json:"position"`
	At       time.Time `json:"at"`
	Type     string    `json:"type"`
	Actor    `json:"actor"`
	Subject  string `json:"subject"`
	Data     Data   `json:"data"`
}

// List counts entries by their type, but for an invocation's many small steps.
var List = tally.List{Table: "journal", Key: "position", InCell: `environment_id = $1 AND type = cell.state AND type NOT LIKE 'invocation.%'`}

// Append queues entries on tx, which must hold the environment's lock.
func Append(tx *db.Tx, environment uuid.UUID, now time.Time, entries ...Entry) {
	AppendWith(tx, environment, now, &tally.Changes{}, entries)
}

// AppendWith is Append for a transaction that has counted other lists too, and saves all the counts together.
func AppendWith(tx *db.Tx, environment uuid.UUID, now time.Time, counted *tally.Changes, entries []Entry) {
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Type, "invocation.") {
			List.Move(counted, "", "", entry.Type)
		}
	}
	counted.Save(tx, environment)
	nth := 0
	db.QueueRows(tx, `
		INSERT INTO journal (environment_id, position, at, type, actor_type, actor_id, subject, data)
		SELECT $1, (SELECT coalesce(max(position), 0) FROM journal WHERE environment_id = $1) + unnest($2::int[]),
			unnest($3::timestamptz[]), unnest($4::text[]), unnest($5::text[]), unnest($6::text[]), unnest($7::text[]), unnest($8::json[])`,
		environment, entries, func(e Entry) []any {
			nth++
			if e.Data == nil {
				e.Data = Data{}
			}
			return []any{nth, now, e.Type, e.Actor.Type, e.ID, e.Subject, e.Data}
		})
}

// A Mark names an entry. The time is part of it, since a restored database uses positions again.
type Mark struct {
	Position int64
	At       time.Time
}

// SelectMark is the query for the Mark of the latest entry of the environment $1.
const SelectMark = `SELECT position, at FROM journal WHERE environment_id = $1 ORDER BY position DESC LIMIT 1`

// Head returns the position of an environment's latest entry.
func Head(ctx context.Context, q db.Querier, environment uuid.UUID) (int64, error) {
	return db.Value[int64](ctx, q, `SELECT coalesce(max(position), 0) FROM journal WHERE environment_id = $1`, environment)
}

// Read returns up to limit entries that come after a position, oldest first.
func Read(ctx context.Context, q db.Querier, environment uuid.UUID, after int64, limit int) ([]Entry, error) {
	return db.All[Entry](ctx, q, `
		SELECT position, at, type, actor_type, actor_id, subject, data FROM journal
		WHERE environment_id = $1 AND position > $2 ORDER BY position LIMIT $3`, environment, after, limit)
}
