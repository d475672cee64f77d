// Package idempotency remembers what each Idempotency-Key did.
//
// A key is saved in the transaction that does the work, under the environment's
// lock. So there is no half-done state to clean up: a repeat finds either the
// whole result or nothing, and a request that fails leaves its key free.
package idempotency

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"anlyond/internal/db"
	"anlyond/internal/environments"
	"anlyond/internal/problem"
)

// Retention is how long a key is kept, unless it is an invoke's, which stays for good.
const Retention = 24 * time.Hour

// A Key is a caller's Idempotency-Key with a digest of the request that carried
// it. The zero Key stands for a request that had none.
type Key struct {
	Value       string
	Fingerprint []byte
}

type record struct {
	Key         string
	Fingerprint []byte
	Result      string
	ExpiresAt   *time.Time
}

var selectUnexpired = db.ByKeys("idempotency_keys", "key, fingerprint, result, expires_at", "key") + ` WHERE expires_at IS NULL OR now() < expires_at`

// Records is the keys that one transaction reads and writes. Its zero value is ready.
type Records struct {
	known db.Lookup[string, record]
	added []*record
}

// Want asks for key to be fetched. Once it is, Want returns its result, if any.
func (r *Records) Want(key Key) (result string) {
	if key.Value == "" {
		return ""
	}
	if found := r.known.Want(key.Value); found != nil {
		return found.Result
	}
	return ""
}

// Fetch queues a read of the wanted keys.
func (r *Records) Fetch(tx *db.Tx, environment uuid.UUID) {
	if keys := r.known.Wanted(); len(keys) > 0 {
		db.QueueRead(tx, func(found *record) { r.known.Put(found.Key, found) }, selectUnexpired, environment, keys)
	}
}

// GuessNew stands in for Fetch, and has tx fail if a wanted key is known.
func (r *Records) GuessNew(tx *db.Tx, environment uuid.UUID) {
	db.GuessAbsent(tx, &r.known, selectUnexpired, environment)
}

// Result returns what key did before, or "" if it is new. It fails if the key
// came with another request.
func (r *Records) Result(key Key) (string, error) {
	if key.Value == "" {
		return "", nil
	}
	switch found := r.known.Get(key.Value); {
	case found == nil:
		return "", nil
	case !bytes.Equal(found.Fingerprint, key.Fingerprint):
		return "", problem.New(problem.IdempotencyKeyReuse, "This Idempotency-Key came with a different request or API key before.",
			"Repeat that request exactly, or use a new Idempotency-Key.").With("field", "Idempotency-Key")
	default:
		return found.Result, nil
	}
}

// Add remembers what key did, until expiresAt or, if that is nil, for good. It replaces what key did before.
func (r *Records) Add(key Key, result string, expiresAt *time.Time) {
	if key.Value == "" {
		return
	}
	added := r.known.Put(key.Value, &record{})
	*added = record{key.Value, key.Fingerprint, result, expiresAt}
	if !slices.Contains(r.added, added) {
		r.added = append(r.added, added)
	}
}

// Save queues the added keys. Each may replace one that has expired.
func (r *Records) Save(tx *db.Tx, environment uuid.UUID) {
	db.QueueRows(tx, `
		INSERT INTO idempotency_keys (environment_id, key, fingerprint, result, expires_at)
		SELECT $1, unnest($2::text[]), unnest($3::bytea[]), unnest($4::text[]), unnest($5::timestamptz[])
		ON CONFLICT (environment_id, key) DO UPDATE
		SET fingerprint = excluded.fingerprint, result = excluded.result, expires_at = excluded.expires_at`,
		environment, r.added, func(added *record) []any {
			return []any{added.Key, added.Fingerprint, added.Result, added.ExpiresAt}
		})
}

// Once runs work within a change of configuration, unless key has done so
// already. Then it returns what work returned that time.
func Once[T any](ctx context.Context, change *environments.Change, key Key, work func() (T, error)) (result T, replayed bool, err error) {
	var records Records
	records.Want(key)
	records.Fetch(change.Tx, change.ID)
	if err := change.Flush(ctx); err != nil {
		return result, false, err
	}
	earlier, err := records.Result(key)
	if err != nil {
		return result, false, err
	}
	if earlier != "" {
		err = json.Unmarshal([]byte(earlier), &result)
		return result, true, err
	}
	if result, err = work(); err != nil {
		return result, false, err
	}
	encoded, err := json.Marshal(result)
	records.Add(key, string(encoded), new(change.Now.Add(Retention)))
	records.Save(change.Tx, change.ID)
	return result, false, err
}

// Purge deletes the keys that have expired.
func Purge(ctx context.Context, q db.Querier) error {
	return db.Purge(ctx, q, "idempotency_keys", `expires_at < now()`)
}
