package tests

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"anlyond/internal/localpg"
	"anlyond/internal/vault"
)

// A soakCluster is a run's Postgres and replicas.
type soakCluster struct {
	*soak
	program, dir, rootKey string
	postgres              *localpg.Server
	replicas              []*replica
}

// A replica is a place for one process after another, with its own cable and its own way to the provider.
type replica struct {
	cable       *cable
	providerURL string
	process     atomic.Pointer[process]
	trap        atomic.Pointer[trap]
	// frozen keeps most callers away, as a load balancer would.
	frozen atomic.Bool
	// busy is held by the fault that is being done to it.
	busy sync.Mutex
}

func newSoakCluster(s *soak, program string) *soakCluster {
	c := &soakCluster{soak: s, program: program, rootKey: vault.GenerateRootKey()}
	var err error
	if c.dir, err = os.MkdirTemp("", "anlyond-soak-"); err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { os.RemoveAll(c.dir) })
	c.startPostgres()
	s.t.Cleanup(func() { c.postgres.Stop() })
	for range 3 {
		r := &replica{cable: newCable(s.t, c.postgres.URL)}
		r.providerURL = newEndpoint(s.t, s.provider.seenBy(r))
		c.replicas = append(c.replicas, r)
		c.start(r)
	}
	return c
}

func (c *soakCluster) startPostgres() {
	var err error
	if c.postgres, err = localpg.Start(context.Background(), c.dir); err != nil {
		c.t.Fatal(err)
	}
	address, _ := url.Parse(c.postgres.URL)
	for _, r := range c.replicas {
		r.cable.target.Store(&address.Host)
	}
}

func (c *soakCluster) crashPostgres() {
	crash(c.t, c.postgres, c.dir)
	c.startPostgres()
}

func (c *soakCluster) start(r *replica) {
	if dead := r.process.Load(); dead != nil {
		c.scan("a log", dead.takeLog())
	}
	var routes []string
	for _, trade := range trades {
		routes = append(routes, trade.host+"="+r.providerURL)
	}
	r.process.Store(launchProgram(c.t, c.program, []string{
		"ANLYON_DATABASE_URL=" + r.cable.url, "ANLYON_ROOT_KEY=" + c.rootKey,
		"ANLYON_CONNECT_TO=" + strings.Join(routes, ","), "ANLYON_EGRESS_ALLOW=127.0.0.1/32",
	}, "serve").ready())
}

func (c *soakCluster) run(args ...string) string {
	return command(c.t, []string{"ANLYON_DATABASE_URL=" + c.postgres.URL}, args...).succeeded(c.t)
}

// crash stops the Postgres in dir at once, with no checkpoint.
func crash(t testing.TB, server *localpg.Server, dir string) {
	lockFile, _ := os.ReadFile(filepath.Join(dir, "postgres", "postmaster.pid"))
	first, _, _ := strings.Cut(string(lockFile), "\n")
	pid, err := strconv.Atoi(first)
	if err != nil || syscall.Kill(pid, syscall.SIGQUIT) != nil {
		t.Fatalf("Postgres is not running: %q", lockFile)
	}
	<-server.Exited()
	server.Stop()
}
