//go:build deploy

package tests

import (
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/tidwall/gjson"

	"anlyond/internal/localpg"
)

// composeProject is a copy of the Compose file, away from a developer's own .env.
type composeProject struct {
	t   *testing.T
	dir string
}

func newComposeProject(t *testing.T) composeProject {
	t.Parallel()
	p := composeProject{t, t.TempDir()}
	p.write("compose.yaml", string(must(os.ReadFile("../deploy/compose.yaml"))))
	return p
}

func (p composeProject) write(name, content string) {
	if err := os.WriteFile(filepath.Join(p.dir, name), []byte(content), 0o600); err != nil {
		p.t.Fatal(err)
	}
}

func (p composeProject) config() outcome {
	args := []string{"--file", filepath.Join(p.dir, "compose.yaml"), "config", "--format", "json"}
	if _, err := exec.LookPath("docker-compose"); err != nil {
		return tool(p.t, "docker", append([]string{"compose"}, args...)...)
	}
	return tool(p.t, "docker-compose", args...)
}

// makeSecrets runs the step in the docs that writes .env.
func (p composeProject) makeSecrets() outcome {
	return tool(p.t, "sh", "-c", `cd "$0" && `+found(p.t, "../docs/deploying.md", `(?m)^(\(umask [^`+"`"+`]*?> \.env\))`), p.dir)
}

func (p composeProject) secrets() string {
	return string(must(os.ReadFile(filepath.Join(p.dir, ".env"))))
}

func TestDeployComposeHasNoDefaultSecrets(t *testing.T) {
	p := newComposeProject(t)
	p.config().failed(t, "deploy/.env")
	p.write(".env", "POSTGRES_PASSWORD=set\nANLYON_ROOT_KEY=\n")
	p.config().failed(t, "ANLYON_ROOT_KEY is missing")
	p.write(".env", "ANLYON_ROOT_KEY=set\n")
	p.config().failed(t, "POSTGRES_PASSWORD is missing")

	p.makeSecrets().failed(t, ".env")
	equal(t, "the key, after the first step is repeated", p.secrets(), "ANLYON_ROOT_KEY=set\n")
}

func TestDeployComposeReachesAFirstKey(t *testing.T) {
	p := newComposeProject(t)
	p.makeSecrets().succeeded(t)
	p.write(".env", p.secrets()+"POSTGRES_PASSWORD='not/for a@URL:#%'\r\nANLYON_PUBLIC_URL=https://anlyond.example.com\r\n")
	services := gjson.Get(p.config().succeeded(t), "services")
	service, database := services.Get("anlyond"), services.Get("postgres")

	equal(t, "the published ports", services.Get("@values.#.ports|@flatten|#.[host_ip]").Raw, `[["127.0.0.1"]]`)
	equal(t, "the database's volume", database.Get("volumes.0.source").String(), "database")
	equal(t, "what anlyond waits for", service.Get("depends_on.postgres.condition").String(), "service_healthy")
	if grace := must(time.ParseDuration(service.Get("stop_grace_period").String())); grace <= shutdownTime(t) {
		t.Errorf("anlyond is killed after %s", grace)
	}

	env, address := map[string]string{}, startLikeTheImage(t, database)
	for name, value := range service.Get("environment").Map() {
		env[name] = strings.Replace(value.String(), "@postgres:5432/", "@"+address+"/", 1)
	}
	c := startContainer(t, env, arguments(service.Get("command")))
	port, steps := service.Get("ports.0.target").String(), found(t, "../docs/deploying.md", `(?s)## Compose(.*?)\n## `)
	c.answers(port, "/readyz")
	c.givesAFirstKey(steps, port)
	if link := c.exec(steps, "users create"); !strings.HasPrefix(link, "http://127.0.0.1:"+service.Get("ports.0.published").String()+"/") {
		t.Errorf("the invitation is at %s", link)
	}
	equal(t, "a further setting in .env", env["ANLYON_PUBLIC_URL"], "https://anlyond.example.com")
	check := arguments(service.Get("healthcheck.test"))
	equal(t, "the health check's program", strings.Join(check[:2], " "), "CMD /anlyond")
	command(t, c.env, check[2:]...).succeeded(t)
	equal(t, "the exit code", c.stop(), 0)
	command(t, c.env, check[2:]...).failed(t, "refused")
}

// arguments is nil where the image's own apply.
func arguments(list gjson.Result) (args []string) {
	for _, arg := range list.Array() {
		args = append(args, arg.String())
	}
	return args
}

// startLikeTheImage starts a Postgres with the service's user, password and database, runs its health check, and returns its address.
func startLikeTheImage(t *testing.T, service gjson.Result) string {
	dir := must(os.MkdirTemp("", "anlyond-compose-")) // Postgres's account cannot enter t.TempDir
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	postgres := must(localpg.Start(t.Context(), dir))
	t.Cleanup(postgres.Stop)
	conn := must(pgx.Connect(t.Context(), postgres.URL))
	defer conn.Close(t.Context())
	setting := func(name string) string { return service.Get("environment.POSTGRES_" + name).String() }
	must(conn.Exec(t.Context(), "CREATE DATABASE "+setting("DB")))
	must(conn.Exec(t.Context(), "ALTER ROLE "+setting("USER")+" PASSWORD $text$"+setting("PASSWORD")+"$text$"))

	address, check := must(url.Parse(postgres.URL)), arguments(service.Get("healthcheck.test"))
	equal(t, "the kind of health check", check[0], "CMD")
	tool(t, filepath.Join(postgres.Binaries, check[1]), append(check[2:], "--port", address.Port())...).succeeded(t)
	return address.Host
}
