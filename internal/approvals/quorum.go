package approvals

import (
	"fmt"
	"slices"
	"strings"
)

// A Demand is for the approval of so many people. It is stored as JSON.
type Demand struct {
	Count int `json:"count"`
	// Among, if it names any, is the only people who count, by address.
	Among []string `json:"among,omitempty"`
}

func (d Demand) counts(person string) bool {
	return len(d.Among) == 0 || slices.Contains(d.Among, person)
}

// implies reports whether whoever meets d also meets other.
func (d Demand) implies(other Demand) bool {
	outside := slices.ContainsFunc(d.Among, func(person string) bool { return !other.counts(person) })
	return d.Count >= other.Count && (len(other.Among) == 0 || len(d.Among) > 0 && !outside)
}

func (d Demand) String() string {
	needed := fmt.Sprintf("%d approvers", d.Count)
	if d.Count == 1 {
		needed = "1 approver"
	}
	if len(d.Among) > 0 {
		needed += " out of " + strings.Join(d.Among, ", ")
	}
	return needed
}

// A Quorum is demands that must all be met. People are named by address, and
// all keys without an owner are together the one person "".
type Quorum []Demand

// AnyOne is met by a single approver.
var AnyOne = Quorum{{Count: 1}}

// And returns the quorum that is met only when both are. Two that name
// different people have no greater one, so both are kept.
func (q Quorum) And(other Quorum) Quorum {
	for _, demand := range other {
		if !q.Implies(Quorum{demand}) {
			q = append(slices.DeleteFunc(slices.Clone(q), demand.implies), demand)
		}
	}
	return q
}

// Implies reports whether whoever meets q also meets other.
func (q Quorum) Implies(other Quorum) bool {
	return !slices.ContainsFunc(other, func(demand Demand) bool {
		return !slices.ContainsFunc(q, func(ours Demand) bool { return ours.implies(demand) })
	})
}

// Admits reports whether a person's vote would count for anything.
func (q Quorum) Admits(person string) bool {
	return slices.ContainsFunc(q, func(demand Demand) bool { return demand.counts(person) })
}

// Lacks returns the fewest further approvals that could meet it, after those of some distinct people.
func (q Quorum) Lacks(people []string) (most int) {
	for _, demand := range q {
		lacking := demand.Count
		for _, person := range people {
			if demand.counts(person) {
				lacking--
			}
		}
		most = max(most, lacking)
	}
	return most
}

// Named returns everyone whom it names.
func (q Quorum) Named() (people []string) {
	for _, demand := range q {
		people = append(people, demand.Among...)
	}
	return slices.Compact(slices.Sorted(slices.Values(people)))
}

func (q Quorum) String() string {
	parts := make([]string, len(q))
	for i, demand := range q {
		parts[i] = demand.String()
	}
	return strings.Join(parts, ", and ")
}
