package api

import (
	"cmp"
	"context"
	"encoding/hex"

	"anlyond/internal/api/wire"
	"anlyond/internal/approvals"
	"anlyond/internal/auth"
	"anlyond/internal/invocations"
	"anlyond/internal/journal"
)

// team is the wire's word for approvers who are not end users.
const team = "team"

func (a *API) RequestApproval(ctx context.Context, r wire.RequestApprovalRequestObject) (wire.RequestApprovalResponseObject, error) {
	x := exchangeOf(ctx)
	approval, repeat, err := a.Invocations.RequestApproval(ctx, x.caller, x.idempotencyKey, invocations.Question{
		Title: r.Body.Title, Description: r.Body.Description, Payload: r.Body.Payload, ExpiresInSeconds: r.Body.ExpiresInSeconds,
	})
	if err != nil {
		return nil, err
	}
	return wire.RequestApproval201JSONResponse{
		Body:    wire.ApprovalAnswer{Success: true, Data: WireApproval(approval)},
		Headers: wire.RequestApproval201ResponseHeaders{XIdempotentReplay: replayHeader(repeat, "true")},
	}, nil
}

func (a *API) ListApprovals(ctx context.Context, r wire.ListApprovalsRequestObject) (wire.ListApprovalsResponseObject, error) {
	page, err := pageOf(r.Params.Limit, r.Params.Offset)
	if err := cmp.Or(err, checkWord("status", r.Params.Status), checkWord("decisionOrigin", r.Params.DecisionOrigin)); err != nil {
		return nil, err
	}
	filter := approvals.Filter{Status: approvals.Status(valueOr(r.Params.Status, "")), Origin: string(valueOr(r.Params.DecisionOrigin, ""))}
	rows, total, err := a.Approvals.List(ctx, CallerOf(ctx), filter, page)
	shown := present(rows, WireApproval)
	return wire.ListApprovals200JSONResponse{Success: true, Data: shown, Pagination: pagination(page, total)}, cmp.Or(err, a.nameActors(ctx, shown))
}

func (a *API) GetApproval(ctx context.Context, r wire.GetApprovalRequestObject) (wire.GetApprovalResponseObject, error) {
	approval, err := a.Approvals.Get(ctx, CallerOf(ctx), r.ID, waitOf(r.Params.WaitSeconds))
	if err != nil {
		return nil, err
	}
	shown := []wire.Approval{WireApproval(approval)}
	err = a.nameActors(ctx, shown)
	return wire.GetApproval200JSONResponse{Success: true, Data: shown[0]}, err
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
	ballot := approvals.Ballot{Approve: approve, Note: body.Note, RequestDigest: body.RequestDigest, Input: body.Input}
	approval, receipt, err := a.Invocations.Decide(ctx, x.caller, x.idempotencyKey, id, ballot)
	if err != nil {
		return answer, nil, err
	}
	decided := wire.Decided{Approval: WireApproval(approval)}
	if receipt.Invocation != nil {
		x.invocationID, decided.Invocation = receipt.ID, new(wireInvocation(receipt.Invocation))
	}
	return wire.DecisionAnswer{Success: true, Data: decided}, replayHeader(receipt.Repeat, "true"), nil
}

// WireApproval is an approval as programs see it.
func WireApproval(approval *approvals.Approval) wire.Approval {
	shown := wire.Approval{
		ID:                approval.ID,
		Kind:              "action",
		Status:            wire.ApprovalStatus(approval.Status.Word()),
		Title:             approval.Title,
		Description:       approval.Description,
		Payload:           approval.CurrentPayload(),
		Edit:              wireEdit(approval.Edit),
		Context:           approval.Context,
		RequestDigest:     hex.EncodeToString(approval.RequestDigest),
		RequestedBy:       wireActor(auth.KeyActor(approval.AskerKeyID)),
		DecisionOrigin:    orNull(approval.Status.Origin()),
		RequiredApprovals: approval.Needs(),
		ApprovedCount:     len(approval.Approvers()),
		Approvers:         approval.Quorum.Named(),
		Decider:           team,
		ExpiresAt:         approval.ExpiresAt,
		DecidedAt:         approval.DecidedAt,
		CreatedAt:         approval.CreatedAt,
	}
	for _, vote := range approval.Votes {
		if !vote.Lapsed {
			shown.Votes = append(shown.Votes, wireVote(&vote))
		}
	}
	if approval.Status.Origin() == "human" {
		last := shown.Votes[len(shown.Votes)-1]
		shown.DecidedBy, shown.DecisionNote = &last.DecidedBy, last.Note
	}
	if approval.FreeStanding() {
		shown.Kind = "custom"
	}
	if policy := approval.Policy; policy != nil {
		shown.MatchedPolicyID, shown.MatchedPolicyVersion, shown.PolicyExplanation = &policy.ID, &policy.Version, &policy.Explanation
	}
	if denial := approval.DeniedBefore; denial != nil {
		shown.DeniedBefore = &wire.Denial{ApprovalID: denial.ApprovalID, DecidedAt: denial.Vote.At, Note: denial.Vote.Note}
	}
	return shown
}

func wireEdit(edit *approvals.Edit) *wire.Edit {
	if edit == nil {
		return nil
	}
	return &wire.Edit{From: edit.From, To: edit.To, EditedBy: wireActor(edit.By), EditedAt: edit.At}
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
