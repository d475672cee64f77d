package cli

import (
	"cmp"
	"context"
	"net/http"

	"anlyond/internal/api/wire"
	"anlyond/internal/money"
)

type listLimits struct{ remoteFlags }

func (c listLimits) Run(ctx context.Context) error {
	_, err := ask(ctx, c.remoteFlags, http.MethodGet, "/impact-limits", nil, func(all *[]wire.Limit) error {
		rows := make([][]string, len(*all))
		for i, limit := range *all {
			amount := func(n int64) string { return money.Describe(n, orEmpty(limit.Currency)) }
			counts := limit.Dimension
			if limit.Per != nil {
				counts += " per " + *limit.Per
			}
			rows[i] = []string{
				cell(limit.Name), cmp.Or(orEmpty(limit.Scope.ActionName), "any"), counts, limit.CurrentPeriod,
				amount(limit.Limit), amount(limit.Consumed), amount(limit.Reserved), amount(limit.Available),
			}
		}
		return printTable([]string{"NAME", "ACTION", "COUNTS", "PERIOD", "LIMIT", "USED", "RESERVED", "LEFT"}, rows)
	})
	return err
}
