package tests

import (
	"context"
	"fmt"
	"testing"
	"time"
)

// BenchmarkRecovery reports the longest that each kind of news took.
func BenchmarkRecovery(b *testing.B) {
	slowest := func(name string, prepare func(*world) func(key string) time.Duration) {
		b.Run(name, func(b *testing.B) {
			measure, worst := prepare(newWorld(b)), time.Duration(0)
			for i := 0; b.Loop(); i++ {
				worst = max(worst, measure(fmt.Sprint(i)))
			}
			b.ReportMetric(worst.Seconds(), "s-worst")
		})
	}
	slowest("invoke to webhook", func(w *world) func(string) time.Duration {
		listener := w.subscribe(object{"eventTypes": []string{"action.succeeded"}})
		return func(key string) time.Duration {
			before, began := len(listener.heard()), time.Now()
			w.agent.invoke("open", key, nil)
			return listener.await(before + 1)[before].at.Sub(began)
		}
	})
	slowest("lost answer to confirmed", func(w *world) func(string) time.Duration {
		w.provider.loseAnswers()
		return func(key string) time.Duration {
			began := time.Now()
			w.graded(w.agent.invoke("open", key, nil).is(200, "grade", "unknown").text("id"), "confirmed")
			return time.Since(began)
		}
	})
	slowest("killed to unknown", func(w *world) func(string) time.Duration {
		w.provider.stall(w.t)
		w.provider.reads(outage)
		return func(key string) time.Duration {
			doomed, before := w.serve(), len(w.provider.Emails())
			go w.agent.at(doomed).try(context.Background(), "POST", "/actions/open/invoke", object{"operationKey": key, "input": email(nil)}) //nolint:errcheck // it gets no answer
			w.provider.await(w.t, before+1)
			doomed.kill()
			began := time.Now()
			w.graded(w.agent.invoke("open", key, nil).text("id"), "unknown")
			return time.Since(began)
		}
	})
}
