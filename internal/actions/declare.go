package actions

import (
	"cmp"

	"github.com/google/uuid"

	"anlyond/internal/environments"
	"anlyond/internal/journal"
	"anlyond/internal/vault"
)

// Draft returns the new action that an edit defines. It is the costly part of a write, and needs no lock.
func (s Service) Draft(environment uuid.UUID, edit Edit) (*Action, error) {
	action := blank(environment)
	if err := edit.applyTo(action); err != nil {
		return nil, err
	}
	return action, s.configure(&action.Version)
}

// Declare makes an action into a draft of the same name, or creates that if present is nil.
// It returns present itself if nothing differs.
func Declare(change *environments.Change, keyring *vault.Keyring, present, draft *Action) (*Action, error) {
	action, entryType, newVersion := *draft, "action.created", true
	if present != nil {
		if err := present.checkType(draft.Adapter); err != nil {
			return nil, err
		}
		action, entryType, newVersion = *present, "action.updated", !draft.sameAs(&present.Version)
		if !newVersion && draft.Enabled == present.Enabled && *cmp.Or(draft.Description, new("")) == *cmp.Or(present.Description, new("")) {
			return present, nil
		}
		action.Description, action.Enabled = draft.Description, draft.Enabled
	}
	if newVersion {
		if _, err := keyring.Credentials(draft.Operation.Profile()); err != nil {
			return nil, err
		}
		number := action.Number
		action.Version, action.Number = draft.Version, number
	}
	save(change, entryType, &action, newVersion)
	return &action, nil
}

// Remove frees an action's name and keeps its history.
func Remove(change *environments.Change, action *Action) {
	change.Queue(`UPDATE actions SET deleted_at = $3 WHERE environment_id = $1 AND id = $2`, change.ID, action.ID, change.Now)
	change.Record("action.deleted", action.ID, journal.Data{"name": action.Name})
}
