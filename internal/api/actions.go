package api

import (
	"context"

	"anlyond/internal/actions"
	"anlyond/internal/api/wire"
)

func (a *API) CreateAction(ctx context.Context, r wire.CreateActionRequestObject) (wire.CreateActionResponseObject, error) {
	x := exchangeOf(ctx)
	written, err := a.Actions.Create(ctx, x.caller, x.idempotencyKey, actionEdit(r.Body))
	if err != nil {
		return nil, err
	}
	return wire.CreateAction201JSONResponse{
		Body:    wire.ActionAnswer{Success: true, Data: wireAction(written.Action)},
		Headers: wire.CreateAction201ResponseHeaders{XIdempotentReplay: replayHeader(written.Replayed, "true")},
	}, nil
}

func (a *API) UpdateAction(ctx context.Context, r wire.UpdateActionRequestObject) (wire.UpdateActionResponseObject, error) {
	x := exchangeOf(ctx)
	written, err := a.Actions.Update(ctx, x.caller, x.idempotencyKey, r.Ref, actionEdit(r.Body))
	if err != nil {
		return nil, err
	}
	return wire.UpdateAction200JSONResponse{
		Body:    wire.ActionAnswer{Success: true, Data: wireAction(written.Action)},
		Headers: wire.UpdateAction200ResponseHeaders{XIdempotentReplay: replayHeader(written.Replayed, "true")},
	}, nil
}

func (a *API) DeleteAction(ctx context.Context, r wire.DeleteActionRequestObject) (wire.DeleteActionResponseObject, error) {
	x := exchangeOf(ctx)
	written, err := a.Actions.Delete(ctx, x.caller, x.idempotencyKey, r.Ref)
	return wire.DeleteAction200JSONResponse{
		Body:    deleted,
		Headers: wire.DeleteAction200ResponseHeaders{XIdempotentReplay: replayHeader(written.Replayed, "true")},
	}, err
}

func (a *API) ListActions(ctx context.Context, _ wire.ListActionsRequestObject) (wire.ListActionsResponseObject, error) {
	all, err := a.Actions.List(ctx, callerOf(ctx))
	if err != nil {
		return nil, err
	}
	return wire.ListActions200JSONResponse{Success: true, Data: present(all, wireAction)}, nil
}

func (a *API) GetAction(ctx context.Context, r wire.GetActionRequestObject) (wire.GetActionResponseObject, error) {
	action, err := a.Actions.Get(ctx, callerOf(ctx), r.Ref)
	if err != nil {
		return nil, err
	}
	return wire.GetAction200JSONResponse{Success: true, Data: wireAction(action)}, nil
}

func (a *API) ListActionVersions(ctx context.Context, r wire.ListActionVersionsRequestObject) (wire.ListActionVersionsResponseObject, error) {
	all, err := a.Actions.Versions(ctx, callerOf(ctx), r.Ref)
	if err != nil {
		return nil, err
	}
	return wire.ListActionVersions200JSONResponse{Success: true, Data: present(all, func(v *actions.Version) wire.ActionVersion {
		return wire.ActionVersion{
			Definition: wireDefinition(v), ID: v.VersionID, Version: v.Number, Current: v.Number == len(all), CreatedAt: v.VersionCreatedAt,
		}
	})}, nil
}

func actionEdit(body *wire.ActionEdit) actions.Edit {
	edit := actions.Edit{
		Name: body.Name, Description: body.Description, Enabled: body.Enabled,
		RequiresApproval: body.RequiresApproval, ApprovalSeconds: body.ApprovalExpiresInSeconds, HoldSeconds: body.HoldSeconds,
	}
	if adapter := body.Adapter; adapter != nil {
		edit.Adapter = &actions.Adapter{Type: adapter.Type, Config: adapter.Config, SecretName: adapter.CredentialSecret}
	}
	return edit
}

func wireAction(action *actions.Action) wire.Action {
	return wire.Action{
		Definition:       wireDefinition(&action.Version),
		ID:               action.ID,
		Name:             action.Name,
		Description:      action.Description,
		Enabled:          action.Enabled,
		CurrentVersionID: action.VersionID,
		EnvironmentID:    action.EnvironmentID,
		CreatedAt:        action.CreatedAt,
		UpdatedAt:        action.UpdatedAt,
	}
}

func wireDefinition(v *actions.Version) wire.Definition {
	profile := v.Operation.Profile()
	return wire.Definition{
		Adapter:                  wire.Adapter{Type: v.Adapter, Config: v.Config, CredentialSecret: v.SecretName},
		RequiresApproval:         v.RequiresApproval,
		ApprovalExpiresInSeconds: v.ApprovalSeconds,
		HoldSeconds:              v.HoldSeconds,
		Method:                   profile.Method,
		URLTemplate:              profile.URL(),
		InputSchema:              profile.InputSchema,
		Governed:                 true,
	}
}
