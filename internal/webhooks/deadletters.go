package webhooks

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"anlyond/internal/auth"
	"anlyond/internal/db"
	"anlyond/internal/environments"
	"anlyond/internal/events"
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
	event, err := events.At(ctx, s.pool, caller.EnvironmentID, letter.Position)
	if event == nil {
		return cmp.Or(err, fmt.Errorf("there is no event at position %d", letter.Position))
	}
	body, err := bodyOf(event)
	letter.Body = string(body)
	return err
}

// A Remedy is what to do with dead letters.
type Remedy struct {
	entryType, change string
	// applies is the SQL for which letters it can take.
	applies string
}

// The remedies. A letter that is redelivered keeps its id and has three more days.
var (
	Redeliver = Remedy{
		entryType: "dead_letters.redelivered",
		change:    `dead = false, status = 'pending', attempts = 0, due_at = now(), updated_at = now(), give_up_at = ` + giveUpAt,
		applies:   `subscription_id IN (SELECT id FROM subscriptions WHERE environment_id = $1 AND enabled)`,
	}
	Dismiss = Remedy{entryType: "dead_letters.dismissed", change: `dead = false`, applies: `true`}
)

// apply takes the oldest thousand of the letters that match, and returns how many that was.
func (r Remedy) apply(ctx context.Context, q db.Querier, environment uuid.UUID, match string, args ...any) (int, error) {
	return db.Value[int](ctx, q, fmt.Sprintf(`
		WITH handled AS (
			UPDATE messages SET %s WHERE ctid = ANY (ARRAY(
				SELECT ctid FROM messages WHERE environment_id = $1 AND dead AND %s AND %s ORDER BY updated_at, id LIMIT %d FOR UPDATE SKIP LOCKED))
			RETURNING 1)
		SELECT count(*) FROM handled`, r.change, r.applies, match, maxLettersAtOnce), append([]any{environment}, args...)...)
}

// HandleOne applies a remedy to one dead letter.
func (s *Service) HandleOne(ctx context.Context, caller auth.Caller, remedy Remedy, id string) error {
	if err := caller.Require(auth.DeadLettersWrite); err != nil {
		return err
	}
	_, err := environments.Configure(ctx, s.pool, caller.EnvironmentID, caller.Actor(), func(ctx context.Context, change *environments.Change) (int, error) {
		if _, err := db.Find[Message](ctx, change, "dead letter", id, selectDeadLetters+` AND m.id = $2`, change.ID, id); err != nil {
			return 0, err
		}
		count, err := remedy.apply(ctx, change, change.ID, `id = $2`, id)
		if err == nil && count == 0 {
			return 0, problem.New(problem.Conflict, "This letter's subscription is disabled.", "Enable it first.")
		}
		change.Record(remedy.entryType, id, journal.Data{"count": count})
		return count, err
	})
	return err
}

// HandleOldest applies a remedy to up to a thousand dead letters, and says how many more it could take.
func (s *Service) HandleOldest(ctx context.Context, caller auth.Caller, remedy Remedy) (count, remaining int, err error) {
	if err := caller.Require(auth.DeadLettersWrite); err != nil {
		return 0, 0, err
	}
	count, err = environments.Configure(ctx, s.pool, caller.EnvironmentID, caller.Actor(), func(ctx context.Context, change *environments.Change) (int, error) {
		count, err := remedy.apply(ctx, change, change.ID, `true`)
		change.Record(remedy.entryType, change.ID.String(), journal.Data{"count": count})
		return count, err
	})
	if err == nil {
		remaining, err = db.Value[int](ctx, s.pool, `SELECT count(*) FROM messages WHERE environment_id = $1 AND dead AND `+remedy.applies, caller.EnvironmentID)
	}
	return count, remaining, err
}
