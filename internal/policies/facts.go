package policies

import (
	"slices"

	"github.com/google/uuid"

	"anlyond/internal/adapters"
)

// facts is a request as matchers see it. Its input is decoded only if one needs it.
type facts struct {
	Request
	environment uuid.UUID
	input       map[string]any
	err         error
}

func (f *facts) kind() string {
	if f.ActionName == "" {
		return Custom
	}
	return Action
}

func (f *facts) read() error {
	if f.input == nil && f.err == nil {
		f.input, f.err = members(f.Input)
	}
	return f.err
}

// tags takes one tag for a list of one, as models write it.
func (f *facts) tags() (tags []string) {
	if f.kind() == Action {
		return nil
	}
	listed, _ := f.input["tags"].([]any)
	for _, value := range append(slices.Clip(listed), f.input["tags"]) {
		if tag, ok := value.(string); ok {
			tags = append(tags, tag)
		}
	}
	return tags
}

// amount is an action's money in minor units, or a free-standing request's own word.
func (f *facts) amount() (amount float64, known bool) {
	if i := slices.IndexFunc(f.Impact, func(q adapters.Quantity) bool { return q.Currency != "" }); i >= 0 {
		return float64(f.Impact[i].Amount), true
	}
	if f.kind() == Action || f.read() != nil {
		return 0, false
	}
	if large, ok := f.input["amount"].(int64); ok {
		return float64(large), true
	}
	amount, known = f.input["amount"].(float64)
	return amount, known
}

// variables leaves out what is not known, so that a condition on it fails and asks a person.
func (f *facts) variables() map[string]any {
	agent, user, action, impact := map[string]string{}, map[string]string{}, map[string]string{}, map[string]int64{}
	if f.Asker != nil && f.Asker.Name != "" {
		agent["id"], agent["name"] = f.Asker.ID.String(), f.Asker.Name
	}
	if f.Asker != nil && f.Asker.OwnerEmail != nil {
		user["id"] = *f.Asker.OwnerEmail
	}
	variables := map[string]any{
		"input": f.input, "kind": f.kind(), "tags": f.tags(), "agent": agent, "user": user, "action": action, "impact": impact,
		"environment": map[string]string{"id": f.environment.String()},
	}
	if f.kind() == Action {
		action["name"] = f.ActionName
	}
	var recipients []string
	for _, quantity := range f.Impact {
		impact[quantity.Dimension] += quantity.Amount
		recipients = append(recipients, quantity.Recipients...)
	}
	// An empty list would pass every test with all().
	if len(recipients) > 0 {
		variables["recipients"] = recipients
	}
	return variables
}
