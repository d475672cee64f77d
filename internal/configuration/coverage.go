package configuration

import (
	"fmt"
	"slices"

	"anlyond/internal/actions"
	"anlyond/internal/limits"
	"anlyond/internal/problem"
)

// checkNewLimit refuses one that names an action and would not cap it. Made alone,
// a limit may come before its action; here they come together, so it is a slip.
func (r *run) checkNewLimit(limit *limits.Limit) error {
	if limit.ActionName == nil {
		for name, operation := range r.operations {
			if limit.Caps(name, operation.Profile()) {
				return nil
			}
		}
		r.outcome.note("The limit %s caps nothing yet, since no action counts %s.", problem.Quote(limit.Name), limit.Unit())
		return nil
	}
	operation := r.operations[*limit.ActionName]
	if operation == nil {
		return problem.Invalid("actionName", problem.Quote(*limit.ActionName)+" is not the name of an action", "Correct it, or list that action.")
	}
	switch action := operation.Profile(); {
	case limit.Caps(*limit.ActionName, action):
		return nil
	case len(action.Dimensions) == 0:
		return problem.Invalid("dimension", "is not counted by the action, which has no impact", "Declare its impact.")
	case slices.Contains(action.Dimensions, limit.Dimension):
		return problem.Invalid("currency", "is not the action's", problem.OneOf(action.Currency))
	default:
		return problem.Invalid("dimension", "is not counted by the action", problem.OneOf(action.Dimensions...))
	}
}

// checkStillGoverned refuses a new or changed action that would slip past a limit or a policy which is meant for it.
func (r *run) checkStillGoverned(after State, change Change) error {
	action := change.After.(*actions.Action)
	before, existed := change.Before.(*actions.Action)
	if existed && before.VersionID == action.VersionID {
		return nil
	}
	slips := func(cause, fix string) error {
		return Within("actions", slices.IndexFunc(r.drafts, func(a *actions.Action) bool { return a.Name == action.Name }), problem.New(problem.Conflict, cause, fix))
	}
	for _, limit := range after.Limits {
		meant := limit.ActionName != nil && *limit.ActionName == action.Name || existed && limit.Caps(action.Name, before.Operation.Profile())
		if meant && !limit.Caps(action.Name, action.Operation.Profile()) {
			return slips(fmt.Sprintf("The limit %s would not cap this action, which does not count %s.", problem.Quote(limit.Name), limit.Unit()),
				"Keep the action's impact and currency, or replace that limit too.")
		}
	}
	for _, policy := range after.Policies {
		if policy.Enabled && policy.ActionName != nil && *policy.ActionName == action.Name {
			if unfit := policy.CheckAgainst(action.Operation.Profile()); unfit != nil {
				return slips(fmt.Sprintf("The policy %s would not fit this action's input:", problem.Quote(policy.Name)), unfit.Error())
			}
		}
	}
	return nil
}
