package localpg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/jackc/pgx/v5/pgconn"
)

// Copy makes the new directory to a data directory with the database of dir, whose server is running at
// address, as it stands when Copy returns. Finish adds to it before it gets its name, so no half of a copy passes for one.
func Copy(ctx context.Context, dir, address, to string, finish func(staging string) error) (err error) {
	if to, err = filepath.Abs(to); err != nil {
		return err
	}
	if _, err := os.Lstat(to); !errors.Is(err, os.ErrNotExist) {
		return errors.Join(err, fmt.Errorf("%s exists already: name a new directory", to))
	}
	server, err := pgconn.ParseConfig(address)
	if err != nil {
		return err
	}
	source := &Server{dir: dir}
	if source.Binaries, err = findBinaries(ctx, source.path("postgres")); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	staging, err := os.MkdirTemp(filepath.Dir(to), filepath.Base(to)+".unfinished-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)

	// By default pg_basebackup forks a process for the WAL, which outlives it when it is interrupted, and follows the
	// server for ever. So it fetches the WAL at the end, and this connection's slot keeps that until then.
	conn, err := pgconn.ConnectConfig(ctx, server)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if err := conn.Exec(ctx, `SELECT pg_create_physical_replication_slot('backup_' || pg_backend_pid(), immediately_reserve => true, temporary => true)`).Close(); err != nil {
		return err
	}
	cluster := filepath.Join(staging, "postgres")
	if err := os.Mkdir(cluster, 0o700); err != nil {
		return err
	}
	backup := source.command(ctx, "pg_basebackup", "--pgdata", cluster, "--checkpoint", "fast", "--wal-method", "fetch", "--no-password",
		"--host", server.Host, "--port", fmt.Sprint(server.Port), "--username", server.User)
	backup.Env = append(backup.Env, "PGPASSWORD="+server.Password)
	if output, err := backup.CombinedOutput(); err != nil {
		return fmt.Errorf("pg_basebackup: %w\n%s", cmp.Or(ctx.Err(), err), output)
	}
	if err := errors.Join(Keep(filepath.Join(staging, "database-password"), server.Password), finish(staging)); err != nil {
		return err
	}
	if err := os.Rename(staging, to); err != nil {
		return err
	}
	return syncDir(filepath.Dir(to))
}
