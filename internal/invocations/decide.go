package invocations

import (
	"context"

	"anlyond/internal/approvals"
	"anlyond/internal/auth"
	"anlyond/internal/idempotency"
	"anlyond/internal/journal"
)

// Decide approves or denies. An approved request is sent from the commit that
// records the vote, so no crash can fall between the two, and Decide waits a
// while for its grade.
func (s *Service) Decide(ctx context.Context, caller auth.Caller, key idempotency.Key, approvalID string, ballot approvals.Ballot) (*approvals.Approval, Receipt, error) {
	if err := caller.Require(auth.ApprovalsDecide); err != nil {
		return nil, Receipt{}, err
	}
	if err := ballot.Check(); err != nil {
		return nil, Receipt{}, err
	}
	// Read first: once the email is sent, nothing may turn the answer into an error.
	approval, err := approvals.Find(ctx, s.Pool, caller.EnvironmentID, approvalID)
	if err != nil {
		return nil, Receipt{}, err
	}
	step := &vote{caller: caller, key: key, approvalID: approvalID, invocationID: approval.InvocationID, ballot: ballot}
	done, err := s.perform(ctx, s.lane(caller.EnvironmentID), step)
	if err != nil {
		return nil, Receipt{}, err
	}
	approval.Status, approval.Votes, approval.DecidedAt = done.approval.Status, done.approval.Votes, done.approval.DecidedAt
	return approval, Receipt{done.invocation, done.repeat}, nil
}

// A vote is a person's answer to an approval.
type vote struct {
	caller                   auth.Caller
	key                      idempotency.Key
	approvalID, invocationID string
	ballot                   approvals.Ballot
	draft                    draft
}

func (v *vote) want(s *set) {
	s.keys.Want(v.key)
	s.approvals.Want(v.approvalID)
	if inv := s.wantInvocation(v.invocationID); inv != nil && inv.State == AwaitingApproval && v.ballot.Approve {
		s.wantCapacity(s.rules.actions[inv.ActionID], &v.draft, inv.Request)
	}
}

func (v *vote) apply(s *set) (result, error) {
	earlier, err := s.keys.Result(v.key)
	if err != nil {
		return result{}, err
	}
	approval, inv := s.approvals.Get(v.approvalID), s.rows.byID.Get(v.invocationID)
	if earlier != "" {
		return result{approval: approval, invocation: inv, repeat: true}, nil
	}
	if !s.rules.keys[v.caller.KeyID].May(auth.ApprovalsDecide, s.Now) {
		return result{}, auth.ErrBadKey
	}
	s.expireIfDue(inv, approval) // its timer may not have fired yet
	if err := s.approvals.Decide(approval, v.caller, v.ballot, s.Now); err != nil {
		return result{}, err
	}
	s.keys.Add(v.key, inv.ID, new(s.Now.Add(idempotency.Retention)))
	s.noteDecision(inv, approval, v.caller.Actor(), v.ballot.Note)
	if v.ballot.Approve {
		return result{approval: approval, invocation: inv, dispatched: true, send: s.dispatch(inv, &v.draft, v.caller.Actor())}, nil
	}

	explanation := "an approver denied it"
	if note := v.ballot.Note; note != nil && *note != "" {
		explanation += ` with the note "` + *note + `"`
	}
	s.conclude(inv, move{to: Denied, reason: "approval_denied", explanation: explanation, by: v.caller.Actor()}, nil)
	return result{approval: approval, invocation: inv}, nil
}

func (s *set) expireIfDue(inv *Invocation, approval *approvals.Approval) (expired bool) {
	if !s.approvals.ExpireIfDue(approval, s.Now) {
		return false
	}
	s.noteDecision(inv, approval, journal.System, nil)
	s.conclude(inv, move{to: Expired, reason: "approval_expired", explanation: "nobody approved it before it expired"}, nil)
	return true
}

func (s *set) noteDecision(inv *Invocation, approval *approvals.Approval, by journal.Actor, note *string) {
	inv.Decision = &Decision{Status: approval.Status, RequestDigest: approval.RequestDigest, Note: note, At: s.Now}
	s.record(approval.Entry(by))
}
