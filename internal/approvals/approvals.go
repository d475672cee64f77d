// Package approvals holds the requests that wait for a person, and the rules
// on who may decide them.
package approvals

import (
	"context"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"anlyond/internal/adapters"
	"anlyond/internal/auth"
	"anlyond/internal/db"
	"anlyond/internal/journal"
	"anlyond/internal/tally"
)

// A Status is how far an approval has come. All but Pending are final.
type Status string

// The statuses.
const (
	Pending      Status = "pending"
	Approved     Status = "approved"
	Denied       Status = "denied"
	Expired      Status = "expired"
	AutoApproved Status = "auto_approved"
	AutoDenied   Status = "auto_denied"
)

var origins = map[Status]string{Pending: "", Approved: "human", Denied: "human", Expired: "system", AutoApproved: "policy", AutoDenied: "policy"}

// Word is the status on the wire, which leaves out who decided.
func (s Status) Word() Status { return Status(strings.TrimPrefix(string(s), "auto_")) }

// Origin is who brings an approval to this status.
func (s Status) Origin() string { return origins[s] }

// An Approval is a request as its reviewer sees it.
type Approval struct {
	ID string
	// InvocationID is empty for a free-standing approval.
	InvocationID string
	Title        string
	Description  *string
	Payload      jsontext.Value
	// Context is the agent's own words. It is outside the digest and is never sent.
	Context     jsontext.Value
	AskerKeyID  uuid.UUID
	AskerUserID *uuid.UUID
	ExpiresAt   time.Time
	CreatedAt   time.Time
	Standing
	// DeniedBefore is the latest other approval of just this request that a person denied, from a day before this one on.
	DeniedBefore *Denial
}

// Standing is the part of an approval that votes change.
type Standing struct {
	Status        Status
	RequestDigest []byte
	Quorum        Quorum
	// Policy is the one that decided it or set its quorum, if any.
	Policy    *Citation
	Votes     []Vote
	Edit      *Edit
	DecidedAt *time.Time
}

// A Citation is a policy's part in an approval. It is stored as JSON.
type Citation struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Version     int    `json:"version"`
	Explanation string `json:"explanation"`
}

// A Denial is an earlier no.
type Denial struct {
	ApprovalID string `json:"id"`
	Vote       Vote   `json:"vote"`
}

// FreeStanding reports whether its asker acts on the answer, and not anlyond.
func (a *Approval) FreeStanding() bool { return a.InvocationID == "" }

const (
	// The rest can be large, and a decision does not need it.
	decisionColumns = `id, invocation_id, request_digest, asker_key_id, asker_user_id, status, quorum, policy, votes, edit, decided_at, expires_at, created_at`
	allColumns      = decisionColumns + `, title, description, payload, context, ` + deniedBefore
	deniedBefore    = `(
		SELECT json_build_object('id', d.id, 'vote', d.votes -> -1) FROM approvals d
		WHERE d.status = 'denied' AND d.request_digest = approvals.request_digest AND d.environment_id = $1 AND d.id <> approvals.id
		AND d.decided_at BETWEEN approvals.created_at - interval '1 day' AND coalesce(approvals.decided_at, 'infinity')
		ORDER BY d.decided_at DESC LIMIT 1) AS denied_before`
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
	for status, origin := range origins {
		automated := f.Origin == "automated" && (origin == "system" || origin == "policy")
		if (f.Status == "" || f.Status == status.Word()) && (f.Origin == "" || f.Origin == origin || automated) {
			kept = append(kept, string(status))
		}
	}
	return kept
}

// list counts approvals by the key that asked.
var list = tally.List{Table: "approvals", Key: "id", InCell: "asker_key_id = cell.owner::uuid AND status = cell.state"}

// List returns one page, newest first, and how many match.
func (s Service) List(ctx context.Context, caller auth.Caller, filter Filter, page db.Page) ([]Approval, int, error) {
	return listOf[Approval](ctx, s, caller, allColumns, filter, page)
}

// A Heading is an approval without what can be large.
type Heading struct {
	Approval
	Edited bool
	// These are empty for a free-standing one.
	ActionName string
	Target     adapters.Target
}

// Headings is List for a person, whose page must not cost more when its requests are large.
func (s Service) Headings(ctx context.Context, caller auth.Caller, filter Filter, page db.Page) ([]Heading, int, error) {
	const invocation = ` FROM invocations WHERE environment_id = $1 AND id = approvals.invocation_id COLLATE "C"`
	return listOf[Heading](ctx, s, caller, `id, invocation_id, title, asker_key_id, status, quorum, votes, decided_at, expires_at, created_at,
		edit IS NOT NULL AS edited, coalesce((SELECT action_name`+invocation+`), '') AS action_name, coalesce((SELECT target`+invocation+`), '{}') AS target, `+deniedBefore, filter, page)
}

func listOf[T any](ctx context.Context, s Service, caller auth.Caller, columns string, filter Filter, page db.Page) ([]T, int, error) {
	if err := caller.Require(auth.ApprovalsRead); err != nil {
		return nil, 0, err
	}
	return tally.Newest[T](ctx, s.Pool, list, columns, tally.Query{Environment: caller.EnvironmentID, States: filter.statuses(), Page: page})
}

// CountPending returns how many are waiting.
func (s Service) CountPending(ctx context.Context, caller auth.Caller) (int, error) {
	if err := caller.Require(auth.ApprovalsRead); err != nil {
		return 0, err
	}
	return list.Count(ctx, s.Pool, tally.Query{Environment: caller.EnvironmentID, States: []string{string(Pending)}})
}

// An Overdue is an approval that should have expired.
type Overdue struct {
	EnvironmentID uuid.UUID
	ID            string
}

// OverdueFreeStanding returns some of those of every environment.
func OverdueFreeStanding(ctx context.Context, q db.Querier) ([]Overdue, error) {
	return db.All[Overdue](ctx, q, `
		SELECT environment_id, id FROM approvals WHERE status = 'pending' AND invocation_id = '' AND expires_at <= now() ORDER BY expires_at LIMIT 1000`)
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
