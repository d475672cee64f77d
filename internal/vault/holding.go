package vault

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"anlyond/internal/db"
	"anlyond/internal/environments"
)

// ErrWrongRootKey marks a process that lacks a key which the database needs.
var ErrWrongRootKey = errors.New("the root key is not the one that this database needs")

// A need is the fingerprints of the keys that a database's secrets are sealed under.
type need struct {
	Fingerprint []byte
	Retiring    [][]byte
}

const selectNeed = `SELECT fingerprint, retiring FROM root_key`

// HasRootKey reports whether the database was ever started with a root key.
func HasRootKey(ctx context.Context, q db.Querier) (bool, error) {
	return db.Value[bool](ctx, q, `SELECT EXISTS (SELECT FROM root_key)`)
}

// Fits reports whether the key that the database seals under, if any, is among these. It reads every released schema.
func (r *RootKey) Fits(ctx context.Context, q db.Querier) (bool, error) {
	fingerprint, err := db.Value[[]byte](ctx, q, `SELECT (SELECT fingerprint FROM root_key)`)
	return fingerprint == nil || r.find(fingerprint) != nil, err
}

// meet reads what the database needs, and fails unless all of that is held.
func (v *Vault) meet(ctx context.Context, q db.Querier, locking string) (*need, error) {
	needed, err := db.Find[need](ctx, q, "root key", "", selectNeed+locking)
	if err != nil {
		return nil, err
	}
	lacks := func(fingerprint []byte) bool { return v.root.Load().find(fingerprint) == nil }
	switch {
	case len(needed.Retiring) > 0 && (lacks(needed.Fingerprint) || slices.ContainsFunc(needed.Retiring, lacks)):
		return nil, fmt.Errorf("%w: a rotation is unfinished, so set ANLYON_ROOT_KEY to both keys, as NEW,OLD, and run `anlyond root-key rotate`", ErrWrongRootKey)
	case lacks(needed.Fingerprint):
		return nil, fmt.Errorf("%w: set ANLYON_ROOT_KEY to the one that it was last rotated to, or else first started with", ErrWrongRootKey)
	}
	return needed, nil
}

// CheckRootKey fails with ErrWrongRootKey if the database needs a key that is not held. It waits for
// a rotation that is beginning. So if a replica has first announced its keys, one of the two sees the other.
func (v *Vault) CheckRootKey(ctx context.Context, q db.Querier) error {
	_, err := v.meet(ctx, q, ` FOR SHARE`)
	return err
}

// Hold adds keys, from one goroutine at a time. None is ever dropped: a ciphertext may have been read and not yet opened.
func (v *Vault) Hold(more *RootKey) {
	held := &RootKey{slices.Clone(v.root.Load().keys)}
	for _, k := range more.keys {
		if held.find(k.fingerprint) == nil {
			held.keys = append(held.keys, k)
		}
	}
	v.root.Store(held)
}

// Fingerprints returns those of the keys that are held.
func (v *Vault) Fingerprints() (all [][]byte) {
	for _, k := range v.root.Load().keys {
		all = append(all, k.fingerprint)
	}
	return all
}

// sealingKey is read under the environment's lock. So a rotation that has begun since has yet to come by this environment.
func (v *Vault) sealingKey(ctx context.Context, change *environments.Change) (*key, error) {
	v.requireRootKey(change.Tx)
	needed, err := v.meet(ctx, change, "")
	if err != nil {
		return nil, err
	}
	return v.root.Load().find(needed.Fingerprint), nil
}

// requireRootKey has tx fail, as if the database were down, in a process that a rotation took for dead and went on without.
func (v *Vault) requireRootKey(tx *db.Tx) {
	if v.root.Load() != nil {
		tx.Queue(`SELECT root_key_lacking() FROM root_key WHERE fingerprint <> ALL ($1)`, v.Fingerprints())
	}
}
