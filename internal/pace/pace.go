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
	// One odd Retry-After must not stop a credential for long.
	longestPause = time.Minute
)

// A Pace is one credential's rate and use. It is stored as JSON. A nil Pace,
// whose provider has stated no rate, allows everything.
type Pace struct {
	PerSecond int     `json:"perSecond"`
	Recent    []Calls `json:"recent"`
	// These are the last times that were booked.
	SendsUntil  time.Time `json:"sendsUntil"`
	ReadsUntil  time.Time `json:"readsUntil"`
	PausedUntil time.Time `json:"pausedUntil"`
}

// Calls is how many were made at about one time.
type Calls struct {
	At    time.Time `json:"at"`
	Count int       `json:"count"`
}

// Send takes room for a write, if there is any. One that was not booked also
// waits for those that were.
func (p *Pace) Send(now time.Time, booked bool) bool {
	if booked {
		return p.take(now, bookedWindow)
	}
	return p == nil || !p.SendsUntil.After(now) && p.take(now, window)
}

// Read takes room for a lookup, if there is any and no send has had to wait lately.
func (p *Pace) Read(now time.Time) bool {
	return p == nil || !p.SendsUntil.Add(window).After(now) && p.take(now, bookedWindow)
}

// BookSend returns when a write should come back, which is no sooner than earliest.
func (p *Pace) BookSend(earliest time.Time) time.Time {
	p.SendsUntil = latest(p.SendsUntil.Add(p.interval()), earliest, p.roomAt(window))
	return p.SendsUntil
}

// BookRead returns when a lookup should come back, which is no sooner than earliest.
func (p *Pace) BookRead(earliest time.Time) time.Time {
	p.ReadsUntil = latest(p.ReadsUntil.Add(p.interval()), earliest, p.roomAt(window), p.SendsUntil.Add(window))
	return p.ReadsUntil
}

// Unbook gives back the turn of a write that will not be made.
func (p *Pace) Unbook() {
	if p != nil {
		p.SendsUntil = p.SendsUntil.Add(-p.interval())
	}
}

// pause honours a Retry-After. That is rounded up to whole seconds, so waiting
// all of it would leave the provider idle for up to one after every 429.
func (p *Pace) pause(now time.Time, retryAfter time.Duration) {
	if retryAfter > time.Second {
		p.PausedUntil = latest(p.PausedUntil, now.Add(min(retryAfter, longestPause)))
	}
}

func (p *Pace) take(now time.Time, span time.Duration) bool {
	if p == nil {
		return true
	}
	if p.roomAt(span).After(now) {
		return false
	}
	p.count(now, 1)
	return true
}

func (p *Pace) count(now time.Time, calls int) {
	p.Recent = slices.DeleteFunc(p.Recent, func(c Calls) bool { return now.Sub(c.At) > window })
	// Rounding up never makes a call look older than it is.
	at := now.Truncate(grain).Add(grain)
	if last := len(p.Recent) - 1; last >= 0 && !p.Recent[last].At.Before(at) {
		p.Recent[last].Count += calls
	} else {
		p.Recent = append(p.Recent, Calls{at, calls})
	}
}

// roomAt is when the last span will first hold fewer calls than the rate.
func (p *Pace) roomAt(span time.Duration) time.Time {
	made := 0
	for _, calls := range slices.Backward(p.Recent) {
		if made += calls.Count; made >= p.PerSecond {
			return latest(p.PausedUntil, calls.At.Add(span))
		}
	}
	return p.PausedUntil
}

func (p *Pace) interval() time.Duration { return window / time.Duration(p.PerSecond) }

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
