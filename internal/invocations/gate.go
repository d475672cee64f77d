package invocations

import (
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"anlyond/internal/actions"
	"anlyond/internal/adapters"
	"anlyond/internal/approvals"
	"anlyond/internal/auth"
	"anlyond/internal/ids"
	"anlyond/internal/journal"
	"anlyond/internal/policies"
)

// judge says who must approve a draft that has been prepared. The draft keeps the verdict while the rules stand.
func (r *rules) judge(action *actions.Action, d *draft, asker uuid.UUID) policies.Verdict {
	if d.judgedUnder != r.revision {
		request := policies.Request{ActionName: action.Name, Request: d.Request, Fields: action.Operation.Profile().Fields, Asker: r.roster.Key(asker)}
		d.judgedUnder, d.verdict = r.revision, r.policies.Judge(request).Under(action.RequiresApproval)
	}
	return d.verdict
}

// judgeQuestion is judge for a free-standing request, whose draft holds only the verdict.
func (r *rules) judgeQuestion(payload jsontext.Value, d *draft, asker uuid.UUID) policies.Verdict {
	if d.judgedUnder != r.revision {
		d.judgedUnder, d.verdict = r.revision, r.policies.Judge(policies.Request{Request: adapters.Request{Input: payload}, Asker: r.roster.Key(asker)})
	}
	return d.verdict
}

// bringUpToDate holds a pending approval to the rules as they are now: its quorum rises with
// the policies, and the vote of anyone who may no longer decide lapses. It returns their verdict.
func (r *rules) bringUpToDate(approval *approvals.Approval, payload jsontext.Value, inv *Invocation, d *draft, now time.Time) (verdict policies.Verdict) {
	if inv == nil {
		verdict = r.judgeQuestion(payload, d, approval.AskerKeyID)
	} else if action := r.actions[inv.ActionID]; action != nil && d.prepare(action, inv.Request) == nil {
		verdict = r.judge(action, d, inv.RequestedBy)
	}
	approval.Raise(verdict.Quorum, verdict.Policy)
	approval.Lapse(func(vote approvals.Vote) bool { return !r.roster.May(vote.By, auth.ApprovalsDecide, now) })
	return verdict
}

var statusAfter = map[policies.Effect]approvals.Status{
	policies.RequireApproval: approvals.Pending, policies.AutoApprove: approvals.AutoApproved, policies.AutoDeny: approvals.AutoDenied,
}

func (s *set) newApproval(caller auth.Caller, verdict policies.Verdict, digest []byte, lifetime time.Duration) *approvals.Approval {
	approval := &approvals.Approval{
		ID: ids.New("apr_"), AskerKeyID: caller.KeyID, AskerUserID: caller.OwnerID, ExpiresAt: s.Now.Add(lifetime), CreatedAt: s.Now,
		Standing: approvals.Standing{Status: statusAfter[verdict.Effect], RequestDigest: digest, Quorum: verdict.Quorum, Policy: verdict.Policy},
	}
	if approval.Status != approvals.Pending {
		approval.DecidedAt = &s.Now
	}
	return approval
}

// A payload is what an invocation's approval shows over the API. It is stored as JSON.
type payload struct {
	InvocationID  string          `json:"invocationId"`
	EffectID      string          `json:"effectId"`
	EnvironmentID string          `json:"environmentId"`
	ActionID      string          `json:"actionId"`
	ActionName    string          `json:"actionName"`
	Method        string          `json:"method"`
	URLTemplate   string          `json:"urlTemplate"`
	PreviewID     *string         `json:"previewId"`
	DependsOn     []Dependency    `json:"dependsOn,omitempty"`
	Compensates   string          `json:"compensates,omitempty"`
	BindingDigest string          `json:"bindingDigest"`
	Input         jsontext.Value  `json:"input"`
	Review        []adapters.Fact `json:"review,omitempty"`
}

func (a *admission) openApproval(s *set, action *actions.Action, inv *Invocation, verdict policies.Verdict) (approval *approvals.Approval, err error) {
	profile, lifetime := action.Operation.Profile(), time.Duration(action.ApprovalSeconds)*time.Second
	if end := inv.Lineage.PreviewExpiresAt; end != nil {
		lifetime = min(lifetime, end.Sub(s.Now)-action.Hold())
	}
	approval = s.newApproval(a.caller, verdict, inv.RequestDigest, lifetime)
	approval.InvocationID, approval.Title, approval.Description, approval.Context = inv.ID, fmt.Sprintf("Run action %q", action.Name), action.Description, inv.Context
	if approval.Payload, err = json.Marshal(payload{
		inv.ID, inv.EffectID(), s.ID.String(), action.ID, action.Name, profile.Method, profile.URL, a.PreviewID, a.DependsOn, EffectID(inv.Lineage.Compensates),
		inv.BindingDigest(), inv.Request, action.Operation.Describe(inv.Request),
	}); err != nil {
		return nil, err
	}
	return approval, s.approvals.Open(approval)
}

// causeOf returns who brought an approval to its status in the caller's step.
func causeOf(approval *approvals.Approval, caller auth.Caller) journal.Actor {
	if approval.Status.Origin() == "policy" {
		return journal.Actor{Type: "policy", ID: approval.Policy.ID}
	}
	return caller.Actor()
}
