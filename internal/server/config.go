package server

import (
	"net/netip"
	"time"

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
	// RereadRootKey returns the setting as it is now, or nil if it cannot have changed.
	RereadRootKey func() (*vault.RootKey, error)
	// GiveUp is called if the replica is of no more use, and should be stopped.
	GiveUp      func(error)
	ConnectTo   []egress.Route
	EgressAllow []netip.Prefix
	// EraseAfter is how long what has ended keeps its contents; for good if it is zero.
	EraseAfter time.Duration
	// Lull is how long a stopping server waits for a connection to be used again, before it cuts it.
	Lull time.Duration
	// PublicURL is where people reach the console, or "" if it is not known.
	PublicURL string
	Log       zerolog.Logger
}
