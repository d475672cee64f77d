package tests

import (
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// BenchmarkStart times a start on a migrated database, until the first answer. The memory is after ten idle seconds.
func BenchmarkStart(b *testing.B) {
	w := newWorld(b)
	for b.Loop() {
		started := w.serve()
		equal(b, "readyz", fetch(b, started.url+"/readyz")[:3], "200")
		b.StopTimer()
		started.stop()
		b.StartTimer()
	}
	time.Sleep(10 * time.Second)
	b.ReportMetric(w.server.peakMegabytes(), "MB")
}

// BenchmarkWaiting keeps many requests open on one replica, and then gives them all news at once.
func BenchmarkWaiting(b *testing.B) {
	const open = 10_000
	measure := func(name string, wait func(*world, answer) (heard func())) {
		b.Run(name, func(b *testing.B) {
			w := newWorld(b)
			defer w.discard()
			defer httpClient.CloseIdleConnections()
			asked := w.agent.invoke("gated", "k", nil)
			var hearing sync.WaitGroup
			inParallel(64, open, func(int) { hearing.Go(wait(w, asked)) })
			time.Sleep(20 * time.Second) // past a stream's heartbeat
			b.ReportMetric(float64(w.count(`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()`)), "connections")
			began := time.Now()
			w.approver.decide("deny", asked, nil).is(200)
			hearing.Wait()
			b.ReportMetric(millisecondsSince(began), "ms-until-all-heard")
			b.ReportMetric(w.server.peakMegabytes(), "MB")
		})
	}
	for route, id := range map[string]string{"actions/invocations": "id", "approvals": "approvalId"} {
		measure("polls of "+route, func(w *world, asked answer) func() {
			time.Sleep(10 * time.Millisecond) // or the listener's backlog would overflow
			return func() {
				equal(w.t, "status", gjson.Get(w.agent.quick("GET", "/"+route+"/"+asked.text(id)+"?waitSeconds=55", ""), "data.status").Str, "denied")
			}
		})
	}
	measure("streams", func(w *world, _ answer) func() {
		live := w.approver.stream("")
		return func() { equal(w.t, "event", live.next().Get("type").Str, "approval.denied") }
	})
}

// BenchmarkOverload offers one environment ten times what it can take, while another sends one at a time.
//
// The load would starve the server of two cores that it shares, so the provider's latency sets the capacity:
// 1,024 places, each held for 2 s.
func BenchmarkOverload(b *testing.B) {
	const offered, span = 5120, 10 * time.Second
	w := newWorld(b)
	defer w.discard()
	defer httpClient.CloseIdleConnections()
	limit, neighbour := w.limit(1<<40, nil), w.neighbour()
	w.provider.sends(func(rw http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "Bearer "+resendKey {
			time.Sleep(2 * time.Second)
		}
		w.provider.ServeHTTP(rw, r)
	})

	var mu sync.Mutex
	took := map[string][]float64{}
	note := func(what string, began time.Time) {
		mu.Lock()
		defer mu.Unlock()
		took[what] = append(took[what], millisecondsSince(began))
	}
	var callers sync.WaitGroup
	callers.Go(func() {
		perSecond(1, span, func(i int) {
			defer note("neighbour", time.Now())
			neighbour.sendOne(i * 3)
		})
	})
	for i, first := 0, time.Now(); i < offered*int(span.Seconds()); i++ {
		time.Sleep(time.Until(first.Add(time.Duration(i) * time.Second / offered)))
		callers.Go(func() {
			began := time.Now()
			response, _ := w.agent.unchecked("POST", "/actions/open/invoke", plainSend(i*3))
			note(strconv.Itoa(response.StatusCode)+response.Header.Get("Retry-After"), began)
		})
	}
	callers.Wait()

	accepted, refused := len(took["200"]), took["5031"]
	equal(b, fmt.Sprint("answers of ", len(took), " kinds"), accepted+len(refused), offered*int(span.Seconds()))
	w.operator.get(limit).is(200, "consumed", accepted, "reserved", 0)
	w.sent(accepted + len(took["neighbour"]))
	b.ReportMetric(float64(accepted)/span.Seconds(), "accepted/s")
	b.ReportMetric(median(refused), "ms-to-refuse")
	b.ReportMetric(quantile(refused, 0.99), "ms-to-refuse-p99")
	b.ReportMetric(median(took["neighbour"]), "ms-neighbour")
	b.ReportMetric(quantile(took["neighbour"], 0.99), "ms-neighbour-p99")
	b.ReportMetric(w.server.peakMegabytes(), "MB")
}

// BenchmarkCrowd has ten times as many callers as there are places, and a provider that answers at once. One who is refused waits as told.
func BenchmarkCrowd(b *testing.B) {
	w := newWorld(b)
	defer w.discard()
	defer httpClient.CloseIdleConnections()
	limit, neighbour := w.limit(1<<40, nil), w.neighbour()
	var mu sync.Mutex
	var accepted int
	var neighbours []float64
	var crowd sync.WaitGroup
	began := time.Now()
	crowd.Go(func() {
		perSecond(10_240, 10*time.Second, func(i int) {
			if i <= 10_240 {
				time.Sleep(time.Duration(i) * 200 * time.Microsecond) // or the listener's backlog would overflow
			}
			if response, _ := w.agent.unchecked("POST", "/actions/open/invoke", plainSend(i*3)); response.StatusCode != http.StatusOK {
				equal(b, "status", response.StatusCode, http.StatusServiceUnavailable)
				time.Sleep(time.Second)
				return
			}
			mu.Lock()
			defer mu.Unlock()
			accepted++
		})
	})
	perSecond(1, 10*time.Second, func(i int) {
		began := time.Now()
		neighbour.sendOne(i)
		neighbours = append(neighbours, millisecondsSince(began))
	})
	crowd.Wait()
	b.ReportMetric(float64(accepted)/time.Since(began).Seconds(), "accepted/s")
	w.operator.get(limit).is(200, "consumed", accepted, "reserved", 0)
	w.sent(accepted + len(neighbours))
	b.ReportMetric(median(neighbours), "ms-neighbour")
	b.ReportMetric(w.server.peakMegabytes(), "MB")
}
