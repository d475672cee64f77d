package api

import (
	"context"
	"math"
	"reflect"

	"github.com/google/uuid"

	"anlyond/internal/api/wire"
	"anlyond/internal/policies"
	"anlyond/internal/problem"
)

func (a *API) ListPolicies(ctx context.Context, r wire.ListPoliciesRequestObject) (wire.ListPoliciesResponseObject, error) {
	caller := CallerOf(ctx)
	all, err := a.Policies.List(ctx, caller, r.Params.ActionName)
	shown := present(all, func(policy *policies.Policy) wire.Policy { return wirePolicy(caller.EnvironmentID, policy) })
	return wire.ListPolicies200JSONResponse{Success: true, Data: shown}, err
}

func (a *API) CreatePolicy(ctx context.Context, r wire.CreatePolicyRequestObject) (wire.CreatePolicyResponseObject, error) {
	if err := checkWord("decidedBy", r.Body.DecidedBy); err != nil {
		return nil, err
	}
	policy, err := a.Policies.Create(ctx, CallerOf(ctx), policyEdit(r.Body))
	return wire.CreatePolicy201JSONResponse(policyAnswer(ctx, policy, err)), err
}

func (a *API) GetPolicy(ctx context.Context, r wire.GetPolicyRequestObject) (wire.GetPolicyResponseObject, error) {
	policy, err := a.Policies.Get(ctx, CallerOf(ctx), r.ID)
	return wire.GetPolicy200JSONResponse(policyAnswer(ctx, policy, err)), err
}

func (a *API) UpdatePolicy(ctx context.Context, r wire.UpdatePolicyRequestObject) (wire.UpdatePolicyResponseObject, error) {
	if err := checkWord("decidedBy", r.Body.DecidedBy); err != nil {
		return nil, err
	}
	if reflect.ValueOf(*r.Body).IsZero() {
		return nil, problem.Invalid("body", "changes nothing", "Give at least one field.")
	}
	policy, err := a.Policies.Update(ctx, CallerOf(ctx), r.ID, policyEdit(r.Body))
	return wire.UpdatePolicy200JSONResponse(policyAnswer(ctx, policy, err)), err
}

func (a *API) DeletePolicy(ctx context.Context, r wire.DeletePolicyRequestObject) (wire.DeletePolicyResponseObject, error) {
	return wire.DeletePolicy200JSONResponse(deleted), a.Policies.Delete(ctx, CallerOf(ctx), r.ID)
}

func (a *API) ListPolicyVersions(ctx context.Context, r wire.ListPolicyVersionsRequestObject) (wire.ListPolicyVersionsResponseObject, error) {
	caller := CallerOf(ctx)
	page, err := pageOf(new(valueOr(r.Params.Limit, 50)), nil)
	if err != nil {
		return nil, err
	}
	before := valueOr(r.Params.Before, math.MaxInt64)
	if before < 1 {
		return nil, problem.Invalid("before", "is out of range", "Give the nextBefore of the last page.")
	}
	versions, latest, err := a.Policies.Versions(ctx, caller, r.ID, before, page.Limit)
	answer := wire.ListPolicyVersions200JSONResponse{
		Success: true, Pagination: wire.VersionPagination{Limit: page.Limit, EarliestVersion: 1, LatestVersion: latest},
		Data: present(versions, func(version *policies.Version) wire.PolicyVersion {
			return wirePolicyVersion(caller.EnvironmentID, version)
		}),
	}
	if n := len(versions); n > 0 && versions[n-1].Policy.Version > 1 {
		answer.Pagination.NextBefore = &versions[n-1].Policy.Version
	}
	return answer, err
}

func (a *API) GetPolicyVersion(ctx context.Context, r wire.GetPolicyVersionRequestObject) (wire.GetPolicyVersionResponseObject, error) {
	caller := CallerOf(ctx)
	version, err := a.Policies.Version(ctx, caller, r.ID, r.Version)
	if err != nil {
		return nil, err
	}
	return wire.GetPolicyVersion200JSONResponse{Success: true, Data: wirePolicyVersion(caller.EnvironmentID, version)}, nil
}

