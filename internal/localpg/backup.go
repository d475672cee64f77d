package localpg

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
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
	server, err := url.Parse(address)
	if err != nil {
		return errors.New("the embedded database's address is not valid")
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

	password, _ := server.User.Password()
	cluster := filepath.Join(staging, "postgres")
	if err := os.Mkdir(cluster, 0o700); err != nil {
		return err
	}
	backup := source.command(ctx, "pg_basebackup", "--pgdata", cluster, "--checkpoint", "fast", "--no-password",
		"--host", server.Hostname(), "--port", server.Port(), "--username", server.User.Username())
	backup.Env = append(backup.Env, "PGPASSWORD="+password)
	if output, err := backup.CombinedOutput(); err != nil {
		return fmt.Errorf("pg_basebackup: %w\n%s", err, output)
	}
	if err := errors.Join(Keep(filepath.Join(staging, "database-password"), password), finish(staging)); err != nil {
		return err
	}
	if err := os.Rename(staging, to); err != nil {
		return err
	}
	return syncDir(filepath.Dir(to))
}
