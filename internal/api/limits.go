package api

import (
	"context"

	"anlyond/internal/api/wire"
	"anlyond/internal/limits"
	"anlyond/internal/problem"
)

func (a *API) CreateLimit(ctx context.Context, r wire.CreateLimitRequestObject) (wire.CreateLimitResponseObject, error) {
	rule, err := limitRule(r.Body)
	if err != nil {
		return nil, err
	}
	answer, err := limitAnswer(a.Limits.Create(ctx, CallerOf(ctx), rule))
	return wire.CreateLimit201JSONResponse(answer), err
}

func (a *API) ListLimits(ctx context.Context, r wire.ListLimitsRequestObject) (wire.ListLimitsResponseObject, error) {
	all, err := a.Limits.List(ctx, CallerOf(ctx), valueOr(r.Params.IncludeArchived, false))
	return wire.ListLimits200JSONResponse{Success: true, Data: present(all, wireLimit)}, err
}

func (a *API) GetLimit(ctx context.Context, r wire.GetLimitRequestObject) (wire.GetLimitResponseObject, error) {
	answer, err := limitAnswer(a.Limits.Get(ctx, CallerOf(ctx), r.ID, r.Params.Subject))
	return wire.GetLimit200JSONResponse(answer), err
}

func (a *API) UpdateLimit(ctx context.Context, r wire.UpdateLimitRequestObject) (wire.UpdateLimitResponseObject, error) {
	answer, err := limitAnswer(a.Limits.Update(ctx, CallerOf(ctx), r.ID, r.Body.Name, r.Body.Amount))
	return wire.UpdateLimit200JSONResponse(answer), err
}

func (a *API) ArchiveLimit(ctx context.Context, r wire.ArchiveLimitRequestObject) (wire.ArchiveLimitResponseObject, error) {
	answer, err := limitAnswer(a.Limits.Archive(ctx, CallerOf(ctx), r.ID))
	return wire.ArchiveLimit200JSONResponse(answer), err
}

func limitRule(body *wire.LimitCreate) (rule limits.Rule, err error) {
	if body.Amount == nil {
		return rule, problem.Invalid("amount", "is missing", "Give how much the limit allows in each period.")
	}
	if body.Scope != nil && !body.Scope.Valid() {
		return rule, problem.Invalid("scope", "can only be environment, as anlyond has no end-user accounts", `Leave it out, or use per: "recipient".`)
	}
	rule = limits.Rule{
		Name: body.Name, Dimension: body.Dimension, Currency: body.Currency, Amount: *body.Amount,
		Period: limits.Period(body.Period), Timezone: valueOr(body.Timezone, ""), Per: body.Per,
		ActionName: body.ActionName, ResourcePrefix: body.ResourcePrefix,
	}
	if body.Unit != nil {
		err = rule.SetUnit(*body.Unit)
	}
	return rule, err
}

func limitAnswer(usage *limits.Usage, err error) (wire.LimitAnswer, error) {
	if err != nil {
		return wire.LimitAnswer{}, err
	}
	return wire.LimitAnswer{Success: true, Data: wireLimit(usage)}, nil
}

func wireLimit(u *limits.Usage) wire.Limit {
	return wire.Limit{
		ID:              u.ID,
		Name:            u.Name,
		Dimension:       u.Dimension,
		Currency:        u.Currency,
		Unit:            u.Unit(),
		Scope:           wire.LimitScope{Kind: "environment", EnvironmentID: u.EnvironmentID, ActionName: u.ActionName, ResourcePrefix: u.ResourcePrefix},
		Period:          wire.Period(u.Period),
		Timezone:        u.Timezone,
		Per:             u.Per,
		Limit:           u.Amount,
		CurrentPeriod:   u.PeriodKey,
		Subject:         orNull(u.Subject),
		Consumed:        u.Consumed,
		Reserved:        u.InFlight + u.InDoubt,
		UnknownExposure: u.InDoubt,
		Available:       u.Available(u.Amount),
		Archived:        u.Archived,
		CreatedAt:       u.CreatedAt,
		UpdatedAt:       u.UpdatedAt,
	}
}
