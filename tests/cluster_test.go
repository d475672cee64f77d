//go:build cluster

package tests

import (
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"
)

// A balancer deals connections out to replicas, as a Kubernetes service does. It repeats nothing, and passes resets on.
type balancer struct {
	url      string
	replicas [3]atomic.Pointer[process]
}

func newBalancer(t testing.TB) *balancer {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	b := &balancer{url: "http://" + listener.Addr().String()}
	go func() {
		for turn := 0; ; turn++ {
			caller, err := listener.Accept()
			if err != nil {
				return
			}
			go b.carry(caller.(*net.TCPConn), b.replicas[turn%len(b.replicas)].Load())
		}
	}()
	return b
}

func (b *balancer) carry(caller *net.TCPConn, to *process) {
	defer caller.Close()
	replica, err := net.Dial("tcp", strings.TrimPrefix(to.url, "http://"))
	if err == nil {
		defer replica.Close()
		unwritten := make(chan error, 1)
		go func() {
			_, err := io.Copy(replica, caller)
			unwritten <- err
		}()
		// The kernel tells of a reset once, to the reader or the writer.
		if _, err = io.Copy(caller, replica); err == nil {
			_ = caller.CloseRead()
			err = <-unwritten
		}
	}
	if err != nil {
		_ = caller.SetLinger(0)
	}
}

// underLoad has the SDK send through three replicas while disturb runs. Then every call must have been
// answered, and its email sent once, confirmed and counted.
func (w *world) underLoad(env []string, disturb func(b *balancer, sendMore func())) {
	w.populate(env...)
	limit, b := w.limit(1<<30, nil), newBalancer(w.t)
	for i := range b.replicas {
		b.replicas[i].Store(w.serve(env...))
	}
	w.server.stop()
	agents := w.withSDK("keep_sending.py", b.url)
	var printed strings.Builder
	agents.Stdout = &printed
	enough := must(agents.StdinPipe())
	must(0, agents.Start())
	sendMore := func() { w.provider.await(w.t, len(w.provider.Emails())+100) }
	sendMore()
	for i := range b.replicas {
		b.replicas[i].Load().await(`"invocation":`)
	}
	disturb(b, sendMore)
	sendMore()
	enough.Close()
	must(0, agents.Wait())

	answered, operator := int(gjson.Get(printed.String(), "answered").Int()), w.operator.at(b.replicas[0].Load())
	equal(w.t, "how the calls ended", strings.TrimSpace(printed.String()), fmt.Sprintf(`{"answered": %d}`, answered))
	eventually(w.t, "all to be confirmed", func() bool { return operator.get("/actions/effects?grade=confirmed&limit=1").total() >= answered })
	equal(w.t, "invocations", operator.get("/actions/invocations?limit=1").total(), answered)
	operator.get(limit).is(200, "consumed", answered, "reserved", 0)
	subjects := map[string]bool{}
	for _, email := range w.provider.Emails() {
		subjects[email.Subject] = true
	}
	w.sent(answered)
	equal(w.t, "different emails", len(subjects), answered)
	w.t.Logf("%d emails", answered)
}

func TestARollingRestartBehindPgBouncerFailsNoRequest(t *testing.T) {
	w := emptyWorld(t, "migrated")
	env := []string{"ANLYON_DATABASE_URL=" + startPgBouncer(t, w.dbURL), "ANLYON_DATABASE_DIRECT_URL=" + w.dbURL}
	w.underLoad(env, func(b *balancer, sendMore func()) {
		for turn := range 3 * len(b.replicas) {
			equal(t, "exit code", b.replicas[turn%len(b.replicas)].Swap(w.serve(env...)).stop(), 0)
			sendMore()
		}
	})
}

// startPgBouncer pools by transaction, on fewer connections than the replicas open, and returns its URL.
func startPgBouncer(t *testing.T, dbURL string) string {
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program = "/usr/sbin/pgbouncer"
	}
	database, address, dir := must(url.Parse(dbURL)), freeAddress(t), sharedDir(t)
	password, _ := database.User.Password()
	_, port, _ := net.SplitHostPort(address)
	settings := fmt.Sprintf("[databases]\n* = host=127.0.0.1 port=%s user=%s password=%s\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = %s\n"+
		"unix_socket_dir =\nauth_type = any\npool_mode = transaction\ndefault_pool_size = 4\n", database.Port(), database.User.Username(), password, port)
	if os.Geteuid() == 0 {
		settings += "user = nobody\n"
	}
	must(0, os.WriteFile(filepath.Join(dir, "pgbouncer.ini"), []byte(settings), 0o644))
	version := launchProgram(t, program, nil, filepath.Join(dir, "pgbouncer.ini")).await(`process up: PgBouncer ([\d.]+)`)
	t.Log("PgBouncer", version)
	if database.Host = address; version < "1.24" { // from which on it keeps prepared statements by default
		database.RawQuery += "&default_query_exec_mode=cache_describe"
	}
	return database.String()
}
