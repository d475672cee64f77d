package invocations

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/trace"

	"anlyond/internal/adapters"
	"anlyond/internal/limits"
	"anlyond/internal/problem"
	"anlyond/internal/replicas"
	"anlyond/internal/tracing"
)

const (
	// The SDK gives up on a request after 30 s.
	callerPatience = 20 * time.Second
	callTimeout    = 15 * time.Second
	// Past this, the send is stored as acknowledged and read back later.
	promptReadBackTimeout = 2 * time.Second
	// An older claim is handed back unused: the rules may have changed since, and
	// other replicas may be about to take this one for dead.
	claimLifetime = replicas.Silence / 2
)

// A send is the right to make one call.
type send struct {
	invocationID, attemptID string
	holds                   []limits.Hold
	operation               adapters.Operation
	call                    adapters.Call
	secretName              string
	claimedAt               time.Time
	// mayReadBack says that the pace has room for a prompt read-back too.
	mayReadBack bool
}

// perform commits a caller's step, makes any send that it claims, and waits a
// while for the grade. Leaving early, for whatever reason, cancels nothing.
func (s *Service) perform(ctx context.Context, l *lane, st step) (result, error) {
	return s.performWithin(ctx, callerPatience, l, st)
}

func (s *Service) performWithin(ctx context.Context, wait time.Duration, l *lane, st step) (result, error) {
	if s.closed.Load() {
		return result{}, problem.New(problem.Unavailable, "This server is stopping, and has not taken this request.", "Repeat the request.")
	}
	deadline := time.Now().Add(wait)
	done, settled, err := s.begin(ctx, l, st)
	follow := err == nil && done.dispatched
	if settled != nil {
		inv := awaitSend(settled, deadline)
		if follow = inv != nil; follow { // which also shows that a commit in doubt did happen
			done.invocation, err = inv, nil
		}
	}
	s.linkSequel(ctx, st, done)
	if follow {
		done.invocation = s.awaitGrade(ctx, done.invocation, deadline)
		done.invocation.Annotate(trace.SpanFromContext(ctx))
	}
	return done, err
}

// awaitSend goes on once the caller has hung up, so that a bound on requests is one on sends too.
func awaitSend(settled <-chan *Invocation, deadline time.Time) *Invocation {
	patience := time.NewTimer(time.Until(deadline))
	defer patience.Stop()
	select {
	case <-patience.C:
		return nil
	case inv := <-settled:
		return inv
	}
}

// begin commits a step. If that claims a send, the channel later yields the
// invocation as the send left it, or nil if the claim was never committed or
// its result could not be stored.
func (s *Service) begin(ctx context.Context, l *lane, st step) (result, <-chan *Invocation, error) {
	first, err := l.commitTraced(ctx, st)
	if first.send == nil {
		return first, nil, err
	}
	settled := make(chan *Invocation, 1)
	sending, span := s.startSend(ctx, st, first.send)
	s.sends.Go(func() {
		report := &settlement{send: first.send}
		if err != nil || time.Since(first.send.claimedAt) > claimLifetime {
			// The claim is stale or in doubt, so no call is made on it. If it was
			// committed, this puts the invocation back in the queue.
			report.answer = adapters.Answer{Outcome: adapters.NotNow, Explanation: "anlyond's database was slow or unreachable"}
		} else {
			report.callProvider(sending)
		}
		last, err := l.insist(sending, report)
		if err != nil {
			s.Log.Error().Err(err).Str("invocation", first.send.invocationID).Str("outcome", string(report.answer.Outcome)).
				Str("reference", report.answer.Reference).Msg("stopped before a send's result was stored")
		}
		endSend(span, report, last.invocation)
		settled <- last.invocation
	})
	return first, settled, err
}

// callProvider makes the write and, if the provider accepts it, one prompt read-back if there is room.
func (r *settlement) callProvider(ctx context.Context) {
	writing, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	r.answer, r.answeredAt = r.operation.Send(writing, r.call), time.Now()
	if r.answer.Outcome != adapters.Accepted || r.answer.Finding != nil || !r.mayReadBack || r.answer.Rate().Spent() {
		return
	}
	reading, cancel := context.WithTimeout(ctx, promptReadBackTimeout)
	defer cancel()
	call := r.call
	call.Memo = r.answer.Memo
	r.finding = new(r.operation.ReadBack(reading, call, r.answer.Reference))
}

// awaitGrade follows an invocation that is waiting for its provider.
func (s *Service) awaitGrade(ctx context.Context, inv *Invocation, deadline time.Time) *Invocation {
	return s.await(ctx, inv, time.Until(deadline), func(inv *Invocation) bool {
		return inv.State.Graded() || inv.State == ProviderPending || inv.Reason == reasonHalted || inv.Held()
	})
}

// await follows an invocation until it is ready or patience runs out. It
// returns the latest that it saw, since an error now would hide that the invocation exists.
func (s *Service) await(ctx context.Context, inv *Invocation, patience time.Duration, ready func(*Invocation) bool) *Invocation {
	if patience <= 0 || ready(inv) {
		return inv
	}
	_, span := tracing.Start(ctx, "wait for the outcome")
	defer span.End()
	ctx, cancel := context.WithTimeout(ctx, patience) // or a slow read would outlast it
	defer cancel()
	_ = s.Follower.Await(ctx, inv.EnvironmentID, inv.ID, patience, func() (bool, error) {
		latest, err := find(ctx, s.Pool, lightColumns, inv.EnvironmentID, inv.ID)
		if err == nil {
			inv = latest
		}
		return ready(inv), err
	})
	return inv
}
