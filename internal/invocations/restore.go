package invocations

import (
	"context"

	"github.com/google/uuid"

	"anlyond/internal/adapters"
	"anlyond/internal/db"
	"anlyond/internal/environments"
	"anlyond/internal/ids"
	"anlyond/internal/journal"
)

// Restored tells an environment that its database has gone back in time. It
// halts, and whatever was open goes into doubt, since it may have been sent in
// the time that was lost. It returns how many did, and is safe to repeat.
func (s *Service) Restored(ctx context.Context, environment uuid.UUID, by journal.Actor) (int, error) {
	open, err := environments.Configure(ctx, s.Pool, environment, by, func(ctx context.Context, change *environments.Change) ([]string, error) {
		if err := haltForRestore(ctx, change); err != nil {
			return nil, err
		}
		return db.Value[[]string](ctx, change, `SELECT array_agg(id) FROM `+list.InStates("id")+` AS open`,
			environment, []string{string(AwaitingApproval), string(Queued), string(Sending), string(Unknown)})
	})
	if err != nil {
		return 0, err
	}
	return len(open), sideBySide(open, maxSetSteps, func(id string) error {
		_, err := s.lane(environment).commit(&restoration{id: id, by: by})
		return err
	})
}

// haltForRestore announces one restore once, however often it is run, since streams resume from that entry.
func haltForRestore(ctx context.Context, change *environments.Change) error {
	reason := "The database was restored from a backup."
	environment, err := environments.Get(ctx, change, change.ID)
	if err != nil || environment.HaltedReason != nil && *environment.HaltedReason == reason {
		return err
	}
	change.Record("environment.restored", change.ID.String(), nil)
	_, err = halt(ctx, change, &reason)
	return err
}

type restoration struct {
	id    string
	by    journal.Actor
	draft draft
}

func (r *restoration) want(s *set) {
	if inv := s.wantInvocation(r.id); inv != nil {
		s.wantWithdrawal(inv)
		s.wantCapacity(s.rules.actions[inv.ActionID], &r.draft, inv.Request)
	}
}

func (r *restoration) apply(s *set) (result, error) {
	inv := s.rows.byID.Get(r.id)
	if !inv.State.Waiting() && inv.State != Sending && inv.State != Unknown {
		return result{}, nil
	}
	lost := Attempt{ID: ids.New(""), Kind: Lost, VersionID: inv.ActionVersionID, StartedAt: inv.UpdatedAt, FinishedAt: &s.Now, Outcome: adapters.InDoubt}
	if last := inv.LastAttempt(); last != nil {
		lost.VersionID = last.VersionID
	}
	if inv.State.Waiting() {
		s.withdraw(inv, r.by)
		// It takes capacity whether or not that fits: the provider may have it already.
		if action := s.rules.actions[inv.ActionID]; action != nil && r.draft.prepare(action, inv.Request) == nil {
			inv.Holds, _ = s.rules.limits.Holds(action.Name, r.draft.Request, s.Now)
			lost.VersionID = action.VersionID
		}
	}
	inv.Attempts = append(inv.Attempts, lost)
	s.conclude(inv, move{to: Unknown, reason: "database_restored", explanation: "the database was restored to a time when it was still open", by: r.by}, nil)
	s.lookAfresh(inv)
	return result{}, nil
}
