package invocations

import (
	"math/rand/v2"
	"slices"
	"time"

	"anlyond/internal/adapters"
	"anlyond/internal/journal"
	"anlyond/internal/pace"
	"anlyond/internal/receipts"
	"anlyond/internal/text"
)

const (
	maxResponseBytes = 64 << 10
	// How long a send waits for a provider that will not take it, not counting a halt.
	maxProviderWait = time.Hour
	maxRetryPause   = time.Minute

	reasonUnavailable = "provider_unavailable"
	reasonRejected    = "provider_rejected"
	reasonUnwritten   = "not_written"
	reasonReadFailed  = "read_failed"
)

// A settlement stores what came of a send. Repeating it changes nothing.
type settlement struct {
	*send
	answer     adapters.Answer
	answeredAt time.Time
	// finding is that of the prompt read-back, or nil if there was none.
	finding *adapters.Finding
}

func (r *settlement) want(s *set) {
	s.wantInvocation(r.invocationID)
	s.ledger.Want(r.holds)
	if r.answer.Rate().PerSecond > 0 {
		s.paces.Want(r.secretName)
	}
}

func (r *settlement) apply(s *set) (result, error) {
	inv := s.rows.byID.Get(r.invocationID)
	attempt := inv.attempt(r.attemptID)
	if attempt == nil {
		return result{}, nil // its claim was in doubt, and did not happen
	}
	if attempt.FinishedAt != nil {
		return result{invocation: inv}, nil
	}
	attempt.FinishedAt, attempt.Outcome, attempt.Parked = &s.Now, r.answer.Outcome, r.answer.Parked
	if r.answer.Outcome != adapters.Accepted {
		attempt.Error = r.answer.Explanation
	} else if r.answer.Finding != nil {
		attempt.Verdict = r.answer.Finding.Verdict
	}
	pace := s.paces.Learn(r.secretName, s.Now, r.answer.Rate())
	s.observeAnswer(inv, r, attempt)

	switch outcome, why := r.answer.Outcome, r.answer.Explanation; {
	case inv.ProviderReference != nil: // a search, a webhook or a replay got there first
		s.note(inv, entryUpdated, journal.System, nil)
	case outcome == adapters.Accepted:
		r.settleAccepted(s, inv)
	case inv.State == Sending && outcome == adapters.NotNow:
		s.requeue(inv, r.answer, pace)
	case inv.State == Sending && outcome == adapters.InDoubt:
		s.move(inv, move{to: Unknown, reason: "no_usable_answer", explanation: why})
		s.lookAfresh(inv)
	case slices.ContainsFunc(inv.Attempts, Attempt.mayHaveWritten):
		// A refusal speaks for its own attempt only.
		s.note(inv, entryUpdated, journal.System, nil)
		s.lookAfresh(inv)
	case outcome == adapters.Rejected:
		s.move(inv, move{to: Failed, reason: rejectionReason(r.answer), explanation: why})
		s.stopLooking(inv)
	default:
		// It was reported as unknown meanwhile, and a person may have acted on that, so it is not tried again.
		s.move(inv, move{to: Failed, reason: reasonUnavailable, explanation: why})
		s.stopLooking(inv)
	}
	return result{invocation: inv}, nil
}

// rejectionReason is reasonRejected only if the provider may remember the key, since a retry then takes a new one.
func rejectionReason(answer adapters.Answer) string {
	switch {
	case answer.OnlyRead:
		return reasonReadFailed
	case answer.Unwritten:
		return reasonUnwritten
	default:
		return reasonRejected
	}
}

func (r *settlement) settleAccepted(s *set, inv *Invocation) {
	s.stopLooking(inv)
	inv.ProviderReference, inv.Recovery.Memo = &r.answer.Reference, r.answer.Memo
	switch profile := r.operation.Profile(); {
	case r.answer.Finding != nil:
		s.grade(inv, *r.answer.Finding, profile)
	case r.finding != nil:
		s.applyFinding(inv, *r.finding, profile)
	default:
		s.grade(inv, adapters.NotReadBack("sends go first while the provider's rate is used up"), profile)
	}
}

func (s *set) observeAnswer(inv *Invocation, r *settlement, attempt *Attempt) {
	evidence := receipts.Evidence{
		Source: receipts.System, ImpliedOutcome: attempt.ObservedOutcome(), ProviderID: r.answer.Reference,
		Summary: r.answer.Explanation, ObservedAt: r.answeredAt,
	}
	var status *int
	var body *string
	if response := r.answer.Response; response != nil {
		status, body = &response.Status, new(text.Clip(response.Body, maxResponseBytes))
		evidence.Source, evidence.Details = receipts.ProviderResponse, map[string]any{"status": response.Status}
	}
	// A late error does not replace the answer that the grade rests on.
	if inv.ProviderReference == nil || r.answer.Outcome == adapters.Accepted {
		inv.ResponseStatus, inv.ResponseBody = status, body
	}
	s.observe(inv, evidence)
}

// requeue waits as long as the provider asks, and longer with each refusal.
// Where no pace spaces the tries, jitter keeps a burst from coming back as a burst.
func (s *set) requeue(inv *Invocation, answer adapters.Answer, pace *pace.Pace) {
	if inv.GiveUpAt == nil {
		inv.GiveUpAt = new(s.Now.Add(maxProviderWait))
	}
	backOff := min(time.Second<<min(len(inv.Attempts)-1, 6), maxRetryPause)
	wait := answer.Rate().RetryAfter
	dueAt := s.Now.Add(wait + rand.N(backOff))
	if pace != nil {
		dueAt = pace.BookSend(s.Now, max(wait, backOff/8))
	}
	s.move(inv, move{to: Queued, reason: reasonUnavailable, explanation: answer.Explanation})
	s.scheduleSend(inv, dueAt)
}

// scheduleSend never waits past the time to give up.
func (s *set) scheduleSend(inv *Invocation, at time.Time) {
	if inv.GiveUpAt != nil && inv.GiveUpAt.Before(at) {
		at = *inv.GiveUpAt
	}
	s.schedule(inv, at)
}
