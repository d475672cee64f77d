package actions

import (
	"context"

	"github.com/google/uuid"

	"anlyond/internal/adapters"
	"anlyond/internal/auth"
	"anlyond/internal/db"
	"anlyond/internal/environments"
	"anlyond/internal/problem"
	"anlyond/internal/vault"
)

// revise applies edit to action, and checks the result against the rest of the environment.
func (s Service) revise(ctx context.Context, change *environments.Change, caller auth.Caller, action *Action, edit Edit, earlier rehearsal) error {
	if err := edit.applyTo(action); err != nil {
		return err
	}
	if edit.changesOperation() {
		if earlier.Adapter != action.Adapter || !earlier.sameAs(&action.Version) { // someone else has just changed it
			earlier = rehearsal{Version: action.Version}
			earlier.err = s.configure(&earlier.Version)
		}
		if action.Operation = earlier.Operation; earlier.err != nil {
			return earlier.err
		}
	}
	around, err := s.survey(ctx, change.Tx, change.ID, []string{action.Name})
	if err != nil {
		return err
	}
	return around.admit(caller, action, edit.changesOperation())
}

// A rehearsal is an edit tried before the lock, since compiling a schema can take a second.
type rehearsal struct {
	Version
	err error
}

// rehearse takes a nil action if there is none to try it on.
func (s Service) rehearse(caller auth.Caller, action *Action, edit Edit) rehearsal {
	if action == nil || !caller.May(auth.ActionsWrite) || !edit.changesOperation() || edit.applyTo(action) != nil {
		return rehearsal{}
	}
	err := s.configure(&action.Version)
	return rehearsal{action.Version, err}
}

func (s Service) configure(version *Version) (err error) {
	if version.Operation, err = s.Adapters.Configure(version.Adapter, version.Config, version.SecretName); err != nil {
		return err
	}
	if vetter, ok := version.Operation.(adapters.Vetter); ok {
		return vetter.Vet()
	}
	return nil
}

// surroundings is what an action must fit into.
type surroundings struct {
	keyring *vault.Keyring
	// holders is the id of the action with each name that was asked about, if there is one.
	holders map[string]string
}

func (s Service) survey(ctx context.Context, tx *db.Tx, environment uuid.UUID, names []string) (surroundings, error) {
	around := surroundings{s.Vault.Load(tx, environment), map[string]string{}}
	db.QueueRead(tx, func(holder *Action) { around.holders[holder.Name] = holder.ID },
		`SELECT id, name FROM actions WHERE environment_id = $1 AND name = ANY ($2) AND deleted_at IS NULL`, environment, names)
	return around, tx.Flush(ctx)
}

func (around surroundings) admit(caller auth.Caller, action *Action, checkSecrets bool) error {
	if holder, taken := around.holders[action.Name]; taken && holder != action.ID {
		return problem.New(problem.Conflict, "An action named "+problem.Quote(action.Name)+" exists already.",
			"Update that one, or choose another name.").With("field", "name")
	}
	if profile := action.Operation.Profile(); checkSecrets && len(profile.Secrets) > 0 {
		if err := caller.Require(auth.SecretsRead); err != nil {
			return err
		}
		if _, err := around.keyring.Credentials(profile); err != nil {
			return err
		}
	}
	around.holders[action.Name] = action.ID
	return nil
}
