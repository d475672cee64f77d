package invocations

import (
	"time"

	"anlyond/internal/adapters"
	"anlyond/internal/journal"
)

const watchPause = 24 * time.Hour

// watch takes a lookup of a success that its provider may go back on. The grade
// stays, and a lookup with no news leaves no trace unless someone asked for it.
func (s *set) watch(inv *Invocation, finding adapters.Finding, profile *adapters.Profile, asked bool) {
	// Unlike a webhook's, this news comes in order, so a delivery may go back to waiting any number of times.
	delivery := inv.Delivery
	switch {
	case delivery.Stopped() || !finding.Found():
	case finding.Verdict == adapters.Undone:
		delivery = finding.Delivery
	case finding.Verdict == adapters.Unfinished:
		delivery = adapters.Delayed
	case delivery == adapters.Delayed:
		delivery = adapters.Delivered
	}
	wasBlind := inv.Recovery.Blind
	inv.Recovery.Blind = !finding.Found()
	if delivery != inv.Delivery {
		s.observeFinding(inv, finding)
		s.changeDelivery(inv, delivery)
	} else if asked || inv.Recovery.Blind != wasBlind {
		s.observeFinding(inv, finding)
		s.note(inv, entryUpdated, journal.System, nil)
	}
	s.keepWatching(inv, profile)
}

// keepWatching goes on for longer after any news, and while the record cannot be read.
func (s *set) keepWatching(inv *Invocation, profile *adapters.Profile) {
	s.stopLooking(inv)
	inv.Recovery.Watched = true
	span := profile.Reversal
	if inv.Delivery != "" || inv.Recovery.Blind {
		span += profile.Completion
	}
	if s.Now.Sub(*inv.CompletedAt) < span && !inv.Delivery.Stopped() {
		inv.Recovery.LookingSince = inv.CompletedAt
		s.schedule(inv, s.Now.Add(watchPause))
	}
}

// unfinishedAgain reports whether the provider showed it as finished, and now does not.
func (inv *Invocation) unfinishedAgain() bool {
	return inv.Recovery.Watched && inv.Delivery == adapters.Delayed
}
