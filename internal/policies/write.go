package policies

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"anlyond/internal/adapters"
	"anlyond/internal/auth"
	"anlyond/internal/environments"
	"anlyond/internal/ids"
	"anlyond/internal/journal"
	"anlyond/internal/problem"
	"anlyond/internal/text"
)

const maxPolicies = 200

// An Edit is one change to a rule.
type Edit struct {
	Set func(*Rule)
	// Acknowledged confirms a policy that denies without naming an action.
	Acknowledged bool
	Note         *string
}

// Create adds a policy. It binds the very next request.
func (s Service) Create(ctx context.Context, caller auth.Caller, edit Edit) (*Policy, error) {
	return s.change(ctx, caller, func(ctx context.Context, change *environments.Change) (*Policy, error) {
		return s.create(ctx, change, edit)
	})
}

func (s Service) create(ctx context.Context, change *environments.Change, edit Edit) (*Policy, error) {
	policy := &Policy{ID: ids.New("apol_"), Rule: Defaults, CreatedAt: change.Now}
	return policy, s.revise(ctx, change, policy, edit, "created")
}

// Update adds a version, even if the rule stays the same.
func (s Service) Update(ctx context.Context, caller auth.Caller, id string, edit Edit) (*Policy, error) {
	return s.change(ctx, caller, func(ctx context.Context, change *environments.Change) (*Policy, error) {
		policy, err := find(ctx, change, change.ID, id)
		if err != nil {
			return nil, err
		}
		return policy, s.revise(ctx, change, policy, edit, "updated")
	})
}

// Delete ends a policy, and keeps its versions.
func (s Service) Delete(ctx context.Context, caller auth.Caller, id string) error {
	_, err := s.change(ctx, caller, func(ctx context.Context, change *environments.Change) (*Policy, error) {
		policy, err := find(ctx, change, change.ID, id)
		if err == nil {
			Remove(change, policy)
		}
		return policy, err
	})
	return err
}

// FollowRename keeps an action under its policies when its name changes.
func FollowRename(ctx context.Context, change *environments.Change, from, to string) error {
	all, err := Current(ctx, change, change.ID)
	for _, policy := range all {
		if policy.conditionNames(from) && !policy.conditionNames(to) {
			return problem.New(problem.Conflict, "The condition of the policy "+problem.Quote(policy.Name)+" names this action, and would stop matching it.",
				"Add the new name to that condition first.").With("field", "name")
		}
		if policy.ActionName != nil && *policy.ActionName == from {
			policy.ActionName = &to
			save(change, &policy, "updated", new("Its action was renamed."))
		}
	}
	return err
}

// Names reports whether the rule singles out an action, by a matcher or in its condition.
func (r *Rule) Names(action string) bool {
	return r.ActionName != nil && *r.ActionName == action || r.conditionNames(action)
}

func (r *Rule) conditionNames(action string) bool {
	return r.Condition != nil && strings.Contains(*r.Condition, "action.name") && strings.Contains(strings.ReplaceAll(*r.Condition, "'", `"`), `"`+action+`"`)
}

func (s Service) change(ctx context.Context, caller auth.Caller, work func(context.Context, *environments.Change) (*Policy, error)) (*Policy, error) {
	if err := caller.Require(auth.PoliciesWrite); err != nil {
		return nil, err
	}
	return environments.Configure(ctx, s.Pool, caller.EnvironmentID, caller.Actor(), work)
}

