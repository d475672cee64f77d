package invocations

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"anlyond/internal/actions"
	"anlyond/internal/ids"
	"anlyond/internal/journal"
)

const (
	reasonHalted  = "environment_halted"
	reasonHeld    = "action_hold"
	reasonUpgrade = "newer_version_needed"
	reasonPace    = "provider_pace"

	upgradePause = 2 * time.Second
)

// wantCapacity asks for the counters and the pace that dispatch will check.
func (s *set) wantCapacity(action *actions.Action, d *draft, input jsontext.Value) {
	if action == nil {
		return
	}
	s.paces.Want(action.SecretName)
	if d.prepare(action, input) == nil {
		holds, _ := s.rules.limits.Holds(action.Name, d.Request, s.Now) // dispatch refuses on an error
		s.ledger.Want(holds)
	}
}

// dispatch is the only way into Sending. It returns the right to make the call,
// or nil after holding or refusing the invocation.
func (s *set) dispatch(inv *Invocation, d *draft, by journal.Actor) *send {
	// A hold and a halt come first, so that what an operator fixes during one still counts.
	if until := s.endOfHold(inv); s.Now.Before(until) {
		explanation := "it is held until " + until.UTC().Format(time.RFC3339) + ", and can be cancelled until then"
		s.move(inv, move{to: Queued, reason: reasonHeld, explanation: explanation, by: by})
		s.schedule(inv, until)
		return nil
	}
	if s.HaltedAt != nil {
		s.move(inv, move{to: Queued, reason: reasonHalted, explanation: "the environment is halted", by: by})
		return nil
	}
	// During an upgrade, another replica may be able to.
	if action := s.rules.actions[inv.ActionID]; action != nil && action.Enabled && !action.Usable() {
		if inv.Reason != reasonUpgrade {
			s.move(inv, move{to: Queued, reason: reasonUpgrade, explanation: "its action needs a newer version of anlyond", by: by})
		}
		s.schedule(inv, s.Now.Add(upgradePause))
		return nil
	}
	granted, no := s.check(inv, d, nil)
	if no != nil {
		s.unbook(inv)
		s.conclude(inv, move{to: Refused, reason: no.reason, explanation: no.explanation, by: by}, no.details)
		s.note(inv, "action.invocation.blocked", by, nil)
		return nil
	}
	pace, booked := s.paces.Of(granted.action.SecretName), inv.booked()
	if !pace.Send(s.Now, booked) {
		if !booked {
			s.move(inv, move{to: Queued, reason: reasonPace, explanation: "it is waiting its turn under the provider's rate limit", by: by})
		}
		s.scheduleSend(inv, pace.BookSend(s.Now, 0))
		return nil
	}
	inv.Holds, inv.Impact = granted.holds, d.Impact // a newer version may count it otherwise
	s.move(inv, move{to: Sending, by: by})
	return s.claim(inv, granted, Dispatch)
}

// endOfHold is zero if the action has no hold, or the invocation is past it.
func (s *set) endOfHold(inv *Invocation) time.Time {
	action, cleared := s.rules.actions[inv.ActionID], inv.CreatedAt
	if action == nil || action.HoldSeconds == 0 || inv.booked() {
		return time.Time{}
	}
	if inv.Decision != nil {
		cleared = inv.Decision.At
	}
	return cleared.Add(action.Hold())
}

// Held reports whether the invocation is waiting out its action's hold.
func (inv *Invocation) Held() bool { return inv.Reason == reasonHeld }

// booked reports whether the invocation has a turn under the provider's pace.
func (inv *Invocation) booked() bool {
	return inv.State == Queued && (inv.Reason == reasonPace || inv.Reason == reasonUnavailable)
}

func (s *set) unbook(inv *Invocation) {
	if action := s.rules.actions[inv.ActionID]; action != nil && inv.booked() {
		s.paces.Of(action.SecretName).Unbook(s.Now)
	}
}

// claim records an attempt whose capacity has been taken.
func (s *set) claim(inv *Invocation, granted clearance, kind AttemptKind) *send {
	secret, profile := granted.action.SecretName, granted.action.Operation.Profile()
	attempt := Attempt{ID: ids.New(""), Kind: kind, VersionID: granted.action.VersionID, CredentialMark: s.rules.secrets.Mark(profile), StartedAt: s.Now}
	inv.Attempts = append(inv.Attempts, attempt)
	s.rules.secrets.NoteUse(s.tx, profile, s.Now)
	s.entries = append(s.entries, s.ledger.Warnings(s.rules.limits, granted.holds)...)

	call := inv.call()
	call.Credentials = granted.credentials
	return &send{
		invocationID: inv.ID, attemptID: attempt.ID, holds: inv.Holds, secretName: secret,
		operation: granted.action.Operation, call: call, claimedAt: time.Now(), mayReadBack: s.paces.Of(secret).Read(s.Now),
	}
}
