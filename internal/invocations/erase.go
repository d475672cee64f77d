package invocations

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"anlyond/internal/adapters"
	"anlyond/internal/approvals"
	"anlyond/internal/db"
	"anlyond/internal/erasure"
	"anlyond/internal/limits"
	"anlyond/internal/previews"
	"anlyond/internal/problem"
	"anlyond/internal/receipts"
)

// Erasure returns the passes that erase old invocations, and all that hangs on them. None changes a state.
func Erasure() []erasure.Pass {
	walk := erasure.Walk{
		Table: "invocations", Wanted: `erased_at IS NULL`, Erase: eraseAll,
		Bytes: `pg_column_size(request) + coalesce(pg_column_size(edit), 0) + coalesce(pg_column_size(response_body), 0)`,
	}
	return slices.Concat(walk.Passes(), approvals.FreeStandingErasure.Passes(), []erasure.Pass{limits.Erasure(revisableHolds)})
}

// Erased reports whether the invocation has lost its contents.
func (inv *Invocation) Erased() bool { return inv.ErasedAt != nil }

// revisableHolds returns those that rest on an operator's word, which a lookup may yet overturn. The order picks the index invocations_in_doubt.
func revisableHolds(ctx context.Context, q db.Querier, environment uuid.UUID) (holds []limits.Hold, err error) {
	resolved, err := db.All[Invocation](ctx, q, `
		SELECT holds FROM invocations WHERE reason = 'resolved_by_operator' AND erased_at IS NULL AND environment_id = $1
		ORDER BY substring(request_digest FOR 12)`, environment)
	for _, inv := range resolved {
		holds = append(holds, inv.Holds...)
	}
	return holds, err
}

func eraseAll(ctx context.Context, b *erasure.Batch, ids []string) error {
	all, err := db.All[Invocation](ctx, b, db.ByKeys("invocations", `id, action_id, action_name, adapter, request_digest, salt, target, approval_id,
		state, reason, explanation, decision, attempts, holds, provider_reference, completed_at, recovery, lineage, edit, erased_at`, "id"), b.ID, ids)
	if err != nil {
		return err
	}
	due := slices.DeleteFunc(all, func(inv Invocation) bool { return inv.Erased() || !b.Due(inv.ID, inv.endedAt(b.Now)) })
	var erased, unreferenced, used []string
	payloads := map[string]map[string]any{}
	for i := range due {
		inv := &due[i]
		inv.erase()
		if erased = append(erased, inv.ID); inv.hasRevealingReference() {
			unreferenced = append(unreferenced, inv.ID)
		}
		if inv.Lineage.PreviewID != "" {
			used = append(used, inv.Lineage.PreviewID)
		}
		if inv.ApprovalID != nil {
			payloads[*inv.ApprovalID] = map[string]any{
				"invocationId": inv.ID, "effectId": inv.EffectID(), "environmentId": b.ID, "actionId": inv.ActionID, "actionName": inv.ActionName,
				"bindingDigest": inv.BindingDigest(), "input": struct{}{},
			}
		}
	}
	// Joining on an expression keeps the planner from any index on the id.
	db.QueueRows(b.Tx, `
		UPDATE invocations SET erased_at = now(), request = '{}', context = NULL, response_body = NULL,
		       (target, explanation, decision, attempts, holds, provider_reference, recovery, edit) =
		       (e.target, e.explanation, e.decision, e.attempts, e.holds, e.reference, e.recovery, e.edit)
		FROM (SELECT unnest($2::text[]), unnest($3::json[]), unnest($4::text[]), unnest($5::json[]), unnest($6::json[]), unnest($7::json[]),
		             unnest($8::text[]), unnest($9::json[]), unnest($10::json[])) AS e (id, target, explanation, decision, attempts, holds, reference, recovery, edit)
		WHERE invocations.id || '' = e.id AND `+erasure.Among("invocations", "id"),
		b.ID, due, func(inv Invocation) []any {
			return []any{inv.ID, inv.Target, inv.Explanation, inv.Decision, inv.Attempts, inv.Holds, inv.ProviderReference, inv.Recovery, inv.Edit}
		})
	receipts.Erase(b, erased, unreferenced)
	previews.Erase(b, used)
	return approvals.Erase(ctx, b, payloads)
}

