package db

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5/pgxpool"

	"anlyond/internal/problem"
)

// A Quota is the connections that one caller's requests may use at once. The
// pool serves in order of arrival, so without it everyone would queue behind a flood of reads.
type Quota chan struct{}

type quotaKey struct{}

// NewQuota returns a part of pool small enough that two such leave some over.
func NewQuota(pool *pgxpool.Pool) Quota { return make(Quota, max(1, pool.Stat().MaxConns()*2/5)) }

// Bind has the queries and transactions that run under ctx count against q.
func (q Quota) Bind(ctx context.Context) context.Context {
	return context.WithValue(ctx, quotaKey{}, q)
}

// takeTurn waits for ctx's quota, if it has one. What runs within the turn needs no other.
func takeTurn(ctx context.Context) (within context.Context, end func(), err error) {
	quota, _ := ctx.Value(quotaKey{}).(Quota)
	if quota == nil {
		return ctx, func() {}, nil
	}
	select {
	case quota <- struct{}{}:
		return Quota(nil).Bind(ctx), func() { <-quota }, nil
	case <-ctx.Done():
		if errors.Is(ctx.Err(), context.Canceled) {
			return nil, nil, ctx.Err()
		}
		return nil, nil, problem.New(problem.Unavailable, "This key's other requests are still waiting for the database.", "Repeat the request, and keep fewer open at once.")
	}
}
