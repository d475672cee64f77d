package api

import (
	"context"

	"anlyond/internal/api/wire"
	"anlyond/internal/auth"
	"anlyond/internal/environments"
)

func (a *API) GetIdentity(ctx context.Context, _ wire.GetIdentityRequestObject) (wire.GetIdentityResponseObject, error) {
	caller := CallerOf(ctx)
	return wire.GetIdentity200JSONResponse{Success: true, Data: wire.Identity{
		CredentialType: caller.Actor().Type,
		APIKeyID:       caller.KeyID,
		WorkspaceID:    caller.WorkspaceID,
		EnvironmentID:  caller.EnvironmentID,
		Scopes:         present(caller.Scopes, func(s *auth.Scope) string { return string(*s) }),
		ExpiresAt:      caller.ExpiresAt,
	}}, nil
}

func (a *API) GetEnvironment(ctx context.Context, _ wire.GetEnvironmentRequestObject) (wire.GetEnvironmentResponseObject, error) {
	answer, err := environmentAnswer(environments.Get(ctx, a.Pool, CallerOf(ctx).EnvironmentID))
	return wire.GetEnvironment200JSONResponse(answer), err
}

func (a *API) Halt(ctx context.Context, r wire.HaltRequestObject) (wire.HaltResponseObject, error) {
	answer, err := environmentAnswer(a.Invocations.Halt(ctx, CallerOf(ctx), r.Body.Reason))
	return wire.Halt200JSONResponse(answer), err
}

func (a *API) Resume(ctx context.Context, _ wire.ResumeRequestObject) (wire.ResumeResponseObject, error) {
	answer, err := environmentAnswer(a.Invocations.Resume(ctx, CallerOf(ctx)))
	return wire.Resume200JSONResponse(answer), err
}

func environmentAnswer(e *environments.Environment, err error) (wire.EnvironmentAnswer, error) {
	if err != nil {
		return wire.EnvironmentAnswer{}, err
	}
	return wire.EnvironmentAnswer{Success: true, Data: wire.Environment{
		ID:           e.ID,
		Name:         e.Slug,
		Slug:         e.Slug,
		Kind:         wire.EnvironmentKind(e.Kind),
		IsDefault:    e.Slug == environments.Default,
		Halted:       e.HaltedAt != nil,
		HaltedAt:     e.HaltedAt,
		HaltedReason: e.HaltedReason,
		CreatedAt:    e.CreatedAt,
		UpdatedAt:    e.UpdatedAt,
	}}, nil
}
