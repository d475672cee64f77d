package webhooks

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"anlyond/internal/db"
	"anlyond/internal/egress"
	"anlyond/internal/events"
	"anlyond/internal/text"
)

// Deliveries that run side by side share their reads and commits, up to so many.
const maxSet = 256

func fits[T any]([]T) int { return maxSet }

// An outgoing is a message that is due, with its subscription as that is now.
type outgoing struct {
	events.Event
	ID, SubscriptionID string
	Endpoint
	WorkspaceID      uuid.UUID
	Attempts         int
	Enabled, Deleted bool
	Ciphertext       []byte
}

type loading struct {
	job messageJob
	out *outgoing
	err error
}

// load returns nil if the message is no longer due.
func (s *Service) load(job messageJob) (*outgoing, error) {
	asked := &loading{job: job}
	s.loads.Do(asked)
	if asked.err != nil {
		return nil, asked.err
	}
	return asked.out, nil
}

func (s *Service) loadAll(set []*loading) {
	environments, ids := make([]uuid.UUID, len(set)), make([]string, len(set))
	for i, asked := range set {
		environments[i], ids[i] = asked.job.EnvironmentID, asked.job.ID
	}
	// Each LIMIT keeps its lookup one index probe, and not a join over the table.
	found, err := db.AllByIndex[struct {
		N int
		outgoing
	}](context.Background(), s.pool, `
		SELECT n, m.id, m.subscription_id, m.attempts, s.*, event.*, (SELECT workspace_id FROM environments WHERE id = due.environment)
		FROM unnest($1::uuid[], $2::text[]) WITH ORDINALITY AS due (environment, id, n),
		LATERAL (SELECT * FROM messages WHERE environment_id = due.environment AND id = due.id AND status = 'pending' AND due_at IS NULL LIMIT 1) AS m,
		LATERAL (SELECT url, headers, enabled, deleted_at IS NOT NULL AS deleted, ciphertext FROM subscriptions
		         WHERE environment_id = due.environment AND id = m.subscription_id LIMIT 1) AS s,
		LATERAL (`+events.SelectAt("due.environment", "m.position")+`) AS event`, environments, ids)
	for _, row := range found {
		set[row.N-1].out = &row.outgoing
	}
	for _, asked := range set {
		asked.err = err
	}
}

// A try is what came of a message's turn.
type try struct {
	status Status
	// uncounted says that it ended with no attempt.
	uncounted bool
	response  *egress.Response
	failure   string
	// pause, if any, is the time until the next.
	pause *time.Duration
}

type recording struct {
	out *outgoing
	try
	err error
}

func (s *Service) record(out *outgoing, t try) error {
	r := &recording{out: out, try: t}
	s.records.Do(r)
	return r.err
}

func (s *Service) recordAll(set []*recording) {
	// A job can run on two replicas at once, so rows are locked in one order.
	slices.SortFunc(set, func(a, b *recording) int { return strings.Compare(a.out.ID, b.out.ID) })
	err := db.InTx(context.Background(), s.pool, func(_ context.Context, tx *db.Tx) error {
		tx.Queue(`SELECT ` + db.Evictable + `, ` + db.ByIndex)
		for _, r := range set {
			r.queue(tx)
		}
		return nil
	})
	for _, r := range set {
		r.err = err
	}
}

func (r *recording) queue(tx *db.Tx) {
	var status *int
	var body *string
	if r.response != nil {
		status = &r.response.Status
	}
	if r.response != nil && r.status != Delivered {
		body = new(text.Clip(r.response.Body, maxResponseBytes))
	}
	tx.Queue(`
		UPDATE messages SET status = $4, dead = $5, attempts = attempts + (NOT $6)::int, response_status = $7, response_body = $8,
		       error = nullif($9, ''), due_at = now() + $10::interval, updated_at = now()
		WHERE environment_id = $1 AND id = $2 AND status = 'pending' AND attempts = $3`,
		r.out.EnvironmentID, r.out.ID, r.out.Attempts, r.status, r.status == Failed && !r.out.Deleted, r.uncounted, status, body,
		text.Clip(r.failure, maxResponseBytes), r.pause)
}
