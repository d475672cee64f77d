package server

import (
	"net/netip"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/rs/zerolog"

	"anlyond/internal/egress"
	"anlyond/internal/vault"
)

// Config is a server's settings.
type Config struct {
	// Pool serves requests. DirectPool serves River and the heartbeat, which
	// must not queue behind them, and must not go through a transaction pooler.
	Pool, DirectPool *pgxpool.Pool
	RootKey          *vault.RootKey
	ConnectTo        []egress.Route
	EgressAllow      []netip.Prefix
	// PublicURL is where people reach the console, or "" if it is not known.
	PublicURL string
	Log       zerolog.Logger
}
