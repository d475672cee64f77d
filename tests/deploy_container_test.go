//go:build deploy

package tests

import (
	"encoding/json"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// shutdownTime is how long the server may take after SIGTERM.
func shutdownTime(t *testing.T) time.Duration {
	seconds := found(t, "../internal/server/server.go", `shutdownTimeout = (\d+) \* time.Second`)
	return must(time.ParseDuration(seconds + "s"))
}

// found returns the pattern's group in a file.
func found(t *testing.T, path, pattern string) string {
	t.Helper()
	match := regexp.MustCompile(pattern).FindSubmatch(must(os.ReadFile(path)))
	if match == nil {
		t.Fatalf("%s has no %s", path, pattern)
	}
	return string(match[1])
}

// tool runs one of the programs that read the files in deploy/.
func tool(t *testing.T, program string, args ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	c := exec.CommandContext(t.Context(), program, args...)
	c.Stdout, c.Stderr = &stdout, &stderr
	c.Env = slices.DeleteFunc(cleanEnv(), regexp.MustCompile(`^(POSTGRES_|COMPOSE_|HOST_PORT=)`).MatchString)
	if err := c.Run(); c.ProcessState == nil {
		t.Fatal(err)
	}
	return outcome{stdout.String(), stderr.String(), c.ProcessState.ExitCode()}
}

// A container is the real binary, with what the image and an orchestrator would give it. Only its ports are moved.
type container struct {
	*process
	env []string
	// ports has the loopback address that stands for each port that it opens to the network.
	ports map[string]string
}

func startContainer(t *testing.T, given map[string]string, args []string) *container {
	t.Helper()
	env := map[string]string{"ANLYON_DATA_DIR": os.DevNull} // or a lost URL would start the embedded database, which the image lacks
	for _, variable := range regexp.MustCompile(`(?m)^ENV (\w+)=(.*)`).FindAllStringSubmatch(string(must(os.ReadFile("../Dockerfile"))), -1) {
		env[variable[1]] = variable[2]
	}
	maps.Copy(env, given)
	if args == nil {
		if err := json.Unmarshal([]byte(found(t, "../Dockerfile", `(?m)^CMD (.*)`)), &args); err != nil {
			t.Fatal(err)
		}
	}

	c, help := &container{ports: map[string]string{}}, command(t, nil, "serve", "--help").succeeded(t)
	for name, value := range env {
		if strings.HasPrefix(name, "ANLYON") && !strings.Contains(help, "($"+name+")") {
			t.Errorf("%s is not a setting of anlyond serve", name)
		}
		if port, open := strings.CutPrefix(value, "0.0.0.0:"); open {
			listener := must(net.Listen("tcp", "127.0.0.1:0"))
			value, c.ports[port] = listener.Addr().String(), listener.Addr().String()
			_ = listener.Close()
		}
		c.env = append(c.env, name+"="+value)
	}
	c.process = launch(t, c.env, args...).ready()
	return c
}

func (c *container) at(port string) string {
	c.t.Helper()
	if c.ports[port] == "" {
		c.t.Fatalf("nothing listens on port %q of every interface", port)
	}
	return "http://" + c.ports[port]
}

func (c *container) answers(port, path string) string {
	c.t.Helper()
	page := fetch(c.t, c.at(port)+path)
	if !strings.HasPrefix(page, "200 ") {
		c.t.Errorf("%s on port %s answered %s", path, port, page)
	}
	return page
}

// exec runs the line in text that starts the image's program, as `docker exec` and `kubectl exec` would.
func (c *container) exec(text, subcommand string) string {
	c.t.Helper()
	line := regexp.MustCompile(` /anlyond (` + subcommand + ` .*)`).FindStringSubmatch(text)
	if line == nil {
		c.t.Fatalf("no step runs /anlyond %s", subcommand)
	}
	return command(c.t, c.env, strings.Fields(line[1])...).succeeded(c.t)
}

// givesAFirstKey follows the steps in text, and uses the key on what needs both the database and the root key.
func (c *container) givesAFirstKey(text, port string) {
	c.t.Helper()
	setUp(client{t: c.t, url: c.at(port), key: c.exec(text, "keys create")})
}

func TestDeployImageIsBuiltFromAllThatTheBinaryNeeds(t *testing.T) {
	t.Parallel()
	admitted := strings.Fields(string(must(os.ReadFile("../.dockerignore"))))
	const files = `{{if and .Module .Module.Main}}{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}{{range .EmbedFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}{{end}}`
	for file := range strings.Lines(tool(t, "go", "list", "-deps", "-f", files, "../cmd/anlyond").succeeded(t)) {
		path := must(filepath.Rel(must(filepath.Abs("..")), strings.TrimSpace(file)))
		if top, _, _ := strings.Cut(path, "/"); !slices.Contains(admitted, "!"+top) {
			t.Errorf(".dockerignore leaves out %s", path)
		}
	}
}

func TestDeployVersionNamesTheReleaseAndTheSchema(t *testing.T) {
	w := emptyWorld(t, "migrated")
	schema := " (schema " + strconv.Itoa(w.count(`SELECT max(version_id) FROM goose_db_version`)) + ", go"
	if said := w.run("--version").succeeded(t); !strings.Contains(said, schema) {
		t.Errorf("want %q in %q", schema, said)
	}

	// The linker ignores a name that does not exist.
	const linked = `-X (\S+)=`
	variable := found(t, "../Makefile", linked)
	equal(t, "goreleaser's variable", found(t, "../.goreleaser.yaml", linked), variable)
	equal(t, "the Dockerfile's variable", found(t, "../Dockerfile", linked), variable)
	if said := tool(t, "go", "run", "-ldflags", "-X "+variable+"=v1.2.3", "../cmd/anlyond", "--version").succeeded(t); !strings.HasPrefix(said, "anlyond v1.2.3"+schema) {
		t.Errorf("the release says %q", said)
	}
}
