package invocations

import (
	"time"

	"anlyond/internal/adapters"
	"anlyond/internal/journal"
	"anlyond/internal/receipts"
)

const (
	// Lookups go on for at least this long after a write or a reconcile, with pauses that double from a second.
	lookupHorizon = 6 * time.Hour
	// The pauses stop doubling here, and over weeks stretch to watchPause.
	longestLookupPause = time.Hour
)

// verdictOutcomes is what a record alone points to, in the wire's words.
var verdictOutcomes = map[adapters.Verdict]string{adapters.Agrees: "succeeded", adapters.Unfinished: "pending", adapters.Undone: "failed"}

// applyFinding records a lookup, and grades the invocation by it.
func (s *set) applyFinding(inv *Invocation, finding adapters.Finding, profile *adapters.Profile) {
	if finding.Verdict == adapters.PutOff {
		finding.Verdict = adapters.NotYet
	}
	asked := inv.Recovery.Asked
	inv.Lookups, inv.Recovery.Asked = inv.Lookups+1, false
	if inv.Recovery.Watched {
		s.watch(inv, finding, profile, asked)
		return
	}
	s.observeFinding(inv, finding)
	s.grade(inv, finding, profile)
}

func (s *set) observeFinding(inv *Invocation, finding adapters.Finding) {
	evidence := receipts.Evidence{
		Source: receipts.ProviderLookup, ProviderID: finding.Reference, ImpliedOutcome: verdictOutcomes[finding.Verdict],
		Summary: finding.Explanation, Details: map[string]any{"verdict": finding.Verdict},
	}
	if finding.Status != "" {
		evidence.Details["providerStatus"] = finding.Status
	}
	s.observe(inv, evidence)
}

// grade also settles whether to look again. Only a record changes a grade: absence proves nothing.
func (s *set) grade(inv *Invocation, finding adapters.Finding, profile *adapters.Profile) {
	was := inv.State
	switch {
	case finding.Found():
		s.accept(inv, finding.Reference, finding)
	case inv.ProviderReference != nil && !inv.hasRecord():
		s.accept(inv, *inv.ProviderReference, finding)
	default:
		s.note(inv, entryUpdated, journal.System, nil)
	}
	open := finding.Verdict == adapters.NotYet || inv.State == ProviderPending
	switch {
	case profile.Reversal > 0 && finding.Found() && inv.State.Standing() == Confirmed.Standing():
		s.keepWatching(inv, profile)
	case inv.State == ProviderPending && was != ProviderPending:
		s.lookAfresh(inv)
	case open && !inv.pastHorizon(s.Now, profile):
		s.keepLooking(inv, min(finding.Rate.RetryAfter, longestLookupPause))
	case inv.State == ProviderPending:
		s.conclude(inv, move{to: Unknown, reason: "never_finished", explanation: "the provider had not finished it in all the time that it may take"}, nil)
		s.stopLooking(inv)
	default:
		s.stopLooking(inv)
	}
}

// hasRecord reports whether more is known than a lookup that gets no record could say.
func (inv *Invocation) hasRecord() bool {
	verdict := adapters.Verdict(inv.Reason)
	return verdict.HasRecord() || verdict == adapters.OnlyRead || inv.Recovery.Unfinished
}

// accept grades a write that the provider is known to have taken.
func (s *set) accept(inv *Invocation, reference string, finding adapters.Finding) {
	next := inv.moveFor(finding)
	if next.to == Failed {
		finding.Delivery = "" // the grade says it
	}
	// The first word on its delivery travels with the outcome.
	if inv.State.Standing() != Confirmed.Standing() && inv.Delivery == "" && !finding.Delivery.Troubled() {
		inv.Delivery = finding.Delivery
	}
	inv.ProviderReference, inv.Recovery.Cursor, inv.Recovery.Unfinished = &reference, "", next.to == ProviderPending
	s.move(inv, next)
	s.noteDelivery(inv, finding.Delivery)
}

func (inv *Invocation) moveFor(finding adapters.Finding) move {
	next := move{to: Acknowledged, reason: string(finding.Verdict), explanation: finding.Explanation}
	// Once the provider's success has been announced, worse news is a matter of delivery.
	switch announced := inv.State == Acknowledged && !inv.InDoubt(); {
	case finding.Verdict == adapters.Unfinished && !announced:
		next.to = ProviderPending
	case finding.Verdict == adapters.Undone && !announced:
		next.to = Failed
	case finding.Verdict == adapters.Agrees && inv.Delivery.Stopped():
		next.reason, next.explanation = string(adapters.NotCarried), stoppedClause(inv.Delivery)
	case finding.Verdict == adapters.Agrees:
		next = move{to: Confirmed}
	}
	return next
}

// keepLooking sets the time of the next lookup. The pause never exceeds the
// time looked so far, so neither a reconcile nor a replay inherits a long one.
func (s *set) keepLooking(inv *Invocation, atLeast time.Duration) {
	if inv.Recovery.LookingSince == nil {
		inv.Recovery.LookingSince = &s.Now
	}
	doubling, looked := time.Second<<min(max(inv.Lookups-1, 0), 17), s.Now.Sub(*inv.Recovery.LookingSince)
	pause := min(doubling, looked, max(longestLookupPause, looked/16), watchPause)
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

func (inv *Invocation) pastHorizon(now time.Time, profile *adapters.Profile) bool {
	since := inv.Recovery.LookingSince
	return since != nil && now.Sub(*since) >= max(lookupHorizon, profile.Completion)
}
