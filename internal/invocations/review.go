package invocations

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"anlyond/internal/adapters"
	"anlyond/internal/approvals"
	"anlyond/internal/auth"
	"anlyond/internal/db"
	"anlyond/internal/environments"
	"anlyond/internal/limits"
	"anlyond/internal/policies"
)

// A Review is an approval with all that its decider should know.
type Review struct {
	*approvals.Approval
	// Invocation and Outline are empty for a free-standing approval.
	Invocation *Invocation
	Outline
	// The rest is set only while it is pending.

	// Barred is why the caller may not vote, if so.
	Barred error
	// Voted says that the caller's approval stands already.
	Voted bool
	// Remaining is how many more approvals it needs besides the caller's.
	Remaining int
	// Unmeetable says that too few of the people whom its quorum names can vote on it.
	Unmeetable bool
	// Refusal is a clause that says why it would be refused if it were approved now.
	Refusal string
	Limits  []limits.Forecast
	Hold    time.Duration
}

// Input is what an edit would replace.
func (r *Review) Input() jsontext.Value {
	if r.Invocation != nil {
		return r.Invocation.Request
	}
	return r.Approval.Input()
}

// Fields describes the members of Input. Nothing does for a free-standing request.
func (r *Review) Fields() []adapters.Field {
	if r.FreeStanding() {
		return nil
	}
	return r.Profile.Fields
}

// Review shows an approval as a vote would now find it. Given input, it shows
// it as that edit would leave it. It changes nothing, and takes no lock.
func (s *Service) Review(ctx context.Context, caller auth.Caller, approvalID string, input jsontext.Value) (*Review, error) {
	if err := caller.Require(auth.ApprovalsRead, auth.ActionsRead, auth.LimitsRead); err != nil {
		return nil, err
	}
	review := &Review{}
	err := db.InSnapshot(ctx, s.Pool, func(ctx context.Context, tx *db.Tx) (err error) {
		if review.Approval, err = approvals.Find(ctx, tx, caller.EnvironmentID, approvalID); err != nil {
			return err
		}
		if !review.FreeStanding() {
			if review.Invocation, err = find(ctx, tx, wholeColumns, caller.EnvironmentID, review.InvocationID); err != nil {
				return err
			}
		}
		if review.Status != approvals.Pending {
			return nil
		}
		return s.foresee(ctx, tx, caller, review, input)
	})
	if err != nil || review.FreeStanding() {
		return review, err
	}
	review.Outline, err = s.describe(ctx, review.Invocation)
	return review, err
}

func (s *Service) foresee(ctx context.Context, tx *db.Tx, caller auth.Caller, review *Review, input jsontext.Value) error {
	environment, err := environments.Peek(ctx, tx, caller.EnvironmentID)
	if err != nil {
		return err
	}
	rules, err := s.loadRules(ctx, tx, environment)
	if err != nil {
		return err
	}
	var d draft
	inv, person := review.Invocation, rules.roster.Person(caller.Actor())
	verdict := rules.bringUpToDate(review.Approval, review.CurrentPayload(), inv, &d, environment.Now)
	if review.Barred = caller.Require(auth.ApprovalsDecide); review.Barred == nil {
		review.Barred = review.CheckDecider(caller, person)
	}
	var edited bool
	if input != nil {
		if edited, err = rules.tryEdit(review.Approval, inv, &d, input); err != nil {
			return err
		} else if edited && inv != nil {
			inv.adopt(review.Edit, &d)
		}
	}
	review.Voted = review.ApprovedBy(person)
	review.Remaining = review.Quorum.Lacks(slices.Compact(slices.Sorted(slices.Values(append(review.Approvers(), person)))))
	if verdict.Effect == policies.AutoDeny && inv == nil && !edited {
		review.Refusal = fmt.Sprintf("the policy %q now denies it", verdict.Policy.Name)
	}
	asker := rules.roster.Person(auth.KeyActor(review.AskerKeyID))
	review.Unmeetable = review.Quorum.Unmeetable(func(named string) bool { return named != asker && rules.roster.CanDecide(named, environment.Now) })
	if inv == nil {
		return nil
	}
	granted, no := rules.permit(inv, &d, environment.Now)
	if no != nil {
		review.Refusal = no.explanation
		return nil
	}
	view := &set{tx: tx, Locked: environment}
	view.ledger.Want(granted.holds)
	view.wantDependencies(inv.Lineage.DependsOn)
	view.fetch()
	if err := tx.Flush(ctx); err != nil {
		return err
	}
	inv.Impact = d.Impact
	review.Limits, review.Hold = view.ledger.Forecast(rules.limits, granted.holds), granted.action.Hold()
	if all := view.unmet(inv.Lineage.DependsOn); len(all) > 0 {
		review.Refusal = all[0].String()
	} else if short := view.ledger.Shortfalls(rules.limits, granted.holds); len(short) > 0 {
		review.Refusal = short[0].String()
	}
	return nil
}
