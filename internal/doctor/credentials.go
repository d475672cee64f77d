package doctor

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"anlyond/internal/actions"
	"anlyond/internal/adapters"
	"anlyond/internal/environments"
	"anlyond/internal/providers"
	"anlyond/internal/vault"
	"anlyond/internal/webhooks"
)

// A round is a visit to every environment.
type round struct {
	Doctor
	definitions   actions.Service
	databaseAhead time.Duration
	// timed has the hosts whose clock has been compared.
	timed map[string]bool
}

func (d Doctor) checkEnvironments(ctx context.Context, secrets *vault.Vault, databaseAhead time.Duration) error {
	r := round{d, actions.Service{Adapters: providers.All(d.Egress)}, databaseAhead, map[string]bool{}}
	all, err := environments.Everywhere(ctx, d.Pool)
	for i := 0; i < len(all) && err == nil; i++ {
		err = r.checkEnvironment(ctx, secrets, all[i])
	}
	return err
}

func (r round) checkEnvironment(ctx context.Context, secrets *vault.Vault, environment environments.Name) error {
	name := strings.TrimPrefix(environment.Workspace+"/"+environment.Slug, environments.DefaultWorkspace+"/")
	state, err := environments.Get(ctx, r.Pool, environment.ID)
	if err != nil {
		return err
	}
	if state.HaltedAt != nil {
		r.report(adapters.Weak, name, "It is halted, so nothing is sent until `anlyond resume`.")
	}
	keyring, err := secrets.Keyring(ctx, environment.ID)
	if err != nil {
		return err
	}
	all, err := r.definitions.All(ctx, r.Pool, environment.ID)
	if err != nil {
		return err
	}
	r.checkActions(ctx, name, keyring, all)
	subscriptions, err := webhooks.All(ctx, r.Pool, environment.ID)
	for _, sub := range subscriptions {
		if unusable := sub.CheckSecrets(keyring); unusable != nil && sub.Enabled {
			r.report(adapters.Broken, name+": "+sub.ID, "%v", unusable)
		}
	}
	return err
}

// checkActions reports on actions that share a result together, as an import makes hundreds alike.
func (r round) checkActions(ctx context.Context, environment string, keyring *vault.Keyring, all []actions.Action) {
	var results []adapters.Checkup
	named, examined := map[adapters.Checkup][]string{}, map[string]adapters.Checkup{}
	for _, action := range slices.Backward(all) {
		if !action.Enabled {
			continue
		}
		setting := action.Adapter + " " + action.SecretName + " " + string(action.Config)
		checkup, known := examined[setting]
		if !known {
			checkup = r.examine(ctx, keyring, &action)
			examined[setting] = checkup
		}
		if named[checkup] = append(named[checkup], action.Name); len(named[checkup]) == 1 {
			results = append(results, checkup)
		}
	}
	for _, checkup := range results {
		names := named[checkup]
		if len(names) > 3 {
			names = append(names[:2], fmt.Sprintf("and %d more", len(names)-2))
		}
		r.report(checkup.Health, environment+": "+strings.Join(names, ", "), "%s", checkup.Explanation)
	}
}

func (r round) examine(ctx context.Context, keyring *vault.Keyring, action *actions.Action) adapters.Checkup {
	if !action.Usable() {
		return adapters.Found(nil, adapters.Broken, "This version of anlyond cannot run it.")
	}
	profile := action.Operation.Profile()
	credentials, err := keyring.Credentials(profile)
	if err != nil {
		return adapters.Found(nil, adapters.Broken, "%v", err)
	}
	if r.Egress.CheckHost(profile.Host) != nil {
		return adapters.Found(nil, adapters.Broken, "%s is not a public address. Add its network to ANLYON_EGRESS_ALLOW.", profile.Host)
	}
	examiner, ok := action.Operation.(adapters.Examiner)
	if !ok {
		return adapters.Found(nil, adapters.Sound, "Any secrets open, and may go to %s. It was not called, as no read of it is known to be harmless.", profile.Host)
	}
	checkup := examiner.Examine(ctx, credentials)
	if theirs, err := http.ParseTime(checkup.ProviderDate); err == nil && !r.timed[profile.Host] {
		r.timed[profile.Host] = true
		r.checkClock(profile.Host+"'s", time.Since(theirs)+r.databaseAhead)
	}
	checkup.ProviderDate = ""
	return checkup
}
