package vault

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"anlyond/internal/db"
	"anlyond/internal/environments"
	"anlyond/internal/journal"
	"anlyond/internal/replicas"
)

const entryRotated = "root_key.rotated"

// A BehindError means that a rotation has not begun, because these replicas lack its key.
type BehindError struct{ Replicas []uuid.UUID }

func (e *BehindError) Error() string {
	return fmt.Sprintf("nothing was changed, because these running replicas lack the new root key: %v", e.Replicas)
}

// A Rotation is what Rotate did.
type Rotation struct {
	// KeyID names the key that now seals everything. Already says that it did so before.
	KeyID   string
	Already bool
	// Resealed counts secrets and signing secrets.
	Resealed int
	// Broken names those that opened with no key, and are as they were.
	Broken []string
}

// Rotate seals everything under the first key that is held. Replicas go on working, since they hold
// both, and each environment is a short transaction of its own. If it is interrupted, it can be run again.
// ResealOthers must hand the resealer each signing secret of the environment.
func (v *Vault) Rotate(ctx context.Context, by journal.Actor, resealOthers func(context.Context, *Resealer) error) (*Rotation, error) {
	next := v.root.Load().keys[0]
	rotation := &Rotation{KeyID: next.id()}
	if err := db.InTx(ctx, v.pool, func(ctx context.Context, tx *db.Tx) error { return v.begin(ctx, tx, next, rotation) }); err != nil || rotation.Already {
		return rotation, err
	}
	// One that is made after this has only ever known the new key.
	all, err := environments.Everywhere(ctx, v.pool)
	if err != nil {
		return nil, err
	}
	for _, environment := range all {
		if _, err := environments.Configure(ctx, v.pool, environment.ID, by, func(ctx context.Context, change *environments.Change) (any, error) {
			r := &Resealer{Change: change, root: v.root.Load(), next: next, place: environment, rotation: rotation}
			return nil, v.reseal(ctx, r, resealOthers)
		}); err != nil {
			return nil, fmt.Errorf("%s/%s: %w", environment.Workspace, environment.Slug, err)
		}
	}
	finished, err := db.One[need](ctx, v.pool, `UPDATE root_key SET retiring = '{}' WHERE fingerprint = $1 RETURNING fingerprint`, next.fingerprint)
	if err == nil && finished == nil {
		err = errOvertaken
	}
	return rotation, err
}

var errOvertaken = errors.New("a rotation to another key has begun meanwhile")

// begin makes next the key that seals, and keeps out replicas that lack it from then on.
func (v *Vault) begin(ctx context.Context, tx *db.Tx, next *key, rotation *Rotation) error {
	tx.Queue(`SELECT ` + db.Evictable)
	needed, err := v.meet(ctx, tx, ` FOR UPDATE`)
	if err != nil {
		return err
	}
	isNext := func(fingerprint []byte) bool { return bytes.Equal(fingerprint, next.fingerprint) }
	retiring := slices.DeleteFunc(append(needed.Retiring, needed.Fingerprint), isNext)
	if rotation.Already = len(retiring) == 0; rotation.Already {
		return nil
	}
	switch behind, err := replicas.Lacking(ctx, tx, next.fingerprint); {
	case err != nil:
		return err
	case len(behind) > 0:
		return &BehindError{behind}
	}
	tx.Queue(`UPDATE root_key SET fingerprint = $1, retiring = $2`, next.fingerprint, retiring)
	return nil
}

func (v *Vault) reseal(ctx context.Context, r *Resealer, resealOthers func(context.Context, *Resealer) error) error {
	switch sealing, err := v.sealingKey(ctx, r.Change); {
	case err != nil:
		return err
	case sealing != r.next:
		return errOvertaken
	}
	secrets, err := db.All[sealed](ctx, r, selectSealed, r.ID)
	if err != nil {
		return err
	}
	before := r.rotation.Resealed
	for _, secret := range secrets {
		value, by := r.open(secret.Name, secret.Ciphertext)
		if by == nil {
			continue
		}
		ciphertext, err := r.next.seal(r.ID, secret.Name, value)
		if err != nil {
			return err
		}
		r.Queue(`UPDATE secrets SET ciphertext = $3, mark = $4 WHERE environment_id = $1 AND name = $2`, r.ID, secret.Name, ciphertext, secret.markOf(r.ID, value, by))
	}
	if err := resealOthers(ctx, r); err != nil {
		return err
	}
	// An interrupted run may have come this far.
	recorded, err := db.Value[bool](ctx, r, `SELECT coalesce((
		SELECT subject = $2 FROM journal WHERE environment_id = $1 AND type COLLATE "C" = '`+entryRotated+`' AND type NOT LIKE 'invocation.%'
		ORDER BY position DESC LIMIT 1), false)`, r.ID, r.next.id())
	if !recorded {
		r.Record(entryRotated, r.next.id(), journal.Data{"resealed": r.rotation.Resealed - before})
	}
	return err
}

// A Resealer moves one environment to the new key.
type Resealer struct {
	*environments.Change
	root     *RootKey
	next     *key
	place    environments.Name
	rotation *Rotation
}

// open returns no key if there is nothing to reseal.
func (r *Resealer) open(name string, ciphertext []byte) (string, *key) {
	value, by, err := r.root.open(r.ID, name, ciphertext)
	switch {
	case err != nil:
		r.rotation.Broken = append(r.rotation.Broken, fmt.Sprintf("%s in %s/%s", name, r.place.Workspace, r.place.Slug))
	case by != r.next:
		r.rotation.Resealed++
		return value, by
	}
	return "", nil
}
