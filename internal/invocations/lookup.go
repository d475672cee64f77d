package invocations

import (
	"context"
	"time"

	"github.com/riverqueue/river"

	"anlyond/internal/actions"
	"anlyond/internal/adapters"
	"anlyond/internal/egress"
	"anlyond/internal/journal"
	"anlyond/internal/pace"
	"anlyond/internal/receipts"
)

const (
	// Lookups go on for this long after a write or a reconcile, with pauses that double from a second.
	lookupHorizon      = 6 * time.Hour
	longestLookupPause = time.Hour
	// A long search hands its job back after this, well before River would cut it off.
	lookupShift = 30 * time.Second
)

// lookUp asks the provider about a write: by its id if that is known, and
// otherwise by a search. It never writes.
func (s *Service) lookUp(ctx context.Context, job dueJob) error {
	inv, err := find(ctx, s.Pool, wholeColumns, job.EnvironmentID, job.ID)
	if err != nil || !inv.lookupIsDue() {
		return err
	}
	step := &lookup{id: inv.ID}
	if step.version, err = s.Actions.Version(ctx, inv.EnvironmentID, inv.LastAttempt().VersionID); err != nil {
		return err
	}
	for began := time.Now(); ; {
		done, err := s.lane(inv.EnvironmentID).insist(ctx, step)
		if done.look == nil {
			return err
		}
		if s.closed.Load() || time.Since(began) > lookupShift {
			return river.JobSnooze(0)
		}
		step.made, step.finding = done.look, done.look.ask(ctx, step.version.Operation, inv)
	}
}

func (inv *Invocation) lookupIsDue() bool {
	return inv.Recovery.LookingSince != nil && inv.DueAt == nil
}

// A look is room for one read, and the row as it then was.
type look struct {
	credential *egress.Credential
	reference  *string
	written    adapters.Span
	cursor     string
	revision   int
}

func (l *look) ask(ctx context.Context, operation adapters.Operation, inv *Invocation) adapters.Finding {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	call := inv.call()
	call.Credential = l.credential
	if l.reference != nil {
		return operation.ReadBack(ctx, call, *l.reference)
	}
	return operation.Search(ctx, call, l.written, l.cursor)
}

// A lookup stores the finding of the read that was just made, if any, and takes room for the next.
type lookup struct {
	id      string
	version *actions.Version
	made    *look
	finding adapters.Finding
}

func (l *lookup) want(s *set) {
	s.wantInvocation(l.id)
	s.paces.Want(l.version.SecretName)
}

func (l *lookup) apply(s *set) (result, error) {
	inv, secret := s.rows.byID.Get(l.id), l.version.SecretName
	// A finding older than the row is dropped, unless it is the only record that we have.
	if l.made != nil && (inv.Recovery.Revision == l.made.revision || l.finding.Found() && inv.InDoubt()) {
		l.store(s, inv)
	}
	if !inv.lookupIsDue() {
		return result{}, nil
	}
	credential, err := s.rules.secrets.Credential(secret, l.version.Operation.Profile())
	if err != nil {
		s.applyFinding(inv, adapters.NotReadBack(clause(err)))
		return result{}, nil
	}
	if pace := s.paces.Of(secret); !takeRead(pace, inv, s.Now) {
		s.bookRead(pace, inv, 0)
		return result{}, nil
	}
	return result{look: &look{credential, inv.ProviderReference, inv.writeSpan(), inv.Recovery.Cursor, inv.Recovery.Revision}}, nil
}

func (l *lookup) store(s *set, inv *Invocation) {
	finding := l.finding
	if finding.Verdict != adapters.PutOff {
		finding.Rate.RetryAfter = 0
	}
	pace := s.paces.Learn(l.version.SecretName, s.Now, finding.Rate)
	s.touch(inv)
	inv.Recovery.Cursor = finding.Cursor
	switch {
	case finding.Verdict == adapters.Searching:
	case finding.Verdict == adapters.PutOff && pace != nil && !inv.pastHorizon(s.Now):
		s.bookRead(pace, inv, min(finding.Rate.RetryAfter, longestLookupPause))
	default:
		s.applyFinding(inv, finding)
	}
}

