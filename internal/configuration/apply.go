package configuration

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"anlyond/internal/actions"
	"anlyond/internal/auth"
	"anlyond/internal/environments"
	"anlyond/internal/limits"
	"anlyond/internal/policies"
	"anlyond/internal/problem"
	"anlyond/internal/vault"
	"anlyond/internal/webhooks"
)

// An Outcome is what applying did, or would do.
type Outcome struct {
	Environment string
	Changes     []Change
	// Notes are sentences on what stays other than one might expect.
	Notes []string
}

func (o *Outcome) note(format string, args ...any) {
	o.Notes = append(o.Notes, fmt.Sprintf(format, args...))
}

var errUndo = errors.New("there is nothing to keep")

// Apply makes every change or none. A dry run does the same work and undoes it, so it finds the same mistakes.
func (s Service) Apply(ctx context.Context, caller auth.Caller, wanted Wanted, dryRun bool) (Outcome, error) {
	if wanted.scopes() == nil {
		return Outcome{}, problem.New(problem.Validation, "The configuration has no section.", "List secrets, actions, limits, policies or subscriptions.").With("field", "body")
	}
	if err := require(caller, wanted.scopes()...); err != nil {
		return Outcome{}, err
	}
	drafts, err := s.draftActions(ctx, caller, wanted.Actions)
	if err != nil {
		return Outcome{}, err
	}
	r := &run{Service: s, caller: caller, wanted: wanted, drafts: drafts}
	_, err = environments.Configure(ctx, s.Pool, caller.EnvironmentID, caller.Actor(), func(ctx context.Context, change *environments.Change) (_ struct{}, err error) {
		r.change = change
		if err = r.settle(ctx); err == nil && (dryRun || len(r.outcome.Changes) == 0) {
			err = errUndo
		}
		return struct{}{}, err
	})
	if errors.Is(err, errUndo) {
		return r.outcome, nil
	}
	for _, id := range r.unsubscribed {
		if err == nil {
			err = s.Webhooks.DropDeadLetters(ctx, caller.EnvironmentID, id)
		}
	}
	return r.outcome, err
}

// A run is one application, under the environment's lock.
type run struct {
	Service
	caller auth.Caller
	change *environments.Change
	wanted Wanted
	drafts []*actions.Action

	before State
	// operations is the actions as they are once their section is settled.
	operations   operations
	outcome      Outcome
	unsubscribed []string
}

func (r *run) settle(ctx context.Context) (err error) {
	if r.before, err = r.read(ctx, r.change.Tx, r.change.ID); err != nil {
		return err
	}
	if named := r.wanted.Environment; named != nil && *named != r.before.Environment {
		return problem.New(problem.Conflict, fmt.Sprintf("This is for the environment %s, and the key is for %q.", problem.Quote(*named), r.before.Environment),
			"Use that environment's key, or change the name.").With("field", "environment")
	}
	r.outcome.Environment, r.operations = r.before.Environment, operations{}
	for _, action := range r.before.Actions {
		r.operations[action.Name] = action.Operation
	}
	// Each may refer to those before it.
	for _, step := range []struct {
		listed bool
		settle func(context.Context) error
	}{
		{r.wanted.Secrets != nil, r.settleSecrets}, {r.wanted.Actions != nil, r.settleActions}, {r.wanted.Limits != nil, r.settleLimits},
		{r.wanted.Policies != nil, r.settlePolicies}, {r.wanted.Subscriptions != nil, r.settleSubscriptions},
	} {
		if !step.listed {
			continue
		}
		if err := step.settle(ctx); err != nil {
			return err
		}
	}
	return r.checkDependants(ctx)
}

func (r *run) settleSecrets(ctx context.Context) error {
	_, err := section[vault.Secret]{
		field: "secrets", kind: "secret", present: r.before.Secrets, nameOf: func(s *vault.Secret) string { return s.Name },
		wanted: each(r.wanted.Secrets, func(s Secret) string { return s.Name }),
		declare: func(place int, present *vault.Secret) (*vault.Secret, []string, error) {
			return r.Vault.Declare(ctx, r.change, present, r.wanted.Secrets[place].Name, r.wanted.Secrets[place].Put)
		},
		remove: func(s *vault.Secret) { vault.Remove(r.change, s) },
	}.settle(&r.outcome, r.wanted.Prune)
	return err
}

