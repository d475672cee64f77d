package auth

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"anlyond/internal/db"
	"anlyond/internal/environments"
	"anlyond/internal/journal"
	"anlyond/internal/problem"
	"anlyond/internal/text"
)

const tokenPrefix = "anlyon_live_"

// A Key is an identity with scopes. Rotation changes its token, not the key.
type Key struct {
	ID         uuid.UUID
	Name       string
	Scopes     []Scope
	OwnerEmail *string
	ExpiresAt  *time.Time
	RevokedAt  *time.Time
	CreatedAt  time.Time
}

// Live reports whether the key works at a given time.
func (k *Key) Live(now time.Time) bool {
	return k.RevokedAt == nil && (k.ExpiresAt == nil || now.Before(*k.ExpiresAt))
}

// Role returns the role whose scopes the key has, or "" if it has others.
func (k *Key) Role() string {
	for _, role := range KeyRoles {
		if scopes, _ := RoleScopes(role); slices.Equal(k.Scopes, slices.Sorted(slices.Values(scopes))) {
			return role
		}
	}
	return ""
}

const selectKeys = `
	SELECT k.id, k.name, k.scopes, u.email AS owner_email, k.expires_at, k.revoked_at, k.created_at
	FROM api_keys k LEFT JOIN users u ON u.id = k.owner_id WHERE k.environment_id = $1`

// Keys manages one environment's keys. It asks for no scope: only the command
// line and Administer make one, so no API key can make another.
type Keys struct {
	Pool        *pgxpool.Pool
	Environment uuid.UUID
	By          journal.Actor
}

// A NewKey describes a key to make.
type NewKey struct {
	Name       string
	Scopes     []Scope
	OwnerEmail string        // optional
	Lifetime   time.Duration // zero for a key that never expires
}

// Create makes a key and returns its token, which cannot be had again.
func (k Keys) Create(ctx context.Context, key NewKey) (token string, err error) {
	if err := text.CheckKey("name", key.Name, 100); err != nil {
		return "", err
	}
	if err := checkScopes(key.Scopes); err != nil {
		return "", err
	}
	scopes := slices.Compact(slices.Sorted(slices.Values(key.Scopes)))
	return environments.Configure(ctx, k.Pool, k.Environment, k.By, func(ctx context.Context, change *environments.Change) (string, error) {
		var owner *uuid.UUID
		if key.OwnerEmail != "" {
			member, err := findMember(ctx, change, key.OwnerEmail)
			if err != nil {
				return "", err
			}
			owner = &member.ID
		}
		var expiresAt *time.Time
		if key.Lifetime != 0 {
			expiresAt = new(change.Now.Add(key.Lifetime))
		}
		id := uuid.New()
		change.Queue(`INSERT INTO api_keys (environment_id, id, name, scopes, owner_id, expires_at) VALUES ($1, $2, $3, $4, $5, $6)`,
			change.ID, id, key.Name, scopes, owner, expiresAt)
		change.Record("key.created", id.String(), journal.Data{"scopes": scopes, "ownerId": owner, "expiresAt": expiresAt})
		return issueToken(change, id), nil
	})
}

// List returns every key, oldest first.
func (k Keys) List(ctx context.Context) ([]Key, error) {
	return db.All[Key](ctx, k.Pool, selectKeys+` ORDER BY k.created_at`, k.Environment)
}

// Rotate gives the key with this id or name a new token. Its earlier tokens
// stop working once overlap has passed.
func (k Keys) Rotate(ctx context.Context, ref string, overlap time.Duration) (token string, err error) {
	return environments.Configure(ctx, k.Pool, k.Environment, k.By, func(ctx context.Context, change *environments.Change) (string, error) {
		key, err := findKey(ctx, change, ref)
		if err != nil {
			return "", err
		}
		if !key.Live(change.Now) {
			return "", problem.New(problem.Conflict, "That key has expired.", "Create a new one.")
		}
		change.Queue(`UPDATE api_key_tokens SET retires_at = least(retires_at, $3) WHERE environment_id = $1 AND key_id = $2`,
			change.ID, key.ID, change.Now.Add(overlap))
		change.Record("key.rotated", key.ID.String(), journal.Data{"overlapSeconds": overlap.Seconds()})
		return issueToken(change, key.ID), nil
	})
}

// Revoke ends the key with this id or name. What it asked for and is not yet
// sent will be refused.
func (k Keys) Revoke(ctx context.Context, ref string) (*Key, error) {
	return environments.Configure(ctx, k.Pool, k.Environment, k.By, func(ctx context.Context, change *environments.Change) (*Key, error) {
		key, err := findKey(ctx, change, ref)
		if err == nil {
			revoke(change, key)
		}
		return key, err
	})
}

func revoke(change *environments.Change, key *Key) {
	key.RevokedAt = &change.Now
	change.Queue(`UPDATE api_keys SET revoked_at = $3 WHERE environment_id = $1 AND id = $2`, change.ID, key.ID, key.RevokedAt)
	change.Record("key.revoked", key.ID.String(), nil)
}

func issueToken(change *environments.Change, key uuid.UUID) string {
	token := newToken(tokenPrefix)
	change.Queue(`INSERT INTO api_key_tokens (hash, environment_id, key_id) VALUES ($1, $2, $3)`, hashToken(token), change.ID, key)
	return token
}

// findKey accepts the token too, since that is all one knows of a leaked key.
func findKey(ctx context.Context, change *environments.Change, ref string) (*Key, error) {
	keys, err := db.All[Key](ctx, change, selectKeys+` AND k.revoked_at IS NULL
		AND ($2 IN (k.id::text, k.name) OR k.id = (SELECT key_id FROM api_key_tokens WHERE hash = $3))`,
		change.ID, withoutToken(ref), hashToken(ref))
	switch {
	case err != nil:
		return nil, err
	case len(keys) == 0:
		return nil, problem.New(problem.NotFound, "This environment has no such key, or it is revoked.", "See `anlyond keys list`, and check --env.")
	case len(keys) > 1:
		return nil, problem.New(problem.Conflict, fmt.Sprintf("%d keys are named %s.", len(keys), problem.Quote(ref)), "Give an id from `anlyond keys list`.")
	}
	return &keys[0], nil
}

// withoutToken keeps a token out of the database's statement log.
func withoutToken(ref string) string {
	if strings.HasPrefix(ref, tokenPrefix) {
		return ""
	}
	return ref
}
