package tests

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
)

// A cable carries the server's database connections, and can be cut.
type cable struct {
	url string
	mu  sync.Mutex
	// While down, connections are dropped as they come.
	down  bool
	conns []net.Conn
	// The first write that holds this text is cut: before it is delivered or, if lateCut, before its answer is.
	marker  atomic.Pointer[string]
	lateCut atomic.Bool
}

func newCable(t *testing.T, dbURL string) *cable {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	target, _ := url.Parse(dbURL)
	c := &cable{url: strings.Replace(dbURL, target.Host, listener.Addr().String(), 1)}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go c.carry(conn, target.Host)
		}
	}()
	return c
}

func (c *cable) carry(server net.Conn, address string) {
	defer server.Close()
	c.mu.Lock()
	down := c.down
	c.conns = append(c.conns, server)
	c.mu.Unlock()
	database, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer database.Close()
	answered := make(chan struct{})
	go func() {
		_, _ = io.Copy(server, database)
		close(answered)
	}()
	for buffer := make([]byte, 1<<20); !down; {
		n, err := server.Read(buffer)
		if err != nil {
			return
		}
		marker := c.marker.Load()
		if marker == nil || !bytes.Contains(buffer[:n], []byte(*marker)) || !c.marker.CompareAndSwap(marker, nil) {
			_, _ = database.Write(buffer[:n])
			continue
		}
		server.Close()
		if c.lateCut.Load() {
			_, _ = database.Write(buffer[:n])
			<-answered
		}
		return
	}
}

func (c *cable) setDown(down bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.down = down; down {
		for _, conn := range c.conns {
			conn.Close()
		}
	}
}

func cabledWorld(t *testing.T) (*world, *cable) {
	w := emptyWorld(t, "migrated")
	c := newCable(t, w.dbURL)
	return w.populate("ANLYON_DATABASE_URL=" + c.url), c
}

func TestWithTheDatabaseDownTheAnswerIs503AndNothingIsSent(t *testing.T) {
	w, cable := cabledWorld(t)
	asked := w.agent.invoke("gated", "waiting", nil)
	cable.setDown(true)
	for range 3 {
		got := w.agent.invoke("open", "k", nil).fails(503, "SERVICE_UNAVAILABLE")
		equal(t, "Retry-After", got.header.Get("Retry-After"), "1")
		w.approver.decide("approve", asked, nil).fails(503, "SERVICE_UNAVAILABLE")
	}
	equal(t, "readyz", fetch(t, w.server.url+"/readyz")[:3], "503")
	equal(t, "healthz", fetch(t, w.server.url+"/healthz")[:3], "200")
	equal(t, "calls to the provider", w.provider.posts.Load(), 0)

	cable.setDown(false)
	eventually(t, "the server to recover", func() bool { return w.agent.invoke("open", "k", nil).text("grade") == "confirmed" })
	w.sent(1)
}

func TestAReceiptSurvivesAnOutageAfterTheSend(t *testing.T) {
	w, cable := cabledWorld(t)
	w.provider.sends(func(rw http.ResponseWriter, r *http.Request) {
		cable.setDown(true)
		w.provider.ServeHTTP(rw, r)
	})
	answered := make(chan answer)
	go func() { answered <- w.agent.invoke("open", "k", nil) }()
	w.server.await("could not store a step")
	cable.setDown(false)
	(<-answered).is(200, "grade", "confirmed")
	w.sent(1)
}

func TestACommitInDoubtNeverSendsTwice(t *testing.T) {
	for _, committed := range []bool{false, true} {
		t.Run(fmt.Sprint("first commit happened: ", committed), func(t *testing.T) {
			w, cable := cabledWorld(t)
			limit := w.limit(1, nil)
			cable.lateCut.Store(committed)
			cable.marker.Store(new("Marked subject"))
			w.agent.invoke("open", "k", object{"subject": "Marked subject"}).fails(503, "SERVICE_UNAVAILABLE")
			w.exec(`SELECT FROM environments FOR UPDATE`) // waits for the cut transaction to end
			equal(t, "recorded", w.count(`SELECT count(*) FROM invocations`) == 1, committed)

			w.graded(w.agent.invoke("open", "k", object{"subject": "Marked subject"}).is(200).text("id"), "confirmed")
			w.sent(1)
			w.operator.get(limit).is(200, "consumed", 1, "reserved", 0)
		})
		t.Run(fmt.Sprint("second commit happened: ", committed), func(t *testing.T) {
			w, cable := cabledWorld(t)
			limit := w.limit(1, nil)
			cable.lateCut.Store(committed)
			cable.marker.Store(new("provider_response"))
			got := w.agent.invoke("open", "k", nil).is(200, "grade", "confirmed")
			equal(t, "the cut was made", cable.marker.Load(), nil)
			w.effect(got).is(200, "evidence.#", 2)
			w.operator.get(limit).is(200, "consumed", 1, "reserved", 0)
			equal(t, "journal", w.story(got.text("id")), "invocation.sending action.succeeded")
		})
	}
}

// startStalledSend returns the id of an invocation that the provider has accepted and not answered.
func (w *world) startStalledSend(through *process) (id string, release func()) {
	release = w.provider.stall(w.t)
	go w.agent.at(through).try(w.t.Context(), "POST", "/actions/open/invoke", object{"operationKey": "k", "input": email(nil)}) //nolint:errcheck // its server may die
	w.provider.await(w.t, 1)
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
	w.sent(1)
}

func TestALateAnswerSettlesASendThatWasTakenForLost(t *testing.T) {
	w := newWorld(t)
	limit := w.limit(1, nil)
	id, release := w.startStalledSend(w.server)
	w.exec(`UPDATE invocations SET replica_id = gen_random_uuid()`) // its process seems to be gone
	w.graded(id, "unknown")
	release()
	w.graded(id, "confirmed")
	w.operator.get(limit).is(200, "consumed", 1, "reserved", 0)
	equal(t, "journal", w.story(id), "invocation.sending action.unknown action.succeeded")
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

func TestAStepThatSpoilsItsSetFailsAlone(t *testing.T) {
	w := newWorld(t)
	limit := w.limit(1000, nil)
	w.exec(`ALTER TABLE invocations ADD CHECK (operation_key NOT LIKE '%7')`)
	const invokes = 200
	inParallel(50, invokes, func(i int) {
		if got := w.agent.invoke("open", fmt.Sprint(i), object{"text": "Private words"}); i%10 == 7 {
			got.fails(500, "INTERNAL_SERVER_ERROR")
		} else {
			got.is(200, "status", "succeeded")
		}
	})
	w.sent(invokes * 9 / 10)
	w.operator.get(limit).is(200, "consumed", invokes*9/10, "reserved", 0)
	equal(t, "a message in the log", strings.Contains(w.server.log(), "Private words"), false)
}
