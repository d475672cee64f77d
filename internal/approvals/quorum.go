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
func (q Quorum) Admits(person string) bool { return q.demandsFor(person) > 0 }

// Lacks returns how many more approvals would meet it, after those of some distinct
// people, if each came from whoever counts for the most demands that are not met.
func (q Quorum) Lacks(people []string) (more int) {
	people = slices.Clone(people)
	for unmet := q.unmet(people); len(unmet) > 0; unmet = q.unmet(people) {
		best, most := "", 0
		for _, person := range unmet.Named() {
			if demands := unmet.demandsFor(person); demands > most && !slices.Contains(people, person) {
				best, most = person, demands
			}
		}
		if more++; most == 0 && unmet.demandsFor("") == 0 {
			break // it names too few
		}
		people = append(people, best)
	}
	return more
}

func (q Quorum) unmet(people []string) Quorum {
	return slices.DeleteFunc(slices.Clone(q), func(demand Demand) bool { return count(people, demand.counts) >= demand.Count })
}

func (q Quorum) demandsFor(person string) int {
	return count(q, func(demand Demand) bool { return demand.counts(person) })
}

// Unmeetable reports whether it names too few people who can vote.
func (q Quorum) Unmeetable(canVote func(person string) bool) bool {
	return slices.ContainsFunc(q, func(demand Demand) bool { return len(demand.Among) > 0 && count(demand.Among, canVote) < demand.Count })
}

func count[T any](all []T, counts func(T) bool) (n int) {
	for _, one := range all {
		if counts(one) {
			n++
		}
	}
	return n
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
