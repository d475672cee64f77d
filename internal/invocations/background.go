package invocations

import (
	"context"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"anlyond/internal/adapters"
	"anlyond/internal/db"
	"anlyond/internal/jobs"
	"anlyond/internal/journal"
	"anlyond/internal/vault"
)

// A dueJob looks at one invocation whose time has come. What it does depends on
// the row alone, so a job that runs late or twice does no harm.
type dueJob struct {
	EnvironmentID uuid.UUID `json:"environment"`
	ID            string    `json:"id"`
}

func (dueJob) Kind() string { return "invocation_due" }

// AddWorkers registers the lifecycle's background work.
func (s *Service) AddWorkers(workers *river.Workers) {
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[dueJob]) error {
		if job.Queue == jobs.Lookups {
			return s.readBack(ctx, job.Args)
		}
		_, settled, err := s.begin(s.lane(job.Args.EnvironmentID), &wakeUp{id: job.Args.ID})
		if settled != nil {
			<-settled // so that the queue's size bounds the calls in flight
		}
		return err
	}))
}

var queues = map[State]string{AwaitingApproval: jobs.Timers, Queued: jobs.Sends, Acknowledged: jobs.Lookups}

// EnqueueDue turns due times into jobs. The time is kept on the row, and not in
// a scheduled job, because River looks at those only every five seconds, and
// because most are never needed: an approval is usually decided before it expires.
func (s *Service) EnqueueDue(ctx context.Context, client *jobs.Client) error {
	return pgx.BeginTxFunc(ctx, s.Pool, pgx.TxOptions{BeginQuery: "BEGIN; SELECT " + db.Evictable + ", " + db.ByIndex}, func(tx pgx.Tx) error {
		// Skipping locked rows means that this never waits, so it cannot deadlock with a set.
		due, err := db.All[Invocation](ctx, tx, `
			UPDATE invocations SET due_at = NULL WHERE ctid = ANY (ARRAY(
				SELECT ctid FROM invocations WHERE due_at <= now() ORDER BY due_at LIMIT 1000 FOR UPDATE SKIP LOCKED))
			RETURNING environment_id, id, state`)
		if err != nil || len(due) == 0 {
			return err
		}
		inserts := make([]river.InsertManyParams, len(due))
		for i, inv := range due {
			inserts[i] = river.InsertManyParams{Args: dueJob{inv.EnvironmentID, inv.ID}, InsertOpts: &river.InsertOpts{Queue: queues[inv.State]}}
		}
		_, err = client.InsertManyTx(ctx, tx, inserts)
		return err
	})
}

// A wakeUp expires an approval, or tries a queued send again.
type wakeUp struct {
	id    string
	draft draft
}

func (w *wakeUp) want(s *set) {
	switch inv := s.wantInvocation(w.id); {
	case inv == nil:
	case inv.State == AwaitingApproval:
		s.approvals.Want(*inv.ApprovalID)
	case inv.State == Queued:
		s.wantCapacity(s.rules.actions[inv.ActionID], &w.draft, inv.Request)
	}
}

func (w *wakeUp) apply(s *set) (result, error) {
	inv := s.rows.byID.Get(w.id)
	switch {
	case inv == nil || inv.DueAt != nil: // it has a new time, and will get a new job
	case inv.State == AwaitingApproval:
		if approval := s.approvals.Get(*inv.ApprovalID); !s.expireIfDue(inv, approval) {
			s.move(inv, move{to: AwaitingApproval, dueAt: &approval.ExpiresAt}) // the clock was set back
		}
	case inv.State != Queued:
	case s.HaltedAt == nil && inv.GiveUpAt != nil && !s.Now.Before(*inv.GiveUpAt):
		s.conclude(inv, move{to: Failed, reason: reasonUnavailable, explanation: "the provider did not take it within an hour: " + inv.LastAttempt().Error}, nil)
	default:
		return result{send: s.dispatch(inv, &w.draft, journal.System)}, nil
	}
	return result{}, nil
}

// readBack asks the provider again about a write that it accepted.
func (s *Service) readBack(ctx context.Context, job dueJob) error {
	inv, err := find(ctx, s.Pool, wholeColumns, job.EnvironmentID, job.ID)
	if err != nil || inv.State != Acknowledged || inv.DueAt != nil {
		return err
	}
	version, err := s.Actions.Version(ctx, inv.EnvironmentID, inv.LastAttempt().VersionID)
	if err != nil {
		return err
	}
	var secrets *vault.Keyring
	if err := db.InTx(ctx, s.Pool, func(_ context.Context, tx *db.Tx) error {
		secrets = s.Vault.Load(tx, inv.EnvironmentID)
		return nil
	}); err != nil {
		return err
	}

	step, call := &lookup{id: inv.ID, earlier: inv.Lookups}, inv.call()
	if call.Credential, err = secrets.Credential(version.SecretName, version.Operation.Profile()); err != nil {
		step.finding = adapters.NotReadBack(clause(err))
	} else {
		reading, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		step.finding = version.Operation.ReadBack(reading, call, *inv.ProviderReference)
	}
	_, err = s.lane(inv.EnvironmentID).insist(ctx, step)
	return err
}

// A lookup stores a later read-back, unless another was stored since it began.
type lookup struct {
	id      string
	earlier int
	finding adapters.Finding
}

func (l *lookup) want(s *set) { s.wantInvocation(l.id) }

func (l *lookup) apply(s *set) (result, error) {
	if inv := s.rows.byID.Get(l.id); inv != nil && inv.State == Acknowledged && inv.Lookups == l.earlier {
		s.applyFinding(inv, l.finding)
	}
	return result{}, nil
}
