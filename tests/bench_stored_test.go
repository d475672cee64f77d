package tests

import (
	"crypto/rand"
	"flag"
	"fmt"
	"testing"
	"time"
)

var benchStored = flag.Int("bench.stored", 5_000_000, "the invocations in the full database, each of which takes about 4 KB of disk")

// fill copies a sent, an approved and a refused invocation, with all their rows, until there are so many.
// Keys are random, as callers' and providers' are. The oldest tenth are refused, and a tenth of the rest were approved.
func (w *world) fill(stored int) (sample answer) {
	w.limit(1<<40, object{"period": "day"})
	w.limit(0, object{"actionName": "capped"})
	w.operator.post("/actions", action("capped", nil)).is(201)
	w.agent.invoke("capped", "refused", object{"text": kilobyte}).is(200, "grade", "refused")
	w.agent.invoke("open", "sent", object{"text": kilobyte}).is(200, "grade", "confirmed")
	sample = w.agent.invoke("gated", "approved", object{"text": kilobyte})
	w.approver.decide("approve", sample, nil).is(200)

	w.exec(`CREATE TABLE originals AS SELECT operation_key AS kind, id AS of, approval_id AS of_approval FROM invocations`)
	w.exec(fmt.Sprintf(`CREATE VIEW copies AS SELECT n, 'inv_0' || lpad(n::text, 20, '0') AS invocation, 'apr_0' || lpad(n::text, 20, '0') AS approval,
		now() - interval '1 year' * (1 - n::float / %[1]d) AS asked_at, originals.* FROM generate_series(4, %[1]d) AS n
		JOIN originals ON kind = CASE WHEN n < %[1]d / 10 THEN 'refused' WHEN n %% 10 = 0 THEN 'approved' ELSE 'sent' END`, stored))
	w.exec(`CREATE TABLE entries AS SELECT journal.*, of AS entry_of, row_number() OVER (PARTITION BY of ORDER BY position) AS nth
		FROM journal JOIN originals ON subject IN (of, of_approval)`)
	const random = `md5(random()::text)`
	copyRows := func(table, from string, changed object) {
		var columns string
		must(0, w.db.QueryRow(w.t.Context(), `SELECT string_agg(coalesce($2::json ->> attname, 't.' || attname), ', ' ORDER BY attnum)
			FROM pg_attribute WHERE attrelid = $1::regclass AND attnum > 0`, table, changed).Scan(&columns))
		// Indexes are built afterwards, which is many times faster.
		w.exec(`CREATE TABLE pattern AS TABLE ` + table)
		w.exec(`UPDATE pg_index SET indisready = false, indisvalid = false WHERE indrelid = $1::regclass`, table)
		w.exec(`INSERT INTO ` + table + ` SELECT ` + columns + ` FROM copies, ` + from)
		w.exec(`SET maintenance_work_mem = '1GB'; REINDEX TABLE ` + table + `; DROP TABLE pattern`)
	}
	copyRows("invocations", "pattern t WHERE t.id = of", object{
		"id": "invocation", "operation_key": random, "created_at": "asked_at",
		"provider_reference": "CASE WHEN kind <> 'refused' THEN " + random + " END", "approval_id": "CASE kind WHEN 'approved' THEN approval END",
	})
	copyRows("approvals", "pattern t WHERE t.id = of_approval", object{"id": "approval", "invocation_id": "invocation", "created_at": "asked_at"})
	copyRows("evidence", "pattern t WHERE t.invocation_id = of", object{"invocation_id": "invocation"})
	copyRows("journal", "entries t WHERE entry_of = of", object{
		"position": "(SELECT max(position) FROM pattern) + row_number() OVER ()", "subject": "CASE t.subject WHEN of THEN invocation ELSE approval END",
	})
	w.agent.with("Idempotency-Key", "k").invoke("open", "sent", object{"text": kilobyte}).is(200)
	copyRows("idempotency_keys", "pattern t", object{"key": random, "result": "invocation"})
	w.exec(`TRUNCATE tallies; INSERT INTO tallies
		SELECT environment_id, 'invocations', action_id, state, count(*) FROM invocations GROUP BY 1, 3, 4 UNION ALL
		SELECT environment_id, 'grades', to_char(date_trunc('hour', created_at), 'YYYY-MM-DD"T"HH24'), state, count(*)
		FROM invocations GROUP BY environment_id, date_trunc('hour', created_at), state UNION ALL
		SELECT environment_id, 'approvals', asker_key_id::text, status, count(*) FROM approvals GROUP BY environment_id, asker_key_id, status UNION ALL
		SELECT environment_id, 'journal', '', type, count(*) FROM journal WHERE type NOT LIKE 'invocation.%' GROUP BY 1, 4`)
	w.exec(`VACUUM ANALYZE`)
	w.exec(`CHECKPOINT`)
	equal(w.t, "stored", w.agent.get("/actions/invocations").total(), stored)
	for i := range 10 {
		w.agent.invoke("gated", fmt.Sprint("waiting", i), nil).is(202)
	}
	w.subscribe(object{"eventTypes": []string{"approval.denied"}})
	return sample
}

