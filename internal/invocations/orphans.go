package invocations

import (
	"context"

	"anlyond/internal/db"
)

// DoubtOrphans turns the sends of dead replicas unknown. They keep their
// capacity and are not sent again. If such a replica was only stalled, its
// late answer still settles them.
func (s *Service) DoubtOrphans(ctx context.Context) error {
	orphans, err := db.AllByIndex[Invocation](ctx, s.Pool, `
		SELECT environment_id, id, attempts FROM invocations
		WHERE state = 'sending' AND replica_id NOT IN (SELECT id FROM replicas) LIMIT 1000`)
	if err != nil {
		return err
	}
	return sideBySide(orphans, len(orphans), func(inv *Invocation) error {
		_, err := s.lane(inv.EnvironmentID).commit(orphaning{id: inv.ID, attemptID: inv.LastAttempt().ID})
		return err
	})
}

type orphaning struct{ id, attemptID string }

func (o orphaning) want(s *set) { s.wantInvocation(o.id) }

func (o orphaning) apply(s *set) (result, error) {
	if inv := s.rows.byID.Get(o.id); inv != nil && inv.State == Sending && inv.LastAttempt().ID == o.attemptID {
		s.conclude(inv, move{to: Unknown, reason: "process_lost", explanation: "the server that was sending it stopped before it stored an answer"}, nil)
		s.lookAfresh(inv)
	}
	return result{}, nil
}
