package invocations

import (
	"context"

	"anlyond/internal/auth"
	"anlyond/internal/journal"
	"anlyond/internal/problem"
)

const reasonCancelled = "cancelled"

// Cancel refuses an invocation that has not begun to be sent. The key that
// asked may cancel it, as may whoever can resolve, and an approver once it is approved.
func (s *Service) Cancel(ctx context.Context, target Target) (Receipt, error) {
	return s.intervene(ctx, cancelStep(target))
}

// CancellableBy reports whether the caller has the right, whatever the state.
func (inv *Invocation) CancellableBy(caller auth.Caller) bool {
	return caller.KeyID == inv.RequestedBy || caller.May(auth.ActionsResolve) || caller.May(auth.ApprovalsDecide) && inv.Decision != nil
}

func cancelStep(target Target) *intervention {
	caller := target.Caller
	return &intervention{
		Target: target, scopes: []auth.Scope{auth.ActionsInvoke, auth.ActionsResolve, auth.ApprovalsDecide},
		wants: (*set).wantWithdrawal,
		act: func(s *set, inv *Invocation) (*send, error) {
			switch {
			case !inv.CancellableBy(caller):
				return nil, problem.New(problem.Forbidden, "Another key asked for this invocation.", "Cancel it with that key, or with an operator's.")
			case inv.Reason == reasonCancelled:
				return nil, nil
			case !inv.State.Waiting():
				return nil, conflict(inv, "It is too late to cancel. "+inv.Guidance(), "Read the invocation to see how it ends.")
			}
			s.withdraw(inv, caller.Actor())
			s.conclude(inv, move{to: Refused, reason: reasonCancelled, explanation: "it was cancelled", by: caller.Actor()}, nil)
			return nil, nil
		},
	}
}

// withdraw takes a waiting invocation out of the approvers' list, or gives back its turn.
func (s *set) withdraw(inv *Invocation, by journal.Actor) {
	if inv.State == AwaitingApproval {
		approval := s.approvals.Get(*inv.ApprovalID)
		s.approvals.Expire(approval, s.Now)
		s.record(approval.Entry(by))
	}
	s.unbook(inv)
}

func (s *set) wantWithdrawal(inv *Invocation) {
	if inv.State == AwaitingApproval {
		s.approvals.Want(*inv.ApprovalID)
	}
	// In any state: an earlier step of the set may queue it.
	if action := s.rules.actions[inv.ActionID]; action != nil {
		s.paces.Want(action.SecretName)
	}
}
