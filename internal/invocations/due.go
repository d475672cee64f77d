package invocations

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/riverqueue/river"

	"anlyond/internal/jobs"
	"anlyond/internal/journal"
)

// Jobs are made this early and then sleep, so that paced calls keep their spacing.
const lead = 300 * time.Millisecond

// A dueJob looks at one invocation whose time has come. What it does depends on
// the row alone, so a job that runs late or twice does no harm.
type dueJob struct {
	EnvironmentID uuid.UUID `json:"environment"`
	ID            string    `json:"id"`
	ActionID      string    `json:"action"`
	At            time.Time `json:"at"`
}

func (dueJob) Kind() string { return "invocation_due" }

// AddWorkers registers the lifecycle's background work.
func (s *Service) AddWorkers(workers *river.Workers) {
	seats := &jobs.Seats{LongestSnooze: 30 * time.Second}
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[dueJob]) error {
		time.Sleep(min(time.Until(job.Args.At), lead))
		return seats.Run(job.JobRow, job.Args.ActionID, func() error {
			if job.Queue == jobs.Lookups {
				ctx, span := s.startLater(ctx, "look up", job.Args.ID)
				defer span.End()
				return s.lookUp(ctx, job.Args)
			}
			ctx, span := s.startLater(ctx, "wake up", job.Args.ID)
			defer span.End()
			_, settled, err := s.begin(ctx, s.lane(job.Args.EnvironmentID), &wakeUp{id: job.Args.ID})
			if settled != nil {
				inv := <-settled // so that the seats bound the calls in flight
				inv.Annotate(span)
			}
			return err
		})
	}))
}

// EnqueueDue makes a job for each invocation whose time has come.
func (s *Service) EnqueueDue(ctx context.Context, client *jobs.Client) error {
	type due struct {
		dueJob
		State State
	}
	return jobs.EnqueueDue(ctx, s.Pool, client, `
		WITH due AS MATERIALIZED (
			SELECT ctid, due_at FROM invocations WHERE due_at <= now() + interval '`+lead.String()+`'
			ORDER BY due_at LIMIT 1000 FOR UPDATE SKIP LOCKED)
		UPDATE invocations SET due_at = NULL FROM due
		WHERE invocations.ctid = due.ctid AND invocations.ctid = ANY (ARRAY(SELECT ctid FROM due))
		RETURNING environment_id, id, action_id, due.due_at AS at, state`,
		func(row due) (river.JobArgs, string) {
			switch row.State {
			case AwaitingApproval:
				return row.dueJob, jobs.Timers
			case Queued:
				return row.dueJob, jobs.Sends
			default:
				return row.dueJob, jobs.Lookups
			}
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
			s.schedule(inv, approval.ExpiresAt) // this machine's clock is ahead
		}
	case inv.State != Queued:
	case s.HaltedAt == nil && inv.GiveUpAt != nil && !s.Now.Before(*inv.GiveUpAt):
		s.conclude(inv, move{to: Failed, reason: reasonUnavailable, explanation: "the provider did not take it within an hour: " + inv.LastAttempt().Error}, nil)
	default:
		return result{send: s.dispatch(inv, &w.draft, journal.System)}, nil
	}
	return result{}, nil
}
