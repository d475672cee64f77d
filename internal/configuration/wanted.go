package configuration

import (
	"context"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"anlyond/internal/actions"
	"anlyond/internal/auth"
	"anlyond/internal/limits"
	"anlyond/internal/policies"
	"anlyond/internal/vault"
	"anlyond/internal/webhooks"
)

// Wanted is what an environment should have. A nil section is left alone.
// Each entry is whole: a field that it leaves out takes its default, but for Enabled, which stays as it is.
type Wanted struct {
	// Environment, if set, must be the slug of the caller's.
	Environment *string
	// Prune deletes what a section does not list.
	Prune bool

	Secrets       []Secret
	Actions       []actions.Edit
	Limits        []limits.Rule
	Policies      []policies.Edit
	Subscriptions []Subscription
}

// MostEntries bounds a section, since sends wait while it is applied.
func MostEntries(section string) int {
	if section == "actions" {
		return 5000
	}
	return 1000
}

// A Secret keeps its value if Put has none.
type Secret struct {
	Name string
	vault.Put
}

// A Subscription keeps its signing secret if Secret is empty.
type Subscription struct {
	Secret string
	webhooks.Edit
}

func (w *Wanted) scopes() (needed []auth.Scope) {
	need := func(listed bool, scopes ...auth.Scope) {
		if listed {
			needed = append(needed, scopes...)
		}
	}
	need(w.Secrets != nil, auth.SecretsWrite, auth.SecretsRead)
	need(w.Actions != nil, auth.ActionsWrite, auth.ActionsRead, auth.ActionsGovern, auth.SecretsRead)
	need(w.Limits != nil, auth.LimitsWrite, auth.LimitsRead)
	need(w.Policies != nil, auth.PoliciesWrite, auth.PoliciesRead)
	need(w.Subscriptions != nil, auth.EventsWrite, auth.EventsRead)
	return needed
}

// draftActions does the costly part, before the lock is taken.
func (s Service) draftActions(ctx context.Context, caller auth.Caller, edits []actions.Edit) ([]*actions.Action, error) {
	drafts, faults := make([]*actions.Action, len(edits)), make([]error, len(edits))
	var drafting errgroup.Group
	drafting.SetLimit(max(1, runtime.GOMAXPROCS(0)/2)) // sends need the rest
	for i, edit := range edits {
		drafting.Go(func() error {
			if ctx.Err() == nil {
				drafts[i], faults[i] = s.Actions.Draft(caller.EnvironmentID, edit)
			}
			return ctx.Err()
		})
	}
	if err := drafting.Wait(); err != nil {
		return nil, err
	}
	for i, fault := range faults {
		if fault != nil {
			return nil, Within("actions", i, fault)
		}
	}
	return drafts, nil
}

func policyName(edit policies.Edit) string {
	var rule policies.Rule
	edit.Set(&rule)
	return strings.TrimSpace(rule.Name)
}
