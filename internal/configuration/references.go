package configuration

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"anlyond/internal/actions"
	"anlyond/internal/adapters"
	"anlyond/internal/db"
	"anlyond/internal/limits"
	"anlyond/internal/problem"
	"anlyond/internal/vault"
)

// operations is actions by name. It spares each policy a read of them all.
type operations map[string]adapters.Operation

func (o operations) Operations(context.Context, db.Querier, uuid.UUID) (map[string]adapters.Operation, error) {
	return o, nil
}

// checkCounted refuses a limit that names an action and would cap nothing. Made alone, a limit
// may come before its action; here they come together, so it is a slip.
func (o operations) checkCounted(rule limits.Rule) error {
	switch {
	case rule.ActionName == nil:
		return nil
	case o[*rule.ActionName] == nil:
		return problem.Invalid("actionName", problem.Quote(*rule.ActionName)+" is not the name of an action", "Correct it, or list that action.")
	}
	switch counted := o[*rule.ActionName].Profile().Dimensions; {
	case slices.Contains(counted, rule.Dimension):
		return nil
	case len(counted) == 0:
		return problem.Invalid("dimension", "is not counted by the action, which has no impact", "Declare its impact.")
	default:
		return problem.Invalid("dimension", "is not counted by the action", problem.OneOf(counted...))
	}
}

// checkDependants refuses a change that would break something that stays, listed or not.
func (r *run) checkDependants(ctx context.Context) error {
	if !slices.ContainsFunc(r.outcome.Changes, func(c Change) bool { return c.Before != nil }) {
		return nil
	}
	keyring := r.Vault.Load(r.change.Tx, r.change.ID)
	after, err := r.read(ctx, r.change.Tx, r.change.ID)
	for _, change := range r.outcome.Changes {
		switch {
		case err != nil || change.Before == nil:
		case change.Kind == "secret":
			err = r.checkUsers(after, keyring, change)
		case change.Kind == "action":
			err = r.checkSafeguards(after, change)
		}
	}
	return err
}

func (r *run) checkUsers(after State, keyring *vault.Keyring, secret Change) error {
	broken := func(kind, name string, err error) error {
		known, ok := errors.AsType[*problem.Error](err)
		if !ok {
			return err
		}
		if secret.After == nil {
			return stillNeeded("secrets", secret, kind, name)
		}
		return Within("secrets", slices.IndexFunc(r.wanted.Secrets, func(s Secret) bool { return s.Name == secret.Name }),
			problem.New(problem.Conflict, fmt.Sprintf("This would stop the %s %s. %s", kind, problem.Quote(name), known.Cause), "Correct the secret, or disable the "+kind+"."))
	}
	for _, action := range after.Actions {
		if profile := action.Operation.Profile(); action.Enabled && slices.Contains(profile.SecretNames(), secret.Name) {
			if _, err := keyring.Credentials(profile); err != nil {
				return broken("action", action.Name, err)
			}
		}
	}
	for _, sub := range after.Subscriptions {
		if sub.Enabled && slices.Contains(sub.SecretNames(), secret.Name) {
			if err := sub.CheckSecrets(keyring); err != nil {
				return broken("subscription", sub.ID, err)
			}
		}
	}
	return nil
}

// checkSafeguards catches an action that is renamed, or no longer counted, while its limits and policies stay behind.
func (r *run) checkSafeguards(after State, action Change) error {
	for _, limit := range after.Limits {
		switch {
		case limit.ActionName == nil || *limit.ActionName != action.Name:
		case action.After == nil:
			return stillNeeded("actions", action, "limit", limit.Name)
		case r.operations.checkCounted(limit.Rule) != nil && slices.Contains(action.Before.(*actions.Action).Operation.Profile().Dimensions, limit.Dimension):
			return Within("actions", slices.IndexFunc(r.drafts, func(a *actions.Action) bool { return a.Name == action.Name }),
				problem.Invalid("impact", fmt.Sprintf("no longer counts %s, which the limit %s caps", limit.Dimension, problem.Quote(limit.Name)), "Keep it, or remove that limit too."))
		}
	}
	for _, policy := range after.Policies {
		if action.After == nil && policy.Enabled && policy.Names(action.Name) {
			return stillNeeded("actions", action, "policy", policy.Name)
		}
	}
	return nil
}

func stillNeeded(section string, deleted Change, kind, name string) error {
	return problem.New(problem.Conflict, fmt.Sprintf("Pruning would delete the %s %s, which the %s %s names.", deleted.Kind, problem.Quote(deleted.Name), kind, problem.Quote(name)),
		fmt.Sprintf("List the %s, or change or remove the %s.", deleted.Kind, kind)).With("field", section)
}
