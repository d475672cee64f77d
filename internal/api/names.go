package api

import (
	"context"

	"anlyond/internal/api/wire"
	"anlyond/internal/auth"
	"anlyond/internal/journal"
)

// nameActors tells a decider who asked and who has voted. An agent has no need to know, and its polls are spared the query.
func (a *API) nameActors(ctx context.Context, approvals []wire.Approval) error {
	caller := CallerOf(ctx)
	if !caller.May(auth.ApprovalsDecide) || len(approvals) == 0 {
		return nil
	}
	var shown []*wire.Actor
	for i := range approvals {
		approval := &approvals[i]
		shown = append(shown, &approval.RequestedBy)
		for j := range approval.Votes {
			shown = append(shown, &approval.Votes[j].DecidedBy)
		}
		if approval.DecidedBy != nil {
			shown = append(shown, approval.DecidedBy)
		}
		if approval.Edit != nil {
			shown = append(shown, &approval.Edit.EditedBy)
		}
	}
	actors := make([]journal.Actor, len(shown))
	for i, actor := range shown {
		actors[i] = journal.Actor{Type: actor.Type, ID: valueOr(actor.ID, "")}
	}
	names, err := auth.Names(ctx, a.Pool, caller, actors...)
	for i, actor := range shown {
		actor.DisplayName = orNull(names[actors[i]])
	}
	return err
}
