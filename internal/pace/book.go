package pace

import (
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"anlyond/internal/db"
	"anlyond/internal/egress"
)

// A Book is the paces that one transaction reads and writes, by the name of
// their secret. That transaction must hold the environment's lock. Its zero value is ready.
type Book struct {
	Paces db.Lookup[string, Pace]
	used  map[string]*Pace
}

var selectPaces = db.ByKeys("paces", "secret_name, pace", "secret_name")

// Want asks for a secret's pace to be fetched.
func (b *Book) Want(secret string) { b.Paces.Want(secret) }

// Fetch queues a read of the wanted paces.
func (b *Book) Fetch(tx *db.Tx, environment uuid.UUID) {
	type row struct {
		SecretName string
		Pace       *Pace
	}
	if secrets := b.Paces.Wanted(); len(secrets) > 0 {
		db.QueueRead(tx, func(r *row) { b.Paces.Put(r.SecretName, r.Pace) }, selectPaces, environment, secrets)
	}
}

// Of returns a fetched pace, to be changed in place, or nil if there is none.
func (b *Book) Of(secret string) *Pace {
	pace := b.Paces.Get(secret)
	if pace != nil {
		if b.used == nil {
			b.used = map[string]*Pace{}
		}
		b.used[secret] = pace
	}
	return pace
}

// Learn notes the rate that an answer states, and returns the pace. It returns
// nil, and needs nothing fetched, if the answer states none.
func (b *Book) Learn(secret string, now time.Time, rate egress.Rate) *Pace {
	if rate.PerSecond == 0 {
		return nil
	}
	if b.Paces.Get(secret) == nil {
		b.Paces.Put(secret, &Pace{}).count(now, max(0, rate.PerSecond-rate.Remaining))
	}
	pace := b.Of(secret)
	pace.PerSecond = rate.PerSecond
	pace.pause(now, rate.RetryAfter)
	return pace
}

// Save queues the paces that were used.
func (b *Book) Save(tx *db.Tx, environment uuid.UUID) {
	db.QueueRows(tx, `
		INSERT INTO paces (environment_id, secret_name, pace) SELECT $1, unnest($2::text[]), unnest($3::json[])
		ON CONFLICT (environment_id, secret_name) DO UPDATE SET pace = excluded.pace`,
		environment, slices.Collect(maps.Keys(b.used)), func(secret string) []any { return []any{secret, b.used[secret]} })
}
