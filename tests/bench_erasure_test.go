package tests

import (
	"crypto/rand"
	"flag"
	"slices"
	"testing"
	"time"
)

var benchErased = flag.Int("bench.erased", 300_000, "the invocations of a year, of which all but a week's are erased")

// BenchmarkErasure works off a backlog beside a lone caller, and reports its rate in each half and what the caller notices.
func BenchmarkErasure(b *testing.B) {
	w := newWorld(b)
	w.fill(*benchErased)
	w.exec(`UPDATE invocations SET completed_at = created_at WHERE completed_at IS NOT NULL`)
	w.exec(`VACUUM FULL ANALYZE invocations`)
	w.exec(`CHECKPOINT`)
	due := w.count(`SELECT count(*) FROM invocations WHERE created_at < now() - interval '7 days'`)
	erased := func() int {
		return w.count(`SELECT coalesce(sum((data->>'count')::int), 0) FROM journal WHERE type COLLATE "C" = 'contents.erased' AND type NOT LIKE 'invocation.%'`)
	}
	sendUntil := func(name string, done func() bool) (took time.Duration) {
		var all []float64
		start := time.Now()
		for ; len(all)%200 != 0 || !done(); time.Sleep(2 * time.Millisecond) {
			began := time.Now()
			w.agent.invoke("open", rand.Text(), nil).is(200, "grade", "confirmed")
			all = append(all, millisecondsSince(began))
		}
		slices.Sort(all)
		b.ReportMetric(median(all), name+"-p50-ms")
		b.ReportMetric(all[len(all)*99/100], name+"-p99-ms")
		return time.Since(start)
	}
	began := time.Now()
	sendUntil("off", func() bool { return time.Since(began) > 10*time.Second })
	w.server.stop()
	w.env = append(w.env, "ANLYON_ERASE_AFTER=7d")
	w.restart()
	for i, half := range []string{"first", "second"} {
		from := erased()
		took := sendUntil(half, func() bool { return erased() >= due*(i+1)/2 })
		b.ReportMetric(float64(erased()-from)/took.Seconds(), half+"-erased/s")
	}
	b.ReportMetric(0, "ns/op")
	w.discard()
}
