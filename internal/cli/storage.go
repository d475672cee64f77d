package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"

	"anlyond/internal/db"
	"anlyond/internal/environments"
	"anlyond/internal/journal"
	"anlyond/internal/localpg"
	"anlyond/internal/text"
	"anlyond/migrations"
)

// storageFlags say where the database is.
type storageFlags struct {
	DatabaseURL           string `env:"ANLYON_DATABASE_URL"             group:"Storage" placeholder:"URL"  help:"Postgres 15 or later. Without it, an embedded one runs in the data directory."`
	DatabaseURLFile       string `env:"ANLYON_DATABASE_URL_FILE"        group:"Storage" placeholder:"FILE" help:"A file that holds the database URL."`
	DatabaseDirectURL     string `env:"ANLYON_DATABASE_DIRECT_URL"      group:"Storage" placeholder:"URL"  help:"The same database past any transaction pooler, for LISTEN and migrations."`
	DatabaseDirectURLFile string `env:"ANLYON_DATABASE_DIRECT_URL_FILE" group:"Storage" placeholder:"FILE" help:"A file that holds the direct URL."`
	DataDir               string `env:"ANLYON_DATA_DIR"                 group:"Storage" placeholder:"DIR"  help:"For the embedded database. The default is ~/.local/share/anlyond, or /var/lib/anlyond for root."`

	mustExist, asItIs bool
}

// storage is an open, migrated database with its first workspace.
type storage struct {
	pool, directPool *pgxpool.Pool
	// dataDir is empty unless the database is embedded, and embedded is nil unless this process runs it.
	dataDir  string
	embedded *localpg.Server
	closers  []func()
	// givenUp has the reason, once a server on it is of no more use.
	givenUp chan error
}

func (s *storage) close() {
	for _, release := range slices.Backward(s.closers) {
		release()
	}
}

// Whether a command may use the embedded database that another process runs.
const (
	alone   = false
	sharing = true
)

func (f storageFlags) open(ctx context.Context, share bool) (*storage, error) {
	s := &storage{givenUp: make(chan error, 1)}
	if err := f.connect(ctx, s, share); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// openExisting is open for a command that would make no sense on a new embedded database.
func (f storageFlags) openExisting(ctx context.Context) (*storage, error) {
	f.mustExist = true
	return f.open(ctx, sharing)
}

// inspect opens a database without migrating it.
func (f storageFlags) inspect(ctx context.Context) (*storage, error) {
	f.asItIs = true
	return f.openExisting(ctx)
}

func (f storageFlags) connect(ctx context.Context, s *storage, share bool) error {
	url, err := secretSetting("ANLYON_DATABASE_URL", f.DatabaseURL, f.DatabaseURLFile)
	if err != nil {
		return err
	}
	directURL, err := secretSetting("ANLYON_DATABASE_DIRECT_URL", f.DatabaseDirectURL, f.DatabaseDirectURLFile)
	if err != nil {
		return err
	}
	if url == "" && directURL != "" {
		return errors.New("ANLYON_DATABASE_DIRECT_URL is set and ANLYON_DATABASE_URL is not: set both, or only the second")
	}
	if url == "" {
		if url, err = f.embed(ctx, s, share); err != nil {
			return err
		}
	}
	if s.pool, err = db.Open(ctx, url); err != nil {
		return err
	}
	s.closers = append(s.closers, s.pool.Close)
	if s.directPool, err = db.Open(ctx, cmp.Or(directURL, url)); err != nil {
		return err
	}
	s.closers = append(s.closers, s.directPool.Close)
	if f.asItIs {
		return nil
	}
	if err := migrations.Apply(ctx, s.directPool); err != nil {
		return err
	}
	_, err = environments.CreateWorkspace(ctx, s.pool, journal.System, environments.DefaultWorkspace)
	return err
}

func (f storageFlags) embed(ctx context.Context, s *storage, share bool) (url string, err error) {
	if s.dataDir = f.DataDir; s.dataDir == "" {
		if s.dataDir, err = defaultDataDir(); err != nil {
			return "", err
		}
	}
	if _, err := os.Stat(filepath.Join(s.dataDir, "postgres")); errors.Is(err, os.ErrNotExist) && share {
		if f.mustExist {
			return "", fmt.Errorf("ANLYON_DATABASE_URL is not set, and %s holds no database: set that, or ANLYON_DATA_DIR", s.dataDir)
		}
		// Someone who forgot to set the URL must not think that this changed their real database.
		fmt.Fprintf(os.Stderr, "ANLYON_DATABASE_URL is not set, so this makes an embedded database in %s.\n", s.dataDir)
	}
	// Before Postgres starts on it, so that a mistake leaves a backup as it was.
	if err := s.refuseBackup(); err != nil && !share {
		return "", err
	}
	s.embedded, err = localpg.Start(ctx, s.dataDir)
	if running, ok := errors.AsType[*localpg.InUseError](err); ok && share {
		return running.URL, nil
	}
	if err != nil {
		return "", fmt.Errorf("ANLYON_DATABASE_URL is not set, and the embedded database did not start: %w", err)
	}
	s.closers = append(s.closers, s.embedded.Stop)
	if !share {
		err = s.embedded.Publish()
	}
	return s.embedded.URL, err
}

func defaultDataDir() (string, error) {
	if os.Geteuid() == 0 {
		return "/var/lib/anlyond", nil // the account that runs Postgres cannot enter root's home
	}
	if base := os.Getenv("XDG_DATA_HOME"); base != "" {
		return filepath.Join(base, "anlyond"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", errors.New("there is no home directory: set ANLYON_DATA_DIR or ANLYON_DATABASE_URL")
	}
	return filepath.Join(home, ".local", "share", "anlyond"), nil
}

// secretSetting returns a setting that is given as a value or as a file.
func secretSetting(name, value, file string) (string, error) {
	if file == "" {
		return strings.TrimSpace(value), nil
	}
	if value != "" {
		return "", fmt.Errorf("%s and %[1]s_FILE are both set: keep one", name)
	}
	content, err := text.ReadFile(file, 64<<10)
	if err != nil {
		return "", fmt.Errorf("%s_FILE: %w", name, err)
	}
	if value = strings.TrimSpace(content); value == "" {
		return "", fmt.Errorf("%s_FILE: %s is empty", name, file)
	}
	return value, nil
}

// workspaceFlags choose a workspace.
type workspaceFlags struct {
	Storage   storageFlags `embed:""`
	Workspace string       `default:"${workspace}" help:"The workspace's slug."`
}

// environmentFlags choose an environment.
type environmentFlags struct {
	workspaceFlags
	Env string `default:"${environment}" help:"The environment's slug."`
}

func (f storageFlags) with(ctx context.Context, work func(*pgxpool.Pool) error) error {
	s, err := f.open(ctx, sharing)
	if err != nil {
		return err
	}
	defer s.close()
	return work(s.pool)
}

func (f environmentFlags) with(ctx context.Context, work func(*pgxpool.Pool, *environments.Environment) error) error {
	return f.Storage.with(ctx, func(pool *pgxpool.Pool) error {
		environment, err := environments.Find(ctx, pool, f.Workspace, f.Env)
		if err != nil {
			return err
		}
		return work(pool, environment)
	})
}
