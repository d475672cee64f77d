package tests

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"anlyond/internal/standin"
)

// burst approves emails through two replicas, and returns once all are confirmed.
func burst(w *world, emails, approvers int) (allSent, allConfirmed time.Duration) {
	replicas, asked := []*process{w.server, w.serve()}, make([]answer, emails)
	inParallel(4, emails, func(i int) { asked[i] = w.agent.invoke("gated", fmt.Sprint(i), nil) })
	began := time.Now()
	var approving sync.WaitGroup
	approving.Go(func() {
		inParallel(approvers, emails, func(i int) { w.approver.at(replicas[i%2]).decide("approve", asked[i], nil).is(200) })
	})
	w.provider.await(w.t, emails)
	allSent = time.Since(began)
	eventually(w.t, "confirmations", func() bool { return w.agent.get("/actions/effects?grade=confirmed&limit=1").total() == emails })
	allConfirmed = time.Since(began)
	approving.Wait()
	w.sent(emails)
	return allSent, allConfirmed
}

func pacedWorld(t testing.TB, limiter *standin.Limiter) *world {
	w := emptyWorld(t, "migrated")
	w.provider.Limiter = limiter
	return w.populate()
}

func TestABurstIsPacedOverReplicasWithSendsAheadOfReadBacks(t *testing.T) {
	w := pacedWorld(t, &standin.Limiter{PerSecond: 10})
	w.agent.invoke("open", "teaches the rate", nil).is(200)
	other, asked := w.serve(), make([]answer, 40)
	inParallel(40, 40, func(i int) {
		asked[i] = w.agent.at([]*process{w.server, other}[i%2]).invoke("open", fmt.Sprint(i), nil).is(200, "status", "succeeded")
	})
	readsMeanwhile := w.provider.gets.Load()
	for _, invocation := range asked {
		w.graded(invocation.text("id"), "confirmed")
	}
	w.sent(41)
	// Unpaced, thirty sends would be turned away at once, and more after them.
	if refused := w.provider.Limiter.Refused(); refused > 15 || readsMeanwhile > 20 {
		t.Errorf("%d calls were turned away, and %d reads went before the last send", refused, readsMeanwhile)
	}
}

func TestASpentQuotaFailsEverySendAtOnce(t *testing.T) {
	w := newWorld(t)
	w.provider.sends(reply(429, `{"name":"daily_quota_exceeded"}`, "Retry-After", "3600", "Ratelimit-Limit", "10", "Ratelimit-Remaining", "9"))
	for i := range 3 {
		w.agent.invoke("open", fmt.Sprint(i), nil).is(200, "grade", "failed").says("guidance", "daily_quota_exceeded")
	}
}

func TestACredentialThatHangsHoldsUpNoOther(t *testing.T) {
	w := newWorld(t)
	w.operator.call("PUT", "/secrets/SLOW", object{"value": "re_TheSlowTeams", "allowedHosts": []string{"api.resend.com"}}).is(200)
	w.operator.post("/actions", action("slow", object{"requiresApproval": true, "adapter": merge(adapter("support@mail.example.com"), object{"credentialSecret": "SLOW"})})).is(201)
	asked := make([]answer, 150)
	inParallel(8, len(asked), func(i int) { asked[i] = w.agent.invoke("slow", fmt.Sprint(i), nil) })
	quick := w.agent.invoke("gated", "quick", nil)
	w.operator.post("/environment/halt", nil).is(200)
	held := append(slices.Clone(asked), quick)
	inParallel(8, len(held), func(i int) { w.approver.decide("approve", held[i], nil).is(200) })

	release := make(chan struct{})
	w.provider.sends(func(rw http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.Header.Get("Authorization"), "Slow") {
			<-release
		}
		w.provider.ServeHTTP(rw, r)
	})
	w.operator.post("/environment/resume", nil).is(200)
	w.graded(quick.text("id"), "confirmed")
	eventually(t, "the slow one's seats to fill", func() bool { return w.provider.posts.Load() > 64 })
	w.agent.invoke("open", "direct", nil).is(200, "grade", "confirmed")
	equal(t, "calls", w.provider.posts.Load(), 64+2)
	close(release)
	w.provider.await(t, len(asked)+2)
}

// BenchmarkBurst reports the seconds until 100 approved emails are out, and until they are confirmed, at 10 calls a second.
func BenchmarkBurst(b *testing.B) {
	for _, fixed := range []bool{false, true} {
		for _, approvers := range []int{1, 8, 100} {
			b.Run(fmt.Sprintf("fixedWindows=%v/approvers=%d", fixed, approvers), func(b *testing.B) {
				for range b.N {
					w := pacedWorld(b, &standin.Limiter{PerSecond: 10, FixedWindows: fixed})
					sent, confirmed := burst(w, 100, approvers)
					b.ReportMetric(sent.Seconds(), "s-sent")
					b.ReportMetric(confirmed.Seconds(), "s-confirmed")
					b.ReportMetric(float64(w.provider.Limiter.Refused()), "429s")
				}
			})
		}
	}
}
