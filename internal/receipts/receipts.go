// Package receipts holds what a grade rests on. Evidence is only ever added to, or erased of its words.
package receipts

import (
	"context"
	"time"

	"github.com/google/uuid"

	"anlyond/internal/db"
	"anlyond/internal/erasure"
	"anlyond/internal/journal"
)

// A Grade says how much is known of an invocation's effect, and never more
// than its evidence shows.
type Grade string

// The grades. Failed, Refused and Denied each mean that provably nothing happened.
const (
	Pending      Grade = "pending"
	Confirmed    Grade = "confirmed"
	Acknowledged Grade = "acknowledged"
	Unknown      Grade = "unknown"
	Failed       Grade = "failed"
	Refused      Grade = "refused"
	Denied       Grade = "denied"
)

// A Source is where a piece of evidence comes from.
type Source string

// The sources.
const (
	System           Source = "system"
	ProviderResponse Source = "provider_response"
	ProviderLookup   Source = "provider_lookup"
	ProviderWebhook  Source = "provider_webhook"
	OperatorNote     Source = "operator_note"
	ManualResolution Source = "manual_resolution"
)

// Evidence is one observation about an invocation.
type Evidence struct {
	ID           uuid.UUID
	InvocationID string
	Source       Source
	journal.Actor
	// ImpliedOutcome is the wire's outcome that this alone points to, if any.
	ImpliedOutcome string
	// ProviderID is the provider's id for the effect, if this names one.
	ProviderID string
	Summary    string
	Details    map[string]any
	ObservedAt time.Time
	RecordedAt time.Time
}

// Append queues evidence on tx, in order.
func Append(tx *db.Tx, environment uuid.UUID, now time.Time, evidence []Evidence) {
	db.QueueRows(tx, `
		INSERT INTO evidence (environment_id, invocation_id, id, source, implied_outcome, provider_id, summary, details,
		                      observed_at, recorded_at, actor_type, actor_id)
		SELECT $1, unnest($2::text[]), unnest($3::uuid[]), unnest($4::text[]), unnest($5::text[]), unnest($6::text[]), unnest($7::text[]),
			unnest($8::json[]), unnest($9::timestamptz[]), unnest($10::timestamptz[]), unnest($11::text[]), unnest($12::text[])`,
		environment, evidence, func(e Evidence) []any {
			if e.Details == nil {
				e.Details = map[string]any{}
			}
			// Version 7 ids rise within a process, which orders the evidence of one commit.
			return []any{
				e.InvocationID, uuid.Must(uuid.NewV7()), e.Source, e.ImpliedOutcome, e.ProviderID, e.Summary, e.Details,
				e.ObservedAt, now, e.Type, e.Actor.ID,
			}
		})
}

// Erase leaves of some invocations' evidence its source, time and outcome. Those that are unreferenced also lose the provider's id.
func Erase(b *erasure.Batch, invocationIDs, unreferenced []string) {
	b.Queue(`
		UPDATE evidence SET summary = $4, details = '{}', provider_id = CASE WHEN invocation_id = ANY ($3) THEN '' ELSE provider_id END
		WHERE `+erasure.Among("evidence", "invocation_id"), b.ID, invocationIDs, unreferenced, erasure.Word)
}

// Of returns an invocation's evidence, oldest first.
func Of(ctx context.Context, q db.Querier, environment uuid.UUID, invocationID string) ([]Evidence, error) {
	return db.All[Evidence](ctx, q, `
		SELECT id, invocation_id, source, implied_outcome, provider_id, summary, details, observed_at, recorded_at, actor_type, actor_id FROM evidence
		WHERE environment_id = $1 AND invocation_id = $2 ORDER BY recorded_at, id`, environment, invocationID)
}
