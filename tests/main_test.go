// Package tests drives the real anlyond binary over HTTP, on real Postgres.
// Only the providers are stand-ins. Every answer is checked against api/openapi.yaml.
package tests

import (
	"context"
	"flag"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"
	"github.com/jackc/pgx/v5/pgxpool"

	contract "anlyond/api"
	"anlyond/internal/localpg"
	"anlyond/migrations"
)

// What all tests share. Each gets its own database and processes.
var (
	binary     string
	pgBinaries string
	cluster    *pgxpool.Pool
	clusterURL string
	spec       *openapi3.T
	specRouter routers.Router
)

func TestMain(m *testing.M) {
	// The tests mostly wait, so the number of cores is the wrong default: too
	// low on a small machine, and too many connections on a large one.
	_ = flag.Set("test.parallel", "6")
	flag.Parse()
	dir, err := os.MkdirTemp("", "anlyond-test-")
	if err != nil {
		panic(err)
	}
	code, err := run(m, dir)
	_ = os.RemoveAll(dir)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func run(m *testing.M, dir string) (code int, err error) {
	ctx := context.Background()
	if spec, err = openapi3.NewLoader().LoadFromData(contract.OpenAPI); err != nil {
		return 0, err
	}
	if err := spec.Validate(ctx); err != nil {
		return 0, err
	}
	if specRouter, err = gorillamux.NewRouter(spec); err != nil {
		return 0, err
	}
	if err := build(dir); err != nil {
		return 0, err
	}
	postgres, err := startPostgres(ctx, dir)
	if err != nil {
		return 0, err
	}
	defer postgres.Stop()
	clusterURL, pgBinaries = postgres.URL, postgres.Binaries
	if cluster, err = pgxpool.New(ctx, clusterURL); err != nil {
		return 0, err
	}
	defer cluster.Close()
	if err := makeTemplate(ctx); err != nil {
		return 0, err
	}
	return m.Run(), nil
}

// build compiles anlyond, with the race detector if the tests have it.
func build(dir string) error {
	binary = filepath.Join(dir, "anlyond")
	args := []string{"build", "-o", binary}
	info, _ := debug.ReadBuildInfo()
	for _, setting := range info.Settings {
		if setting.Key == "-race" {
			args = append(args, "-race="+setting.Value)
		}
	}
	if output, err := exec.Command("go", append(args, "../cmd/anlyond")...).CombinedOutput(); err != nil {
		return fmt.Errorf("building anlyond: %w\n%s", err, output)
	}
	return nil
}

func startPostgres(ctx context.Context, dir string) (*localpg.Server, error) {
	postgres, err := localpg.Start(ctx, dir)
	if err != nil {
		return nil, err
	}
	postgres.Stop()
	if err := os.WriteFile(filepath.Join(dir, "postgres", "postgresql.auto.conf"), []byte("max_connections = 400\n"), 0o600); err != nil {
		return nil, err
	}
	return localpg.Start(ctx, dir)
}

func makeTemplate(ctx context.Context) error {
	if _, err := cluster.Exec(ctx, "CREATE DATABASE migrated"); err != nil {
		return err
	}
	pool, err := pgxpool.New(ctx, databaseURL("migrated"))
	if err != nil {
		return err
	}
	defer pool.Close()
	return migrations.Apply(ctx, pool)
}

func databaseURL(name string) string {
	parsed, _ := url.Parse(clusterURL)
	parsed.Path = name
	return parsed.String()
}

// cleanEnv keeps a developer's own settings away from the processes under test.
func cleanEnv(settings ...string) []string {
	env := []string{"GORACE=atexit_sleep_ms=0"}
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "ANLYON_") && !strings.HasPrefix(variable, "OTEL_") {
			env = append(env, variable)
		}
	}
	return append(env, settings...)
}
