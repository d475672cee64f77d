package auth

import (
	"slices"
	"time"

	"github.com/google/uuid"

	"anlyond/internal/db"
	"anlyond/internal/journal"
)

// A Roster is who may act in an environment: its keys that are not revoked, and its people.
type Roster struct {
	keys    map[journal.Actor]*Key
	members map[journal.Actor]*Member
	tokens  map[string]*token // by hash
}

type token struct {
	Hash      []byte
	RetiresAt *time.Time
}

// LoadRoster queues a read of an environment's roster.
func LoadRoster(tx *db.Tx, environment uuid.UUID) *Roster {
	r := &Roster{keys: map[journal.Actor]*Key{}, members: map[journal.Actor]*Member{}, tokens: map[string]*token{}}
	db.QueueRead(tx, func(k *Key) { r.keys[KeyActor(k.ID)] = k }, selectKeys+` AND k.revoked_at IS NULL`, environment)
	db.QueueRead(tx, func(m *Member) { r.members[personActor(m.ID)] = m }, selectMembers, environment)
	db.QueueRead(tx, func(t *token) { r.tokens[string(t.Hash)] = t }, `
		SELECT hash, retires_at FROM api_key_tokens
		WHERE key_id = ANY (ARRAY(SELECT id FROM api_keys WHERE environment_id = $1 AND revoked_at IS NULL))`, environment)
	return r
}

// Knows reports whether the very token that a caller came with works at a given time.
func (r *Roster) Knows(caller Caller, now time.Time) bool {
	token, key := r.tokens[caller.tokenHash], r.Key(caller.KeyID)
	return token != nil && (token.RetiresAt == nil || now.Before(*token.RetiresAt)) && key != nil && key.Live(now)
}

// May reports whether a key or a person holds scope at a given time.
func (r *Roster) May(who journal.Actor, scope Scope, now time.Time) bool {
	if member := r.members[who]; member != nil {
		return slices.Contains(personScopes[member.Role], scope)
	}
	key := r.keys[who]
	return key != nil && key.Live(now) && slices.Contains(key.Scopes, scope)
}

// Key returns nil for one that is revoked.
func (r *Roster) Key(id uuid.UUID) *Key { return r.keys[KeyActor(id)] }

// KeyNamed returns a key with this id or name, or nil.
func (r *Roster) KeyNamed(ref string) *Key {
	for _, key := range r.keys {
		if key.Name == ref || key.ID.String() == ref {
			return key
		}
	}
	return nil
}

// Person returns the address of a person or of a key's owner, or "" for a key with none.
func (r *Roster) Person(who journal.Actor) string {
	if member := r.members[who]; member != nil {
		return member.Email
	}
	if key := r.keys[who]; key != nil && key.OwnerEmail != nil {
		return *key.OwnerEmail
	}
	return ""
}

// Has reports whether someone has a role here.
func (r *Roster) Has(email string) bool { return r.member(email) != nil }

// CanDecide reports whether someone can decide, in the console or with a key of theirs.
func (r *Roster) CanDecide(email string, now time.Time) bool {
	for who := range r.keys {
		if r.Person(who) == email && r.May(who, ApprovalsDecide, now) {
			return true
		}
	}
	member := r.member(email)
	return member != nil && r.May(personActor(member.ID), ApprovalsDecide, now)
}

func (r *Roster) member(email string) *Member {
	for _, member := range r.members {
		if member.Email == email {
			return member
		}
	}
	return nil
}
