package invocations

import (
	"fmt"
	"strings"
	"time"

	"anlyond/internal/adapters"
	"anlyond/internal/problem"
)

const maxDependencies = 10

// A Lineage is an invocation's links to others, and to its preview. It is stored as JSON.
type Lineage struct {
	RetryOf   string `json:"retryOf,omitempty"`
	RetriedBy string `json:"retriedBy,omitempty"`
	// Rejections is how many earlier ones with this operation key the provider rejected.
	Rejections int `json:"rejections,omitzero"`

	DependsOn []Dependency `json:"dependsOn,omitempty"`
	// Compensates is the invocation that this one makes up for. It is only a link.
	Compensates string `json:"compensates,omitempty"`

	PreviewID        string     `json:"previewId,omitempty"`
	PreviewExpiresAt *time.Time `json:"previewExpiresAt,omitempty"`
}

// A Dependency is an outcome that another invocation must have, when this one is asked for and again as it is sent.
type Dependency struct {
	// ID is an invocation's or, as a caller gives it, an effect's.
	ID      string `json:"id"`
	Outcome string `json:"outcome"`
}

func (a *Ask) normaliseLinks() error {
	if len(a.DependsOn) > maxDependencies {
		return problem.Invalid("dependsOn", fmt.Sprintf("has %d effects", len(a.DependsOn)), fmt.Sprintf("Name at most %d.", maxDependencies))
	}
	for i, dependency := range a.DependsOn {
		if dependency.ID == "" {
			return problem.Invalid(fmt.Sprintf("dependsOn[%d].effect", i), "is missing", "Give an effect's id.")
		}
		if err := checkOutcome(fmt.Sprintf("dependsOn[%d].outcome", i), dependency.Outcome); err != nil {
			return err
		}
		a.DependsOn[i].ID = invocationID(dependency.ID)
	}
	if a.Compensates != nil {
		a.Compensates = new(invocationID(*a.Compensates))
	}
	return nil
}

func checkOutcome(field, outcome string) error {
	if outcome != Confirmed.View().Outcome && outcome != Failed.View().Outcome {
		return problem.Invalid(field, "is missing or not known", problem.OneOf(Confirmed.View().Outcome, Failed.View().Outcome))
	}
	return nil
}

func (s *set) wantDependencies(dependencies []Dependency) {
	for _, dependency := range dependencies {
		s.rows.byID.Want(dependency.ID)
	}
}

// reliableOutcome is the wire's outcome, but for a success that the provider's own record has since put in question.
func (inv *Invocation) reliableOutcome() string {
	if inv.Delivery.Stopped() || inv.unfinishedAgain() || inv.Reason == string(adapters.Differs) {
		return "in_question"
	}
	return inv.State.View().Outcome
}

// An unmet is a dependency that does not hold, in the wire's words.
type unmet struct {
	Effect   string  `json:"effect"`
	Required string  `json:"required"`
	Actual   *string `json:"actual"`
}

func (u unmet) String() string {
	if u.Actual == nil {
		return "the effect " + problem.Quote(u.Effect) + " that it depends on does not exist"
	}
	return fmt.Sprintf("the effect %s must have %s, and its outcome is %s", u.Effect, u.Required, strings.ReplaceAll(*u.Actual, "_", " "))
}

func (s *set) unmet(dependencies []Dependency) (all []unmet) {
	for _, dependency := range dependencies {
		if other := s.rows.byID.Get(dependency.ID); other == nil {
			all = append(all, unmet{EffectID(dependency.ID), dependency.Outcome, nil})
		} else if actual := other.reliableOutcome(); actual != dependency.Outcome {
			all = append(all, unmet{other.EffectID(), dependency.Outcome, &actual})
		}
	}
	return all
}

// checkLinks refuses an ask whose dependencies do not hold, or which makes up for nothing.
func (a *admission) checkLinks(s *set) error {
	if all := s.unmet(a.DependsOn); len(all) > 0 {
		return problem.New(problem.DependencyUnresolved, "This was not taken, because "+all[0].String()+".", "Ask again once that has the outcome.").With("unmet", all)
	}
	if a.Compensates == nil {
		return nil
	}
	switch other := s.rows.byID.Get(*a.Compensates); {
	case other == nil:
		return problem.Missing("effect", EffectID(*a.Compensates)).With("field", "compensates")
	case other.State.View().Outcome != Confirmed.View().Outcome:
		return problem.New(problem.Conflict, "The effect that this compensates has not succeeded. "+other.Guidance(), "Compensate only one that has.").With("field", "compensates")
	default:
		return nil
	}
}