func (r *run) settleActions(ctx context.Context) error {
	keyring := r.Vault.Load(r.change.Tx, r.change.ID)
	if err := r.change.Flush(ctx); err != nil {
		return err
	}
	_, err := section[actions.Action]{
		field: "actions", kind: "action", present: r.before.Actions, nameOf: func(a *actions.Action) string { return a.Name },
		wanted: each(r.drafts, func(a *actions.Action) string { return a.Name }),
		declare: func(place int, present *actions.Action) (*actions.Action, []string, error) {
			draft := r.drafts[place]
			if present != nil && !present.Enabled && r.wanted.Actions[place].Enabled == nil {
				draft.Enabled = false // a deploy must not undo an emergency measure in passing
				r.noteDisabled("action", draft.Name)
			}
			r.operations[draft.Name] = draft.Operation
			action, err := actions.Declare(r.change, keyring, present, draft)
			return action, nil, err
		},
		remove: func(a *actions.Action) {
			delete(r.operations, a.Name)
			actions.Remove(r.change, a)
		},
	}.settle(&r.outcome, r.wanted.Prune)
	return err
}

func (r *run) settleLimits(ctx context.Context) error {
	_, err := section[limits.Limit]{
		field: "limits", kind: "limit", present: r.before.Limits, nameOf: func(l *limits.Limit) string { return l.Name },
		wanted: each(r.wanted.Limits, func(rule limits.Rule) string { return strings.TrimSpace(rule.Name) }),
		declare: func(place int, present *limits.Limit) (*limits.Limit, []string, error) {
			limit, err := limits.Declare(ctx, r.change, present, r.wanted.Limits[place])
			if err == nil && present == nil {
				err = r.checkNewLimit(limit)
			}
			return limit, nil, err
		},
		remove: func(l *limits.Limit) { limits.Remove(r.change, l) },
	}.settle(&r.outcome, r.wanted.Prune)
	return err
}

func (r *run) settlePolicies(ctx context.Context) error {
	service := policies.Service{Actions: r.operations}
	listed, err := section[policies.Policy]{
		field: "policies", kind: "policy", present: r.before.Policies, nameOf: func(p *policies.Policy) string { return p.Name },
		wanted: each(r.wanted.Policies, policyName),
		declare: func(place int, present *policies.Policy) (*policies.Policy, []string, error) {
			edit, asListed := r.wanted.Policies[place], policies.Defaults
			policy, err := service.Declare(ctx, r.change, present, edit)
			if edit.Set(&asListed); err == nil && asListed.Enabled && !policy.Enabled {
				r.noteDisabled("policy", policy.Name)
			}
			return policy, nil, err
		},
		remove: func(p *policies.Policy) { policies.Remove(r.change, p) },
	}.settle(&r.outcome, r.wanted.Prune)
	if place, earlier := policies.OutOfTurn(listed); earlier != nil {
		return Within("policies", place, problem.Invalid("priority", "is the same as that of "+problem.Quote(earlier.Name)+
			", which is listed before this policy and would be tried after it, as the older goes first", "Give the one that should go first a lower priority."))
	}
	return err
}

func (r *run) settleSubscriptions(ctx context.Context) error {
	_, err := section[webhooks.Subscription]{
		field: "subscriptions", kind: "subscription", present: r.before.Subscriptions, nameOf: func(s *webhooks.Subscription) string { return s.URL },
		wanted: each(r.wanted.Subscriptions, func(s Subscription) string { return strings.TrimSpace(*cmp.Or(s.URL, new(""))) }),
		declare: func(place int, present *webhooks.Subscription) (*webhooks.Subscription, []string, error) {
			wanted := r.wanted.Subscriptions[place]
			if present != nil && !present.Enabled && wanted.Enabled == nil {
				r.noteDisabled("subscription", present.URL)
			}
			return r.Webhooks.Declare(ctx, r.change, r.caller, present, wanted.Edit, wanted.Secret)
		},
		remove: func(s *webhooks.Subscription) {
			webhooks.Remove(r.change, s)
			r.unsubscribed = append(r.unsubscribed, s.ID)
		},
	}.settle(&r.outcome, r.wanted.Prune)
	return err
}

func (r *run) noteDisabled(kind, name string) {
	r.outcome.note("The %s %s is disabled, and stays so unless you give it enabled: true.", kind, problem.Quote(name))
}
