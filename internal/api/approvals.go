package api

import (
	"cmp"
	"context"
	"encoding/hex"

	"anlyond/internal/api/wire"
	"anlyond/internal/approvals"
	"anlyond/internal/auth"
	"anlyond/internal/journal"
)

func (a *API) ListApprovals(ctx context.Context, r wire.ListApprovalsRequestObject) (wire.ListApprovalsResponseObject, error) {
	page, err := pageOf(r.Params.Limit, r.Params.Offset)
	if err := cmp.Or(err, checkWord("status", r.Params.Status), checkWord("decisionOrigin", r.Params.DecisionOrigin)); err != nil {
		return nil, err
	}
	filter := approvals.Filter{Status: approvals.Status(valueOr(r.Params.Status, "")), Origin: string(valueOr(r.Params.DecisionOrigin, ""))}
	rows, total, err := a.Approvals.List(ctx, callerOf(ctx), filter, page)
	return wire.ListApprovals200JSONResponse{Success: true, Data: present(rows, wireApproval), Pagination: pagination(page, total)}, err
}

func (a *API) GetApproval(ctx context.Context, r wire.GetApprovalRequestObject) (wire.GetApprovalResponseObject, error) {
	approval, err := a.Approvals.Get(ctx, callerOf(ctx), r.ID, waitOf(r.Params.WaitSeconds))
	if err != nil {
		return nil, err
	}
	return wire.GetApproval200JSONResponse{Success: true, Data: wireApproval(approval)}, nil
}

func (a *API) Approve(ctx context.Context, r wire.ApproveRequestObject) (wire.ApproveResponseObject, error) {
	answer, replay, err := a.decide(ctx, r.ID, true, r.Body)
	return wire.Approve200JSONResponse{Body: answer, Headers: wire.Approve200ResponseHeaders{XIdempotentReplay: replay}}, err
}

func (a *API) Deny(ctx context.Context, r wire.DenyRequestObject) (wire.DenyResponseObject, error) {
	answer, replay, err := a.decide(ctx, r.ID, false, r.Body)
	return wire.Deny200JSONResponse{Body: answer, Headers: wire.Deny200ResponseHeaders{XIdempotentReplay: replay}}, err
}

func (a *API) decide(ctx context.Context, id string, approve bool, body *wire.Ballot) (answer wire.DecisionAnswer, replay *string, err error) {
	x := exchangeOf(ctx)
	ballot := approvals.Ballot{Approve: approve, Note: body.Note, RequestDigest: body.RequestDigest}
	approval, receipt, err := a.Invocations.Decide(ctx, x.caller, x.idempotencyKey, id, ballot)
	if err != nil {
		return answer, nil, err
	}
	x.invocationID = receipt.ID
	decided := wire.Decided{Approval: wireApproval(approval), Invocation: wireInvocation(receipt.Invocation)}
	return wire.DecisionAnswer{Success: true, Data: decided}, replayHeader(receipt.Repeat, "true"), nil
}

func wireApproval(approval *approvals.Approval) wire.Approval {
	shown := wire.Approval{
		ID:                approval.ID,
		Kind:              "action",
		Status:            wire.ApprovalStatus(approval.Status),
		Title:             approval.Title,
		Description:       approval.Description,
		Payload:           approval.Payload,
		Context:           approval.Context,
		RequestDigest:     hex.EncodeToString(approval.RequestDigest),
		RequestedBy:       wireActor(auth.KeyActor(approval.AskerKeyID)),
		Votes:             present(approval.Votes, wireVote),
		DecisionOrigin:    orNull(approval.Status.Origin()),
		RequiredApprovals: 1,
		Decider:           "team",
		ExpiresAt:         approval.ExpiresAt,
		DecidedAt:         approval.DecidedAt,
		CreatedAt:         approval.CreatedAt,
	}
	for _, vote := range shown.Votes {
		shown.DecidedBy, shown.DecisionNote = &vote.DecidedBy, vote.Note
		if vote.Decision == wire.VoteDecisionApprove {
			shown.ApprovedCount++
		}
	}
	return shown
}

func wireVote(vote *approvals.Vote) wire.Vote {
	decision := wire.VoteDecisionDeny
	if vote.Approve {
		decision = wire.VoteDecisionApprove
	}
	return wire.Vote{Decision: decision, DecidedBy: wireActor(vote.By), Note: vote.Note, DecidedAt: vote.At}
}

func wireActor(actor journal.Actor) wire.Actor {
	return wire.Actor{Type: actor.Type, ID: orNull(actor.ID)}
}
