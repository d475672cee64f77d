package console

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"anlyond/internal/journal"
	"anlyond/internal/policies"
	"anlyond/internal/strictjson"
)

func listPolicies(v *visit) error {
	all, err := v.console.Policies.List(v.ctx, v.caller, nil)
	if err != nil {
		return err
	}
	return v.render("policies", "Policies", all)
}

func showPolicy(v *visit) error {
	versions, _, err := v.console.Policies.Versions(v.ctx, v.caller, v.id(), math.MaxInt64, 100)
	if err != nil {
		return err
	}
	actors := make([]journal.Actor, len(versions))
	for i, version := range versions {
		actors[i] = version.Actor
	}
	if err := v.learnNames(actors...); err != nil {
		return err
	}
	return v.render("policy", "Policy", versions)
}

// One list offers the actions and the kinds. No action's name has this mark.
const kindMark = "*"

var freeStanding = option{kindMark + policies.Custom, "Free-standing requests"}

// covered reads that list.
func (a *answers) covered(name string) (kind string, actionName *string) {
	if kind, isKind := strings.CutPrefix(a.text(name), kindMark); isKind {
		return kind, nil
	}
	return policies.Action, new(a.text(name))
}

// json reads an object that was typed, or nil if none was.
func (a *answers) json(name string) []byte {
	if !a.on(name) {
		return nil
	}
	typed := []byte(a.text(name))
	a.check(name, strictjson.Check(typed), "is not one JSON object", `Write it as {"name": "value"}, with straight quotes and no trailing comma.`)
	return typed
}

// editPolicy makes a new one if the address names none.
func editPolicy(v *visit) (err error) {
	policy := &policies.Policy{Rule: policies.Defaults}
	f := form{Title: "New policy", Submit: "Create the policy", Back: "/policies", Intro: "A request must meet every matcher that you fill in."}
	if v.id() != "" {
		if policy, err = v.console.Policies.Get(v.ctx, v.caller, v.id()); err != nil {
			return err
		}
		f.Title, f.Submit = "Edit the policy", "Save a new version"
	}
	if f.Fields, err = v.policyFields(policy); err != nil {
		return err
	}
	return v.ask(f, func(a *answers) error {
		rule := a.policyRule()
		edit := policies.Edit{Set: func(r *policies.Rule) { *r = rule }, Acknowledged: a.on("acknowledgeBroadScope"), Note: a.optional("changeNote")}
		if a.err == nil && policy.ID == "" {
			_, a.err = v.console.Policies.Create(v.ctx, v.caller, edit)
		} else if a.err == nil {
			_, a.err = v.console.Policies.Update(v.ctx, v.caller, policy.ID, edit)
		}
		return v.finish("/policies", "The policy is saved, and binds the next request.", a.err)
	})
}

