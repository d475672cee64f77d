package api

import (
	"cmp"
	"context"
	"fmt"

	"anlyond/internal/api/wire"
	"anlyond/internal/approvals"
	"anlyond/internal/invocations"
)

func (a *API) Invoke(ctx context.Context, r wire.InvokeRequestObject) (wire.InvokeResponseObject, error) {
	x := exchangeOf(ctx)
	ask := invocations.Ask{
		Action: r.Ref, Input: r.Body.Input, Context: r.Body.Context, OperationKey: r.Body.OperationKey, IdempotencyKey: x.idempotencyKey,
		RetryOf: r.Body.RetryOf, PreviewID: r.Body.PreviewID, Compensates: r.Body.Compensates,
	}
	for _, dependency := range valueOr(r.Body.DependsOn, nil) {
		ask.DependsOn = append(ask.DependsOn, invocations.Dependency{ID: dependency.Effect, Outcome: string(dependency.Outcome)})
	}
	receipt, err := a.Invocations.Invoke(ctx, x.caller, ask)
	if err != nil {
		return nil, err
	}
	x.invocationID = receipt.ID
	answer := wire.InvocationAnswer{Success: true, Data: wireInvocation(receipt.Invocation)}
	replay := replayHeader(receipt.Repeat, "current-state")
	if answer.Data.PendingApproval {
		return wire.Invoke202JSONResponse{Body: answer, Headers: wire.Invoke202ResponseHeaders{XIdempotentReplay: replay}}, nil
	}
	return wire.Invoke200JSONResponse{Body: answer, Headers: wire.Invoke200ResponseHeaders{XIdempotentReplay: replay}}, nil
}

func (a *API) GetInvocation(ctx context.Context, r wire.GetInvocationRequestObject) (wire.GetInvocationResponseObject, error) {
	return polledInvocation(a.Invocations.Get(ctx, CallerOf(ctx), r.ID, waitOf(r.Params.WaitSeconds)))
}

// polledInvocation keeps a large value out of the frame that waits, which halves each poll's stack.
//
//go:noinline
func polledInvocation(inv *invocations.Invocation, err error) (wire.GetInvocationResponseObject, error) {
	if err != nil {
		return nil, err
	}
	return wire.GetInvocation200JSONResponse{Success: true, Data: wireInvocation(inv)}, nil
}

func (a *API) ListInvocations(ctx context.Context, r wire.ListInvocationsRequestObject) (wire.ListInvocationsResponseObject, error) {
	answer, err := a.listInvocations(ctx, r.Params)
	return wire.ListInvocations200JSONResponse(answer), err
}

func (a *API) ListActionInvocations(ctx context.Context, r wire.ListActionInvocationsRequestObject) (wire.ListActionInvocationsResponseObject, error) {
	answer, err := a.listInvocations(ctx, wire.ListInvocationsParams{Action: &r.Ref, Status: r.Params.Status, Limit: r.Params.Limit, Offset: r.Params.Offset})
	return wire.ListActionInvocations200JSONResponse(answer), err
}

func (a *API) listInvocations(ctx context.Context, params wire.ListInvocationsParams) (wire.InvocationPage, error) {
	page, err := pageOf(params.Limit, params.Offset)
	if err := cmp.Or(err, checkWord("status", params.Status)); err != nil {
		return wire.InvocationPage{}, err
	}
	filter := invocations.Filter{Action: valueOr(params.Action, ""), View: invocations.View{Status: string(valueOr(params.Status, ""))}}
	rows, total, err := a.Invocations.List(ctx, CallerOf(ctx), filter, page)
	return wire.InvocationPage{Success: true, Data: present(rows, wireInvocation), Pagination: pagination(page, total)}, err
}

func wireInvocation(inv *invocations.Invocation) wire.Invocation {
	view := inv.State.View()
	shown := wire.Invocation{
		ID:              inv.ID,
		EffectID:        inv.EffectID(),
		ActionName:      inv.ActionName,
		ActionVersionID: inv.ActionVersionID,
		OperationKey:    inv.OperationKey,
		Status:          wire.InvocationStatus(view.Status),
		Grade:           wire.Grade(view.Grade),
		Delivery:        orNull(string(inv.Delivery)),
		Guidance:        inv.Guidance(),
		PendingApproval: inv.State == invocations.AwaitingApproval,
		ApprovalID:      inv.ApprovalID,
		Decision:        wireDecision(inv.Decision),
		Edit:            wireEdit(inv.Edit),
		ResponseStatus:  inv.ResponseStatus,
		Body:            inv.ResponseBody,
		RetryOf:         orNull(inv.Lineage.RetryOf),
		RetriedBy:       orNull(inv.Lineage.RetriedBy),
		Resolution:      wireResolution(inv.Recovery.Resolution),
		CreatedAt:       inv.CreatedAt,
		CompletedAt:     inv.CompletedAt,
	}
	if last := inv.LastAttempt(); last != nil && last.FinishedAt != nil && last.Kind != invocations.Lost {
		shown.DurationMs = new(last.FinishedAt.Sub(last.StartedAt).Milliseconds())
	}
	switch inv.State {
	case invocations.Refused:
		shown.Error = new(fmt.Sprintf("Dispatch refused (%s): %s", inv.Reason, inv.Explanation))
	case invocations.Failed, invocations.Unknown:
		shown.Error = &inv.Explanation
	}
	return shown
}

var decisions = map[approvals.Status]wire.Decision{
	approvals.Approved:     {Code: wire.DecisionCodeHUMANAPPROVED, Explanation: "An approver approved it."},
	approvals.Denied:       {Code: wire.DecisionCodeHUMANDENIED, Explanation: "An approver denied it."},
	approvals.Expired:      {Code: wire.DecisionCodeAPPROVALEXPIRED, Explanation: "Nobody decided before it expired."},
	approvals.AutoApproved: {Code: wire.DecisionCodePOLICYAPPROVED},
	approvals.AutoDenied:   {Code: wire.DecisionCodePOLICYDENIED},
}

func wireDecision(decision *invocations.Decision) *wire.Decision {
	if decision == nil {
		return nil
	}
	shown := decisions[decision.Status]
	shown.Source, shown.Effect, shown.DecidedAt = wire.DecisionSource(decision.Status.Origin()), wire.DecisionEffect(decision.Status.Word()), decision.At
	if policy := decision.Policy; policy != nil {
		shown.Policy, shown.Explanation = &wire.PolicyRef{ID: policy.ID, Name: policy.Name, Version: policy.Version}, cmp.Or(shown.Explanation, policy.Explanation)
	}
	if note := valueOr(decision.Note, ""); note != "" {
		shown.Explanation += " Their note: " + note
	}
	return &shown
}