func (s Service) revise(ctx context.Context, change *environments.Change, policy *Policy, edit Edit, operation string) error {
	before := policy.Rule
	edit.Set(&policy.Rule)
	if err := policy.normalise(); err != nil {
		return err
	}
	if edit.Note != nil {
		if err := text.CheckLength("changeNote", *edit.Note, 1000); err != nil {
			return err
		}
	}
	switch {
	case !policy.deniesBroadly():
		policy.AcknowledgedAt = nil
	case edit.Acknowledged:
		policy.AcknowledgedAt = &change.Now
	case policy.AcknowledgedAt == nil || policy.Kind != before.Kind:
		return problem.Invalid("acknowledgeBroadScope", "is needed, since this could deny "+policy.Covers(), "Set it to true, or name one action.")
	}
	roster := auth.LoadRoster(change.Tx, change.ID)
	others, err := Current(ctx, change, change.ID)
	switch {
	case err != nil:
		return err
	case slices.ContainsFunc(others, func(other Policy) bool { return other.Name == policy.Name && other.ID != policy.ID }):
		return problem.New(problem.Conflict, "A policy named "+problem.Quote(policy.Name)+" exists already.", "Update that one, or choose another name.").With("field", "name")
	case policy.Version == 0 && len(others) >= maxPolicies:
		return problem.New(problem.Conflict, fmt.Sprintf("This environment has %d policies, the most allowed.", maxPolicies), "Delete one first.")
	}
	// One whose action, key or people have gone can still be switched off.
	if policy.Enabled || policy.Version == 0 || !before.differsOnlyInBeingOn(policy.Rule) {
		if err := s.checkReferences(ctx, change, roster, &policy.Rule); err != nil {
			return err
		}
	}
	save(change, policy, operation, edit.Note)
	return nil
}

func (r Rule) differsOnlyInBeingOn(other Rule) bool {
	r.Enabled = other.Enabled
	return r.sameAs(other)
}

// sameAs takes no notice of the order of the members in Equals.
func (r Rule) sameAs(other Rule) bool {
	spell := func(rule Rule) string {
		spelt, _ := json.Marshal(rule, jsontext.ReorderRawObjects(true)) // it was read as JSON
		return string(spelt)
	}
	return spell(r) == spell(other)
}

// checkReferences refuses a misspelt name, with which a safeguard would silently match nothing.
func (s Service) checkReferences(ctx context.Context, change *environments.Change, roster *auth.Roster, rule *Rule) error {
	if rule.Agent != nil && roster.KeyNamed(*rule.Agent) == nil {
		return noSuchKey("matchAgentId")
	}
	if rule.User != nil && !roster.Has(*rule.User) {
		return problem.Invalid("matchUserId", "is not a person of this environment", "Give the address of the owner of the key that asks.")
	}
	for _, email := range rule.Approvers {
		if !roster.CanDecide(email, change.Now) {
			return problem.Invalid("approvers", "names "+problem.Quote(email)+", who cannot decide in this environment", "Give them the role approver first.")
		}
	}
	operations, err := s.Actions.Operations(ctx, change, change.ID)
	switch {
	case err != nil:
		return err
	case rule.ActionName != nil && operations[*rule.ActionName] == nil:
		return problem.Invalid("matchActionName", problem.Quote(*rule.ActionName)+" is not the name of an action", "Create the action first.")
	case rule.ActionName != nil:
		return rule.CheckAgainst(operations[*rule.ActionName].Profile())
	case rule.Kind != Action || len(operations) == 0:
		return rule.CheckAgainst(&adapters.Profile{})
	}
	// A rule for every action must fit at least one. There may be thousands, so first see if it could fit any.
	if err := rule.CheckAgainst(&adapters.Profile{}); err != nil {
		return err
	}
	for _, action := range rule.likeliestFirst(operations) {
		if err = rule.CheckAgainst(action); err == nil {
			break
		}
	}
	return err
}

func save(change *environments.Change, policy *Policy, operation string, note *string) {
	policy.Version, policy.UpdatedAt = policy.Version+1, change.Now
	change.Queue(`
		INSERT INTO policies (environment_id, id, version, deleted) VALUES ($1, $2, $3, $4)
		ON CONFLICT (environment_id, id) DO UPDATE SET version = $3, deleted = $4`, change.ID, policy.ID, policy.Version, operation == "deleted")
	change.Queue(`
		INSERT INTO policy_versions (environment_id, policy_id, version, operation, policy, actor_type, actor_id, change_note)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`, change.ID, policy.ID, policy.Version, operation, *policy, change.By.Type, change.By.ID, note)
	change.Record("policy."+operation, policy.ID, journal.Data{"name": policy.Name, "version": policy.Version, "effect": policy.Effect, "enabled": policy.Enabled})
}
