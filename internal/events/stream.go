package events

import (
	"context"
	"time"

	"github.com/google/uuid"

	"anlyond/internal/auth"
	"anlyond/internal/db"
	"anlyond/internal/journal"
	"anlyond/internal/problem"
)

// A Stream yields an environment's events in order, each once.
type Stream struct {
	service     Service
	environment uuid.UUID
	position    int64
	// Cursor opens another stream at the place where this one began.
	Cursor string
}

// Open begins after the event that cursor names, or from now if it is empty.
func (s Service) Open(ctx context.Context, caller auth.Caller, cursor string) (*Stream, error) {
	if err := caller.Require(auth.EventsRead); err != nil {
		return nil, err
	}
	// Any entry can be a cursor, so that a stream that has seen no event yet can resume too.
	const entry = `SELECT environment_id, position, at FROM journal WHERE environment_id = $1 `
	position, wellFormed := positionOf(cursor)
	var last *Event
	var err error
	switch {
	case cursor == "":
		last, err = db.One[Event](ctx, s.Pool, entry+`ORDER BY position DESC LIMIT 1`, caller.EnvironmentID)
	case wellFormed:
		last, err = db.One[Event](ctx, s.Pool, entry+`AND position = $2`, caller.EnvironmentID, position)
		if err == nil && (last == nil || last.ID() != cursor) {
			// A restore may have lost it. The stream then goes on with the news of that.
			last, err = db.One[Event](ctx, s.Pool, entry+`AND position = (
				SELECT max(position) - 1 FROM journal WHERE environment_id = $1 AND type COLLATE "C" = $2 AND type NOT LIKE 'invocation.%')`,
				caller.EnvironmentID, restored)
		}
	}
	if err != nil {
		return nil, err
	}
	if last == nil {
		return nil, problem.Invalid("cursor", "is not the id of an event in this environment", "Give the last id that you received, or none to begin from now.")
	}
	return &Stream{service: s, environment: caller.EnvironmentID, position: last.Position, Cursor: last.ID()}, nil
}

// AwaitChange returns the position of the journal's latest entry, after waiting up to patience for it not to be since.
func (s Service) AwaitChange(ctx context.Context, caller auth.Caller, since int64, patience time.Duration) (head int64, err error) {
	if err := caller.Require(auth.EventsRead); err != nil {
		return 0, err
	}
	changed := func() (bool, error) {
		head, err = journal.Head(ctx, s.Pool, caller.EnvironmentID)
		return head != since, err
	}
	if done, err := changed(); done || err != nil {
		return head, err
	}
	err = s.Follower.Await(ctx, caller.EnvironmentID, journal.AnySubject, patience, changed)
	return head, err
}

// Next returns the events since the last call, or none if patience runs out
// first. Other streams share them. It fails with journal.ErrStopped once the server is stopping.
func (s *Stream) Next(ctx context.Context, patience time.Duration) (next []Event, err error) {
	err = s.service.Follower.Await(ctx, s.environment, journal.AnySubject, patience, func() (bool, error) {
		for {
			read := s.service.Tails.after(s.environment, s.position)
			if read.err != nil || read.through == s.position {
				return false, read.err
			}
			if s.position, next = read.through, read.events; len(next) > 0 {
				return true, nil
			}
		}
	})
	if err == nil && s.service.Follower.Stopped() {
		return nil, journal.ErrStopped
	}
	return next, err
}
