package configuration

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"anlyond/internal/adapters"
	"anlyond/internal/db"
	"anlyond/internal/problem"
	"anlyond/internal/vault"
)

// operations is actions by name. It spares each policy a read of them all.
type operations map[string]adapters.Operation

func (o operations) Operations(context.Context, db.Querier, uuid.UUID) (map[string]adapters.Operation, error) {
	return o, nil
}

// checkDependants refuses a change that would break something that stays, listed or not.
func (r *run) checkDependants(ctx context.Context) error {
	if len(r.outcome.Changes) == 0 {
		return nil
	}
	keyring := r.Vault.Load(r.change.Tx, r.change.ID)
	after, err := r.read(ctx, r.change.Tx, r.change.ID)
	for _, change := range r.outcome.Changes {
		switch {
		case err != nil:
		case change.Kind == "secret" && change.Before != nil:
			err = r.checkUsers(after, keyring, change)
		case change.Kind == "action" && change.After == nil:
			err = checkUnnamed(after, change)
		case change.Kind == "action":
			err = r.checkStillGoverned(after, change)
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

// checkUnnamed catches an action that is renamed while its limits and policies stay behind.
func checkUnnamed(after State, action Change) error {
	for _, limit := range after.Limits {
		if limit.ActionName != nil && *limit.ActionName == action.Name {
			return stillNeeded("actions", action, "limit", limit.Name)
		}
	}
	for _, policy := range after.Policies {
		if policy.Enabled && policy.Names(action.Name) {
			return stillNeeded("actions", action, "policy", policy.Name)
		}
	}
	return nil
}

func stillNeeded(section string, deleted Change, kind, name string) error {
	return problem.New(problem.Conflict, fmt.Sprintf("Pruning would delete the %s %s, which the %s %s names.", deleted.Kind, problem.Quote(deleted.Name), kind, problem.Quote(name)),
		fmt.Sprintf("List the %s, or change or remove the %s.", deleted.Kind, kind)).With("field", section)
}
