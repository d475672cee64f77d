package invocations

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"anlyond/internal/adapters"
	"anlyond/internal/auth"
	"anlyond/internal/journal"
	"anlyond/internal/problem"
	"anlyond/internal/receipts"
	"anlyond/internal/text"
)

const (
	reasonResolved = "resolved_by_operator"

	maxStatementLength = 2000
	maxReferenceLength = 200
)

var operatorScope = []auth.Scope{auth.ActionsResolve}

// A Resolution is an operator's word on an invocation in doubt. It is stored as JSON.
type Resolution struct {
	Succeeded         bool          `json:"succeeded"`
	Reason            string        `json:"reason"`
	ExternalReference *string       `json:"externalReference,omitempty"`
	By                journal.Actor `json:"by"`
	At                time.Time     `json:"at"`
}

// A Ruling is a resolution as a caller gives it.
type Ruling struct {
	Resolution
	// ReasonField is what the caller's route calls the reason.
	ReasonField string
	// Impact, if given, must be the invocation's own: a write happens whole or not at all.
	Impact []adapters.Quantity
}

// NewRuling takes the outcome in the wire's words.
func NewRuling(outcome, reasonField, reason string, externalReference *string) (Ruling, error) {
	if err := checkOutcome("outcome", outcome); err != nil {
		return Ruling{}, err
	}
	return Ruling{ReasonField: reasonField, Resolution: Resolution{Succeeded: outcome == "succeeded", Reason: reason, ExternalReference: externalReference}}, nil
}

// Resolve settles an unknown invocation on an operator's word. The lookups go
// on, and the provider's evidence overrides that word.
func (s *Service) Resolve(ctx context.Context, target Target, ruling Ruling) (Receipt, error) {
	if err := cmp.Or(target.Caller.Require(auth.ActionsResolve), ruling.check()); err != nil {
		return Receipt{}, err
	}
	return s.intervene(ctx, resolveStep(target, ruling))
}

func resolveStep(target Target, ruling Ruling) *intervention {
	return &intervention{Target: target, scopes: operatorScope, act: func(s *set, inv *Invocation) (*send, error) {
		switch {
		case target.Caller.KeyID == inv.RequestedBy:
			return nil, errOwnInvocation
		case inv.State != Unknown:
			return nil, conflict(inv, "Only an unknown invocation can be resolved. "+inv.Guidance(), "Add a note if there is more to record.")
		case inv.ReplayInFlight(s.Now):
			return nil, conflict(inv, "A replay of this invocation is under way.", "Wait half a minute, and read it again.")
		case len(ruling.Impact) > 0 && (!ruling.Succeeded || !sameImpact(ruling.Impact, inv.Impact)):
			return nil, problem.Invalid("actualImpact", "is not the whole impact of a success", "Leave it out: this write happens whole or not at all.")
		}
		s.resolve(inv, ruling.Resolution, target.Caller.Actor())
		return nil, nil
	}}
}

var errOwnInvocation = problem.New(problem.Forbidden, "The key that asked for an invocation cannot settle it.", "Use an operator's key.")

func (s *set) resolve(inv *Invocation, resolution Resolution, by journal.Actor) {
	resolution.By, resolution.At = by, s.Now
	next := move{to: Failed, reason: reasonResolved, explanation: "an operator found that it did not go out", by: by}
	if resolution.Succeeded {
		next.to, next.explanation = Acknowledged, "an operator found that it went out"
	}
	inv.Recovery.Resolution = &resolution
	s.move(inv, next)
	s.observe(inv, receipts.Evidence{
		Source: receipts.ManualResolution, Actor: by, ImpliedOutcome: next.to.View().Outcome, Summary: resolution.Reason,
		Details: map[string]any{"externalReference": resolution.ExternalReference},
	})
	s.lookAfresh(inv)
}

func (r *Ruling) check() error {
	if r.ExternalReference != nil {
		if err := text.CheckLine("externalReference", *r.ExternalReference, maxReferenceLength); err != nil {
			return err
		}
	}
	return checkStatement(r.ReasonField, r.Reason, 10)
}

func checkStatement(field, statement string, shortest int) error {
	if utf8.RuneCountInString(strings.TrimSpace(statement)) < shortest {
		return problem.Invalid(field, "is missing or too short", fmt.Sprintf("Say what you found, in %d to %d characters.", shortest, maxStatementLength))
	}
	return text.CheckLength(field, statement, maxStatementLength)
}

func sameImpact(a, b []adapters.Quantity) bool {
	return slices.EqualFunc(a, b, func(a, b adapters.Quantity) bool {
		return a.Dimension == b.Dimension && a.Currency == b.Currency && a.Amount == b.Amount
	})
}

// AddNote adds an operator's note to the evidence, in any state, until that is erased. It changes no grade.
func (s *Service) AddNote(ctx context.Context, target Target, note string) (Receipt, error) {
	if err := cmp.Or(target.Caller.Require(auth.ActionsResolve), checkStatement("note", note, 3)); err != nil {
		return Receipt{}, err
	}
	return s.intervene(ctx, &intervention{Target: target, scopes: operatorScope, act: func(s *set, inv *Invocation) (*send, error) {
		if inv.Erased() {
			return nil, erasedConflict(inv, "it takes no new note")
		}
		s.observe(inv, receipts.Evidence{Source: receipts.OperatorNote, Actor: target.Caller.Actor(), Summary: note})
		s.record(journal.Entry{Type: "invocation.noted", Actor: target.Caller.Actor(), Subject: inv.ID})
		return nil, nil
	}})
}

// Reconcile brings the next lookup forward to now, and waits a while for its finding.
func (s *Service) Reconcile(ctx context.Context, target Target) (Receipt, error) {
	var lookups int
	receipt, err := s.intervene(ctx, &intervention{
		Target: target, scopes: []auth.Scope{auth.ActionsInvoke, auth.ActionsResolve},
		act: func(s *set, inv *Invocation) (*send, error) {
			if inv.Erased() {
				return nil, erasedConflict(inv, "the provider's record cannot be compared with them")
			}
			if !inv.Reconcilable() {
				return nil, conflict(inv, "There is nothing to look up. "+inv.Guidance(), "Reconcile only what the provider may say more of.")
			}
			// A search that is under way keeps its place.
			lookups, inv.Recovery.LookingSince = inv.Lookups, cmp.Or(inv.Recovery.LookingSince, &s.Now)
			inv.Recovery.Asked = true
			s.schedule(inv, s.Now)
			s.note(inv, "invocation.reconciling", target.Caller.Actor(), nil)
			return nil, nil
		},
	})
	if err == nil && !receipt.Repeat {
		receipt.Invocation = s.await(ctx, receipt.Invocation, callerPatience, func(inv *Invocation) bool {
			return inv.Lookups > lookups || inv.Recovery.LookingSince == nil
		})
	}
	return receipt, err
}
