package server

import (
	"context"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/rs/zerolog"

	"anlyond/internal/actions"
	"anlyond/internal/invocations"
	"anlyond/internal/journal"
	"anlyond/internal/providers"
	"anlyond/internal/vault"
)

// Restored halts an environment and puts its open invocations into doubt. It
// calls no provider and opens no secret, so it needs neither a server nor the root key.
func Restored(ctx context.Context, pool *pgxpool.Pool, environment uuid.UUID) (int, error) {
	return invocations.New(invocations.Config{
		Pool: pool, Actions: actions.Service{Adapters: providers.All(nil)}, Vault: &vault.Vault{},
		Log: zerolog.Nop(), Metrics: prometheus.NewRegistry(),
	}).Restored(ctx, environment, journal.CommandLine)
}
