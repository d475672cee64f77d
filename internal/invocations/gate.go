package invocations

import (
	"time"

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
		request := policies.Request{ActionName: action.Name, Request: d.Request, Asker: r.roster.Key(asker)}
		d.judgedUnder, d.verdict = r.revision, r.policies.Judge(request).Under(action.RequiresApproval)
	}
	return d.verdict
}

func (r *rules) judgeQuestion(payload jsontext.Value, asker uuid.UUID) policies.Verdict {
	return r.policies.Judge(policies.Request{Request: adapters.Request{Input: payload}, Asker: r.roster.Key(asker)})
}

// bringUpToDate holds a pending approval to the rules as they are now: its quorum
// rises with the policies, and the vote of anyone who may no longer decide lapses.
func (r *rules) bringUpToDate(approval *approvals.Approval, payload jsontext.Value, inv *Invocation, d *draft, now time.Time) {
	var verdict policies.Verdict
	if inv == nil {
		verdict = r.judgeQuestion(payload, approval.AskerKeyID)
	} else if action := r.actions[inv.ActionID]; action != nil && d.prepare(action, inv.Request) == nil {
		verdict = r.judge(action, d, inv.RequestedBy)
	}
	approval.Raise(verdict.Quorum, verdict.Policy)
	approval.Lapse(func(vote approvals.Vote) bool { return !r.roster.May(vote.By, auth.ApprovalsDecide, now) })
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

// openedBy is who caused a new approval's status.
func openedBy(caller auth.Caller, approval *approvals.Approval) journal.Actor {
	if approval.Status == approvals.Pending {
		return caller.Actor()
	}
	return journal.Actor{Type: "policy", ID: approval.Policy.ID}
}
