// Package auth owns API keys and people, and says who is calling.
//
// Tokens are random, and only their SHA-256 hashes are stored.
package auth

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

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

	tokenHash string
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
