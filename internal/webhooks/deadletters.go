package webhooks

import (
	"context"
	"time"

	"anlyond/internal/auth"
	"anlyond/internal/db"
	"anlyond/internal/environments"
	"anlyond/internal/journal"
	"anlyond/internal/problem"
)

const (
	maxLettersAtOnce  = 1000
	selectDeadLetters = `SELECT ` + messageColumns + ` FROM messages m` + joinSubscription + ` WHERE m.environment_id = $1 AND m.dead`
)

// DeadLetterStats sums up the messages that were given up.
type DeadLetterStats struct {
	Total          int
	Oldest, Newest *time.Time
}

// DeadLetterStats returns the environment's.
func (s *Service) DeadLetterStats(ctx context.Context, caller auth.Caller) (*DeadLetterStats, error) {
	if err := caller.Require(auth.DeadLettersRead); err != nil {
		return nil, err
	}
	return db.One[DeadLetterStats](ctx, s.pool, `
		SELECT count(*) AS total, min(updated_at) AS oldest, max(updated_at) AS newest FROM messages WHERE environment_id = $1 AND dead`, caller.EnvironmentID)
}

// DeadLetters returns one page, the latest to fail first, and how many there are.
func (s *Service) DeadLetters(ctx context.Context, caller auth.Caller, page db.Page) ([]Message, int, error) {
	stats, err := s.DeadLetterStats(ctx, caller)
	if err != nil {
		return nil, 0, err
	}
	letters, err := db.All[Message](ctx, s.pool, selectDeadLetters+` ORDER BY m.updated_at DESC, m.id DESC LIMIT $2 OFFSET $3`,
		caller.EnvironmentID, page.Limit, page.Offset)
	for i := 0; i < len(letters) && err == nil; i++ {
		err = s.fillBody(ctx, caller, &letters[i])
	}
	return letters, stats.Total, err
}

// DeadLetter returns one.
func (s *Service) DeadLetter(ctx context.Context, caller auth.Caller, id string) (*Message, error) {
	if err := caller.Require(auth.DeadLettersRead); err != nil {
		return nil, err
	}
	letter, err := db.Find[Message](ctx, s.pool, "dead letter", id, selectDeadLetters+` AND m.id = $2`, caller.EnvironmentID, id)
	if err != nil {
		return nil, err
	}
	return letter, s.fillBody(ctx, caller, letter)
}

func (s *Service) fillBody(ctx context.Context, caller auth.Caller, letter *Message) error {
	body, err := s.body(ctx, caller.EnvironmentID, letter.Position)
	letter.Body = string(body)
	return err
}

// A Remedy is what to do with dead letters.
type Remedy struct{ entryType, change string }

// The remedies. A letter that is redelivered keeps its id and has three more days.
var (
	Redeliver = Remedy{"dead_letters.redelivered", `status = 'pending', attempts = 0, due_at = now(), updated_at = now(), dead = false`}
	Dismiss   = Remedy{"dead_letters.dismissed", `dead = false`}
)

// Handled is how many dead letters a remedy took, and how many are left.
type Handled struct{ Count, Remaining int }

// Handle applies a remedy to one dead letter or, if id is nil, to the oldest thousand.
func (s *Service) Handle(ctx context.Context, caller auth.Caller, remedy Remedy, id *string) (Handled, error) {
	if err := caller.Require(auth.DeadLettersWrite); err != nil {
		return Handled{}, err
	}
	which, args := `ORDER BY updated_at, id LIMIT $2`, []any{caller.EnvironmentID, maxLettersAtOnce}
	if id != nil {
		which, args[1] = `AND id = $2`, *id
	}
	return environments.Configure(ctx, s.pool, caller.EnvironmentID, caller.Actor(), func(ctx context.Context, change *environments.Change) (handled Handled, err error) {
		const dead = ` FROM messages WHERE environment_id = $1 AND dead `
		handled.Count, err = db.Value[int](ctx, change, `
			WITH handled AS (UPDATE messages SET `+remedy.change+` WHERE ctid = ANY (ARRAY(SELECT ctid`+dead+which+`)) RETURNING 1)
			SELECT count(*) FROM handled`, args...)
		switch {
		case err != nil:
			return handled, err
		case id != nil && handled.Count == 0:
			return handled, problem.Missing("dead letter", *id)
		case id != nil:
			change.Record(remedy.entryType, *id, journal.Data{"count": 1})
			return handled, nil
		}
		change.Record(remedy.entryType, change.ID.String(), journal.Data{"count": handled.Count})
		handled.Remaining, err = db.Value[int](ctx, change, `SELECT count(*)`+dead, change.ID)
		return handled, err
	})
}
