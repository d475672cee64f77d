package invocations

import (
	"context"
	"time"

	"github.com/riverqueue/river"

	"anlyond/internal/actions"
	"anlyond/internal/adapters"
	"anlyond/internal/pace"
)

// A long search hands its job back after this, well before River would cut it off.
const lookupShift = 30 * time.Second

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
	credentials adapters.Credentials
	memo        string
	reference   *string
	written     adapters.Span
	cursor      string
	revision    int
}

func (l *look) ask(ctx context.Context, operation adapters.Operation, inv *Invocation) adapters.Finding {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	call := inv.call()
	call.Credentials, call.Memo = l.credentials, l.memo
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
	// Late news has started the lookups over, and there is no request to compare a record with.
	if inv.Erased() {
		s.stopLooking(inv)
		return result{}, nil
	}
	profile := l.version.Operation.Profile()
	credentials, err := s.rules.secrets.Credentials(profile)
	if err != nil {
		s.applyFinding(inv, adapters.NotReadBack(clause(err)), profile)
		return result{}, nil
	}
	if pace := s.paces.Of(secret); !takeRead(pace, inv, s.Now) {
		s.bookRead(pace, inv, 0)
		return result{}, nil
	}
	return result{look: &look{credentials, inv.Recovery.Memo, inv.ProviderReference, inv.writeSpan(), inv.Recovery.Cursor, inv.Recovery.Revision}}, nil
}

func (l *lookup) store(s *set, inv *Invocation) {
	finding, profile := l.finding, l.version.Operation.Profile()
	if finding.Verdict != adapters.PutOff {
		finding.Rate.RetryAfter = 0
	}
	pace := s.paces.Learn(l.version.SecretName, s.Now, finding.Rate)
	s.touch(inv)
	inv.Recovery.Cursor = finding.Cursor
	switch {
	case finding.Verdict == adapters.Searching:
	case finding.Verdict == adapters.PutOff && pace != nil && !inv.pastHorizon(s.Now, profile):
		s.bookRead(pace, inv, min(finding.Rate.RetryAfter, longestLookupPause))
	default:
		s.applyFinding(inv, finding, profile)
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
