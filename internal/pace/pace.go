// Package pace keeps the calls made with one credential within the rate that
// its provider states, over all replicas, and lets sends go ahead of reads.
//
// Nothing waits here. A call that does not fit is given a time to come back,
// one interval behind the last that was given, so a backlog of any length
// costs each call one more step. A wrong guess costs only a 429, after which
// the call is booked again.
package pace

import (
	"slices"
	"time"
)

const (
	// A little over the provider's second, as calls do not arrive exactly when they are planned.
	window = 1050 * time.Millisecond
	// A booked call must not lose its turn because the ones before it ran late.
	bookedWindow = 900 * time.Millisecond
	// Calls this close are counted together, which bounds the row at any rate.
	grain = 25 * time.Millisecond
	// So are any that are less than this part of the rate, which keeps the row small where the rate is ample.
	negligible = 100
	// One call in this many is kept from reads for sends, and from sends for searches.
	share = 5
	// One odd Retry-After must not stop a credential for long.
	longestPause = time.Minute
)

// A Pace is one credential's rate and use. It is stored as JSON. A nil Pace,
// whose provider has stated no rate, allows everything.
type Pace struct {
	PerSecond   int       `json:"perSecond"`
	Recent      []Calls   `json:"recent"`
	LastSend    time.Time `json:"lastSend"`
	LastSearch  time.Time `json:"lastSearch"`
	PausedUntil time.Time `json:"pausedUntil"`
	// These are the last times that were booked.
	SendsUntil    time.Time `json:"sendsUntil"`
	ReadsUntil    time.Time `json:"readsUntil"`
	SearchesUntil time.Time `json:"searchesUntil"`
}

// Calls is how many were made at about one time.
type Calls struct {
	At    time.Time `json:"at"`
	Count int       `json:"count"`
}

// Send takes room for a write, if there is any. One that was not booked also
// waits for those that were.
func (p *Pace) Send(now time.Time, booked bool) bool {
	if p == nil {
		return true
	}
	p.LastSend = now
	if booked {
		return p.take(now, bookedWindow, 0)
	}
	return !p.SendsUntil.After(now) && p.take(now, window, 0)
}

// Read takes room for a read-back, if there is any and no send has had to wait
// lately. While sends are coming, it leaves them some.
func (p *Pace) Read(now time.Time) bool {
	switch {
	case p == nil:
		return true
	case p.SendsUntil.Add(window).After(now):
		return false
	case p.LastSend.Add(window).After(now):
		return p.take(now, window, p.PerSecond/share)
	default:
		return p.take(now, bookedWindow, 0)
	}
}

// Search is Read for a write in doubt, which gets a share of the rate however many sends wait.
func (p *Pace) Search(now time.Time) bool {
	if p.Read(now) {
		return true
	}
	if p.LastSearch.Add((share-1)*p.interval()).After(now) || !p.take(now, bookedWindow, 0) {
		return false
	}
	p.LastSearch = now
	return true
}

// BookSend returns when a write should come back, after at least wait.
func (p *Pace) BookSend(now time.Time, wait time.Duration) time.Time {
	return p.book(&p.SendsUntil, p.interval(), now, wait)
}

// BookRead returns when a read-back should come back, after at least wait.
func (p *Pace) BookRead(now time.Time, wait time.Duration) time.Time {
	p.ReadsUntil = latest(p.ReadsUntil, p.SendsUntil.Add(window))
	return p.book(&p.ReadsUntil, p.interval(), now, wait)
}

// BookSearch returns when a search should come back, after at least wait.
func (p *Pace) BookSearch(now time.Time, wait time.Duration) time.Time {
	p.SearchesUntil = latest(p.SearchesUntil, p.LastSearch)
	return p.book(&p.SearchesUntil, share*p.interval(), now, wait)
}

// book keeps one call's long wait from pushing back the turns of the others.
func (p *Pace) book(last *time.Time, spacing time.Duration, now time.Time, wait time.Duration) time.Time {
	*last = latest(last.Add(spacing), now.Add(min(wait, time.Second)), p.roomAt(window, 0))
	return latest(*last, now.Add(wait))
}

// Unbook says that a booked write will not be made. Those behind it may go the
// same way, as when a limit is spent, so new calls no longer wait for them.
func (p *Pace) Unbook(now time.Time) {
	if p != nil && p.SendsUntil.After(now) {
		p.SendsUntil, p.ReadsUntil = now.Add(-window), now
	}
}

// pause honours a Retry-After. That is rounded up to whole seconds, so waiting
// all of it would leave the provider idle for up to one after every 429.
func (p *Pace) pause(now time.Time, retryAfter time.Duration) {
	if retryAfter > time.Second {
		p.PausedUntil = latest(p.PausedUntil, now.Add(min(retryAfter, longestPause)))
	}
}

func (p *Pace) take(now time.Time, span time.Duration, spare int) bool {
	if p.roomAt(span, spare).After(now) {
		return false
	}
	p.count(now, 1)
	return true
}

func (p *Pace) count(now time.Time, calls int) {
	p.Recent = slices.DeleteFunc(p.Recent, func(c Calls) bool { return now.Sub(c.At) > window })
	// Rounding up never makes a call look older than it is.
	at := now.Truncate(grain).Add(grain)
	if last := len(p.Recent) - 1; last >= 0 && (!p.Recent[last].At.Before(at) || p.Recent[last].Count < p.PerSecond/negligible) {
		p.Recent[last] = Calls{latest(p.Recent[last].At, at), p.Recent[last].Count + calls}
	} else {
		p.Recent = append(p.Recent, Calls{at, calls})
	}
}

// roomAt is when the last span will first have room for a call, and so many to spare.
func (p *Pace) roomAt(span time.Duration, spare int) time.Time {
	made := spare
	for _, calls := range slices.Backward(p.Recent) {
		if made += calls.Count; made >= p.PerSecond {
			return latest(p.PausedUntil, calls.At.Add(span))
		}
	}
	return p.PausedUntil
}

func (p *Pace) interval() time.Duration { return window / time.Duration(p.PerSecond) }

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
