package invocations

import (
	"context"
	"time"

	"github.com/google/uuid"

	"anlyond/internal/adapters"
	"anlyond/internal/auth"
	"anlyond/internal/db"
	"anlyond/internal/limits"
	"anlyond/internal/problem"
	"anlyond/internal/receipts"
	"anlyond/internal/tally"
)

// Get returns one invocation, after waiting up to wait for it to have a grade.
func (s *Service) Get(ctx context.Context, caller auth.Caller, id string, wait time.Duration) (*Invocation, error) {
	if err := caller.Require(auth.ActionsRead); err != nil {
		return nil, err
	}
	if wait > 0 {
		// A poll holds no row while it waits.
		var graded *Invocation
		err := s.Follower.Await(ctx, caller.EnvironmentID, id, wait, func() (bool, error) {
			inv, err := find(ctx, s.Pool, lightColumns, caller.EnvironmentID, id)
			if err == nil && inv.State.Graded() {
				graded = inv
			}
			return graded != nil, err
		})
		if graded != nil || err != nil {
			return graded, err
		}
	}
	return find(ctx, s.Pool, lightColumns, caller.EnvironmentID, id)
}

func find(ctx context.Context, q db.Querier, columns string, environment uuid.UUID, id string) (*Invocation, error) {
	return db.Find[Invocation](ctx, q, "invocation", id, `SELECT `+columns+` FROM invocations WHERE environment_id = $1 AND id = $2`, environment, id)
}

// An Effect is an invocation with everything that its grade rests on.
type Effect struct {
	*Invocation
	Evidence []receipts.Evidence
	// Limits has at least those that the invocation's holds name.
	Limits map[string]limits.Limit
	Outline
	// Preview is nil unless it is bound to one.
	Preview *Preview
}

// An Outline is what an invocation's action says of its request.
type Outline struct {
	Profile *adapters.Profile
	Facts   []adapters.Fact
}

// Effect returns the invocation with this effect id, whole.
func (s *Service) Effect(ctx context.Context, caller auth.Caller, effectID string) (Effect, error) {
	if err := caller.Require(auth.ActionsRead); err != nil {
		return Effect{}, err
	}
	return s.effect(ctx, caller.EnvironmentID, effectID)
}

// EffectOf returns the whole of an invocation that its caller has just changed.
func (s *Service) EffectOf(ctx context.Context, receipt Receipt) (Effect, error) {
	return s.effect(ctx, receipt.EnvironmentID, receipt.ID)
}

func (s *Service) effect(ctx context.Context, environment uuid.UUID, effectID string) (effect Effect, err error) {
	effect.Invocation, err = db.Find[Invocation](ctx, s.Pool, "effect", effectID,
		`SELECT `+wholeColumns+` FROM invocations WHERE environment_id = $1 AND id = $2`,
		environment, invocationID(effectID))
	if err != nil {
		return Effect{}, err
	}
	// Read after the row, so that no grade is shown without its evidence.
	if effect.Evidence, err = receipts.Of(ctx, s.Pool, environment, effect.ID); err != nil {
		return Effect{}, err
	}
	if effect.Limits, err = limits.ByID(ctx, s.Pool, environment); err != nil {
		return Effect{}, err
	}
	if id := effect.Lineage.PreviewID; id != "" {
		// Erasure deletes it.
		if effect.Preview, err = s.preview(ctx, environment, id); err != nil && !problem.Is(err, problem.NotFound) {
			return Effect{}, err
		}
	}
	effect.Outline, err = s.describe(ctx, effect.Invocation)
	return effect, err
}

// describe goes by the version that was asked under. Any other that may send it has the same pin.
func (s *Service) describe(ctx context.Context, inv *Invocation) (Outline, error) {
	version, err := s.Actions.Version(ctx, inv.EnvironmentID, inv.ActionVersionID)
	if err != nil {
		return Outline{}, err
	}
	if inv.Erased() {
		return Outline{Profile: version.Operation.Profile()}, nil
	}
	return Outline{version.Operation.Profile(), version.Operation.Describe(inv.Request)}, nil
}

// A Filter narrows a list. Empty fields match everything.
type Filter struct {
	// Action is a name or an id.
	Action string
	View
	// Unresolved keeps only those whose effect is in doubt, or unfinished at the provider.
	Unresolved bool
}

// List returns one page, newest first, and how many match.
func (s *Service) List(ctx context.Context, caller auth.Caller, filter Filter, page db.Page) (rows []Invocation, total int, err error) {
	query, err := s.query(ctx, caller, filter)
	if err != nil {
		return nil, 0, err
	}
	query.Page = page
	return tally.Newest[Invocation](ctx, s.Pool, list, lightColumns, query)
}

// query also checks that the caller may read.
func (s *Service) query(ctx context.Context, caller auth.Caller, filter Filter) (query tally.Query, err error) {
	query = tally.Query{Environment: caller.EnvironmentID, States: filter.states()}
	if err = caller.Require(auth.ActionsRead); err == nil && filter.Action != "" {
		query.Owners, err = s.Actions.EverNamed(ctx, caller.EnvironmentID, filter.Action)
	}
	return query, err
}

// states translates the wire's words back into the states that they describe, or nil for all.
func (f Filter) states() []string {
	matches := func(wanted, word string) bool { return wanted == "" || wanted == word }
	states := []string{}
	for state, view := range views {
		if matches(f.Status, view.Status) && matches(f.Stage, view.Stage) && matches(f.Outcome, view.Outcome) &&
			matches(string(f.Grade), string(view.Grade)) && (!f.Unresolved || state.Unresolved()) {
			states = append(states, string(state))
		}
	}
	if len(states) == len(views) {
		return nil
	}
	return states
}
