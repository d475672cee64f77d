// Package localpg runs the embedded Postgres: a private server, on loopback,
// whose files are in one directory.
package localpg

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	startTimeout = 2 * time.Minute // recovery after a crash can be slow
	publishedURL = "database-url"
)

// An InUseError means that another process runs the directory's server, and means to go on.
type InUseError struct{ Dir, URL string }

func (e *InUseError) Error() string {
	return "another anlyond is using the data directory " + e.Dir + ": stop it, or set ANLYON_DATA_DIR to another"
}

// A Server is a running Postgres.
type Server struct {
	URL string
	// Binaries is the directory of its programs.
	Binaries string

	dir     string
	account *syscall.Credential
	lock    *flock.Flock
	process *os.Process
	exited  chan struct{}
}

// Start runs the server whose files are in dir, and creates them the first
// time. It fails with an *InUseError if another process has published its own.
func Start(ctx context.Context, dir string) (s *Server, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	s = &Server{dir: dir, lock: flock.New(filepath.Join(dir, "lock"))}
	if err := s.claim(ctx); err != nil {
		return nil, err
	}
	if err := s.start(ctx); err != nil {
		s.Stop()
		return nil, fmt.Errorf("starting the embedded database: %w", cmp.Or(ctx.Err(), err))
	}
	return s, nil
}

// claim waits out a process that has the directory only briefly, such as a
// command, or a server that is starting or stopping.
func (s *Server) claim(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		if won, err := s.lock.TryLock(); won || err != nil {
			return err
		}
		if url, err := os.ReadFile(s.path(publishedURL)); err == nil {
			return &InUseError{Dir: s.dir, URL: string(url)}
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for another anlyond to leave %s: %w", s.dir, ctx.Err())
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// Publish tells other processes that this server will stay, and how to reach it.
func (s *Server) Publish() error {
	return renameio.WriteFile(s.path(publishedURL), []byte(s.URL), 0o600)
}

// Exited is closed once the server has stopped, for whatever reason.
func (s *Server) Exited() <-chan struct{} { return s.exited }

// Stop shuts the server down cleanly and frees the directory.
func (s *Server) Stop() {
	_ = os.Remove(s.path(publishedURL))
	if s.process != nil {
		_ = s.process.Signal(syscall.SIGINT) // fails only if it has exited
		<-s.exited
	}
	_ = s.lock.Close()
}

func (s *Server) path(name string) string { return filepath.Join(s.dir, name) }

func (s *Server) start(ctx context.Context) (err error) {
	_ = os.Remove(s.path(publishedURL)) // left by a process that was killed
	if s.account, err = serverAccount(); err != nil {
		return err
	}
	if s.account != nil {
		if err := openWay(s.dir, s.account); err != nil {
			return err
		}
	}
	cluster := s.path("postgres")
	if s.Binaries, err = findBinaries(ctx, cluster); err != nil {
		return err
	}
	if _, err := os.Stat(cluster); errors.Is(err, os.ErrNotExist) {
		if err := s.create(ctx, cluster); err != nil {
			return err
		}
	}
	if err := s.handOver(cluster); err != nil {
		return err
	}
	// We hold the lock, so a server that still runs here has lost its owner. Usually there is none.
	if _, err := os.Stat(filepath.Join(cluster, "postmaster.pid")); err == nil {
		_ = s.command(ctx, "pg_ctl", "stop", "--pgdata", cluster, "--mode", "fast").Run()
	}

	password, err := os.ReadFile(s.path("database-password"))
	if err != nil {
		return err
	}
	port, err := freePort()
	if err != nil {
		return err
	}
	s.URL = fmt.Sprintf("postgres://anlyond:%s@127.0.0.1:%d/postgres?sslmode=disable", password, port)
	if err := s.launch(cluster, port); err != nil {
		return err
	}
	return s.awaitReady(ctx)
}

// create builds the cluster beside its place and then moves it there, so that
// an interrupted first start leaves nothing half made.
func (s *Server) create(ctx context.Context, cluster string) error {
	staging, passwordFile := cluster+".new", s.path("database-password")
	if err := errors.Join(os.RemoveAll(staging), os.Mkdir(staging, 0o700), os.WriteFile(passwordFile, []byte(rand.Text()), 0o600)); err != nil {
		return err
	}
	if s.account != nil {
		uid, gid := int(s.account.Uid), int(s.account.Gid)
		if err := errors.Join(os.Chown(staging, uid, gid), os.Chown(passwordFile, uid, gid)); err != nil {
			return err
		}
	}
	output, err := s.command(ctx, "initdb", "--pgdata", staging, "--username", "anlyond", "--pwfile", passwordFile,
		"--auth", "scram-sha-256", "--encoding", "UTF8", "--locale", "C").CombinedOutput()
	if err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, output)
	}
	return os.Rename(staging, cluster)
}

func (s *Server) launch(cluster string, port int) error {
	log, err := os.OpenFile(s.path("postgres.log"), os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	server := s.command(context.Background(), "postgres", "-D", cluster, "-p", strconv.Itoa(port), "-h", "127.0.0.1", "-k", "")
	server.Stdout, server.Stderr = log, log

	started := make(chan error)
	s.exited = make(chan struct{})
	go func() {
		defer close(s.exited)
		// The signal on a parent's death follows the thread that started the child.
		runtime.LockOSThread()
		err := server.Start()
		if started <- err; err == nil {
			_ = server.Wait() // its log says why it ended
		}
	}()
	err = <-started
	s.process = server.Process
	return err
}

func (s *Server) awaitReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		conn, err := pgconn.Connect(ctx, s.URL)
		if err == nil {
			return conn.Close(ctx)
		}
		if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && strings.HasPrefix(refusal.Code, "28") {
			return fmt.Errorf("%s does not hold the database's password: %w", s.path("database-password"), err)
		}
		select {
		case <-s.exited:
			log, _ := os.ReadFile(s.path("postgres.log"))
			return fmt.Errorf("it exited:\n%s", log)
		case <-ctx.Done():
			return err
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func (s *Server) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, filepath.Join(s.Binaries, program), args...)
	command.Dir = "/"
	command.Env = []string{"LC_ALL=C"} // and none of our secrets
	// In its own group, Ctrl-C does not reach it, and sends in flight can still be stored.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: s.account}
	dieWithParent(command.SysProcAttr)
	return command
}

func freePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port, nil
}
