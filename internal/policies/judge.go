package policies

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"anlyond/internal/adapters"
	"anlyond/internal/approvals"
	"anlyond/internal/auth"
	"anlyond/internal/db"
)

// A Request is what policies judge.
type Request struct {
	// ActionName is empty for a free-standing request, whose Input is its payload.
	ActionName string
	adapters.Request
	Fields []adapters.Field
	// Asker is nil if it is not known.
	Asker *auth.Key
}

// A Verdict is what the policies make of a request.
type Verdict struct {
	Effect Effect
	// Quorum is empty unless people must approve.
	Quorum approvals.Quorum
	// Policy is nil if none matched.
	Policy *approvals.Citation
	// NamesAction says that the policy is for this action alone.
	NamesAction bool
}

// Active is an environment's enabled policies, in the order in which they are tried.
type Active struct {
	environment uuid.UUID
	ordered     []compiled
}

type compiled struct {
	Policy
	equals    map[string]any
	condition condition
}

// Load queues a read of the environment's enabled policies.
func Load(tx *db.Tx, environment uuid.UUID) *Active {
	active := &Active{environment: environment}
	db.QueueRead(tx, func(version *Version) { active.add(version.Policy) }, selectCurrent, environment)
	return active
}

func (a *Active) add(policy Policy) {
	if !policy.Enabled {
		return
	}
	p := compiled{Policy: policy}
	p.equals, _ = members(policy.Equals) // it was checked before it was stored
	if policy.Condition != nil {
		p.condition = newCondition(*policy.Condition)
	}
	at, _ := slices.BinarySearchFunc(a.ordered, p, func(a, b compiled) int { return inOrder(a.Policy, b.Policy) })
	a.ordered = slices.Insert(a.ordered, at, p)
}

func inOrder(a, b Policy) int {
	return cmp.Or(cmp.Compare(a.Priority, b.Priority), cmp.Compare(a.ID, b.ID))
}

// Judge returns the verdict of the first policy that matches. With none, one person must approve.
//
// A policy that cannot tell whether it matches asks a person. Those after it
// still add their quorum, or an agent could lower one by provoking an error,
// and a request that is denied either way is denied.
func (a *Active) Judge(request Request) Verdict {
	var doubted Verdict
	onlyDenials := true
	facts := &facts{Request: request, environment: a.environment}
	for i := range a.ordered {
		policy := &a.ordered[i]
		reasons, doubt, matches := policy.match(facts)
		if !matches {
			continue
		}
		verdict := policy.verdict(reasons, doubt)
		onlyDenials = onlyDenials && policy.Effect == AutoDeny
		if doubt == "" && (doubted.Policy == nil || onlyDenials) {
			return verdict
		}
		if doubted.Policy == nil {
			doubted = verdict
		} else if !doubted.Quorum.Implies(verdict.Quorum) || verdict.Effect == AutoDeny {
			doubted.Quorum = doubted.Quorum.And(verdict.Quorum)
			doubted.Policy.Explanation += " If it does not apply: " + verdict.Policy.Explanation
		}
		if doubt == "" {
			break
		}
	}
	if doubted.Policy == nil {
		return Verdict{Effect: RequireApproval, Quorum: approvals.AnyOne}
	}
	return doubted
}

// Under returns what the verdict means for an action, given its own requiresApproval.
func (v Verdict) Under(requiresApproval bool) Verdict {
	switch {
	case v.Policy == nil && !requiresApproval:
		return Verdict{Effect: AutoApprove}
	case v.Effect == AutoApprove && requiresApproval && !v.NamesAction:
		return v.Overruled("the action requires approval, which only a policy that names it can waive")
	}
	return v
}

// Overruled returns a policy's approval as a question for a person.
func (v Verdict) Overruled(because string) Verdict {
	cited := *v.Policy
	cited.Explanation += " A person must all the same, because " + because + "."
	return Verdict{Effect: RequireApproval, Quorum: approvals.AnyOne, Policy: &cited}
}

func (p *compiled) verdict(reasons []string, doubt string) Verdict {
	v := Verdict{Effect: p.Effect, Policy: &approvals.Citation{ID: p.ID, Name: p.Name, Version: p.Version}, NamesAction: p.ActionName != nil}
	does := map[Effect]string{AutoApprove: "approves it", AutoDeny: "denies it"}[p.Effect]
	if doubt != "" {
		v.Effect, reasons = RequireApproval, []string{doubt}
	}
	if v.Effect == RequireApproval {
		v.Quorum, does = approvals.Quorum{{Count: p.Approvals, Among: p.Approvers}}, "asks for "+approvals.Demand{Count: p.Approvals}.String()
	}
	v.Policy.Explanation = fmt.Sprintf("The policy %q %s, because %s.", p.Name, does, strings.Join(reasons, " and "))
	return v
}
