package invocations

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"anlyond/internal/actions"
	"anlyond/internal/adapters"
	"anlyond/internal/approvals"
	"anlyond/internal/auth"
	"anlyond/internal/limits"
	"anlyond/internal/policies"
	"anlyond/internal/problem"
)

type clearance struct {
	action      *actions.Action
	credentials adapters.Credentials
	holds       []limits.Hold
}

type refusal struct {
	reason, explanation string
	details             map[string]any
}

func refuse(reason, explanation string) (clearance, *refusal) {
	return clearance{}, &refusal{reason: reason, explanation: explanation}
}

// check holds an invocation to the rules as they are now, however long it has
// waited. It clears the holds that are needed besides those already held.
func (s *set) check(inv *Invocation, d *draft, held []limits.Hold) (granted clearance, no *refusal) {
	var voters []string
	approved := inv.Decision != nil && inv.Decision.Status.Word() == approvals.Approved
	switch {
	case approved && !bytes.Equal(inv.Decision.RequestDigest, digest(inv.Adapter, inv.Request, inv.Target.Pin)):
		return refuse("binding_mismatch", "the stored request is not the one that was approved")
	case approved:
		voters = inv.Decision.Voters
	case inv.ApprovalID != nil:
		return refuse("approval_missing", "no approval of it is on record")
	}
	if granted, no = s.rules.permit(inv, d, s.Now); no != nil {
		return clearance{}, no
	}
	if s.rules.judge(granted.action, d, inv.RequestedBy).Quorum.Lacks(voters) > 0 {
		return refuse("approval_required", "it has come to need more approval than it has")
	}
	if all := s.unmet(inv.Lineage.DependsOn); len(all) > 0 {
		return clearance{}, &refusal{"dependency_unresolved", all[0].String(), map[string]any{"unmet": all}}
	}
	granted.holds = slices.DeleteFunc(granted.holds, func(hold limits.Hold) bool { return slices.Contains(held, hold) })
	if short := s.ledger.Shortfalls(s.rules.limits, granted.holds); len(short) > 0 {
		return clearance{}, &refusal{"impact_limit_exceeded", short[0].String(), map[string]any{"shortfalls": short}}
	}
	return granted, nil
}

// permit is the part of check that needs neither the votes nor the counters, so a reviewer can be told of it beforehand.
func (r *rules) permit(inv *Invocation, d *draft, now time.Time) (clearance, *refusal) {
	action := r.actions[inv.ActionID]
	switch {
	case inv.Lineage.PreviewExpiresAt != nil && !now.Before(*inv.Lineage.PreviewExpiresAt):
		return refuse("preview_expired", "the preview that it is bound to has expired")
	case action == nil || !action.Enabled:
		return refuse("action_disabled", "its action was disabled or deleted")
	case d.prepare(action, inv.Request) != nil || !bytes.Equal(d.digest, inv.RequestDigest):
		return refuse("action_changed", "its action was changed, and no longer allows this request or would send another")
	case !r.roster.May(auth.KeyActor(inv.RequestedBy), auth.ActionsInvoke, now):
		return refuse("authority_revoked", "the key that asked for it was revoked or has expired")
	}
	if verdict := r.judge(action, d, inv.RequestedBy); verdict.Effect == policies.AutoDeny {
		return refuse("policy_denies", fmt.Sprintf("the policy %q now denies it", verdict.Policy.Name))
	}
	credentials, err := r.secrets.Credentials(action.Operation.Profile())
	if err != nil {
		return refuse("credential_unavailable", clause(err))
	}
	holds, err := r.limits.Holds(action.Name, d.Request, now)
	if err != nil {
		return refuse("impact_unbounded", err.Error())
	}
	return clearance{action, credentials, holds}, nil
}

// clause turns a problem's cause into words that can follow "because".
func clause(err error) string {
	cause := err.Error()
	if known, ok := errors.AsType[*problem.Error](err); ok {
		cause = known.Cause
	}
	return strings.ToLower(cause[:1]) + strings.TrimSuffix(cause[1:], ".")
}
