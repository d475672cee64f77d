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

	"anlyond/internal/db"
)

//go:embed *.sql
var files embed.FS

// Apply runs the migrations that are missing. Replicas that start together take
// turns on a session lock, so pool must not go through a transaction pooler.
func Apply(ctx context.Context, pool *pgxpool.Pool) error {
	const everySecond, forTenMinutes = 1, 600
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(everySecond, forTenMinutes))
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectPostgres, stdlib.OpenDBFromPool(pool), files,
		goose.WithSessionLocker(locker), goose.WithGoMigrations(riverSchema(pool, 2, 8)))
	if err != nil {
		return err
	}
	defer provider.Close()
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("migrating the database: %w", err)
	}
	return nil
}

// Stored returns the number of the database's schema, which is 0 if it has none. Asking goose would make its table.
func Stored(ctx context.Context, pool *pgxpool.Pool) (number int64, err error) {
	if begun, err := db.Value[bool](ctx, pool, `SELECT to_regclass($1) IS NOT NULL`, goose.DefaultTablename); err != nil || !begun {
		return 0, err
	}
	return db.Value[int64](ctx, pool, `SELECT coalesce(max(version_id), 0) FROM `+goose.DefaultTablename)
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
