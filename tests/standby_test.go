//go:build cluster

package tests

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"anlyond/internal/localpg"
)

// A postgres is a server of one test's own.
type postgres struct {
	*localpg.Server
	dir  string
	pool *pgxpool.Pool
}

func startIn(t testing.TB, dir string) postgres {
	server := must(localpg.Start(context.Background(), dir))
	t.Cleanup(server.Stop)
	pool := must(pgxpool.New(context.Background(), server.URL))
	t.Cleanup(pool.Close)
	return postgres{server, dir, pool}
}

// synchronousPair returns a primary whose commits wait for its standby.
func synchronousPair(t testing.TB) (primary, standby postgres) {
	dir := sharedDir(t)
	first, second := filepath.Join(dir, "primary"), filepath.Join(dir, "standby")
	must(localpg.Start(t.Context(), first)).Stop()
	must(exec.Command("cp", "-a", first, second).Output())
	primary = startIn(t, first)
	must(0, os.WriteFile(filepath.Join(second, "postgres", "standby.signal"), nil, 0o644))
	must(0, os.WriteFile(filepath.Join(second, "postgres", "postgresql.auto.conf"), fmt.Appendf(nil, "primary_conninfo = '%s'\n", primary.URL), 0o600))
	standby = startIn(t, second)
	must(primary.pool.Exec(t.Context(), `ALTER SYSTEM SET synchronous_standby_names = '*'`))
	must(primary.pool.Exec(t.Context(), `SELECT pg_reload_conf()`))
	eventually(t, "the standby to follow", func() bool {
		return must(primary.pool.Exec(t.Context(), `SELECT FROM pg_stat_replication WHERE sync_state = 'sync'`)).RowsAffected() == 1
	})
	return primary, standby
}

func TestPromotingASynchronousStandbyUnderLoadLosesNothing(t *testing.T) {
	w := emptyWorld(t, "template0")
	primary, standby := synchronousPair(t)
	both := must(url.Parse(primary.URL))
	both.Host += "," + must(url.Parse(standby.URL)).Host
	both.RawQuery += "&target_session_attrs=read-write"
	w.env = append(w.env, "ANLYON_DATABASE_URL="+both.String())
	w.underLoad(nil, func(*balancer, func()) {
		crash(t, primary.Server, primary.dir)
		must(standby.pool.Exec(t.Context(), `SELECT pg_promote()`))
	})
}

// sharedDir is one that another account can enter, which t.TempDir's is not.
func sharedDir(t testing.TB) string {
	dir := must(os.MkdirTemp("", "anlyond-test-"))
	t.Cleanup(func() { os.RemoveAll(dir) })
	must(0, os.Chmod(dir, 0o755))
	return dir
}
