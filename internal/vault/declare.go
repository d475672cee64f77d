package vault

import (
	"cmp"
	"context"
	"crypto/subtle"
	"slices"

	"anlyond/internal/environments"
	"anlyond/internal/journal"
	"anlyond/internal/problem"
)

// Declare makes a secret just what put says, or creates it if present is nil. With no value, it keeps the stored one.
// It returns present itself if nothing differs, and "value" as hidden if that does.
func (v *Vault) Declare(ctx context.Context, change *environments.Change, present *Secret, name string, put Put) (_ *Secret, hidden []string, err error) {
	if err := CheckName("name", name); err != nil {
		return nil, nil, err
	}
	if put.AllowedHosts == nil {
		return nil, nil, problem.Invalid("allowedHosts", "is missing", `Name the hosts that may receive it, such as ["api.resend.com"].`)
	}
	if put.AllowedPlacements == nil {
		put.AllowedPlacements = slices.Clone(DefaultPlacements)
	}
	given, stored := put.Value != "", ""
	if present != nil {
		if stored, _, err = v.stored(ctx, change, name); err != nil {
			return nil, nil, err
		}
		put.Value = cmp.Or(put.Value, stored)
		if present.Description != nil && put.Description == nil {
			put.Description = new("")
		}
	}
	if err := put.normalise(); err != nil {
		return nil, nil, err
	}
	if present != nil {
		sameReach := slices.Equal(put.AllowedHosts, present.AllowedHosts) && slices.Equal(put.AllowedPlacements, present.AllowedPlacements)
		switch {
		case !sameReach && !given: // or a key that cannot read a secret could send it to a host of its own
			return nil, nil, problem.Invalid("value", "is needed to change where a secret may go", "Give it again.")
		case subtle.ConstantTimeCompare([]byte(put.Value), []byte(stored)) == 0:
			hidden = []string{"value"}
		case sameReach && *cmp.Or(put.Description, new("")) == *cmp.Or(present.Description, new("")):
			return present, nil, nil
		}
	}
	secret, err := v.put(ctx, change, name, put)
	return secret, hidden, err
}

// Remove deletes a secret.
func Remove(change *environments.Change, secret *Secret) {
	change.Queue(`DELETE FROM secrets WHERE environment_id = $1 AND name = $2`, change.ID, secret.Name)
	change.Record("secret.deleted", secret.ID, journal.Data{"name": secret.Name})
}
