package configuration

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"anlyond/internal/problem"
)

// A Change is what happens to one thing.
type Change struct {
	Kind, Name string
	// Before is nil for a new thing, and After for a deleted one. Each points to what State holds for that kind.
	Before, After any
	// Hidden names the fields that change and whose values are never shown.
	Hidden []string
}

// A section is the things of one kind.
type section[Thing any] struct {
	field, kind string
	present     []Thing
	nameOf      func(*Thing) string
	// wanted has the name of each entry.
	wanted []string
	// declare brings about the entry at a place. It returns present itself if nothing differs.
	declare func(place int, present *Thing) (after *Thing, hidden []string, err error)
	remove  func(*Thing)
}

// settle returns the thing of each entry.
func (s section[Thing]) settle(outcome *Outcome, prune bool) ([]*Thing, error) {
	things, unlisted, err := s.match()
	if err != nil {
		return nil, err
	}
	if prune {
		for _, thing := range unlisted {
			s.remove(thing)
			outcome.Changes = append(outcome.Changes, Change{Kind: s.kind, Name: s.nameOf(thing), Before: thing})
		}
	} else if len(unlisted) > 0 {
		outcome.note("These %s are not listed, and stay unless you prune: %s.", s.field, s.someOf(unlisted))
	}
	for place, present := range things {
		after, hidden, err := s.declare(place, present)
		if err != nil {
			return nil, Within(s.field, place, err)
		}
		if after != present && present != nil && s.sharing(s.nameOf(present)) > 1 {
			return nil, Within(s.field, place, s.ambiguous())
		}
		change := Change{Kind: s.kind, Name: s.nameOf(after), After: after}
		if present != nil {
			change.Before, change.Hidden = present, hidden
		}
		if things[place] = after; after != present {
			outcome.Changes = append(outcome.Changes, change)
		}
	}
	return things, nil
}

// match pairs each entry with the thing of its name, or nil. The API lets limits share a name
// and subscriptions a URL. Those that do are paired in order, and can only all stay or all go.
func (s section[Thing]) match() (paired, unlisted []*Thing, err error) {
	free, seen, taken := map[string][]*Thing{}, map[string]bool{}, map[*Thing]bool{}
	for i := range s.present {
		name := s.nameOf(&s.present[i])
		free[name] = append(free[name], &s.present[i])
	}
	paired = make([]*Thing, len(s.wanted))
	for place, name := range s.wanted {
		if len(free[name]) > 0 {
			paired[place], free[name] = free[name][0], free[name][1:]
		} else if seen[name] {
			return nil, nil, Within(s.field, place, problem.New(problem.Validation, "This "+s.kind+" is listed twice.", "Keep one of them."))
		}
		seen[name], taken[paired[place]] = name != "", true
	}
	for i := range s.present {
		if thing := &s.present[i]; !taken[thing] && seen[s.nameOf(thing)] {
			return nil, nil, Within(s.field, slices.Index(s.wanted, s.nameOf(thing)), s.ambiguous())
		} else if !taken[thing] {
			unlisted = append(unlisted, thing)
		}
	}
	return paired, unlisted, nil
}

func (s section[Thing]) sharing(name string) (count int) {
	for i := range s.present {
		if s.nameOf(&s.present[i]) == name {
			count++
		}
	}
	return count
}

func (s section[Thing]) ambiguous() error {
	return problem.New(problem.Conflict, "The environment has several "+s.field+" that go by this one's name or URL, so a file cannot tell them apart.",
		"List them all as an export does, or first change or delete one through the API.")
}

func (s section[Thing]) someOf(things []*Thing) string {
	const most = 10
	var names []string
	for _, thing := range things[:min(len(things), most)] {
		names = append(names, problem.Quote(s.nameOf(thing)))
	}
	if len(things) > most {
		names = append(names, fmt.Sprintf("and %d more", len(things)-most))
	}
	return strings.Join(names, ", ")
}

// Within makes a problem with one entry name its place, as in actions[2].holdSeconds.
func Within(section string, place int, err error) error {
	known, ok := errors.AsType[*problem.Error](err)
	if !ok {
		return err
	}
	located, field := *known, fmt.Sprintf("%s[%d]", section, place)
	if inner, _ := known.Details["field"].(string); strings.HasPrefix(inner, "[") {
		field += inner
	} else if inner != "" && inner != "body" {
		field += "." + inner
	}
	located.Details = maps.Clone(known.Details)
	return located.With("field", field)
}

func each[From, To any](all []From, convert func(From) To) []To {
	converted := make([]To, len(all))
	for i, one := range all {
		converted[i] = convert(one)
	}
	return converted
}
