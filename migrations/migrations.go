// Package migrations holds the schema and brings a database up to date.
//
// A released migration never changes. Add a new one.
package migrations

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"log/slog"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

//go:embed *.sql
var files embed.FS

// Apply runs the migrations that are missing. Replicas that start together take
// turns on a session lock, so pool must not go through a transaction pooler.
func Apply(ctx context.Context, pool *pgxpool.Pool) error {
	provider, err := newProvider(pool)
	if err != nil {
		return err
	}
	defer provider.Close()
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("migrating the database: %w", err)
	}
	return nil
}

// Versions returns the database's schema, which is 0 if it has none, and this build's. It writes nothing.
func Versions(ctx context.Context, pool *pgxpool.Pool) (stored, newest int64, err error) {
	provider, err := newProvider(pool)
	if err != nil {
		return 0, 0, err
	}
	defer provider.Close()
	sources := provider.ListSources()
	var begun bool // goose makes its table when it is asked anything
	if err = pool.QueryRow(ctx, `SELECT to_regclass($1) IS NOT NULL`, goose.DefaultTablename).Scan(&begun); begun {
		stored, err = provider.GetDBVersion(ctx)
	}
	return stored, sources[len(sources)-1].Version, err
}

func newProvider(pool *pgxpool.Pool) (*goose.Provider, error) {
	const everySecond, forTenMinutes = 1, 600
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(everySecond, forTenMinutes))
	if err != nil {
		return nil, err
	}
	return goose.NewProvider(goose.DialectPostgres, stdlib.OpenDBFromPool(pool), files,
		goose.WithSessionLocker(locker), goose.WithGoMigrations(riverSchema(pool, 2, 8)))
}

// riverSchema takes River's tables to one of its own versions. River needs a
// transaction for each of its steps, so goose must not open one.
func riverSchema(pool *pgxpool.Pool, version int64, riverVersion int) *goose.Migration {
	return goose.NewGoMigration(version, &goose.GoFunc{RunDB: func(ctx context.Context, _ *sql.DB) error {
		migrator, err := rivermigrate.New(riverpgxv5.New(pool), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
		if err != nil {
			return err
		}
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, &rivermigrate.MigrateOpts{TargetVersion: riverVersion})
		return err
	}}, nil)
}
