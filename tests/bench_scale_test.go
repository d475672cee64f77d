package tests

import (
	"fmt"
	"os"
	"testing"

	"github.com/jackc/pgx/v5"

	"anlyond/internal/auth"
	"anlyond/internal/environments"
	"anlyond/internal/journal"
)

// agentsOf makes so many environments, each with a limit, and returns an agent of each.
func (w *world) agentsOf(count int) []client {
	ctx, agents := w.t.Context(), make([]client, count)
	inParallel(4, count, func(i int) {
		environment := must(environments.Create(ctx, w.db, journal.System, environments.DefaultWorkspace, fmt.Sprint("e", i), "staging"))
		keyOf := func(role string) client {
			keys := auth.Keys{Pool: w.db, Environment: environment.ID, By: journal.System}
			return w.client(must(keys.Create(ctx, auth.NewKey{Name: role, Scopes: must(auth.RoleScopes(role))})))
		}
		operator := keyOf("operator")
		setUp(operator)
		operator.post("/impact-limits", object{"name": "cap", "dimension": "emails", "period": "day", "amount": 1 << 40}).is(201)
		agents[i] = keyOf("agent")
		agents[i].sendOne(i)
	})
	return agents
}

// spent is what Postgres has used so far: its living processes' time on a core, its log and its disk.
func (w *world) spent() map[string]float64 {
	var nanoseconds float64
	for _, pid := range must(pgx.CollectRows(must(w.db.Query(w.t.Context(), `SELECT pid FROM pg_stat_activity`)), pgx.RowTo[int])) {
		var ran float64
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/schedstat", pid)) // it may just have ended
		_, _ = fmt.Sscan(string(stat), &ran)
		nanoseconds += ran
	}
	return map[string]float64{
		"postgres-µs": nanoseconds / 1000,
		"WAL-KB":      float64(w.count(`SELECT (pg_current_wal_insert_lsn() - '0/0')::bigint`)) / 1000,
		"disk-KB":     float64(w.count(`SELECT pg_database_size(current_database())`)) / 1000,
	}
}

// BenchmarkScale spreads the sends in flight over environments and replicas, and reports what each costs Postgres.
func BenchmarkScale(b *testing.B) {
	for _, c := range []struct{ environments, replicas, inFlight int }{{1, 1, 64}, {1, 1, 512}, {1, 3, 64}, {10, 1, 64}, {1000, 1, 64}} {
		w := newWorld(b)
		agents, replicas := w.agentsOf(c.environments), []*process{w.server}
		for len(replicas) < c.replicas {
			replicas = append(replicas, w.serve())
		}
		b.Run(fmt.Sprintf("%+v", c), func(b *testing.B) {
			before := w.spent()
			b.ResetTimer()
			inParallel(c.inFlight, b.N, func(i int) { agents[i%len(agents)].at(replicas[i%len(replicas)]).sendOne(i) })
			b.StopTimer()
			for unit, after := range w.spent() {
				b.ReportMetric((after-before[unit])/float64(b.N), unit)
			}
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "sends/s")
			b.ReportMetric(w.server.peakMegabytes(), "MB")
		})
		for _, replica := range replicas {
			replica.stop()
		}
		w.discard()
	}
}
