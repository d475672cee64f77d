package tests

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// patience bounds every wait.
const patience = 90 * time.Second

func eventually(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !happened(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// A process is an anlyond that runs until it is stopped.
type process struct {
	t       testing.TB
	command *exec.Cmd
	exited  chan struct{}
	url     string

	mu     sync.Mutex
	output bytes.Buffer
}

func launch(t testing.TB, env []string, args ...string) *process {
	t.Helper()
	return launchProgram(t, binary, env, args...)
}

func launchProgram(t testing.TB, program string, env []string, args ...string) *process {
	t.Helper()
	p := &process{t: t, command: exec.Command(program, args...), exited: make(chan struct{})}
	p.command.Env, p.command.Stdout, p.command.Stderr = cleanEnv(append([]string{"ANLYON_LISTEN=127.0.0.1:0"}, env...)...), p, p
	if err := p.command.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = p.command.Wait()
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.signal(syscall.SIGCONT)
		p.stop()
		if log := p.takeLog(); log != "" && t.Failed() {
			t.Logf("the end of the server's output:\n%s", lastLines(log))
		}
	})
	return p
}

// lastLines leaves out the requests that went well.
func lastLines(log string) string {
	log = regexp.MustCompile(`(?m)^.*"status":20\d.*\n`).ReplaceAllString(log, "")
	return log[max(0, len(log)-3000):]
}

func (p *process) Write(output []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(output)
}

func (p *process) log() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// takeLog returns the output of a process that has ended, and forgets it.
func (p *process) takeLog() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	log := p.output.String()
	if p.output = (bytes.Buffer{}); strings.Contains(log, "DATA RACE") {
		p.t.Errorf("the server has a data race:\n%s", log)
	}
	return log
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// await returns the pattern's last group, once the process has printed it.
func (p *process) await(pattern string) string {
	p.t.Helper()
	var match []string
	eventually(p.t, pattern, func() bool {
		if p.hasExited() && !regexp.MustCompile(pattern).MatchString(p.log()) {
			p.t.Fatalf("anlyond exited:\n%s", p.log())
		}
		match = regexp.MustCompile(pattern).FindStringSubmatch(p.log())
		return match != nil
	})
	return match[len(match)-1]
}

func (p *process) ready() *process {
	p.t.Helper()
	p.url = "http://" + p.await(`"address":"([^"]+)".*"ready"`)
	return p
}

func (p *process) signal(signal os.Signal) { _ = p.command.Process.Signal(signal) }

func (p *process) stop() (exitCode int) {
	httpClient.CloseIdleConnections() // or it would wait for them
	p.signal(syscall.SIGTERM)
	<-p.exited
	return p.command.ProcessState.ExitCode()
}

func (p *process) kill() {
	p.signal(syscall.SIGKILL)
	<-p.exited
}

// An outcome is how a command ended.
type outcome struct {
	stdout, stderr string
	code           int
}

func command(t testing.TB, env []string, args ...string) outcome {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	var stdout, stderr bytes.Buffer
	c := exec.CommandContext(ctx, binary, args...)
	c.Env, c.Stdout, c.Stderr = cleanEnv(append([]string{"ANLYON_LISTEN=127.0.0.1:0"}, env...)...), &stdout, &stderr
	if err := c.Run(); c.ProcessState == nil {
		t.Fatal(err)
	}
	return outcome{stdout.String(), stderr.String(), c.ProcessState.ExitCode()}
}

// succeeded returns the command's output, without the line break that ends it.
func (o outcome) succeeded(t testing.TB) string {
	t.Helper()
	if o.code != 0 {
		t.Fatalf("exit code %d: %s", o.code, o.stderr)
	}
	return strings.TrimSuffix(o.stdout, "\n")
}

func (o outcome) failed(t testing.TB, naming string) {
	t.Helper()
	if o.code == 0 || o.stdout != "" || !strings.Contains(o.stderr, naming) {
		t.Errorf("want a failure that names %q and no output, got %+v", naming, o)
	}
}