func (a *API) EvaluatePolicies(ctx context.Context, r wire.EvaluatePoliciesRequestObject) (wire.EvaluatePoliciesResponseObject, error) {
	caller, body := CallerOf(ctx), r.Body
	found, err := a.Policies.Evaluate(ctx, caller, policies.Trial{
		Kind: string(body.Kind), ActionName: valueOr(body.ActionName, ""), Agent: valueOr(body.AgentID, ""), User: valueOr(body.UserID, ""), Payload: body.Payload,
	})
	decision := wire.Verdict{
		Effect: wire.PolicyEffect(found.Effect), RequiredApprovals: found.Quorum.Lacks(nil), Approvers: found.Quorum.Named(), Explanation: "No policy matches.",
	}
	if policy := found.Policy; policy != nil {
		decision.Matched, decision.DecidedBy, decision.Explanation = true, new(team), policy.Explanation
		decision.MatchedPolicyID, decision.MatchedPolicyVersion, decision.MatchedPolicyName = &policy.ID, &policy.Version, &policy.Name
	}
	if found.NamesAction {
		decision.MatchedActionName = body.ActionName
	}
	return wire.EvaluatePolicies200JSONResponse{Success: true, Data: wire.Evaluation{
		Evaluation: "policy_only", EnvironmentID: caller.EnvironmentID, Decision: decision, Limitations: found.Limitations,
	}}, err
}

func policyEdit(body *wire.PolicyEdit) policies.Edit {
	return policies.Edit{Acknowledged: valueOr(body.AcknowledgeBroadScope, false), Note: body.ChangeNote, Set: func(r *policies.Rule) {
		r.Name, r.Kind = valueOr(body.Name, r.Name), valueOr((*string)(body.MatchKind), r.Kind)
		r.Effect, r.Approvals = valueOr((*policies.Effect)(body.Effect), r.Effect), valueOr(body.RequiredApprovals, r.Approvals)
		r.Priority, r.Enabled = valueOr(body.Priority, r.Priority), valueOr(body.Enabled, r.Enabled)
		body.MatchActionName.ApplyTo(&r.ActionName)
		body.MatchAgentID.ApplyTo(&r.Agent)
		body.MatchUserID.ApplyTo(&r.User)
		body.MinAmount.ApplyTo(&r.MinAmount)
		body.Condition.ApplyTo(&r.Condition)
		if body.MatchTags != nil {
			r.Tags = body.MatchTags
		}
		if body.Approvers != nil {
			r.Approvers = body.Approvers
		}
		if body.Conditions != nil {
			r.Equals = body.Conditions
		}
	}}
}

func policyAnswer(ctx context.Context, policy *policies.Policy, err error) (answer wire.PolicyAnswer) {
	if err == nil {
		answer = wire.PolicyAnswer{Success: true, Data: wirePolicy(CallerOf(ctx).EnvironmentID, policy)}
	}
	return answer
}

func wirePolicy(environment uuid.UUID, p *policies.Policy) wire.Policy {
	shown := wire.Policy{
		ID: p.ID, EnvironmentID: environment, Name: p.Name, Priority: p.Priority, Enabled: p.Enabled, Scope: p.Scope(),
		Match: wire.PolicyMatch{
			Kind: wire.MatchKind(p.Kind), ActionName: p.ActionName, AgentID: p.Agent, UserID: p.User,
			MinAmount: p.MinAmount, Conditions: p.Equals, Condition: p.Condition,
		},
		Effect: wire.PolicyEffect(p.Effect), RequiredApprovals: p.Approvals, Approvers: p.Approvers, DecidedBy: team,
		Version: p.Version, ScopeReviewedAt: p.AcknowledgedAt, CreatedAt: p.CreatedAt, UpdatedAt: p.UpdatedAt,
	}
	if len(p.Tags) > 0 {
		shown.Match.Tags = &p.Tags
	}
	return shown
}

func wirePolicyVersion(environment uuid.UUID, v *policies.Version) wire.PolicyVersion {
	return wire.PolicyVersion{
		PolicyID: v.Policy.ID, Version: v.Policy.Version, Operation: v.Operation, Snapshot: wirePolicy(environment, &v.Policy),
		ContentHash: v.Policy.Hash(), Actor: wireActor(v.Actor), ChangeNote: v.ChangeNote, CreatedAt: v.Policy.UpdatedAt,
	}
}
