package invocations

import (
	"math/rand/v2"
	"slices"
	"time"

	"anlyond/internal/adapters"
	"anlyond/internal/receipts"
	"anlyond/internal/text"
)

const (
	maxResponseBytes = 64 << 10
	// How long a send waits for a provider that will not take it, not counting a halt.
	maxProviderWait = time.Hour
	maxRetryPause   = time.Minute
	// With pauses that double from a second, the last comes after about an hour.
	maxLookups = 13
)

// A settlement stores what came of a send. Repeating it changes nothing.
type settlement struct {
	*send
	answer     adapters.Answer
	answeredAt time.Time
	finding    adapters.Finding
}

func (r *settlement) want(s *set) {
	s.wantInvocation(r.invocationID)
	s.ledger.Want(r.holds)
}

func (r *settlement) apply(s *set) (result, error) {
	inv := s.rows.byID.Get(r.invocationID)
	if inv == nil || !slices.ContainsFunc(inv.Attempts, func(a Attempt) bool { return a.ID == r.attemptID }) {
		return result{}, nil // its claim was in doubt, and did not happen
	}
	attempt := inv.LastAttempt()
	if attempt.ID != r.attemptID || attempt.FinishedAt != nil {
		return result{invocation: inv}, nil
	}
	attempt.FinishedAt, attempt.Outcome = &s.Now, r.answer.Outcome
	if r.answer.Outcome != adapters.Accepted {
		attempt.Error = r.answer.Explanation
	}
	s.noteAnswer(inv, r)

	switch outcome, why := r.answer.Outcome, r.answer.Explanation; {
	case outcome == adapters.Accepted:
		s.applyFinding(inv, r.finding)
	case outcome == adapters.Rejected:
		s.move(inv, move{to: Failed, reason: "provider_rejected", explanation: why})
	case outcome == adapters.NotNow && inv.State == Sending:
		s.requeue(inv, r.answer)
	case outcome == adapters.NotNow:
		// It was reported as unknown meanwhile, and a person may have acted on that.
		s.move(inv, move{to: Failed, reason: reasonUnavailable, explanation: why})
	default:
		s.move(inv, move{to: Unknown, reason: "no_usable_answer", explanation: why})
	}
	return result{invocation: inv}, nil
}

const reasonUnavailable = "provider_unavailable"

// WireOutcomes is each outcome of an attempt in the wire's words.
var WireOutcomes = map[adapters.Outcome]string{
	adapters.Accepted: "succeeded", adapters.Rejected: "failed", adapters.NotNow: "not_dispatched", adapters.InDoubt: "unknown",
}

func (s *set) noteAnswer(inv *Invocation, r *settlement) {
	evidence := receipts.Evidence{
		Source: receipts.System, ImpliedOutcome: WireOutcomes[r.answer.Outcome], ProviderID: r.answer.Reference,
		Summary: r.answer.Explanation, ObservedAt: r.answeredAt,
	}
	inv.ResponseStatus, inv.ResponseBody = nil, nil
	if response := r.answer.Response; response != nil {
		inv.ResponseStatus, inv.ResponseBody = &response.Status, new(text.Clip(response.Body, maxResponseBytes))
		evidence.Source, evidence.Details = receipts.ProviderResponse, map[string]any{"status": response.Status}
	}
	if r.answer.Outcome == adapters.Accepted {
		inv.ProviderReference = &r.answer.Reference
	}
	s.observe(inv, evidence)
}

// requeue waits as long as the provider asks, and longer with each refusal.
// The jitter keeps a burst from coming back as a burst.
func (s *set) requeue(inv *Invocation, answer adapters.Answer) {
	if inv.GiveUpAt == nil {
		inv.GiveUpAt = new(s.Now.Add(maxProviderWait))
	}
	pause := rand.N(min(time.Second<<min(len(inv.Attempts)-1, 6), maxRetryPause))
	if answer.Response != nil {
		pause += answer.Response.RetryAfter
	}
	dueAt := s.Now.Add(min(pause, inv.GiveUpAt.Sub(s.Now)))
	s.move(inv, move{to: Queued, reason: reasonUnavailable, explanation: answer.Explanation, dueAt: &dueAt})
}

// applyFinding grades a write that the provider accepted.
func (s *set) applyFinding(inv *Invocation, finding adapters.Finding) {
	inv.Lookups++
	evidence := receipts.Evidence{
		Source: receipts.ProviderLookup, ProviderID: *inv.ProviderReference,
		Summary: finding.Explanation, Details: map[string]any{"verdict": finding.Verdict},
	}
	if finding.Status != "" {
		evidence.Details["providerStatus"] = finding.Status
	}
	next := move{to: Acknowledged, reason: string(finding.Verdict), explanation: finding.Explanation}
	switch {
	case finding.Verdict == adapters.Agrees:
		next, evidence.ImpliedOutcome = move{to: Confirmed}, Confirmed.View().Outcome
	case finding.Verdict == adapters.NotYet && inv.Lookups < maxLookups:
		next.dueAt = new(s.Now.Add(time.Second << (inv.Lookups - 1)))
	}
	s.observe(inv, evidence)
	s.move(inv, next)
}