func takeRead(pace *pace.Pace, inv *Invocation, now time.Time) bool {
	if inv.InDoubt() {
		return pace.Search(now)
	}
	return pace.Read(now)
}

func (s *set) bookRead(pace *pace.Pace, inv *Invocation, wait time.Duration) {
	if inv.InDoubt() {
		s.schedule(inv, pace.BookSearch(s.Now, wait))
	} else {
		s.schedule(inv, pace.BookRead(s.Now, wait))
	}
}

// applyFinding grades an invocation by a lookup. Only a record changes a grade: absence proves nothing.
func (s *set) applyFinding(inv *Invocation, finding adapters.Finding) {
	if finding.Verdict == adapters.PutOff {
		finding.Verdict = adapters.NotYet
	}
	inv.Lookups++
	evidence := receipts.Evidence{
		Source: receipts.ProviderLookup, ProviderID: finding.Reference,
		Summary: finding.Explanation, Details: map[string]any{"verdict": finding.Verdict},
	}
	if finding.Status != "" {
		evidence.Details["providerStatus"] = finding.Status
	}
	if finding.Verdict == adapters.Agrees {
		evidence.ImpliedOutcome = Confirmed.View().Outcome
	}
	s.observe(inv, evidence)

	switch {
	case finding.Found():
		s.accept(inv, finding.Reference, finding)
	case inv.ProviderReference != nil && !inv.hasRecord():
		s.accept(inv, *inv.ProviderReference, finding)
	default:
		s.note(inv, entryUpdated, journal.System, nil)
	}
	if finding.Verdict != adapters.NotYet || inv.pastHorizon(s.Now) {
		s.stopLooking(inv)
	} else {
		s.keepLooking(inv, min(finding.Rate.RetryAfter, longestLookupPause))
	}
}

// hasRecord reports whether the grade rests on a record, which a lookup that gets none must not replace.
func (inv *Invocation) hasRecord() bool {
	return inv.Reason == string(adapters.Differs) || inv.Reason == string(adapters.NotCarried)
}

// accept grades a write that the provider is known to have taken.
func (s *set) accept(inv *Invocation, reference string, finding adapters.Finding) {
	// The first word on its delivery travels with the outcome.
	if inv.State.Standing() != Confirmed.Standing() && inv.Delivery == "" && !finding.Delivery.Troubled() {
		inv.Delivery = finding.Delivery
	}
	next := move{to: Acknowledged, reason: string(finding.Verdict), explanation: finding.Explanation}
	switch {
	case finding.Verdict != adapters.Agrees:
	case inv.Delivery.Stopped():
		next.reason, next.explanation = string(adapters.NotCarried), stoppedClause(inv.Delivery)
	default:
		next = move{to: Confirmed}
	}
	inv.ProviderReference, inv.Recovery.Cursor = &reference, ""
	s.move(inv, next)
	s.noteDelivery(inv, finding.Delivery)
}

// keepLooking sets the time of the next lookup. The pause never exceeds the
// time looked so far, so neither a reconcile nor a replay inherits a long one.
func (s *set) keepLooking(inv *Invocation, atLeast time.Duration) {
	if inv.Recovery.LookingSince == nil {
		inv.Recovery.LookingSince = &s.Now
	}
	doubling := time.Second << min(max(inv.Lookups-1, 0), 12)
	pause := min(doubling, s.Now.Sub(*inv.Recovery.LookingSince), longestLookupPause)
	s.schedule(inv, s.Now.Add(max(pause, atLeast, time.Second)))
}

// lookAfresh starts the lookups over, since something new may be there.
func (s *set) lookAfresh(inv *Invocation) {
	s.stopLooking(inv)
	s.keepLooking(inv, 0)
}

func (s *set) stopLooking(inv *Invocation) {
	s.touch(inv)
	inv.Recovery.LookingSince, inv.Recovery.Cursor, inv.DueAt = nil, "", nil
}

func (inv *Invocation) pastHorizon(now time.Time) bool {
	since := inv.Recovery.LookingSince
	return since != nil && now.Sub(*since) >= lookupHorizon
}
