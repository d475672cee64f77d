package webhooks

import (
	"context"
	"time"

	"github.com/google/uuid"

	"anlyond/internal/db"
	"anlyond/internal/events"
)

// A Status is how far a message has come.
type Status string

// The statuses.
const (
	Pending   Status = "pending"
	Delivered Status = "delivered"
	Failed    Status = "failed"
)

// A Message is one event on its way to one subscription.
type Message struct {
	ID string
	Endpoint
	SubscriptionID string
	Position       int64
	Status         Status
	Attempts       int
	ResponseStatus *int
	ResponseBody   *string
	Error          *string
	DueAt          *time.Time
	CreatedAt      time.Time
	UpdatedAt      time.Time
	// Body is filled in for dead letters only.
	Body string `db:"-"`
}

const (
	messageColumns = `m.id, s.url, s.headers, m.subscription_id, m.position, m.status, m.attempts,
		m.response_status, m.response_body, m.error, m.due_at, m.created_at, m.updated_at`
	joinSubscription = ` JOIN subscriptions s ON s.environment_id = $1 AND s.id = m.subscription_id`
)

// Progress is how far some events have come with their subscribers.
type Progress struct {
	// Messages is by position.
	Messages map[int64][]Message
	// Through is the position up to which every message has been made, or nil if nobody listens.
	Through *int64
}

// ProgressOf takes events that its caller has been allowed to read.
func (s *Service) ProgressOf(ctx context.Context, environment uuid.UUID, all ...events.Event) (progress Progress, err error) {
	// Read first, so that no event is said to be fanned out before its messages show.
	if progress.Through, err = db.Value[*int64](ctx, s.pool, `SELECT min(position) FROM subscriptions WHERE environment_id = $1 AND enabled`, environment); err != nil {
		return progress, err
	}
	positions := make([]int64, len(all))
	for i, event := range all {
		positions[i] = event.Position
	}
	messages, err := db.All[Message](ctx, s.pool, `
		SELECT `+messageColumns+` FROM unnest($2::bigint[]) AS wanted, LATERAL (
			SELECT * FROM messages WHERE environment_id = $1
			AND id > `+messageIDStart("wanted")+` AND id < `+messageIDStart("wanted + 1")+` ORDER BY id) AS m`+joinSubscription, environment, positions)
	progress.Messages = map[int64][]Message{}
	for _, message := range messages {
		progress.Messages[message.Position] = append(progress.Messages[message.Position], message)
	}
	return progress, err
}
