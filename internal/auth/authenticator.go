package auth

import (
	"context"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"anlyond/internal/batch"
	"anlyond/internal/db"
	"anlyond/internal/problem"
)

// A revoked key can no more than take up room for this long.
const recognitionTime = time.Second

// ErrBadKey does not say which of its causes applies, to tell a guesser nothing.
var ErrBadKey = problem.New(problem.Unauthenticated, "The API key is missing, unknown, revoked or expired.",
	"Send a valid key as `Authorization: Bearer <key>`; `anlyond keys create` makes one.")

// An Authenticator turns tokens into callers. Concurrent requests share a query.
type Authenticator struct {
	pool    *pgxpool.Pool
	lookups batch.Queue[*lookup]
	seen    sync.Map // a sighting for each token's hash
}

type sighting struct {
	caller Caller
	at     time.Time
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
	return a
}

// Recognise is Authenticate without the query, if the token was good a moment ago.
// It may have been revoked since, so nothing may be done or shown until Roster.Knows it.
func (a *Authenticator) Recognise(token string) (Caller, error) {
	hash := string(hashToken(token))
	if last, ok := a.seen.Load(hash); ok && time.Since(last.(*sighting).at) < recognitionTime {
		return last.(*sighting).caller, nil
	}
	caller, err := a.Authenticate(token)
	if err == nil {
		a.seen.Store(hash, &sighting{caller, time.Now()})
	}
	return caller, err
}

// Authenticate returns the caller that holds token, or ErrBadKey. It always asks
// the database, so a revoked key fails its next request on every replica.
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
		row.tokenHash = string(row.Hash)
		for _, l := range byHash[string(row.Hash)] {
			l.caller, l.err = row.Caller, nil
		}
	}
}
