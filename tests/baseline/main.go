// Command baseline is the send that someone would build in anlyond's place, for
// the benchmarks to run beside. It deduplicates, counts against one limit, sends,
// reads back and stores a receipt. It checks no key, and has no vault or journal.
//
//	baseline river|pgx DATABASE_URL PROVIDER_URL
//
// With river, a job finishes the send even after a crash. With pgx, nothing does.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

const schema = `
	CREATE TABLE quota AS SELECT 1e12::bigint AS remaining;
	CREATE TABLE asks (key text PRIMARY KEY, email jsonb NOT NULL, at timestamptz DEFAULT now());
	CREATE TABLE receipts (key text PRIMARY KEY, reference text NOT NULL, at timestamptz DEFAULT now());
	CREATE TABLE outbox (id bigserial PRIMARY KEY, key text NOT NULL, at timestamptz DEFAULT now())`

type ask struct {
	Key   string `json:"operationKey"`
	Email email  `json:"input"`
}

type sender struct {
	pool     *pgxpool.Pool
	provider string
}

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: baseline river|pgx DATABASE_URL PROVIDER_URL")
	}
	log.Fatal(serve(context.Background(), os.Args[1], os.Args[2], os.Args[3]))
}

func serve(ctx context.Context, engine, databaseURL, provider string) error {
	pool, err := pgxpool.New(ctx, databaseURL)
	if err != nil {
		return err
	}
	if _, err := pool.Exec(ctx, schema); err != nil {
		return err
	}
	s := sender{pool, provider}
	send := s.inRequest
	if engine == "river" {
		if send, err = s.onRiver(ctx); err != nil {
			return err
		}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Printf(`{"address":"%s","message":"ready"}`+"\n", listener.Addr())
	return http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var asked ask
		if err := json.NewDecoder(r.Body).Decode(&asked); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		} else if err := send(r.Context(), asked); err != nil {
			http.Error(w, err.Error(), http.StatusConflict)
		} else {
			fmt.Fprint(w, `{"data":{"grade":"confirmed"}}`)
		}
	}))
}

func (s sender) inRequest(ctx context.Context, asked ask) error {
	if err := s.reserve(ctx, asked, func(pgx.Tx) error { return nil }); err != nil {
		return err
	}
	return s.finish(ctx, asked)
}

// reserve fails on a repeated key. The shared row is locked last, and so briefly.
func (s sender) reserve(ctx context.Context, asked ask, also func(pgx.Tx) error) error {
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `INSERT INTO asks VALUES ($1, $2)`, asked.Key, asked.Email); err != nil {
			return err
		}
		if err := also(tx); err != nil {
			return err
		}
		return tx.QueryRow(ctx, `UPDATE quota SET remaining = remaining - $1 WHERE remaining >= $1 RETURNING remaining`, len(asked.Email.To)).Scan(nil)
	})
}

func (s sender) finish(ctx context.Context, asked ask) error {
	reference, err := s.deliver(ctx, asked)
	if err == nil {
		_, err = s.pool.Exec(ctx, `
			WITH new AS (INSERT INTO receipts VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING key)
			INSERT INTO outbox (key) SELECT key FROM new`, asked.Key, reference)
	}
	return err
}
