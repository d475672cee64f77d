package policies

import (
	"context"
	"slices"

	"anlyond/internal/environments"
)

// Declare gives a policy the rule that an edit makes of the defaults, or creates one if present is nil.
// It returns present itself if nothing differs.
func (s Service) Declare(ctx context.Context, change *environments.Change, present *Policy, edit Edit) (*Policy, error) {
	if present == nil {
		return s.create(ctx, change, edit)
	}
	rule := Defaults
	rule.Enabled = present.Enabled // a deploy must not undo an emergency measure in passing
	edit.Set(&rule)
	if err := rule.normalise(); err != nil || rule.sameAs(present.Rule) {
		return present, err
	}
	policy := *present
	edit.Set = func(r *Rule) { *r = rule }
	return &policy, s.revise(ctx, change, &policy, edit, "updated")
}

// Remove ends a policy, and keeps its versions.
func Remove(change *environments.Change, present *Policy) {
	policy := *present
	save(change, &policy, "deleted", nil)
}

// OutOfTurn returns the place of the first policy that follows another of its priority in listed, and is tried before it; or -1.
func OutOfTurn(listed []*Policy) (place int, earlier *Policy) {
	for i, policy := range listed {
		if j := slices.IndexFunc(listed[:i], func(other *Policy) bool { return other.Priority == policy.Priority && inOrder(*policy, *other) < 0 }); j >= 0 {
			return i, listed[j]
		}
	}
	return -1, nil
}
