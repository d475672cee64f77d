package invocations

import (
	"context"
	"sync/atomic"

	"github.com/google/uuid"

	"anlyond/internal/auth"
	"anlyond/internal/db"
	"anlyond/internal/problem"
)

var (
	waitingStates = []string{string(AwaitingApproval), string(Queued)}
	// With the environment as $1 and waitingStates as $2.
	fromWaiting = ` FROM ` + list.InStates("id, action_id, action_name, requested_by, state") + ` AS waiting`
)

// A Backlog is what one key has asked of one action that is not yet being sent.
type Backlog struct {
	ActionID, ActionName string
	RequestedBy          uuid.UUID
	// Queued is those that need no further approval, which a resume would release.
	Awaiting, Queued int
}

// Backlogs returns the environment's, largest first.
func (s *Service) Backlogs(ctx context.Context, caller auth.Caller) ([]*Backlog, error) {
	if err := caller.Require(auth.ActionsRead); err != nil {
		return nil, err
	}
	return db.AllByIndex[Backlog](ctx, s.Pool, `
		SELECT action_id, max(action_name) AS action_name, requested_by,
		       count(*) FILTER (WHERE state <> 'queued') AS awaiting, count(*) FILTER (WHERE state = 'queued') AS queued`+fromWaiting+`
		GROUP BY action_id, requested_by ORDER BY count(*) DESC, action_id, requested_by`, caller.EnvironmentID, waitingStates)
}

// CancelAll cancels what is waiting of one key or of one action, named by its
// id, and returns how much that was. What begins to be sent meanwhile is left.
func (s *Service) CancelAll(ctx context.Context, caller auth.Caller, keyOrAction string) (int, error) {
	if err := caller.Require(auth.ActionsResolve); err != nil {
		return 0, err
	}
	waiting, err := db.AllByIndex[struct{ ID string }](ctx, s.Pool, `SELECT id`+fromWaiting+` WHERE $3 IN (action_id, requested_by::text)`,
		caller.EnvironmentID, waitingStates, keyOrAction)
	if err != nil {
		return 0, err
	}
	var cancelled atomic.Int64
	err = sideBySide(waiting, maxSetSteps, func(row *struct{ ID string }) error {
		_, err := s.Cancel(ctx, Target{Caller: caller, ID: row.ID})
		if err == nil {
			cancelled.Add(1)
		} else if problem.Is(err, problem.Conflict) {
			return nil
		}
		return err
	})
	return int(cancelled.Load()), err
}