// BenchmarkStored asks a nearly empty database and a full one by turns, and reports medians.
func BenchmarkStored(b *testing.B) {
	type database struct {
		*world
		name   string
		sample answer
		admin  visitor
	}
	both := []*database{{world: newWorld(b), name: "empty"}, {world: newWorld(b), name: "full"}}
	for i, d := range both {
		d.sample, d.admin = d.fill([]int{1000, *benchStored}[i]), d.signedIn("ann@example.com", "admin")
	}
	compare := func(name, unit string, rounds int, measure func(*database) float64) {
		b.Run(name, func(b *testing.B) {
			var empty, full []float64
			for range rounds {
				empty, full = append(empty, measure(both[0])), append(full, measure(both[1]))
			}
			b.ReportMetric(median(empty), "empty-"+unit)
			b.ReportMetric(median(full), "full-"+unit)
			b.ReportMetric(0, "ns/op")
		})
	}
	read := func(name string, get func(*database)) {
		compare(name, "ms", 21, func(d *database) float64 {
			began := time.Now()
			get(d)
			return millisecondsSince(began)
		})
	}
	for _, path := range []string{
		"/actions/invocations?limit=100", "/actions/invocations?status=failed", "/actions/invocations?status=unknown", "/actions/invocations?offset=10000",
		"/actions/capped/invocations", "/actions/effects?grade=confirmed&action=gated", "/actions/effects?unresolved=true",
		"/approvals", "/approvals?status=pending", "/approvals?decisionOrigin=human", "/events", "/events?type=action.failed", "/impact-limits", "/actions", "/dlq",
	} {
		read("REST "+path, func(d *database) { d.operator.quick("GET", path, "") })
	}
	read("REST receipt", func(d *database) { d.operator.quick("GET", "/actions/effects/"+d.sample.text("effectId"), "") })
	for _, path := range []string{
		"/inbox", "/inbox?status=approved", "/overview?last=month", "/receipts", "/receipts?grade=refused", "/receipts?q=nowhere",
		"/unknown", "/halt", "/limits", "/actions", "/policies", "/secrets", "/webhooks", "/keys", "/people",
	} {
		read("console "+path, func(d *database) { equal(b, path, d.admin.get(path).status, 200) })
	}
	read("console receipt", func(d *database) { equal(b, "receipt", d.admin.get("/receipts/"+d.sample.text("id")).status, 200) })
	read("ask and approve", func(d *database) {
		d.approver.decide("approve", d.agent.invoke("gated", rand.Text(), nil), nil).is(200)
	})
	read("halt and resume", func(d *database) {
		d.operator.quick("POST", "/environment/halt", "")
		d.operator.quick("POST", "/environment/resume", "")
	})
	for _, inFlight := range []int{1, 64} {
		compare(fmt.Sprint(inFlight, " in flight"), "sends/s", 7, func(d *database) float64 {
			defer d.provider.Forget()
			return perSecond(inFlight, 3*time.Second, d.agent.sendOne)
		})
	}
	for _, d := range both {
		d.discard()
	}
}
