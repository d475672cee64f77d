package pace

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// Calls arrive at any times, and come back when they are told to.
func TestEveryCallGetsItsTurnWithinTheRate(t *testing.T) {
	type call struct {
		at           time.Time
		read, booked bool
	}
	rapid.Check(t, func(t *rapid.T) {
		pace, start := &Pace{PerSecond: rapid.IntRange(1, 50).Draw(t, "rate")}, time.Unix(1e9, 0)
		waiting := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) call {
			return call{at: start.Add(time.Duration(rapid.IntRange(0, 3000).Draw(t, "ms")) * time.Millisecond), read: rapid.Bool().Draw(t, "read")}
		}), 1, 200).Draw(t, "calls")
		calls, turns := len(waiting), 0
		var made []time.Time
		for ; len(waiting) > 0; turns++ {
			slices.SortStableFunc(waiting, func(a, b call) int { return a.at.Compare(b.at) })
			switch next := waiting[0]; {
			case next.read && pace.Read(next.at):
				if slices.ContainsFunc(waiting, func(c call) bool { return c.booked && !c.read }) {
					t.Fatal("a read went ahead of a send that was waiting")
				}
				made, waiting = append(made, next.at), waiting[1:]
			case !next.read && pace.Send(next.at, next.booked):
				made, waiting = append(made, next.at), waiting[1:]
			case next.read:
				waiting[0] = call{pace.BookRead(next.at, 0), true, true}
			default:
				waiting[0] = call{pace.BookSend(next.at, 0), false, true}
			}
			if turns > 5*calls {
				t.Fatalf("%d calls took over %d turns", calls, turns)
			}
		}
		for i := pace.PerSecond; i < len(made); i++ {
			if gap := made[i].Sub(made[i-pace.PerSecond]); gap < bookedWindow {
				t.Fatalf("%d calls in %v", pace.PerSecond+1, gap)
			}
		}
		if took := made[calls-1].Sub(start); took > 6*time.Second+time.Duration(2*calls)*pace.interval() {
			t.Fatalf("%d calls took %v", calls, took)
		}
	})
}

func TestALongRetryAfterPausesEveryCallForAMinuteAtMost(t *testing.T) {
	pace, now := &Pace{PerSecond: 10}, time.Unix(1e9, 0)
	if pace.pause(now, time.Second); !pace.Send(now, false) {
		t.Error("a second's Retry-After paused it")
	}
	pace.pause(now, time.Hour)
	if pace.Send(now, true) || pace.Read(now) || pace.Search(now) || pace.BookSend(now, 0) != now.Add(time.Minute) {
		t.Errorf("%+v", pace)
	}
}

func TestOneCallsLongWaitIsItsOwn(t *testing.T) {
	pace, now := &Pace{PerSecond: 10}, time.Unix(1e9, 0)
	for _, book := range []func(time.Time, time.Duration) time.Time{pace.BookSearch, pace.BookRead, pace.BookSend} {
		if long, next := book(now, time.Hour), book(now, 0); long != now.Add(time.Hour) || next.Sub(now) > 2*time.Second {
			t.Errorf("booked at %v and %v", long, next)
		}
	}
}

func TestABacklogOfSendsLetsSearchesThroughAndEndsWhenItsTurnsGoUnused(t *testing.T) {
	pace, now := &Pace{PerSecond: 10}, time.Unix(1e9, 0)
	for range 5000 {
		pace.BookSend(now, 0)
	}
	if pace.Send(now, false) || pace.Read(now) || !pace.Search(now) || pace.Search(now) || pace.BookSearch(now, 0).Sub(now) > time.Second {
		t.Errorf("behind the backlog: %+v", pace)
	}
	if pace.Unbook(now); !pace.Send(now, false) || !pace.Read(now) {
		t.Errorf("after a turn went unused: %+v", pace)
	}
}

func TestReadsUseWhatSteadySendsLeaveAndNeverDelayThem(t *testing.T) {
	pace, now, reads := &Pace{PerSecond: 10}, time.Unix(1e9, 0), 0
	for tick := range 1000 { // fifty seconds, with five sends in each
		if now = now.Add(50 * time.Millisecond); tick%4 == 0 && !pace.Send(now, false) {
			t.Fatalf("send %d had to wait", tick/4)
		}
		if tick > 20 && pace.Read(now) {
			reads++
		}
	}
	if reads < 100 {
		t.Errorf("%d reads", reads)
	}
}
