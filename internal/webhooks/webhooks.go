// Package webhooks delivers events to subscribers, signed, and at least once.
//
// Each subscription keeps its place in the journal. One statement moves that
// place and makes a message for each event passed, so none is skipped. A
// message is then tried for three days, after which it is a dead letter.
package webhooks

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"anlyond/internal/batch"
	"anlyond/internal/egress"
	"anlyond/internal/vault"
)

// Service manages subscriptions and their messages.
type Service struct {
	pool   *pgxpool.Pool
	vault  *vault.Vault
	client *egress.Client

	loads   batch.Queue[*loading]
	records batch.Queue[*recording]

	open  context.Context
	close context.CancelFunc
}

// New returns the service.
func New(pool *pgxpool.Pool, secrets *vault.Vault, client *egress.Client) *Service {
	s := &Service{pool: pool, vault: secrets, client: client}
	s.loads.Run, s.loads.Fits = s.loadAll, fits
	s.records.Run, s.records.Fits = s.recordAll, fits
	s.open, s.close = context.WithCancel(context.Background())
	return s
}

// Close gives the calls in flight a moment, and then leaves them to another
// replica, so that a subscriber who hangs does not hold up a shutdown.
func (s *Service) Close() { time.AfterFunc(2*time.Second, s.close) }
