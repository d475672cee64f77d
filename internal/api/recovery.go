package api

import (
	"cmp"
	"context"

	"anlyond/internal/adapters"
	"anlyond/internal/api/wire"
	"anlyond/internal/invocations"
	"anlyond/internal/problem"
)

func (a *API) ReconcileEffect(ctx context.Context, r wire.ReconcileEffectRequestObject) (wire.ReconcileEffectResponseObject, error) {
	answer, replay, err := a.changeEffect(ctx, r.ID, a.Invocations.Reconcile)
	return wire.ReconcileEffect200JSONResponse{Body: answer, Headers: wire.ReconcileEffect200ResponseHeaders{XIdempotentReplay: replay}}, err
}

func (a *API) ReplayEffect(ctx context.Context, r wire.ReplayEffectRequestObject) (wire.ReplayEffectResponseObject, error) {
	answer, replay, err := a.changeEffect(ctx, r.ID, a.Invocations.Replay)
	return wire.ReplayEffect200JSONResponse{Body: answer, Headers: wire.ReplayEffect200ResponseHeaders{XIdempotentReplay: replay}}, err
}

func (a *API) AddEffectNote(ctx context.Context, r wire.AddEffectNoteRequestObject) (wire.AddEffectNoteResponseObject, error) {
	answer, replay, err := a.changeEffect(ctx, r.ID, func(ctx context.Context, target invocations.Target) (invocations.Receipt, error) {
		return a.Invocations.AddNote(ctx, target, r.Body.Note)
	})
	return wire.AddEffectNote201JSONResponse{Body: answer, Headers: wire.AddEffectNote201ResponseHeaders{XIdempotentReplay: replay}}, err
}

func (a *API) ResolveEffect(ctx context.Context, r wire.ResolveEffectRequestObject) (wire.ResolveEffectResponseObject, error) {
	body := r.Body
	ruling, err := invocations.NewRuling(string(body.Outcome), "reason", body.Reason, body.ExternalReference)
	if body.PartialEffect != nil && !body.PartialEffect.Valid() {
		err = cmp.Or[error](err, problem.Invalid("partialEffect", "is not none", "Leave it out: this write happens whole or not at all. If you cannot tell which, add a note."))
	}
	if err != nil {
		return nil, err
	}
	for _, quantity := range valueOr(body.ActualImpact, nil) {
		ruling.Impact = append(ruling.Impact, adapters.Quantity{Dimension: quantity.Dimension, Currency: valueOr(quantity.Currency, ""), Amount: quantity.Amount})
	}
	answer, replay, err := a.changeEffect(ctx, r.ID, func(ctx context.Context, target invocations.Target) (invocations.Receipt, error) {
		return a.Invocations.Resolve(ctx, target, ruling)
	})
	return wire.ResolveEffect200JSONResponse{Body: answer, Headers: wire.ResolveEffect200ResponseHeaders{XIdempotentReplay: replay}}, err
}

func (a *API) ResolveInvocation(ctx context.Context, r wire.ResolveInvocationRequestObject) (wire.ResolveInvocationResponseObject, error) {
	ruling, err := invocations.NewRuling(string(r.Body.Outcome), "evidence", r.Body.Evidence, r.Body.ExternalReference)
	if err != nil {
		return nil, err
	}
	answer, replay, err := invocationAnswer(a.Invocations.Resolve(ctx, targetOf(ctx, r.ID), ruling))
	return wire.ResolveInvocation200JSONResponse{Body: answer, Headers: wire.ResolveInvocation200ResponseHeaders{XIdempotentReplay: replay}}, err
}

func (a *API) CancelInvocation(ctx context.Context, r wire.CancelInvocationRequestObject) (wire.CancelInvocationResponseObject, error) {
	answer, replay, err := invocationAnswer(a.Invocations.Cancel(ctx, targetOf(ctx, r.ID)))
	return wire.CancelInvocation200JSONResponse{Body: answer, Headers: wire.CancelInvocation200ResponseHeaders{XIdempotentReplay: replay}}, err
}

func targetOf(ctx context.Context, id string) invocations.Target {
	x := exchangeOf(ctx)
	return invocations.Target{Caller: x.caller, IdempotencyKey: x.idempotencyKey, ID: id}
}

func invocationAnswer(receipt invocations.Receipt, err error) (answer wire.InvocationAnswer, replay *string, _ error) {
	if err != nil {
		return answer, nil, err
	}
	return wire.InvocationAnswer{Success: true, Data: wireInvocation(receipt.Invocation)}, replayHeader(receipt.Repeat, "true"), nil
}

func (a *API) changeEffect(ctx context.Context, id string,
	change func(context.Context, invocations.Target) (invocations.Receipt, error),
) (answer wire.EffectAnswer, replay *string, err error) {
	receipt, err := change(ctx, targetOf(ctx, id))
	if err != nil {
		return answer, nil, err
	}
	exchangeOf(ctx).invocationID = receipt.ID
	answer, err = effectAnswer(a.Invocations.EffectOf(ctx, receipt))
	return answer, replayHeader(receipt.Repeat, "true"), err
}

func wireResolution(resolution *invocations.Resolution) *wire.Resolution {
	if resolution == nil {
		return nil
	}
	shown := &wire.Resolution{
		Outcome: wire.RulingFailed, Evidence: resolution.Reason, ExternalReference: resolution.ExternalReference,
		ResolvedBy: wireActor(resolution.By), ResolvedAt: resolution.At,
	}
	if resolution.Succeeded {
		shown.Outcome = wire.RulingSucceeded
	}
	return shown
}
