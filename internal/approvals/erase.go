package approvals

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"anlyond/internal/db"
	"anlyond/internal/erasure"
)

const erasedDescription = "The contents of this request have been erased."

// FreeStandingErasure erases those that have no invocation. The others go with theirs.
var FreeStandingErasure = erasure.Walk{
	Table: "approvals", Wanted: `invocation_id = ''`, Bytes: `pg_column_size(payload) + coalesce(pg_column_size(edit), 0)`,
	Erase: func(ctx context.Context, b *erasure.Batch, ids []string) error {
		all, err := db.All[Approval](ctx, b, db.ByKeys("approvals", "id, decided_at", "id"), b.ID, ids)
		if err != nil {
			return err
		}
		due := map[string]map[string]any{}
		for _, approval := range all {
			if b.Due(approval.ID, approval.DecidedAt) {
				due[approval.ID] = map[string]any{}
			}
		}
		return Erase(ctx, b, due)
	},
}

// Erase leaves who asked and who decided, and when. It takes what is to stay of each one's payload, by its id.
func Erase(ctx context.Context, b *erasure.Batch, payloads map[string]map[string]any) error {
	if len(payloads) == 0 {
		return nil
	}
	all, err := db.All[Approval](ctx, b, db.ByKeys("approvals", "id, votes, policy, edit", "id"), b.ID, slices.Collect(maps.Keys(payloads)))
	db.QueueRows(b.Tx, `
		UPDATE approvals SET title = CASE invocation_id WHEN '' THEN '`+erasure.Word+`' ELSE title END, description = '`+erasedDescription+`',
		       context = NULL, payload = e.payload, votes = e.votes, policy = e.policy, edit = e.edit
		FROM (SELECT unnest($2::text[]), unnest($3::json[]), unnest($4::json[]), unnest($5::json[]), unnest($6::json[])) AS e (id, payload, votes, policy, edit)
		WHERE approvals.id || '' = e.id AND `+erasure.Among("approvals", "id"),
		b.ID, all, func(a Approval) []any {
			for i, vote := range a.Votes {
				a.Votes[i].Note = erasure.Note(vote.Note)
			}
			payloads[a.ID]["erased"] = true
			return []any{a.ID, payloads[a.ID], a.Votes, a.Policy.Erased(), a.Edit.Erased()}
		})
	return err
}

// Erased drops the reasons, which may quote the request. It takes nil.
func (c *Citation) Erased() *Citation {
	if c == nil {
		return nil
	}
	return &Citation{ID: c.ID, Name: c.Name, Version: c.Version, Explanation: fmt.Sprintf("The policy %q applied, and its reasons have been erased.", c.Name)}
}

// Erased keeps the digests, by which a repeat of the request as it was asked is known. It takes nil.
func (e *Edit) Erased() *Edit {
	if e == nil {
		return nil
	}
	erased := &Edit{From: jsontext.Value("{}"), To: jsontext.Value("{}"), FromDigest: e.FromDigest, BindingDigest: e.BindingDigest, By: e.By, At: e.At}
	if e.Summary != "" {
		erased.Summary = "the input"
	}
	return erased
}
