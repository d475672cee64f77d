package policies

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/google/uuid"

	"anlyond/internal/adapters"
	"anlyond/internal/approvals"
	"anlyond/internal/auth"
	"anlyond/internal/db"
	"anlyond/internal/text"
)

// A Request is what policies judge.
type Request struct {
	// ActionName is empty for a free-standing request, whose Input is its payload.
	ActionName string
	adapters.Request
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
// still add their quorum, or an agent could lower one by provoking an error.
func (a *Active) Judge(request Request) Verdict {
	var doubted Verdict
	facts := &facts{Request: request, environment: a.environment}
	for i := range a.ordered {
		policy := &a.ordered[i]
		reasons, doubt, matches := policy.match(facts)
		if !matches {
			continue
		}
		verdict := policy.verdict(reasons, doubt)
		if doubted.Policy == nil && doubt == "" {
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

// match reports false if any matcher fails. Otherwise doubt says why one of them could not tell, if any.
func (p *compiled) match(f *facts) (reasons []string, doubt string, matches bool) {
	if p.Kind != Any && p.Kind != f.kind() || p.ActionName != nil && *p.ActionName != f.ActionName {
		return nil, "", false
	}
	for _, matcher := range []func(*facts) finding{p.matchAgent, p.matchUser, p.matchTags, p.matchAmount, p.matchEquals, p.matchCondition} {
		switch found := matcher(f); {
		case found.doubt != "":
			doubt = cmp.Or(doubt, found.doubt)
		case found.reason == "":
		case !found.holds:
			return nil, "", false
		default:
			reasons = append(reasons, found.reason)
		}
	}
	if len(reasons) == 0 {
		reasons = []string{"it covers " + p.Covers()}
	}
	return reasons, doubt, true
}

// Covers says in words which requests the rule is tried on.
func (r Rule) Covers() string {
	if r.ActionName != nil {
		return "the action " + *r.ActionName
	}
	return map[string]string{Action: "every action", Custom: "every free-standing request", Any: "every request"}[r.Kind]
}

// A finding is one matcher's. It is empty if the policy does not set that matcher.
type finding struct {
	holds         bool
	reason, doubt string
}

func (p *compiled) matchAgent(f *facts) finding {
	switch {
	case p.Agent == nil:
		return finding{}
	case f.Asker == nil || f.Asker.Name == "":
		return finding{doubt: "it is not known which key asked"}
	}
	return finding{holds: *p.Agent == f.Asker.Name || *p.Agent == f.Asker.ID.String(), reason: fmt.Sprintf("the key %q asked", f.Asker.Name)}
}

func (p *compiled) matchUser(f *facts) finding {
	switch {
	case p.User == nil:
		return finding{}
	case f.Asker == nil || f.Asker.OwnerEmail == nil:
		return finding{doubt: "it matches on the owner of the key that asked, which has none"}
	}
	return finding{holds: *p.User == *f.Asker.OwnerEmail, reason: "a key of " + *p.User + " asked"}
}

func (p *compiled) matchTags(f *facts) finding {
	if len(p.Tags) == 0 {
		return finding{}
	}
	if f.read() != nil {
		return unreadable
	}
	missing := slices.ContainsFunc(p.Tags, func(tag string) bool { return !slices.Contains(f.tags(), tag) })
	return finding{holds: !missing, reason: "it is tagged " + strings.Join(p.Tags, ", ")}
}

func (p *compiled) matchAmount(f *facts) finding {
	if p.MinAmount == nil {
		return finding{}
	}
	amount, known := f.amount()
	if !known {
		return finding{doubt: "it matches on an amount, and this request has none that is a number"}
	}
	return finding{holds: amount >= *p.MinAmount, reason: fmt.Sprintf("the amount %.16g is at least %.16g", amount, *p.MinAmount)}
}

var unreadable = finding{doubt: "the request has a number that is out of range"}

func (p *compiled) matchEquals(f *facts) finding {
	if len(p.equals) == 0 {
		return finding{}
	}
	if f.read() != nil {
		return unreadable
	}
	found := finding{holds: true, reason: "the input has " + text.Excerpt(string(p.Equals))}
	for name, wanted := range p.equals {
		value, present := f.input[name]
		found.holds = found.holds && present && reflect.DeepEqual(value, wanted)
	}
	return found
}

func (p *compiled) matchCondition(f *facts) finding {
	if p.condition == nil {
		return finding{}
	}
	if f.read() != nil {
		return unreadable
	}
	holds, err := p.condition.holds(f.variables())
	if err != nil {
		return finding{doubt: fmt.Sprintf("its condition could not be worked out (%s)", text.Excerpt(err.Error()))}
	}
	return finding{holds: holds, reason: "its condition holds: " + strings.TrimSpace(*p.Condition)}
}