// endedAt is nil while anything may still need the contents.
func (inv *Invocation) endedAt(now time.Time) *time.Time {
	if inv.open() || inv.Recovery.LookingSince != nil {
		return nil
	}
	bySubject := slices.ContainsFunc(inv.Holds, func(hold limits.Hold) bool { return hold.Subject != "" && hold.PeriodKey != string(limits.Total) })
	if bySubject && inv.mayYetCount() && now.Sub(*inv.CompletedAt) < limits.LongestPeriod {
		return nil
	}
	return inv.CompletedAt
}

// mayYetCount reports whether a provider's webhook, which needs no contents, could still make it take capacity.
func (inv *Invocation) mayYetCount() bool { return inv.State == Failed && inv.InDoubt() }

// hasRevealingReference is true of a declared action, whose reference may be an address made from the input.
func (inv *Invocation) hasRevealingReference() bool { return inv.Adapter == adapters.Declared }

func (inv *Invocation) erase() {
	inv.Target = adapters.Target{
		Account: inv.Target.Account, ResourceType: inv.Target.ResourceType, Pin: inv.Target.Pin,
		ResourceID: erasure.Word, ResourceKey: erasure.Word, Title: erasure.Word, Audience: erasure.Word,
	}
	inv.Explanation, inv.Edit = inv.bareExplanation(), inv.Edit.Erased()
	if decision := inv.Decision; decision != nil {
		decision.Note, decision.Policy = erasure.Note(decision.Note), decision.Policy.Erased()
	}
	for i, attempt := range inv.Attempts {
		inv.Attempts[i].Error = erasure.Text(attempt.Error)
	}
	for i, hold := range inv.Holds {
		if hold.PeriodKey != string(limits.Total) || !inv.mayYetCount() {
			inv.Holds[i].Subject = erasure.Text(hold.Subject)
		}
	}
	if inv.ProviderReference != nil && inv.hasRevealingReference() {
		inv.ProviderReference = new("")
	}
	inv.Recovery.Memo, inv.Recovery.Cursor = "", ""
	if resolution := inv.Recovery.Resolution; resolution != nil {
		resolution.Reason, resolution.ExternalReference = erasure.Word, erasure.Note(resolution.ExternalReference)
	}
}

// bareExplanations stand in for clauses that may quote a person, a provider or a request.
var bareExplanations = map[string]string{
	string(adapters.Differs):    "its record differs from the request",
	string(adapters.NotCarried): "it reported that it did not carry all of it out",
	string(adapters.Undone):     "the provider's record shows that it failed",
	reasonRejected:              "the provider rejected it",
	reasonUnavailable:           "the provider did not take it",
	reasonUnwritten:             "it was stopped before any write",
	reasonReadFailed:            "no usable answer came",
	reasonCancelled:             "it was cancelled",
	"approval_denied":           "it was denied",
	"approval_expired":          "nobody approved it before it expired",
	"impact_limit_exceeded":     "a limit had no room for it",
}

func (inv *Invocation) bareExplanation() string {
	switch {
	case inv.Explanation == "" || inv.Reason == reasonResolved:
		return inv.Explanation
	case inv.State == Acknowledged:
		return cmp.Or(bareExplanations[inv.Reason], "its record has not confirmed it")
	default:
		return cmp.Or(bareExplanations[inv.Reason], "a check refused it ("+inv.Reason+")")
	}
}

func erasedConflict(inv *Invocation, consequence string) *problem.Error {
	return conflict(inv, "This invocation's contents have been erased, so "+consequence+".", "Its grade stands. For more, look at the provider.")
}
