package api

import (
	"context"
	"reflect"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"anlyond/internal/actions"
	"anlyond/internal/adapters"
	"anlyond/internal/api/wire"
	"anlyond/internal/problem"
)

func (a *API) CreateAction(ctx context.Context, r wire.CreateActionRequestObject) (wire.CreateActionResponseObject, error) {
	x := exchangeOf(ctx)
	edit, err := actionEdit(r.Body)
	if err != nil {
		return nil, err
	}
	written, err := a.Actions.Create(ctx, x.caller, x.idempotencyKey, edit)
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
	edit, err := actionEdit(r.Body)
	if err != nil {
		return nil, err
	}
	written, err := a.Actions.Update(ctx, x.caller, x.idempotencyKey, r.Ref, edit)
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
	all, err := a.Actions.List(ctx, CallerOf(ctx))
	if err != nil {
		return nil, err
	}
	return wire.ListActions200JSONResponse{Success: true, Data: present(all, wireAction)}, nil
}

func (a *API) GetAction(ctx context.Context, r wire.GetActionRequestObject) (wire.GetActionResponseObject, error) {
	action, err := a.Actions.Get(ctx, CallerOf(ctx), r.Ref)
	if err != nil {
		return nil, err
	}
	return wire.GetAction200JSONResponse{Success: true, Data: wireAction(action)}, nil
}

func (a *API) ListActionVersions(ctx context.Context, r wire.ListActionVersionsRequestObject) (wire.ListActionVersionsResponseObject, error) {
	all, err := a.Actions.Versions(ctx, CallerOf(ctx), r.Ref)
	if err != nil {
		return nil, err
	}
	return wire.ListActionVersions200JSONResponse{Success: true, Data: present(all, func(v *actions.Version) wire.ActionVersion {
		return wire.ActionVersion{
			Definition: wireDefinition(v), ID: v.VersionID, Version: v.Number, Current: v.Number == len(all), CreatedAt: v.VersionCreatedAt,
		}
	})}, nil
}

// A declaration is the fields of an action that has no adapter.
type declaration struct {
	Method      *string        `json:"method,omitzero"`
	URL         *string        `json:"urlTemplate,omitzero"`
	Headers     jsontext.Value `json:"headers,omitzero"`
	Body        jsontext.Value `json:"bodyTemplate,omitzero"`
	InputSchema jsontext.Value `json:"inputSchema,omitzero"`
	Impact      jsontext.Value `json:"impact,omitzero"`
	Verify      jsontext.Value `json:"verify,omitzero"`
}

func actionEdit(body *wire.ActionEdit) (edit actions.Edit, err error) {
	edit = actions.Edit{
		Name: body.Name, Description: body.Description, Enabled: body.Enabled,
		RequiresApproval: body.RequiresApproval, ApprovalSeconds: body.ApprovalExpiresInSeconds, HoldSeconds: body.HoldSeconds,
	}
	if adapter := body.Adapter; adapter != nil {
		edit.Adapter = &actions.Adapter{Type: adapter.Type, Config: adapter.Config, SecretName: adapter.CredentialSecret}
	}
	declared := declaration{body.Method, body.URLTemplate, body.Headers, body.BodyTemplate, body.InputSchema, body.Impact, body.Verify}
	if !valueOr(body.Governed, true) {
		if body.Impact.Kind() == '{' || body.Verify.Kind() == '{' {
			return edit, problem.Invalid("governed", "is false, which removes the impact and the verify that are given", "Leave it out.")
		}
		declared.Impact, declared.Verify = jsontext.Value("null"), jsontext.Value("null")
	}
	if !reflect.ValueOf(declared).IsZero() || body.Governed != nil {
		edit.Declaration, err = json.Marshal(declared)
	}
	return edit, err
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
	shown := wire.Definition{
		RequiresApproval:         v.RequiresApproval,
		ApprovalExpiresInSeconds: v.ApprovalSeconds,
		HoldSeconds:              v.HoldSeconds,
		Method:                   profile.Method,
		URLTemplate:              profile.URL,
		Headers:                  profile.Template.Headers,
		BodyTemplate:             profile.Template.Body,
		Impact:                   profile.Template.Impact,
		Verify:                   profile.Template.Verify,
		InputSchema:              profile.InputSchema,
		Governed:                 true,
		ReadOnly:                 profile.OnlyReads,
	}
	if v.Adapter == adapters.Declared {
		shown.Secrets = profile.SecretNames()
	} else {
		shown.Adapter = &wire.Adapter{Type: v.Adapter, Config: v.Config, CredentialSecret: v.SecretName}
	}
	return shown
}
