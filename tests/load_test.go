package tests

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
)

// neighbour returns an agent of another environment, which has a provider's key of its own.
func (w *world) neighbour() client {
	w.run("environments", "create", "staging").succeeded(w.t)
	operator := w.key("--role", "operator", "--env", "staging")
	setUp(operator)
	putSecret(operator, "re_TheNeighboursKey", "api.resend.com")
	return w.key("--env", "staging")
}

func TestAFloodIsTurnedAwayAndOthersAreServed(t *testing.T) {
	w := newWorld(t)
	neighbour, waiting := w.neighbour(), w.agent.invoke("gated", "waiting", nil)
	release := w.provider.stall(t)
	// Each takes 32 places. Their callers hang up, which must not make room while the sends go on.
	const fit = 32
	heavy := func(i int) raw {
		return raw(fmt.Sprintf(`{"operationKey":"%d","input":{"from":"support@mail.example.com","to":"ann@example.com","subject":"S","text":"T"}}`, i) + strings.Repeat(" ", 1_020_000))
	}
	var flood sync.WaitGroup
	patient, hangUp := context.WithCancel(t.Context())
	for i := range fit {
		flood.Go(func() { _, _ = w.agent.try(patient, "POST", "/actions/open/invoke", heavy(i)) })
	}
	w.provider.await(t, fit)
	hangUp()
	flood.Wait()
	w.provider.sends(nil)

	for _, refused := range []answer{w.agent.invoke("open", "late", nil), w.agent.post("/actions/open/invoke", heavy(fit)), w.key().get("/actions?waitSeconds=1")} {
		equal(t, "Retry-After", refused.fails(503, "SERVICE_UNAVAILABLE").header.Get("Retry-After"), "1")
	}
	w.agent.get("/approvals/" + waiting.text("approvalId") + "?waitSeconds=1").is(200)
	w.approver.decide("deny", waiting, nil).is(200)
	neighbour.invoke("open", "k", nil).is(200, "grade", "confirmed")
	w.operator.post("/environment/halt", nil).is(200)
	w.operator.post("/environment/resume", nil).is(200)

	release()
	eventually(t, "all that were taken to be confirmed", func() bool { return w.operator.get("/actions/effects?grade=confirmed").total() == fit })
	eventually(t, "room", func() bool { return w.agent.invoke("open", "late", nil).status == http.StatusOK })
	w.sent(fit + 2)
}

func TestOneKeysSlowReadsLeaveConnectionsForOthers(t *testing.T) {
	w := newWorld(t)
	blocker := must(w.db.Begin(t.Context()))
	must(blocker.Exec(t.Context(), `LOCK previews`))
	const reads = 30
	var readers sync.WaitGroup
	for range reads {
		readers.Go(func() { w.agent.get("/actions/previews/prv_none").fails(404, "NOT_FOUND") })
	}
	stuck := func() int {
		return w.count(`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock' AND query LIKE '%SELECT%FROM previews%' AND query NOT LIKE '%DELETE%'`)
	}
	eventually(t, "the reads to be stuck", func() bool { return stuck() >= 4 })
	w.key().invoke("open", "k", nil).is(200, "grade", "confirmed")
	equal(t, "connections held", stuck(), 4)
	must(0, blocker.Rollback(t.Context()))
	readers.Wait()
}