func (v *visit) policyFields(p *policies.Policy) ([]field, error) {
	covers, err := v.actionOptions()
	// Its action may have been deleted, and saving must not move it to another.
	if name := orEmpty(p.ActionName); name != "" && !slices.Contains(covers, option{name, name}) {
		covers = append(covers, option{name, name})
	}
	covers = append(covers, option{kindMark + policies.Action, "Every action"}, freeStanding, option{kindMark + policies.Any, "Every request"})
	var amount string
	if p.MinAmount != nil {
		amount = strconv.FormatFloat(*p.MinAmount, 'f', -1, 64)
	}
	return []field{
		{Name: "name", Label: "Name", Value: p.Name, Required: true},
		{Name: "matchActionName", Label: "Applies to", Value: cmp.Or(orEmpty(p.ActionName), kindMark+p.Kind), Options: covers},
		{Name: "condition", Label: "Condition", Value: orEmpty(p.Condition), Kind: code,
			Hint: `In CEL, such as size(recipients) > 5, or recipients.all(r, r.endsWith("@example.com")). One that fails asks a person.`},
		{Name: "effect", Label: "Effect", Value: string(p.Effect), Options: []option{
			{string(policies.RequireApproval), "Ask for approval"}, {string(policies.AutoApprove), "Approve"}, {string(policies.AutoDeny), "Deny"},
		}},
		{Name: "requiredApprovals", Label: "People who must approve", Value: strconv.Itoa(p.Approvals)},
		{Name: "approvers", Label: "Only these people", Value: strings.Join(p.Approvers, ", "), Hint: "Their addresses. Leave it empty for any approver."},
		{Name: "priority", Label: "Priority", Value: strconv.Itoa(p.Priority), Hint: "The lowest is tried first, and the first match decides."},
		{Name: "minAmount", Label: "Amount at least", Value: amount, Hint: "Money in minor units, or a free-standing request's amount. A request with none asks a person."},
		{Name: "matchAgentId", Label: "Asked by the key", Value: orEmpty(p.Agent), Hint: "Its name or id."},
		{Name: "matchUserId", Label: "Asked by a key of", Value: orEmpty(p.User), Hint: "Its owner's address."},
		{Name: "matchTags", Label: "Tagged", Value: strings.Join(p.Tags, "\n"), Kind: code, Hint: "One to a line. Only free-standing requests have tags."},
		{Name: "conditions", Label: "Input has", Value: string(p.Equals), Kind: code, Hint: `Members that must be equal, such as {"subject": "Welcome"}.`},
		{Name: "acknowledgeBroadScope", Label: "If it denies without naming an action, I mean that", Kind: checkbox},
		{Name: "enabled", Label: "Enabled", Value: ticked(p.Enabled), Kind: checkbox},
		{Name: "changeNote", Label: "Note for the history"},
	}, err
}

func (a *answers) policyRule() policies.Rule {
	rule := policies.Rule{
		Name: a.text("name"), Condition: a.optional("condition"), Agent: a.optional("matchAgentId"), User: a.optional("matchUserId"),
		Tags: strings.FieldsFunc(a.text("matchTags"), func(r rune) bool { return r == '\n' }), Equals: a.json("conditions"),
		Effect: policies.Effect(a.text("effect")), Approvals: a.integer("requiredApprovals"), Approvers: a.words("approvers"),
		Priority: a.integer("priority"), Enabled: a.on("enabled"),
	}
	if rule.Kind, rule.ActionName = a.covered("matchActionName"); a.on("minAmount") {
		amount, err := strconv.ParseFloat(a.text("minAmount"), 64)
		a.check("minAmount", err, "is not a number", "Use digits and a point, with no comma.")
		rule.MinAmount = &amount
	}
	return rule
}

func deletePolicy(v *visit) error {
	policy, err := v.console.Policies.Get(v.ctx, v.caller, v.id())
	if err != nil {
		return err
	}
	return v.ask(form{
		Title: "Delete this policy?", Submit: "Delete", Back: "/policies", Danger: true,
		Intro: "“" + policy.Name + "” will judge no more requests. Its versions stay, and what is waiting keeps its quorum.",
	}, func(*answers) error {
		return v.finish("/policies", "The policy is deleted.", v.console.Policies.Delete(v.ctx, v.caller, policy.ID))
	})
}

func tryPolicies(v *visit) error {
	covers, err := v.actionOptions()
	if err != nil {
		return err
	}
	f := form{Title: "Try a request", Submit: "Try it", Back: "/policies", Intro: "Nothing is recorded or sent.", Fields: []field{
		{Name: "actionName", Label: "Request for", Options: append(covers, freeStanding)},
		{Name: "payload", Label: "Input", Kind: code, Hint: "As JSON."},
		{Name: "agentId", Label: "Asked by the key", Hint: "Its name or id. Optional."},
	}}
	return v.ask(f, func(a *answers) error {
		kind, actionName := a.covered("actionName")
		trial := policies.Trial{Kind: kind, ActionName: orEmpty(actionName), Agent: a.text("agentId"), Payload: a.json("payload")}
		if a.err != nil {
			return a.err
		}
		found, err := v.console.Policies.Evaluate(v.ctx, v.caller, trial)
		if err != nil {
			return err
		}
		f.Result = []string{"No policy matches."}
		if found.Policy != nil {
			f.Result[0] = found.Policy.Explanation
		}
		f.Result = append(f.Result, found.Limitations...)
		f.refill(v)
		return v.render("form", f.Title, f)
	})
}
