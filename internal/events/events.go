// Package events is the journal as programs outside hear it.
//
// An event is a view of one entry, and is stored nowhere else. So it commits
// with its change, and the list, the stream and the webhooks cannot disagree.
package events

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"anlyond/internal/auth"
	"anlyond/internal/db"
	"anlyond/internal/ids"
	"anlyond/internal/journal"
	"anlyond/internal/problem"
	"anlyond/internal/tally"
)

// Topic is the name of the only topic.
const Topic = "anlyon"

const restored = "environment.restored"

// Types are the journal's entries that are events.
var Types = []string{
	"action.succeeded", "action.failed", "action.unknown", "action.pending", "action.confirmed", "action.corrected",
	"action.delivery_changed", "action.invocation.blocked",
	"approval.requested", "approval.approved", "approval.denied", "approval.expired",
	"environment.halted", "environment.resumed", restored, "limit.near",
}

// An Event is one change.
type Event struct {
	EnvironmentID uuid.UUID
	Position      int64
	Type          string
	At            time.Time
	Entry, About  journal.Data
}

// About is what the journal leaves out, such as the operation key. None of it changes once written.
const columns = `environment_id, position, type, at, data AS entry, CASE split_part(type, '.', 1)
	WHEN 'action' THEN (
		SELECT json_build_object('invocationId', id, 'effectId', 'eff_' || substr(id, 5), 'actionName', action_name, 'operationKey', operation_key)
		FROM invocations WHERE environment_id = journal.environment_id AND id = subject)
	WHEN 'approval' THEN (
		SELECT json_build_object('approvalId', id, 'kind', CASE invocation_id WHEN '' THEN 'custom' ELSE 'action' END, 'title', title,
			'expiresAt', to_char(expires_at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"'))
		FROM approvals WHERE environment_id = journal.environment_id AND id = subject)
	WHEN 'environment' THEN (SELECT json_build_object('slug', slug) FROM environments WHERE id = journal.environment_id)
	WHEN 'limit' THEN json_build_object('limitId', subject) END AS about`

// Data is the event's payload.
func (e *Event) Data() map[string]any {
	data := map[string]any{"environmentId": e.EnvironmentID}
	maps.Copy(data, e.Entry)
	maps.Copy(data, e.About)
	delete(data, "digest")
	return data
}

const (
	idPrefix       = "evt_"
	positionDigits = 9
)

// ID is the position and a hash of the time, since a restored database uses positions again.
func (e *Event) ID() string {
	hash := sha256.Sum256(fmt.Append(nil, e.EnvironmentID, e.At.UnixMicro()))
	return fmt.Sprintf("%s%0*s%x", idPrefix, positionDigits, strconv.FormatInt(e.Position, 36), hash[:6])
}

func positionOf(id string) (position int64, wellFormed bool) {
	if !ids.Is(idPrefix, id) {
		return 0, false
	}
	position, err := strconv.ParseInt(id[len(idPrefix):][:positionDigits], 36, 64)
	return position, err == nil && position > 0
}

// SelectAt is the query for the Event at a position, given the SQL for that and for its environment.
func SelectAt(environment, position string) string {
	return `SELECT ` + columns + ` FROM journal WHERE environment_id = ` + environment + ` AND position = ` + position + ` LIMIT 1`
}

// At returns the event at a position, or nil if that entry is not one.
func At(ctx context.Context, q db.Querier, environment uuid.UUID, position int64) (*Event, error) {
	event, err := db.One[Event](ctx, q, SelectAt("$1", "$2"), environment, position)
	if event == nil || !slices.Contains(Types, event.Type) {
		return nil, err
	}
	return event, nil
}

// Service reads events.
type Service struct {
	Pool     *pgxpool.Pool
	Follower *journal.Follower
	Tails    *Tails
}

// Get returns one event.
func (s Service) Get(ctx context.Context, caller auth.Caller, id string) (*Event, error) {
	if err := caller.Require(auth.EventsRead); err != nil {
		return nil, err
	}
	position, _ := positionOf(id)
	event, err := At(ctx, s.Pool, caller.EnvironmentID, position)
	if err == nil && (event == nil || event.ID() != id) {
		return nil, problem.Missing("event", id)
	}
	return event, err
}

// List returns one page, newest first, and how many match. An empty type matches all.
func (s Service) List(ctx context.Context, caller auth.Caller, eventType string, page db.Page) ([]Event, int, error) {
	if err := caller.Require(auth.EventsRead); err != nil {
		return nil, 0, err
	}
	types := Types
	if eventType != "" {
		if !slices.Contains(Types, eventType) && !slices.Contains(neverRaised, eventType) {
			return nil, 0, problem.Invalid("type", problem.Quote(eventType)+" is not known", problem.OneOf(Types...))
		}
		types = []string{eventType}
	}
	return tally.Newest[Event](ctx, s.Pool, journal.List, columns, tally.Query{Environment: caller.EnvironmentID, States: types, Page: page})
}
