package invocations

import (
	"context"

	"anlyond/internal/auth"
	"anlyond/internal/environments"
	"anlyond/internal/journal"
	"anlyond/internal/problem"
	"anlyond/internal/text"
)

const maxHaltReasonLength = 500

// Halt stops the caller's environment from sending. Once it returns, no send
// is claimed on any replica. New invocations are turned away, and approved or
// queued ones wait for Resume.
func (s *Service) Halt(ctx context.Context, caller auth.Caller, reason *string) (*environments.Environment, error) {
	if err := caller.Require(auth.EnvironmentsHalt); err != nil {
		return nil, err
	}
	if reason != nil {
		if err := text.CheckLength("reason", *reason, maxHaltReasonLength); err != nil {
			return nil, err
		}
	}
	return environments.Configure(ctx, s.Pool, caller.EnvironmentID, caller.Actor(), func(ctx context.Context, change *environments.Change) (*environments.Environment, error) {
		if change.HaltedAt != nil {
			return nil, problem.New(problem.Conflict, "This environment is already halted.", "Nothing more is needed to stop it.")
		}
		return halt(ctx, change, reason)
	})
}

func halt(ctx context.Context, change *environments.Change, reason *string) (*environments.Environment, error) {
	change.Record("environment.halted", change.ID.String(), journal.Data{"reason": reason})
	return change.SetHalt(ctx, &change.Now, reason)
}

// Resume ends a halt, and releases the work that it held.
func (s *Service) Resume(ctx context.Context, caller auth.Caller) (*environments.Environment, error) {
	if err := caller.Require(auth.EnvironmentsHalt); err != nil {
		return nil, err
	}
	return environments.Configure(ctx, s.Pool, caller.EnvironmentID, caller.Actor(), func(ctx context.Context, change *environments.Change) (*environments.Environment, error) {
		if change.HaltedAt == nil {
			return nil, problem.New(problem.Conflict, "This environment is not halted.", "Nothing more is needed to run it.")
		}
		// The halt does not count against a send's hour of waiting for its provider.
		change.Queue(`
			UPDATE invocations SET due_at = coalesce(due_at, $2), give_up_at = give_up_at + ($2 - $3::timestamptz)
			WHERE state = 'queued' AND environment_id = $1`, change.ID, change.Now, change.HaltedAt)
		change.Record("environment.resumed", change.ID.String(), nil)
		return change.SetHalt(ctx, nil, nil)
	})
}
