package policies

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"anlyond/internal/text"
)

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
	if f.tags == nil {
		return finding{doubt: "the request's tags are not a list of strings"}
	}
	missing := slices.ContainsFunc(p.Tags, func(tag string) bool { return !f.tags[tag] })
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
	for name, wanted := range fold(p.equals, f.Fields) {
		switch value, present := f.input[name]; {
		case present && wanted != nil && reflect.TypeOf(value) != reflect.TypeOf(wanted) && (!isNumber(value) || !isNumber(wanted)):
			found.doubt = "a member that it matches on has another type, such as a number in quotes"
		case !present || !reflect.DeepEqual(value, wanted):
			return finding{reason: found.reason}
		}
	}
	return found
}

func isNumber(value any) bool {
	_, small := value.(float64)
	_, large := value.(int64)
	return small || large
}

func (p *compiled) matchCondition(f *facts) finding {
	if p.condition == nil {
		return finding{}
	}
	if f.read() != nil {
		return unreadable
	}
	holds, err := p.condition.holds(f)
	if err != nil {
		return finding{doubt: fmt.Sprintf("its condition could not be worked out (%s)", text.Excerpt(err.Error()))}
	}
	return finding{holds: holds, reason: "its condition holds: " + strings.TrimSpace(*p.Condition)}
}
