package api

import (
	"cmp"
	"context"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"anlyond/internal/actions"
	"anlyond/internal/api/wire"
	"anlyond/internal/configuration"
	"anlyond/internal/limits"
	"anlyond/internal/policies"
	"anlyond/internal/problem"
	"anlyond/internal/vault"
)

func (a *API) configuration() configuration.Service {
	return configuration.Service{Pool: a.Pool, Vault: a.Vault, Actions: a.Actions, Webhooks: a.Webhooks}
}

func (a *API) ExportConfiguration(ctx context.Context, _ wire.ExportConfigurationRequestObject) (wire.ExportConfigurationResponseObject, error) {
	state, err := a.configuration().Export(ctx, CallerOf(ctx))
	return wire.ExportConfiguration200JSONResponse{Success: true, Data: wire.Configuration{
		Environment: state.Environment,
		Secrets:     entries(state.Secrets), Actions: entries(state.Actions), Limits: entries(state.Limits),
		Policies: entries(state.Policies), Subscriptions: entries(state.Subscriptions),
	}}, err
}

func (a *API) ApplyConfiguration(ctx context.Context, r wire.ApplyConfigurationRequestObject) (wire.ApplyConfigurationResponseObject, error) {
	wanted, err := wantedOf(r.Body)
	if err != nil {
		return nil, err
	}
	dryRun := valueOr(r.Params.DryRun, false)
	wanted.Prune = valueOr(r.Params.Prune, false)
	outcome, err := a.configuration().Apply(ctx, CallerOf(ctx), wanted, dryRun)
	if err != nil {
		return nil, err
	}
	return wire.ApplyConfiguration200JSONResponse{Success: true, Data: wire.Applied{
		Environment: outcome.Environment, DryRun: dryRun, Notes: outcome.Notes,
		Changes: present(outcome.Changes, func(c *configuration.Change) wire.ConfigurationChange {
			return wire.ConfigurationChange{Kind: c.Kind, Name: c.Name, Before: entry(c.Before), After: entry(c.After), Hidden: c.Hidden}
		}),
	}}, nil
}

func wantedOf(body *wire.WantedConfiguration) (wanted configuration.Wanted, err error) {
	wanted.Environment = body.Environment
	wanted.Secrets = readSection(&err, "secrets", body.Secrets, func(e *wire.SecretEntry) (configuration.Secret, error) {
		put := vault.Put{Value: valueOr(e.Value, ""), Description: e.Description, AllowedHosts: e.AllowedHosts, AllowedPlacements: e.AllowedPlacements}
		return configuration.Secret{Name: e.Name, Put: put}, refuseEmpty("value", e.Value)
	})
	wanted.Actions = readSection[wire.ActionEdit, actions.Edit](&err, "actions", body.Actions, actionEdit)
	wanted.Limits = readSection[wire.LimitCreate, limits.Rule](&err, "limits", body.Limits, limitRule)
	wanted.Policies = readSection(&err, "policies", body.Policies, func(e *wire.PolicyEdit) (policies.Edit, error) {
		return policyEdit(e), checkWord("decidedBy", e.DecidedBy)
	})
	wanted.Subscriptions = readSection(&err, "subscriptions", body.Subscriptions, func(e *wire.SubscriptionEntry) (configuration.Subscription, error) {
		edit := subscriptionEdit(&wire.SubscriptionEdit{URL: &e.URL, EventTypes: e.EventTypes, Enabled: e.Enabled, Headers: e.Headers})
		return configuration.Subscription{Secret: valueOr(e.Secret, ""), Edit: edit}, refuseEmpty("secret", e.Secret)
	})
	return wanted, err
}

// refuseEmpty keeps a script's unset variable from passing as a wish to keep what is stored.
func refuseEmpty(field string, value *string) error {
	if value != nil && *value == "" {
		return problem.Invalid(field, "is empty", "Give it a value, or leave it out.")
	}
	return nil
}

// refuseAnyNull goes further than an entry's own route, where null clears a field. Here one
// that is left out is cleared, so a null is a slip, and it could make a policy match everything.
func refuseAnyNull(entry jsontext.Value) (err error) {
	gjson.ParseBytes(entry).ForEach(func(name, value gjson.Result) bool {
		if value.Type == gjson.Null {
			err = problem.Invalid(name.Str, "is null", "Give it a value, or leave it out.")
		}
		return err == nil
	})
	return err
}

// readSection reads each entry just as its own route reads a body. It keeps the first error in failure.
func readSection[Body, Wanted any](failure *error, section string, raw []jsontext.Value, translate func(*Body) (Wanted, error)) []Wanted {
	if raw == nil || *failure != nil {
		return nil
	}
	if most := configuration.MostEntries(section); len(raw) > most {
		*failure = problem.Invalid(section, fmt.Sprintf("has %d entries", len(raw)), fmt.Sprintf("Give at most %d.", most))
		return nil
	}
	wanted := make([]Wanted, len(raw))
	for i, one := range raw {
		var body Body
		var err error = problem.New(problem.Validation, "This entry is not an object with fields.", "Give its name and its other fields, or remove it.")
		if one.Kind() == '{' {
			if err = cmp.Or(codec{}.Unmarshal(one, &body), refuseAnyNull(one)); err == nil {
				wanted[i], err = translate(&body)
			}
		}
		if err != nil {
			*failure = configuration.Within(section, i, err)
			return nil
		}
	}
	return wanted
}
