package invocations

import (
	"anlyond/internal/actions"
	"anlyond/internal/adapters"
	"anlyond/internal/problem"
)

// retried returns the invocation that an ask retries, or nil if it names none.
// The holder is whichever has the ask's operation key now.
func (a *admission) retried(s *set, holder *Invocation, action *actions.Action) (*Invocation, error) {
	if a.RetryOf == nil {
		return nil, nil
	}
	earlier := s.rows.byID.Get(*a.RetryOf)
	switch {
	case earlier == nil:
		return nil, mention(holder, problem.Missing("invocation", *a.RetryOf).With("field", "retryOf"))
	case !earlier.isOf(action):
		return nil, mention(holder, problem.Invalid("retryOf", "is an invocation of another action", "Name one of this action."))
	case earlier.Lineage.RetriedBy != "":
		return nil, mention(holder, problem.New(problem.Conflict, "That invocation has been retried already.", "Read the retry, which details names.").
			With("retriedBy", earlier.Lineage.RetriedBy))
	case holder != nil && holder != earlier:
		return nil, mention(holder, problem.New(problem.OperationKeyReuse, "This operation key belongs to another invocation than retryOf names.",
			"Give the operation key of the one that is retried, or a new one.").With("field", "operationKey"))
	case earlier.State != Failed && earlier.State != Refused && earlier.State != Expired:
		return nil, conflict(earlier, "Only a failed or refused invocation can be retried. "+earlier.Guidance(), "Leave this one as it is.")
	case earlier.Recovery.Doubted:
		return nil, conflict(earlier, "That invocation was once in doubt, so a retry could act twice.",
			"Ask a person. If a second effect is acceptable, use a new operation key and no retryOf.")
	}
	return earlier, nil
}

// link makes inv the retry of earlier, and hands it the operation key if they share one.
func (s *set) link(earlier, inv *Invocation) {
	s.touch(earlier)
	earlier.Lineage.RetriedBy, inv.Lineage.RetryOf = inv.ID, earlier.ID
	if earlier.OperationKey != inv.OperationKey {
		return
	}
	earlier.Superseded = true
	s.rows.byOperationKey.Replace(inv.OperationKey, inv)
	if inv.Lineage.Rejections = earlier.Lineage.Rejections; earlier.Reason == reasonRejected || earlier.Reason == string(adapters.Undone) {
		inv.Lineage.Rejections++
	}
}
