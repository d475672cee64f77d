package invocations

import (
	"context"
	"slices"
	"strings"

	"anlyond/internal/auth"
	"anlyond/internal/idempotency"
	"anlyond/internal/problem"
)

// A Target names an invocation for a caller who means to change it.
type Target struct {
	Caller         auth.Caller
	IdempotencyKey idempotency.Key
	// ID is the invocation's, or its effect's.
	ID string
}

// invocationID takes either spelling of an id.
func invocationID(id string) string {
	if rest, ok := strings.CutPrefix(id, effectPrefix); ok {
		return idPrefix + rest
	}
	return id
}

// An intervention is a caller's step on an invocation that exists.
type intervention struct {
	Target
	// The caller needs one of scopes.
	scopes []auth.Scope
	// wants, if set, asks for what act needs besides the row.
	wants func(*set, *Invocation)
	// act must change nothing if it fails.
	act func(*set, *Invocation) (*send, error)
}

func (s *Service) intervene(ctx context.Context, step *intervention) (Receipt, error) {
	if err := step.Caller.RequireAny(step.scopes...); err != nil {
		return Receipt{}, err
	}
	done, err := s.perform(ctx, s.lane(step.Caller.EnvironmentID), step)
	return Receipt{done.invocation, done.repeat}, err
}

func (i *intervention) want(s *set) {
	s.keys.Want(i.IdempotencyKey)
	if inv := s.wantInvocation(invocationID(i.ID)); inv != nil && i.wants != nil {
		i.wants(s, inv)
	}
}

func (i *intervention) apply(s *set) (result, error) {
	inv := s.rows.byID.Get(invocationID(i.ID))
	switch earlier, err := s.keys.Result(i.IdempotencyKey); {
	case err != nil:
		return result{}, err
	case inv == nil:
		return result{}, problem.Missing("invocation", i.ID)
	case earlier != "":
		return result{invocation: inv, repeat: true}, nil
	case !slices.ContainsFunc(i.scopes, func(scope auth.Scope) bool { return s.rules.roster.May(i.Caller.Actor(), scope, s.Now) }):
		return result{}, auth.ErrBadKey
	}
	send, err := i.act(s, inv)
	if err != nil {
		return result{}, err
	}
	s.keys.Add(i.IdempotencyKey, inv.ID, new(s.Now.Add(idempotency.Retention)))
	return result{invocation: inv, send: send}, nil
}

// conflict says that an invocation's state rules something out, and what that state is.
func conflict(inv *Invocation, cause, fix string) *problem.Error {
	return problem.New(problem.Conflict, cause, fix).
		With("invocationId", inv.ID).With("grade", inv.State.View().Grade).With("guidance", inv.Guidance())
}
