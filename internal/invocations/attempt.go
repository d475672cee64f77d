package invocations

import (
	"cmp"
	"slices"
	"time"

	"anlyond/internal/adapters"
)

// An Attempt is one claim on the right to write. It is stored as JSON.
type Attempt struct {
	// ID is random, so that a commit in doubt can tell its own attempt from another's.
	ID        string      `json:"id"`
	Kind      AttemptKind `json:"kind,omitempty"`
	VersionID string      `json:"version"`
	// CredentialMark stands for the secret's value, so that a replay can tell if it has changed.
	CredentialMark string           `json:"credential,omitempty"`
	StartedAt      time.Time        `json:"startedAt"`
	FinishedAt     *time.Time       `json:"finishedAt,omitempty"`
	Outcome        adapters.Outcome `json:"outcome,omitempty"`
	Error          string           `json:"error,omitempty"`
	// Verdict is that of a record that came with the answer, and Parked is the answer's.
	Verdict adapters.Verdict `json:"verdict,omitempty"`
	Parked  bool             `json:"parked,omitzero"`
}

// An AttemptKind says why a write was claimed.
type AttemptKind string

// The kinds.
const (
	Dispatch AttemptKind = ""
	Replay   AttemptKind = "replay"
	// Lost stands for whatever was written in the time that a restored database has lost.
	Lost AttemptKind = "lost_in_restore"
)

var wireOutcomes = map[adapters.Outcome]string{
	adapters.Accepted: "succeeded", adapters.Rejected: "failed", adapters.NotNow: "not_dispatched", adapters.InDoubt: "unknown",
}

// ObservedOutcome is what its answer showed, in the wire's words.
func (a Attempt) ObservedOutcome() string {
	return cmp.Or(verdictOutcomes[a.Verdict], wireOutcomes[a.Outcome])
}

func (a Attempt) mayHaveWritten() bool {
	return a.Outcome != adapters.Rejected && a.Outcome != adapters.NotNow
}

// LastAttempt returns nil if there has been none.
func (inv *Invocation) LastAttempt() *Attempt {
	if len(inv.Attempts) == 0 {
		return nil
	}
	return &inv.Attempts[len(inv.Attempts)-1]
}

// attempt returns nil if there is no such attempt, or no invocation.
func (inv *Invocation) attempt(id string) *Attempt {
	if inv == nil {
		return nil
	}
	if i := slices.IndexFunc(inv.Attempts, func(a Attempt) bool { return a.ID == id }); i >= 0 {
		return &inv.Attempts[i]
	}
	return nil
}

// writeSpan is from the first attempt that may have written to the end of the last.
func (inv *Invocation) writeSpan() adapters.Span {
	span := adapters.Span{From: inv.Attempts[max(0, slices.IndexFunc(inv.Attempts, Attempt.mayHaveWritten))].StartedAt}
	for _, attempt := range inv.Attempts {
		if end := *cmp.Or(attempt.FinishedAt, &attempt.StartedAt); end.After(span.Until) {
			span.Until = end
		}
	}
	return span
}

// ReplayInFlight reports whether a replay may still store its answer in the usual time.
func (inv *Invocation) ReplayInFlight(now time.Time) bool {
	last := inv.LastAttempt()
	return last != nil && last.Kind == Replay && last.FinishedAt == nil &&
		now.Sub(last.StartedAt) < claimLifetime+callTimeout+promptReadBackTimeout
}
