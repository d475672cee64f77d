package cli

import (
	"bufio"
	"context"
	"errors"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5/pgxpool"

	"anlyond/internal/environments"
	"anlyond/internal/journal"
)

type journalCommand struct {
	After int64 `placeholder:"POSITION" help:"Begin after this position."`
	environmentFlags
}

func (c journalCommand) Run(ctx context.Context) error {
	return c.with(ctx, func(pool *pgxpool.Pool, environment *environments.Environment) error {
		out := bufio.NewWriter(os.Stdout)
		lines := jsontext.NewEncoder(out)
		for position := c.After; ; {
			page, err := journal.Read(ctx, pool, environment.ID, position, 1000)
			if err != nil || len(page) == 0 {
				return errors.Join(err, out.Flush())
			}
			for _, entry := range page {
				position, entry.At = entry.Position, entry.At.UTC()
				if err := json.MarshalEncode(lines, entry, json.Deterministic(true)); err != nil {
					return err
				}
			}
		}
	})
}
