package invocations

import (
	"context"
	"slices"
	"time"

	"anlyond/internal/journal"
	"anlyond/internal/limits"
	"anlyond/internal/problem"
)

// A replay must reach the provider while that still remembers the key, whatever the two clocks say.
const replayMargin = 10 * time.Minute

// ReplayWindow is how long after its first write an invocation may be replayed,
// given how long the provider remembers a key.
func ReplayWindow(keyRetention time.Duration) time.Duration { return max(0, keyRetention-replayMargin) }

// Replay writes an unknown invocation once more, under the same provider key.
// If the first write arrived, the provider repeats its answer; if not, this one
// sends. The invocation stays unknown unless the provider accepts.
func (s *Service) Replay(ctx context.Context, target Target) (Receipt, error) {
	return s.intervene(ctx, replayStep(target))
}

func replayStep(target Target) *intervention {
	var d draft
	return &intervention{
		Target: target, scopes: operatorScope,
		wants: func(s *set, inv *Invocation) {
			if inv.State != Sending {
				s.wantCapacity(s.rules.actions[inv.ActionID], &d, inv.Request)
			}
		},
		act: func(s *set, inv *Invocation) (*send, error) {
			switch {
			case target.Caller.KeyID == inv.RequestedBy:
				return nil, errOwnInvocation
			case s.HaltedAt != nil:
				return nil, problem.New(problem.Halted, "This environment is halted, and a replay may send.", "Reconcile instead, or resume first.")
			}
			granted, no := s.checkReplay(inv, &d)
			if no != nil {
				return nil, problem.New(problem.ReplayRefused, "This cannot be replayed, because "+no.explanation+".",
					"Read the effect; if it is unknown, reconcile it or resolve it by hand.").
					With("reason", no.reason).With("outcome", inv.State.View().Outcome)
			}
			return s.claimReplay(inv, granted, target.Caller.Actor()), nil
		},
	}
}

// checkReplay clears only the holds that the invocation lacks, such as those of a new period.
func (s *set) checkReplay(inv *Invocation, d *draft) (clearance, *refusal) {
	switch {
	case inv.State == Sending || inv.State == Unknown && (inv.ReplayInFlight(s.Now) || inv.wasSendingWhenFetched()):
		return refuse("write_in_flight", "a write is under way")
	case inv.State != Unknown:
		return refuse("not_unknown", "its outcome is not in doubt")
	}
	granted, no := s.check(inv, d, inv.Holds)
	if no != nil {
		return clearance{}, no
	}
	profile := granted.action.Operation.Profile()
	window, mark := ReplayWindow(profile.KeyRetention), s.rules.secrets.Mark(profile)
	switch {
	case window == 0:
		return refuse("replay_unsupported", "its provider would not know a repeat for one")
	case s.Now.Sub(inv.writeSpan().From) > window:
		return refuse("replay_window_passed", "the provider may have forgotten its key, and would then send it again")
	case slices.ContainsFunc(inv.Attempts, func(a Attempt) bool { return a.Parked }):
		return refuse("provider_holds_it", "the provider may yet carry it out by itself, and might then do so twice")
	case slices.ContainsFunc(inv.Attempts, func(a Attempt) bool { return a.Kind == Lost || a.mayHaveWritten() && a.CredentialMark != mark }):
		return refuse("credential_changed", "the credential is not known to be the one that it was sent with, so the provider might send it again")
	}
	return granted, nil
}

// claimReplay leaves the state unknown, which is also right if this process dies.
func (s *set) claimReplay(inv *Invocation, granted clearance, by journal.Actor) *send {
	s.ledger.Move(granted.holds, limits.Released, limits.InDoubt)
	inv.Holds = append(inv.Holds, granted.holds...)
	s.note(inv, "invocation.replaying", by, nil)
	s.lookAfresh(inv)
	s.paces.Of(granted.action.SecretName).Send(s.Now, true) // it counts if there is room, and goes regardless
	return s.claim(inv, granted, Replay)
}
