package api

import (
	"context"
	"maps"
	"slices"

	"anlyond/internal/actions"
	"anlyond/internal/api/wire"
)

func (a *API) ImportActions(ctx context.Context, r wire.ImportActionsRequestObject) (wire.ImportActionsResponseObject, error) {
	x, in := exchangeOf(ctx), importOf(r.Body)
	done, err := a.Actions.Import(ctx, x.caller, x.idempotencyKey, in)
	if err != nil {
		return nil, err
	}
	shown, hosts := wire.Imported{DryRun: in.DryRun}, map[string]bool{}
	for _, one := range done.Operations {
		if one.Action == nil {
			shown.Skipped = append(shown.Skipped, wire.SkippedOperation{Method: one.Method, Path: one.Path, Reason: one.Skipped})
			continue
		}
		profile := one.Action.Operation.Profile()
		created := wire.ImportedOperation{
			Name: one.Action.Name, Method: one.Method, Path: one.Path, URLTemplate: profile.URL, Warnings: one.Warnings, Governed: true,
			Impact: profile.Template.Impact, RequiresApproval: one.Action.RequiresApproval, Customized: one.Customised, ProposedVerify: one.ProposedVerify,
		}
		if !in.DryRun {
			created.Action = new(wireAction(one.Action))
		}
		shown.Created, hosts[profile.Host] = append(shown.Created, created), true
	}
	shown.SuggestedAllowedHosts = slices.Sorted(maps.Keys(hosts))
	answer := wire.ImportAnswer{Success: true, Data: shown}
	if in.DryRun {
		return wire.ImportActions200JSONResponse(answer), nil
	}
	return wire.ImportActions201JSONResponse{Body: answer, Headers: wire.ImportActions201ResponseHeaders{XIdempotentReplay: replayHeader(done.Replayed, "true")}}, nil
}

func importOf(body *wire.ImportRequest) actions.Import {
	in := actions.Import{
		Spec: body.Spec, BaseURL: valueOr(body.BaseURL, ""), Only: valueOr(body.Only, nil), RequiresApproval: body.RequiresApproval,
		Uncounted: !valueOr(body.Governed, true), DryRun: valueOr(body.DryRun, false), Operations: map[string]actions.Choice{},
	}
	if auth := body.Auth; auth != nil {
		in.Auth = &actions.ImportAuth{Header: auth.HeaderName, Secret: auth.SecretName, Value: valueOr(auth.ValueTemplate, "")}
	}
	for key, choice := range valueOr(body.Operations, nil) {
		in.Operations[key] = actions.Choice{RequiresApproval: choice.RequiresApproval, Impact: choice.Impact}
	}
	return in
}
