package policies

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"anlyond/internal/auth"
	"anlyond/internal/problem"
	"anlyond/internal/text"
)

// The kinds of request.
const (
	Any    = "any"
	Action = "action"
	Custom = "custom"
)

// An Effect is what a policy does to the requests that it matches.
type Effect string

// The effects.
const (
	RequireApproval Effect = "require_approval"
	AutoApprove     Effect = "auto_approve"
	AutoDeny        Effect = "auto_deny"
)

// Kinds and Effects list the choices.
var (
	Kinds   = []string{Action, Custom, Any}
	Effects = []Effect{RequireApproval, AutoApprove, AutoDeny}
)

const (
	maxApprovals       = 20
	maxPriority        = 10_000
	maxListed          = 50
	maxConditionLength = 2000
	maxConditionsBytes = 16 << 10
)

// A Rule matches a request when all its matchers hold. It is stored as JSON.
type Rule struct {
	Name string `json:"name"`
	Kind string `json:"kind"`

	ActionName *string `json:"actionName,omitzero"`
	// Agent is the id or the name of the key that asks, and User the address of its owner.
	Agent     *string  `json:"agent,omitzero"`
	User      *string  `json:"user,omitzero"`
	Tags      []string `json:"tags,omitempty"`
	MinAmount *float64 `json:"minAmount,omitzero"`
	// Equals is members that the input must have, and Condition an expression in CEL.
	Equals    jsontext.Value `json:"equals,omitzero"`
	Condition *string        `json:"condition,omitzero"`

	Effect    Effect   `json:"effect"`
	Approvals int      `json:"approvals"`
	Approvers []string `json:"approvers,omitempty"`
	Priority  int      `json:"priority"`
	Enabled   bool     `json:"enabled"`
}

// Defaults is a rule before anything is set on it.
var Defaults = Rule{Effect: RequireApproval, Approvals: 1, Priority: 100, Enabled: true}

// Scope names what the rule covers, in the wire's words.
func (r *Rule) Scope() string {
	if r.ActionName != nil {
		return "specific_action"
	}
	return map[string]string{Action: "all_actions", Custom: "custom_requests", Any: "all_requests"}[r.Kind]
}

func (r *Rule) deniesBroadly() bool {
	return r.Effect == AutoDeny && r.ActionName == nil && r.Kind != Custom
}

func (r *Rule) normalise() error {
	r.Name = strings.TrimSpace(r.Name)
	if r.User != nil {
		r.User = new(auth.FoldEmail(*r.User))
	}
	var approvers []string
	for _, email := range r.Approvers {
		approvers = append(approvers, auth.FoldEmail(email))
	}
	r.Approvers = slices.Compact(slices.Sorted(slices.Values(approvers)))
	if r.Equals.Kind() == 'n' {
		r.Equals = nil
	}
	if err := text.CheckKey("name", r.Name, 80); err != nil {
		return err
	}
	if err := r.checkEffect(); err != nil {
		return err
	}
	return r.checkMatchers()
}

func (r *Rule) checkEffect() error {
	switch {
	case !slices.Contains(Effects, r.Effect):
		return problem.Invalid("effect", "is not known", problem.OneOf(Effects...))
	case r.Approvals < 1 || r.Approvals > maxApprovals:
		return problem.Invalid("requiredApprovals", "is out of range", fmt.Sprintf("Give 1 to %d.", maxApprovals))
	case len(r.Approvers) > maxListed:
		return problem.Invalid("approvers", "names too many people", fmt.Sprintf("Name at most %d.", maxListed))
	case len(r.Approvers) > 0 && len(r.Approvers) < r.Approvals:
		return problem.Invalid("approvers", "names fewer people than must approve", "Name more, or lower requiredApprovals.")
	case r.Priority < 0 || r.Priority > maxPriority:
		return problem.Invalid("priority", "is out of range", fmt.Sprintf("Give 0 to %d. The lowest is tried first.", maxPriority))
	}
	return nil
}

func (r *Rule) checkMatchers() error {
	switch {
	case !slices.Contains(Kinds, r.Kind):
		return problem.Invalid("matchKind", "is missing or not known", problem.OneOf(Kinds...))
	case r.ActionName != nil && r.Kind != Action:
		return problem.Invalid("matchActionName", "needs the kind action", "Set matchKind to action, or clear the name.")
	case len(r.Tags) > 0 && r.Kind == Action:
		return problem.Invalid("matchTags", "could never match, since only free-standing requests have tags", "Set matchKind to custom, or clear the tags.")
	case len(r.Tags) > maxListed:
		return problem.Invalid("matchTags", "has too many tags", fmt.Sprintf("Give at most %d.", maxListed))
	case r.MinAmount != nil && !(*r.MinAmount >= 0 && *r.MinAmount <= maxExactInteger):
		return problem.Invalid("minAmount", "is out of range", fmt.Sprintf("Give 0 to %d.", maxExactInteger))
	case r.Equals != nil && (r.Equals.Kind() != '{' || len(r.Equals) > maxConditionsBytes):
		return problem.Invalid("conditions", "is not an object of up to 16 KiB", `Give the members that the input must have, such as {"currency": "eur"}.`)
	}
	for i, tag := range r.Tags {
		if err := text.CheckKey(fmt.Sprintf("matchTags[%d]", i), tag, 60); err != nil {
			return err
		}
	}
	if r.Condition != nil {
		return text.CheckLength("condition", *r.Condition, maxConditionLength)
	}
	return nil
}
