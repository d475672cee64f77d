package tests

import (
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// BenchmarkBesideBaselines runs anlyond and the programs in baseline/ by turns, each on a new database, and reports medians.
func BenchmarkBesideBaselines(b *testing.B) {
	baseline := filepath.Join(b.TempDir(), "baseline")
	must(exec.Command("go", "build", "-o", baseline, "./baseline").Output())
	// Each pool is the size at which that program is fastest on two cores.
	start := func(b *testing.B, engine string) (w *world) {
		if connections := map[string]string{"river": "8", "pgx": "4"}[engine]; connections != "" {
			w = emptyWorld(b, "template0")
			w.server = launchProgram(b, baseline, nil, engine, w.dbURL+"&pool_max_conns="+connections, w.provider.URL).ready()
			w.agent = w.client("")
		} else {
			w = newWorld(b)
			w.limit(1<<40, object{"period": "day"})
		}
		w.exec(`CHECKPOINT`)
		return w
	}
	for _, c := range []struct {
		inFlight int
		latency  time.Duration
	}{{1, 0}, {16, 0}, {64, 0}, {256, 100 * time.Millisecond}} {
		b.Run(fmt.Sprint(c.inFlight, " in flight"), func(b *testing.B) {
			rates, memory := map[string][]float64{}, 0.0
			for _, engine := range strings.Fields(strings.Repeat("river pgx anlyond ", 3)) {
				w := start(b, engine)
				slowly := func(rw http.ResponseWriter, r *http.Request) {
					time.Sleep(c.latency)
					rw.Header().Set("Ratelimit-Limit", "1000000") // so that the pace is kept, as with Resend
					w.provider.ServeHTTP(rw, r)
				}
				w.provider.sends(slowly)
				w.provider.reads(slowly)
				perSecond(c.inFlight, time.Second, w.agent.sendOne)
				rates[engine] = append(rates[engine], perSecond(c.inFlight, 5*time.Second, w.agent.sendOne))
				if engine == "anlyond" {
					memory = max(memory, w.server.peakMegabytes())
				}
				w.discard()
			}
			for engine, all := range rates {
				b.ReportMetric(median(all), engine+"/s")
			}
			b.ReportMetric(median(rates["anlyond"])/median(rates["river"]), "x-river")
			b.ReportMetric(median(rates["anlyond"])/median(rates["pgx"]), "x-pgx")
			b.ReportMetric(memory, "MB")
		})
	}
}

// discard leaves nothing for Postgres to vacuum, or for the collector to trace, during a later measurement.
func (w *world) discard() {
	w.server.stop()
	w.server.takeLog()
	w.provider.Forget()
	w.db.Close()
	must(cluster.Exec(w.t.Context(), `DROP DATABASE `+w.db.Config().ConnConfig.Database+` WITH (FORCE)`))
}
