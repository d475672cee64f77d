package tests

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func (w *world) dump() string {
	w.t.Helper()
	dump, err := exec.Command(filepath.Join(pgBinaries, "pg_dump"), w.dbURL).Output()
	if err != nil {
		w.t.Fatal(err)
	}
	return string(dump)
}

// load replaces the whole database with a dump. No server may be running.
func (w *world) load(dump string) {
	w.t.Helper()
	w.exec(`DROP SCHEMA public CASCADE; CREATE SCHEMA public`)
	psql := exec.Command(filepath.Join(pgBinaries, "psql"), "--no-psqlrc", "--set=ON_ERROR_STOP=1", w.dbURL)
	psql.Stdin = strings.NewReader(dump)
	if output, err := psql.CombinedOutput(); err != nil {
		w.t.Fatalf("%v: %s", err, output)
	}
	w.db.Reset()
}

// restart starts a server in place of one that has stopped.
func (w *world) restart() {
	w.server = w.serve()
	w.agent, w.approver, w.operator = w.agent.at(w.server), w.approver.at(w.server), w.operator.at(w.server)
}

func TestAProviderThatDeduplicatesCatchesWhatARestoredDatabaseForgot(t *testing.T) {
	w := emptyWorld(t, "migrated")
	w.provider.Forgetful = false
	asked := w.populate().agent.invoke("gated", "asked before", nil)
	backup := w.dump()
	w.approver.decide("approve", asked, nil).is(200)
	w.agent.invoke("open", "sent after", nil).is(200)
	w.agent.invoke("open", "reworded", nil).is(200)
	w.server.stop()

	w.load(backup)
	w.restart()
	w.approver.decide("approve", asked, nil).is(200, "invocation.grade", "confirmed")
	w.agent.invoke("open", "sent after", nil).is(200, "grade", "confirmed")
	w.agent.invoke("open", "reworded", object{"text": "Other words"}).is(200, "grade", "unknown")
	w.sent(3)
}

func TestRestoredHaltsAndDoubtsAllThatWasOpen(t *testing.T) {
	w := newWorld(t)
	w.run("workspaces", "create", "other").succeeded(t)
	limit, done := w.limit(10, nil), w.agent.invoke("open", "done", nil)
	approvedLater, neverApproved := w.agent.invoke("gated", "approved later", nil), w.agent.invoke("gated", "never approved", nil)
	queued := w.queue("queued")
	sending, release := w.startStalledSend(w.server)
	backup := w.dump()

	release()
	w.provider.reads(nil)
	w.approver.decide("approve", approvedLater, nil).is(200, "invocation.grade", "confirmed")
	w.exec(`UPDATE invocations SET due_at = now() WHERE id = $1`, queued)
	w.graded(queued, "confirmed")
	lostCursor := w.approver.stream("").cursor
	w.server.stop()
	w.sent(4)

	w.load(backup)
	for range 2 {
		table := strings.Join(strings.Fields(w.run("restored").succeeded(t)), " ")
		equal(t, "output", table, "WORKSPACE ENVIRONMENT IN DOUBT default production 4 other production 0")
	}
	w.provider.reads(outage)
	w.restart()
	w.agent.invoke("open", "new", nil).fails(409, "ENVIRONMENT_HALTED")
	w.effect(done).is(200, "grade", "confirmed")
	w.operator.get(limit).is(200, "consumed", 1, "unknownExposure", 4)
	w.approver.decide("approve", approvedLater, nil).fails(409, "APPROVAL_ALREADY_DECIDED")
	resumed := w.approver.stream(lostCursor)
	equal(t, "after a lost cursor", resumed.next().Get("type").String()+" "+resumed.next().Get("type").String(), "environment.restored environment.halted")
	equal(t, "announcements", w.approver.get("/events?type=environment.restored").total(), 1)

	w.provider.reads(nil)
	for _, id := range []string{approvedLater.text("id"), queued, sending} {
		w.graded(id, "confirmed")
	}
	w.operator.post("/environment/resume", nil).is(200)
	w.operator.onEffect("reconcile", neverApproved, nil).is(200, "grade", "unknown").says("guidance", "restored")
	w.operator.onEffect("replay", neverApproved, nil).fails(409, "REPLAY_REFUSED")
	w.operator.onEffect("resolve", neverApproved, ruling("failed")).is(200)
	w.operator.get(limit).is(200, "consumed", 4, "reserved", 0)
	w.sent(4)
}
