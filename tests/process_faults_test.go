package tests

import (
	"net/http"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// startStalledSend returns the id of an invocation that the provider has accepted and not answered.
func (w *world) startStalledSend(through *process) (id string, release func()) {
	w.provider.reads(outage) // so that no search settles it
	release = w.provider.stall(w.t)
	w.agent.at(through).hangUpOnceSent(w.provider)
	return w.agent.get("/actions/invocations").text("0.id"), release
}

func TestASendWhoseProcessIsKilledBecomesUnknownAndKeepsItsCapacity(t *testing.T) {
	w := newWorld(t)
	limit, victim := w.limit(1, nil), w.serve()
	id, release := w.startStalledSend(victim)
	victim.kill()
	release()

	w.effect(w.graded(id, "unknown")).is(200, "attempts.#.status", []string{"abandoned"})
	w.agent.invoke("open", "k", nil).is(200, "id", id, "grade", "unknown")
	w.operator.get(limit).is(200, "unknownExposure", 1, "available", 0)

	w.provider.reads(nil)
	w.graded(id, "confirmed")
	w.operator.get(limit).is(200, "unknownExposure", 0, "consumed", 1)
	w.sent(1)
}

func TestALateAnswerSettlesASendThatWasTakenForLost(t *testing.T) {
	w := newWorld(t)
	limit := w.limit(1, nil)
	id, release := w.startStalledSend(w.server)
	w.exec(`UPDATE invocations SET replica_id = gen_random_uuid()`) // its process seems to be gone
	w.graded(id, "unknown")
	release()
	w.graded(id, "acknowledged")
	w.operator.get(limit).is(200, "consumed", 1, "reserved", 0)
	equal(t, "events", w.events(id), "unknown succeeded")
}

func TestAProcessFrozenPastItsTimeoutStillReadsTheAnswerThatWaits(t *testing.T) {
	w := newWorld(t)
	frozen := w.serve()
	id, release := w.startStalledSend(frozen)
	frozen.signal(syscall.SIGSTOP)
	timedOut := time.After(16 * time.Second)
	release()
	w.graded(id, "unknown")
	<-timedOut
	frozen.signal(syscall.SIGCONT)
	w.graded(id, "acknowledged")
	w.sent(1)
}

func TestALateRefusalFailsASendThatWasTakenForLost(t *testing.T) {
	w := newWorld(t)
	limit := w.limit(1, nil)
	w.provider.sends(func(rw http.ResponseWriter, r *http.Request) {
		w.exec(`UPDATE invocations SET replica_id = gen_random_uuid()`)
		eventually(t, "the doubt", func() bool { return w.agent.get("/actions/effects?unresolved=true").total() == 1 })
		reply(429, `{}`)(rw, r)
	})
	w.agent.invoke("open", "k", nil).is(200, "grade", "failed")
	w.operator.get(limit).is(200, "available", 1)
}

func TestShutdownFinishesASendWhoseCallerHasGone(t *testing.T) {
	w := newWorld(t)
	leaving, release := w.serve(), w.provider.stall(t)
	w.agent.at(leaving).hangUpOnceSent(w.provider)
	leaving.signal(syscall.SIGTERM)
	select {
	case <-leaving.exited:
		t.Error("the server left a send in flight")
	case <-time.After(time.Second):
	}
	release()
	<-leaving.exited
	w.agent.invoke("open", "k", nil).is(200, "grade", "confirmed")
}

func TestAJobWhoseProcessIsKilledIsTakenOver(t *testing.T) {
	w := newWorld(t)
	var reads atomic.Int64
	w.provider.reads(func(rw http.ResponseWriter, r *http.Request) {
		if reads.Add(1) > 1 {
			<-r.Context().Done()
		}
		rw.WriteHeader(http.StatusNotFound)
	})
	id := w.agent.invoke("open", "k", nil).is(200, "grade", "acknowledged").text("id")
	eventually(t, "the read-back job to start", func() bool { return reads.Load() > 1 })
	w.server.kill()
	w.provider.reads(nil)
	w.exec(`DELETE FROM replicas`) // as its silence would in ten seconds
	w.operator = w.operator.at(w.serve())
	w.graded(id, "confirmed")
}

func TestAJobThatALiveReplicaNeverReceivedIsFreed(t *testing.T) {
	w := newWorld(t)
	id := w.queue("k")
	// As River's fetch leaves it, if the answer is lost.
	w.exec(`
		WITH taken AS (UPDATE invocations SET due_at = NULL RETURNING environment_id, id)
		INSERT INTO river_job (kind, queue, state, args, attempt, max_attempts, attempted_at, attempted_by)
		SELECT 'invocation_due', 'sends', 'running', json_build_object('environment', environment_id, 'id', taken.id), 1, 9, now(), ARRAY[replicas.id::text]
		FROM taken, replicas`)
	w.graded(id, "confirmed")
}

func TestShutdownFinishesSendsAndReleasesPolls(t *testing.T) {
	w := newWorld(t)
	leaving, asked := w.serve(), w.agent.invoke("gated", "waiting", nil)
	polled, answered, release := make(chan answer), make(chan answer), w.provider.stall(t)
	go func() {
		polled <- w.agent.at(leaving).get("/approvals/" + asked.text("approvalId") + "?waitSeconds=55")
	}()
	go func() { answered <- w.agent.at(leaving).invoke("open", "k", nil) }()
	w.provider.await(t, 1)
	w.agent.at(leaving).get("/approvals/" + asked.text("approvalId") + "?waitSeconds=1") // the long poll is in by now

	leaving.signal(syscall.SIGTERM)
	(<-polled).is(200, "status", "pending")
	release()
	(<-answered).is(200, "grade", "confirmed")
	<-leaving.exited
	equal(t, "exit code", leaving.command.ProcessState.ExitCode(), 0)
	equal(t, "replicas", w.count(`SELECT count(*) FROM replicas`), 1)
}
