// Package db connects to Postgres and runs pipelined transactions on it.
package db

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	// Timeout bounds one query or transaction, so that a database that hangs
	// looks like one that is down.
	Timeout = 10 * time.Second

	defaultConnections = 10
	oldestMajorVersion = 15
)

// Open connects, and refuses a server that anlyond cannot run on.
func Open(ctx context.Context, url string) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The parser's message repeats the URL, and cannot always find the password in it.
		return nil, errors.New("the database URL is not valid: write it as postgres://user:password@host:5432/database, " +
			"with special characters in the password percent-encoded")
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = defaultConnections
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = Timeout / 2
	}
	config.AfterConnect = registerTypes
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	if err := checkServer(ctx, pool); err != nil {
		pool.Close()
		return nil, err
	}
	return pool, nil
}

func checkServer(ctx context.Context, pool *pgxpool.Pool) error {
	server, err := One[struct {
		Major    int
		Encoding string
	}](ctx, pool, `SELECT current_setting('server_version_num')::int / 10000 AS major, current_setting('server_encoding') AS encoding`)
	switch {
	case err != nil:
		return fmt.Errorf("connecting to the database: %w", err)
	case server.Major < oldestMajorVersion:
		return fmt.Errorf("the database runs Postgres %d: use %d or later", server.Major, oldestMajorVersion)
	case server.Encoding != "UTF8":
		return fmt.Errorf("the database's encoding is %s: create it with ENCODING 'UTF8'", server.Encoding)
	}
	return nil
}

// Unavailable reports whether err means that the database could not be used,
// as opposed to something wrong with the work asked of it.
func Unavailable(err error) bool {
	if _, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return true
	}
	if server, ok := errors.AsType[*pgconn.PgError](err); ok {
		// Connection, resources, shutdown and I/O; then a standby, and our idle timeout.
		return slices.Contains([]string{"08", "53", "57", "58"}, server.Code[:2]) ||
			server.Code == "25006" || server.Code == "25P03"
	}
	_, network := errors.AsType[net.Error](err)
	return network || pgconn.Timeout(err) || errors.Is(err, pgconn.ErrConnClosed) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}
