package api

import (
	"context"
	"fmt"
	"net/http"

	"anlyond/internal/api/wire"
	"anlyond/internal/problem"
	"anlyond/internal/webhooks"
)

const maxPageNumber = maxOffset / maxPageSize

func (a *API) ListDeadLetters(ctx context.Context, r wire.ListDeadLettersRequestObject) (wire.ListDeadLettersResponseObject, error) {
	page, err := pageOf(r.Params.Limit, nil)
	if err != nil {
		return nil, err
	}
	number := valueOr(r.Params.Page, 1)
	if number < 1 || number > maxPageNumber {
		return nil, problem.Invalid("page", "is out of range", fmt.Sprintf("Give 1 to %d.", maxPageNumber))
	}
	page.Offset = (number - 1) * page.Limit
	letters, total, err := a.Webhooks.DeadLetters(ctx, CallerOf(ctx), page)
	return wire.ListDeadLetters200JSONResponse{Success: true, Data: present(letters, exchangeOf(ctx).wireDeadLetter), Pagination: pagination(page, total)}, err
}

func (a *API) GetDeadLetterStats(ctx context.Context, _ wire.GetDeadLetterStatsRequestObject) (wire.GetDeadLetterStatsResponseObject, error) {
	stats, err := a.Webhooks.DeadLetterStats(ctx, CallerOf(ctx))
	if err != nil {
		return nil, err
	}
	return wire.GetDeadLetterStats200JSONResponse{Success: true, Data: wire.DeadLetterStats{
		TotalFailed: stats.Total, OldestFailure: stats.Oldest, NewestFailure: stats.Newest,
	}}, nil
}

func (a *API) GetDeadLetter(ctx context.Context, r wire.GetDeadLetterRequestObject) (wire.GetDeadLetterResponseObject, error) {
	letter, err := a.Webhooks.DeadLetter(ctx, CallerOf(ctx), r.ID)
	if err != nil {
		return nil, err
	}
	return wire.GetDeadLetter200JSONResponse{Success: true, Data: exchangeOf(ctx).wireDeadLetter(letter)}, nil
}

func (a *API) RetryDeadLetter(ctx context.Context, r wire.RetryDeadLetterRequestObject) (wire.RetryDeadLetterResponseObject, error) {
	err := a.Webhooks.HandleOne(ctx, CallerOf(ctx), webhooks.Redeliver, r.ID)
	return wire.RetryDeadLetter200JSONResponse{Success: true, Data: wire.Handled{Message: "It will be delivered again.", MessageID: &r.ID}}, err
}

func (a *API) DeleteDeadLetter(ctx context.Context, r wire.DeleteDeadLetterRequestObject) (wire.DeleteDeadLetterResponseObject, error) {
	err := a.Webhooks.HandleOne(ctx, CallerOf(ctx), webhooks.Dismiss, r.ID)
	return wire.DeleteDeadLetter200JSONResponse{Success: true, Data: wire.Handled{Message: "It is dismissed.", MessageID: &r.ID}}, err
}

func (a *API) RetryDeadLetters(ctx context.Context, _ wire.RetryDeadLettersRequestObject) (wire.RetryDeadLettersResponseObject, error) {
	count, remaining, err := a.Webhooks.HandleOldest(ctx, CallerOf(ctx), webhooks.Redeliver)
	return wire.RetryDeadLetters200JSONResponse{Success: true, Data: wire.Handled{
		Message: "They will be delivered again.", RetriedCount: &count, Remaining: &remaining,
	}}, err
}

func (a *API) ClearDeadLetters(ctx context.Context, _ wire.ClearDeadLettersRequestObject) (wire.ClearDeadLettersResponseObject, error) {
	count, remaining, err := a.Webhooks.HandleOldest(ctx, CallerOf(ctx), webhooks.Dismiss)
	return wire.ClearDeadLetters200JSONResponse{Success: true, Data: wire.Handled{
		Message: "They are dismissed.", DeletedCount: &count, Remaining: &remaining,
	}}, err
}

func (x *exchange) wireMessage(m *webhooks.Message) wire.Message {
	shown := wire.Message{
		MessageID: m.ID, SubscriptionID: m.SubscriptionID, URL: m.ShownURL(x.caller), Status: wire.MessageStatus(m.Status), Attempts: m.Attempts,
		ResponseStatus: m.ResponseStatus, ErrorMessage: m.Error, ScheduledFor: m.DueAt,
	}
	switch m.Status {
	case webhooks.Delivered:
		shown.DeliveredAt = &m.UpdatedAt
	case webhooks.Failed:
		shown.FailedAt = &m.UpdatedAt
	}
	return shown
}

func (x *exchange) wireDeadLetter(m *webhooks.Message) wire.DeadLetter {
	return wire.DeadLetter{
		Message: x.wireMessage(m), Method: http.MethodPost, Headers: m.ShownHeaders(), Body: m.Body, MaxRetries: webhooks.MaxRetries,
		ResponseBody: m.ResponseBody, CreatedAt: m.CreatedAt, UpdatedAt: m.UpdatedAt,
	}
}
