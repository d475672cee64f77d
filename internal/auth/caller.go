// Package auth owns API keys and people, and says who is calling.
//
// Tokens are random, and only their SHA-256 hashes are stored.
package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"anlyond/internal/batch"
	"anlyond/internal/db"
	"anlyond/internal/journal"
	"anlyond/internal/problem"
)

// A Caller is an API key, or a person in the console, as they were when the request began.
type Caller struct {
	WorkspaceID   uuid.UUID
	EnvironmentID uuid.UUID
	// KeyID is zero for a person. OwnerID is that person, or the key's owner if it has one.
	KeyID     uuid.UUID
	OwnerID   *uuid.UUID
	Scopes    []Scope
	ExpiresAt *time.Time
}

// May reports whether the caller holds scope.
func (c Caller) May(scope Scope) bool { return slices.Contains(c.Scopes, scope) }

// Require fails unless the caller holds every one of scopes.
func (c Caller) Require(scopes ...Scope) error {
	for _, scope := range scopes {
		switch {
		case c.May(scope):
		case c.KeyID == uuid.Nil:
			return problem.New(problem.Forbidden, "Your role in this environment does not allow that.", "Ask an admin.")
		default:
			return problem.New(problem.Forbidden, fmt.Sprintf("This key lacks the scope %s.", scope),
				"Use a key that has it; `anlyond keys create` makes one.").With("requiredScope", scope)
		}
	}
	return nil
}

// RequireAny fails, naming the first, unless the caller holds one of scopes.
func (c Caller) RequireAny(scopes ...Scope) error {
	if slices.ContainsFunc(scopes, c.May) {
		return nil
	}
	return c.Require(scopes[0])
}

// Actor is the caller as the journal names it.
func (c Caller) Actor() journal.Actor {
	if c.KeyID == uuid.Nil {
		return personActor(*c.OwnerID)
	}
	return KeyActor(c.KeyID)
}

func personActor(id uuid.UUID) journal.Actor { return journal.Actor{Type: "user", ID: id.String()} }

// KeyActor is a key as the journal names it.
func KeyActor(id uuid.UUID) journal.Actor { return journal.Actor{Type: "api_key", ID: id.String()} }

// ErrBadKey does not say which of its causes applies, to tell a guesser nothing.
var ErrBadKey = problem.New(problem.Unauthenticated, "The API key is missing, unknown, revoked or expired.",
	"Send a valid key as `Authorization: Bearer <key>`; `anlyond keys create` makes one.")

// An Authenticator turns tokens into callers. It caches nothing, so a revoked
// key fails its next request on every replica; concurrent requests share a query.
type Authenticator struct {
	pool    *pgxpool.Pool
	lookups batch.Queue[*lookup]
}

type lookup struct {
	hash   []byte
	caller Caller
	err    error
}

// NewAuthenticator returns an authenticator for the keys in pool.
func NewAuthenticator(pool *pgxpool.Pool) *Authenticator {
	a := &Authenticator{pool: pool}
	a.lookups.Run = a.lookUp
	a.lookups.Fits = func(waiting []*lookup) int { return len(waiting) }
	return a
}

// Authenticate returns the caller that holds token, or ErrBadKey.
func (a *Authenticator) Authenticate(token string) (Caller, error) {
	if token == "" {
		return Caller{}, ErrBadKey
	}
	l := &lookup{hash: hashToken(token), err: ErrBadKey}
	a.lookups.Do(l)
	return l.caller, l.err
}

func (a *Authenticator) lookUp(set []*lookup) {
	byHash := map[string][]*lookup{}
	var hashes [][]byte
	for _, l := range set {
		if byHash[string(l.hash)] == nil {
			hashes = append(hashes, l.hash)
		}
		byHash[string(l.hash)] = append(byHash[string(l.hash)], l)
	}
	// The subselect hides the array's length from the planner, which would
	// otherwise plan the joins afresh for every request.
	found, err := db.All[struct {
		Hash []byte
		Caller
	}](context.Background(), a.pool, `
		SELECT t.hash, e.workspace_id, k.environment_id, k.id AS key_id, k.owner_id, k.scopes,
		       least(k.expires_at, t.retires_at) AS expires_at
		FROM api_key_tokens t
		JOIN api_keys k ON (k.environment_id, k.id) = (t.environment_id, t.key_id)
		JOIN environments e ON e.id = k.environment_id
		WHERE t.hash = ANY ((SELECT $1::bytea[])::bytea[])
		  AND k.revoked_at IS NULL AND now() < least(k.expires_at, t.retires_at, 'infinity')`, hashes)
	if err != nil {
		for _, l := range set {
			l.err = err
		}
	}
	for _, row := range found {
		for _, l := range byHash[string(row.Hash)] {
			l.caller, l.err = row.Caller, nil
		}
	}
}

// newToken returns prefix and 32 characters that hold 192 random bits.
func newToken(prefix string) string {
	random := make([]byte, 24)
	rand.Read(random)
	return prefix + base64.RawURLEncoding.EncodeToString(random)
}

func hashToken(token string) []byte {
	hash := sha256.Sum256([]byte(token))
	return hash[:]
}
