// Package configuration reads and sets all of an environment's secrets, actions,
// limits, policies and subscriptions at once. It does so in one transaction, so no
// send ever meets an action without the limits and policies that came with it.
package configuration

import (
	"context"
	"slices"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"anlyond/internal/actions"
	"anlyond/internal/auth"
	"anlyond/internal/db"
	"anlyond/internal/environments"
	"anlyond/internal/limits"
	"anlyond/internal/policies"
	"anlyond/internal/vault"
	"anlyond/internal/webhooks"
)

// Service reads and applies configurations.
type Service struct {
	Pool     *pgxpool.Pool
	Vault    *vault.Vault
	Actions  actions.Service
	Webhooks *webhooks.Service
}

// State is what an environment has. Secrets are by name, policies as they are tried, and the rest oldest first.
type State struct {
	Environment   string
	Secrets       []vault.Secret
	Actions       []actions.Action
	Limits        []limits.Limit
	Policies      []policies.Policy
	Subscriptions []webhooks.Subscription
}

// Export returns the state at one moment. It needs events:write, since it has subscriptions' whole URLs.
func (s Service) Export(ctx context.Context, caller auth.Caller) (state State, err error) {
	if err := require(caller, auth.SecretsRead, auth.ActionsRead, auth.LimitsRead, auth.PoliciesRead, auth.EventsRead, auth.EventsWrite); err != nil {
		return state, err
	}
	err = db.InSnapshot(ctx, s.Pool, func(ctx context.Context, tx *db.Tx) error {
		state, err = s.read(ctx, tx, caller.EnvironmentID)
		return err
	})
	return state, err
}

func (s Service) read(ctx context.Context, tx *db.Tx, id uuid.UUID) (state State, err error) {
	environment, err := environments.Get(ctx, tx, id)
	if err != nil {
		return state, err
	}
	state.Environment = environment.Slug
	if state.Secrets, err = vault.All(ctx, tx, id); err != nil {
		return state, err
	}
	if state.Actions, err = s.Actions.All(ctx, tx, id); err != nil {
		return state, err
	}
	if state.Limits, err = limits.Live(ctx, tx, id); err != nil {
		return state, err
	}
	if state.Policies, err = policies.Current(ctx, tx, id); err != nil {
		return state, err
	}
	state.Subscriptions, err = webhooks.All(ctx, tx, id)
	slices.Reverse(state.Actions)
	slices.Reverse(state.Subscriptions)
	return state, err
}

func require(caller auth.Caller, scopes ...auth.Scope) error {
	for _, scope := range scopes {
		if err := caller.Require(scope); err != nil {
			return err
		}
	}
	return nil
}
