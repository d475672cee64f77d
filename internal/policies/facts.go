package policies

import (
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"anlyond/internal/adapters"
)

// facts is a request as matchers see it. Its input is decoded only if one needs it.
type facts struct {
	Request
	environment uuid.UUID
	// What the conditions have used so far.
	spent uint64
	took  time.Duration

	input, variables map[string]any
	// tags is nil if the payload has some that are not a list of strings.
	tags map[string]bool
	err  error
}

func (f *facts) kind() string {
	if f.ActionName == "" {
		return Custom
	}
	return Action
}

func (f *facts) read() error {
	if f.variables == nil && f.err == nil {
		var verbatim map[string]any
		verbatim, f.err = members(f.Input)
		f.input = fold(verbatim, f.Fields)
		f.readTags()
		f.setVariables(verbatim)
	}
	return f.err
}

// fold gives each address one spelling, so that no policy is escaped by a capital letter or a display name.
func fold(input map[string]any, fields []adapters.Field) map[string]any {
	folded := maps.Clone(input)
	for _, field := range fields {
		if value, present := folded[field.Name]; present && field.Fold != nil {
			folded[field.Name] = foldValue(value, field.Fold)
		}
	}
	return folded
}

func foldValue(value any, fold func(string) string) any {
	switch value := value.(type) {
	case string:
		return fold(value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = foldValue(item, fold)
		}
		return items
	default:
		return value
	}
}

func (f *facts) readTags() {
	if f.tags = map[string]bool{}; f.kind() == Action || f.input["tags"] == nil {
		return
	}
	listed, sound := f.input["tags"].([]any)
	for _, value := range listed {
		tag, isText := value.(string)
		f.tags[tag], sound = true, sound && isText
	}
	if !sound {
		f.tags = nil
	}
}

// amount is an action's money in minor units, or a free-standing request's own word.
func (f *facts) amount() (amount float64, known bool) {
	if i := slices.IndexFunc(f.Impact, func(q adapters.Quantity) bool { return q.Currency != "" }); i >= 0 {
		return float64(f.Impact[i].Amount), !f.Impact[i].Uncounted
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

// setVariables leaves out what is not known, so that a condition on it fails and asks a person.
func (f *facts) setVariables(verbatim map[string]any) {
	agent, user, action, impact := map[string]string{}, map[string]string{}, map[string]string{}, map[string]int64{}
	if f.Asker != nil && f.Asker.Name != "" {
		agent["id"], agent["name"] = f.Asker.ID.String(), f.Asker.Name
	}
	if f.Asker != nil && f.Asker.OwnerEmail != nil {
		user["id"] = *f.Asker.OwnerEmail
	}
	if f.kind() == Action {
		action["name"] = f.ActionName
	}
	var recipients []string
	for _, quantity := range f.Impact {
		if !quantity.Uncounted {
			impact[quantity.Dimension] += quantity.Amount
		}
		recipients = append(recipients, quantity.Recipients...)
	}
	f.variables = map[string]any{
		"input": f.input, "verbatim": verbatim, "kind": f.kind(), "agent": agent, "user": user, "action": action, "impact": impact,
		"environment": map[string]string{"id": f.environment.String()},
	}
	if f.tags != nil {
		f.variables["tags"] = slices.Sorted(maps.Keys(f.tags))
	}
	// An empty list would pass every test with all().
	if len(recipients) > 0 {
		f.variables["recipients"] = recipients
	}
}
