// Package approvals holds the requests that wait for a person, and the rules
// on who may decide them.
package approvals

import (
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"anlyond/internal/auth"
	"anlyond/internal/db"
	"anlyond/internal/journal"
	"anlyond/internal/tally"
)

// A Status is how far an approval has come. All but Pending are final.
type Status string

// The statuses.
const (
	Pending  Status = "pending"
	Approved Status = "approved"
	Denied   Status = "denied"
	Expired  Status = "expired"
)

// Origin is who brings an approval to this status: a person, or the system.
func (s Status) Origin() string {
	return map[Status]string{Approved: "human", Denied: "human", Expired: "system"}[s]
}

// An Approval is a request as its reviewer sees it.
type Approval struct {
	ID           string
	InvocationID string
	Title        string
	Description  *string
	Payload      jsontext.Value
	// Context is the agent's own words. It is outside the digest and is never sent.
	Context       jsontext.Value
	RequestDigest []byte
	AskerKeyID    uuid.UUID
	AskerUserID   *uuid.UUID
	Status        Status
	Votes         []Vote
	DecidedAt     *time.Time
	ExpiresAt     time.Time
	CreatedAt     time.Time
}

// A Vote is one person's answer. It is stored as JSON.
type Vote struct {
	Approve bool          `json:"approve"`
	By      journal.Actor `json:"by"`
	// OwnerID is the person whom the key counts as.
	OwnerID *uuid.UUID `json:"ownerId,omitempty"`
	Note    *string    `json:"note,omitempty"`
	At      time.Time  `json:"at"`
}

const (
	// The rest can be large, and a decision does not need it.
	decisionColumns = `id, invocation_id, request_digest, asker_key_id, asker_user_id, status, votes, decided_at, expires_at, created_at`
	allColumns      = decisionColumns + `, title, description, payload, context`
)

// Service reads approvals. Deciding one moves its invocation, so that is in package invocations.
type Service struct {
	Pool     *pgxpool.Pool
	Follower *journal.Follower
}

// A Filter narrows a list. Empty fields match everything.
type Filter struct {
	Status Status
	Origin string
}

// statuses returns those that the filter keeps, or nil for all.
func (f Filter) statuses() []string {
	if f == (Filter{}) {
		return nil
	}
	kept := []string{}
	for _, status := range []Status{Pending, Approved, Denied, Expired} {
		automated := f.Origin == "automated" && status.Origin() == "system"
		if (f.Status == "" || f.Status == status) && (f.Origin == "" || f.Origin == status.Origin() || automated) {
			kept = append(kept, string(status))
		}
	}
	return kept
}

// list counts approvals by the key that asked.
var list = tally.List{Table: "approvals", Key: "id", InCell: "asker_key_id = cell.owner::uuid AND status = cell.state"}

// List returns one page, newest first, and how many match.
func (s Service) List(ctx context.Context, caller auth.Caller, filter Filter, page db.Page) ([]Approval, int, error) {
	if err := caller.Require(auth.ApprovalsRead); err != nil {
		return nil, 0, err
	}
	return tally.Newest[Approval](ctx, s.Pool, list, allColumns, tally.Query{Environment: caller.EnvironmentID, States: filter.statuses(), Page: page})
}

// Get returns one approval, after waiting up to wait for it to be decided.
func (s Service) Get(ctx context.Context, caller auth.Caller, id string, wait time.Duration) (*Approval, error) {
	if err := caller.Require(auth.ApprovalsRead); err != nil {
		return nil, err
	}
	if wait > 0 {
		// Only the status is read while waiting, so that a poll holds no payload.
		err := s.Follower.Await(ctx, caller.EnvironmentID, id, wait, func() (bool, error) {
			approval, err := find(ctx, s.Pool, "status", caller.EnvironmentID, id)
			return err == nil && approval.Status != Pending, err
		})
		if err != nil {
			return nil, err
		}
	}
	return Find(ctx, s.Pool, caller.EnvironmentID, id)
}

// Find returns one approval, whole.
func Find(ctx context.Context, q db.Querier, environment uuid.UUID, id string) (*Approval, error) {
	return find(ctx, q, allColumns, environment, id)
}

func find(ctx context.Context, q db.Querier, columns string, environment uuid.UUID, id string) (*Approval, error) {
	return db.Find[Approval](ctx, q, "approval", id, `SELECT `+columns+` FROM approvals WHERE environment_id = $1 AND id = $2`, environment, id)
}
