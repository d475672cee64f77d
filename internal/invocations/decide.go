package invocations

import (
	"context"
	"fmt"
	"time"

	"anlyond/internal/approvals"
	"anlyond/internal/auth"
	"anlyond/internal/idempotency"
	"anlyond/internal/journal"
	"anlyond/internal/policies"
)

// Decide casts a vote. A request is sent from the commit that records its last
// approval, so no crash can fall between the two, and Decide waits a while for
// its grade. The receipt of a free-standing approval has no invocation.
func (s *Service) Decide(ctx context.Context, caller auth.Caller, key idempotency.Key, approvalID string, ballot approvals.Ballot) (*approvals.Approval, Receipt, error) {
	return s.DecideWithin(ctx, callerPatience, caller, key, approvalID, ballot)
}

// DecideWithin is Decide with a wait of its own for the grade.
func (s *Service) DecideWithin(ctx context.Context, wait time.Duration, caller auth.Caller, key idempotency.Key, approvalID string, ballot approvals.Ballot) (*approvals.Approval, Receipt, error) {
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
	done, err := s.performWithin(ctx, wait, s.lane(caller.EnvironmentID), &vote{caller: caller, key: key, asked: approval, ballot: ballot})
	if err != nil {
		return nil, Receipt{}, err
	}
	approval.Standing = done.approval.Standing
	return approval, Receipt{done.invocation, done.repeat}, nil
}

// A vote is a person's answer to an approval.
type vote struct {
	caller auth.Caller
	key    idempotency.Key
	// asked is the approval as it was read before the lock. Its Standing may be stale.
	asked  *approvals.Approval
	ballot approvals.Ballot
	// draft is the present request, and edited the ballot's own.
	draft, edited draft
}

func (v *vote) want(s *set) {
	s.keys.Want(v.key)
	s.approvals.Want(v.asked.ID)
	if v.asked.FreeStanding() {
		return
	}
	if inv := s.wantInvocation(v.asked.InvocationID); inv != nil && inv.State == AwaitingApproval && v.ballot.Approve {
		s.wantCapacity(s.rules.actions[inv.ActionID], &v.draft, inv.Request)
		if v.ballot.Input != nil {
			s.wantCapacity(s.rules.actions[inv.ActionID], &v.edited, v.ballot.Input)
		}
	}
}

func (v *vote) apply(s *set) (result, error) {
	earlier, err := s.keys.Result(v.key)
	if err != nil {
		return result{}, err
	}
	by, done := v.caller.Actor(), result{approval: s.approvals.Get(v.asked.ID), repeat: earlier != ""}
	if !v.asked.FreeStanding() {
		done.invocation = s.rows.byID.Get(v.asked.InvocationID)
	}
	if done.repeat {
		return done, nil
	}
	if !s.rules.roster.May(by, auth.ApprovalsDecide, s.Now) {
		return result{}, auth.ErrBadKey
	}
	approval, inv := done.approval, done.invocation
	s.expireIfDue(inv, approval) // its timer may not have fired yet

	// The vote is tried on a copy, so that one that fails changes nothing.
	tried := *v.asked
	tried.Standing = approval.Standing
	edited, err := v.try(s, &tried, inv)
	if err != nil {
		return result{}, err
	}
	s.approvals.Update(approval, tried.Standing)
	s.keys.Add(v.key, approval.ID, new(s.Now.Add(idempotency.Retention)))
	if edited && inv == nil {
		s.record(journal.Entry{Type: "approval.edited", Actor: by, Subject: approval.ID})
	} else if edited {
		inv.adopt(approval.Edit, &v.edited)
		s.note(inv, "invocation.edited", by, nil)
	}
	if approval.Status == approvals.Pending {
		s.record(journal.Entry{Type: "approval.voted", Actor: by, Subject: approval.ID})
		return done, nil
	}
	s.closeApproval(inv, approval, causeOf(approval, v.caller), v.ballot.Note)
	if inv != nil && v.ballot.Approve {
		done.dispatched, done.send = true, s.dispatch(inv, &v.draft, by)
	}
	return done, nil
}

func (v *vote) try(s *set, approval *approvals.Approval, inv *Invocation) (edited bool, err error) {
	by := v.caller.Actor()
	person := s.rules.roster.Person(by)
	var verdict policies.Verdict
	if inv == nil {
		v.draft = draft{} // if this step has run before, someone may have edited the request since
	}
	if approval.Status == approvals.Pending {
		verdict = s.rules.bringUpToDate(approval, approval.CurrentPayload(), inv, &v.draft, s.Now)
	}
	if err := approval.CheckDecider(v.caller, person); err != nil {
		return false, err
	}
	if err := approval.CheckSeen(by, v.ballot); err != nil {
		return false, err
	}
	if v.ballot.Input != nil {
		if edited, err = s.rules.tryEdit(approval, inv, &v.edited, v.ballot.Input); err != nil {
			return false, err
		}
	}
	// An invocation is checked again as it is sent. For a free-standing request, this is the last chance.
	if inv == nil && !edited && v.ballot.Approve && verdict.Effect == policies.AutoDeny {
		approval.Status, approval.Policy, approval.DecidedAt = approvals.AutoDenied, verdict.Policy, &s.Now
		return false, nil
	}
	if edited {
		approval.Edit.By, approval.Edit.At = by, s.Now
	}
	return edited, approval.Cast(approvals.Vote{Approve: v.ballot.Approve, By: by, Person: person, Note: v.ballot.Note, At: s.Now})
}

// expireIfDue takes a nil invocation with a free-standing approval.
func (s *set) expireIfDue(inv *Invocation, approval *approvals.Approval) (expired bool) {
	if expired = approval.Status == approvals.Pending && !s.Now.Before(approval.ExpiresAt); expired {
		s.approvals.Expire(approval, s.Now)
		s.closeApproval(inv, approval, journal.System, nil)
	}
	return expired
}

// closeApproval journals an approval that has ended, and ends its invocation unless that may now be sent.
func (s *set) closeApproval(inv *Invocation, approval *approvals.Approval, by journal.Actor, note *string) {
	s.record(approval.Entry(by))
	if inv == nil {
		return
	}
	inv.Decision = &Decision{Status: approval.Status, RequestDigest: approval.RequestDigest, Voters: approval.Approvers(), Policy: approval.Policy, Note: note, At: s.Now}
	denial := move{to: Denied, reason: "approval_denied", explanation: "an approver denied it", by: by}
	switch approval.Status {
	case approvals.Expired:
		s.conclude(inv, move{to: Expired, reason: "approval_expired", explanation: "nobody approved it before it expired"}, nil)
	case approvals.AutoDenied:
		denial.explanation = fmt.Sprintf("the policy %q denies it", approval.Policy.Name)
		s.conclude(inv, denial, nil)
	case approvals.Denied:
		if note != nil && *note != "" {
			denial.explanation += ` with the note "` + *note + `"`
		}
		s.conclude(inv, denial, nil)
	}
}
