// Package previews keeps what a request would do, so that an invocation can be
// bound to just that. A preview reserves nothing, and serves one invocation.
package previews

import (
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"anlyond/internal/adapters"
	"anlyond/internal/db"
	"anlyond/internal/erasure"
	"anlyond/internal/limits"
)

// A Preview is one normalised request, under one version of its action.
type Preview struct {
	ID              string
	ActionID        string
	ActionName      string
	ActionVersionID string
	Adapter         string
	// Request can be large, and a Shelf does not fetch it.
	Request       jsontext.Value
	RequestDigest []byte
	Salt          []byte
	Target        adapters.Target
	Impact        []adapters.Quantity
	Outlook       Outlook
	Supersedes    *string
	InvocationID  *string
	ExpiresAt     time.Time
	CreatedAt     time.Time
}

// An Outlook is how the limits stood when a preview was made. It is stored as JSON.
type Outlook struct {
	Allowances []limits.Forecast `json:"allowances"`
	// Unbounded is why a limit that applies cannot count it, if so.
	Unbounded string `json:"unbounded,omitempty"`
}

const lightColumns = `id, action_id, action_name, action_version_id, adapter, request_digest, salt, target, impact, outlook,
	supersedes, invocation_id, expires_at, created_at`

// Find returns one, whole.
func Find(ctx context.Context, q db.Querier, environment uuid.UUID, id string) (*Preview, error) {
	return db.Find[Preview](ctx, q, "preview", id, `SELECT request, `+lightColumns+` FROM previews WHERE environment_id = $1 AND id = $2`, environment, id)
}

// Purge deletes those that expired unused over a week ago.
func Purge(ctx context.Context, q db.Querier) error {
	return db.Purge(ctx, q, "previews", `invocation_id IS NULL AND expires_at < now() - interval '7 days'`)
}

// Erase deletes some that were used, since a preview is nothing but contents.
func Erase(b *erasure.Batch, ids []string) {
	b.Queue(`DELETE FROM previews WHERE `+erasure.Among("previews", "id"), b.ID, ids)
}

// A Shelf is the previews that one transaction reads and writes. That
// transaction must hold the environment's lock. Its zero value is ready.
type Shelf struct {
	db.Lookup[string, Preview]
	added, used []*Preview
}

var selectByID = db.ByKeys("previews", lightColumns, "id")

// Fetch queues a read of the wanted previews.
func (s *Shelf) Fetch(tx *db.Tx, environment uuid.UUID) {
	if ids := s.Wanted(); len(ids) > 0 {
		db.QueueRead(tx, func(p *Preview) { s.Put(p.ID, p) }, selectByID, environment, ids)
	}
}

// Add has a new preview saved.
func (s *Shelf) Add(p *Preview) { s.added = append(s.added, s.Put(p.ID, p)) }

// Use binds a preview to its invocation.
func (s *Shelf) Use(p *Preview, invocationID string) {
	p.InvocationID, s.used = &invocationID, append(s.used, p)
}

// Save queues the changes.
func (s *Shelf) Save(tx *db.Tx, environment uuid.UUID) {
	for _, p := range s.added {
		tx.Queue(`INSERT INTO previews (environment_id, request, `+lightColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, NULL, $14, $15)`,
			environment, p.Request, p.ID, p.ActionID, p.ActionName, p.ActionVersionID, p.Adapter, p.RequestDigest, p.Salt, p.Target, p.Impact, p.Outlook,
			p.Supersedes, p.ExpiresAt, p.CreatedAt)
	}
	for _, p := range s.used {
		tx.Queue(`UPDATE previews SET invocation_id = $3 WHERE environment_id = $1 AND id = $2`, environment, p.ID, p.InvocationID)
	}
}
