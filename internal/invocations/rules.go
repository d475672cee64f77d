package invocations

import (
	"bytes"
	"context"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"anlyond/internal/actions"
	"anlyond/internal/adapters"
	"anlyond/internal/auth"
	"anlyond/internal/db"
	"anlyond/internal/environments"
	"anlyond/internal/limits"
	"anlyond/internal/policies"
	"anlyond/internal/vault"
)

// rules is an environment's configuration at one revision. A lane keeps it
// between sets, and trusts it only while the locked row names that revision.
type rules struct {
	revision uuid.UUID
	actions  actions.Catalogue
	roster   *auth.Roster
	policies *policies.Active
	secrets  *vault.Keyring
	limits   *limits.Active
}

// noRules has no action, and a revision that no environment has.
var noRules = &rules{}

// outdated returns rules that will be loaded again, which can then keep the actions that they have compiled.
func (r *rules) outdated() *rules {
	if r == noRules {
		return r
	}
	stale := *r
	stale.revision = uuid.New()
	return &stale
}

func (s *Service) loadRules(ctx context.Context, tx *db.Tx, environment *environments.Locked) (loaded *rules, err error) {
	loaded = &rules{
		revision: environment.Revision,
		roster:   auth.LoadRoster(tx, environment.ID),
		policies: policies.Load(tx, environment.ID),
		secrets:  s.Vault.Load(tx, environment.ID),
		limits:   limits.Load(tx, environment.ID),
	}
	loaded.actions, err = s.Actions.Load(ctx, tx, environment.ID, s.lane(environment.ID).rules.Load().actions)
	return loaded, err
}

// A draft is input normalised under one version of an action. It is kept so
// that the work is done once, and if possible before the lock is taken.
type draft struct {
	versionID string
	given     jsontext.Value
	adapters.Request
	digest []byte
	err    error

	judgedUnder uuid.UUID // a revision
	verdict     policies.Verdict
}

func (d *draft) prepare(action *actions.Action, input jsontext.Value) error {
	if d.versionID != action.VersionID || !bytes.Equal(input, d.given) && (d.err != nil || !bytes.Equal(input, d.Input)) {
		*d = draft{versionID: action.VersionID, given: input}
		d.Request, d.err = action.Operation.Prepare(input)
		d.digest = digest(action.Adapter, d.Input, d.Target.Pin)
	}
	return d.err
}
