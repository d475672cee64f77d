package api

import (
	"context"

	"anlyond/internal/api/wire"
	"anlyond/internal/auth"
	"anlyond/internal/webhooks"
)

func (a *API) CreateSubscription(ctx context.Context, r wire.CreateSubscriptionRequestObject) (wire.CreateSubscriptionResponseObject, error) {
	x := exchangeOf(ctx)
	if err := checkTopic(x.caller, auth.EventsWrite, r.Topic); err != nil {
		return nil, err
	}
	sub, secret, replayed, err := a.Webhooks.Subscribe(ctx, x.caller, x.idempotencyKey, subscriptionEdit(r.Body))
	if err != nil {
		return nil, err
	}
	shown := x.wireSubscription(sub)
	shown.Secret = &secret
	return wire.CreateSubscription201JSONResponse{
		Body:    wire.SubscriptionAnswer{Success: true, Data: shown},
		Headers: wire.CreateSubscription201ResponseHeaders{XIdempotentReplay: replayHeader(replayed, "true")},
	}, nil
}

func (a *API) ListSubscriptions(ctx context.Context, r wire.ListSubscriptionsRequestObject) (wire.ListSubscriptionsResponseObject, error) {
	if err := checkTopic(CallerOf(ctx), auth.EventsRead, r.Topic); err != nil {
		return nil, err
	}
	all, err := a.Webhooks.Subscriptions(ctx, CallerOf(ctx))
	return wire.ListSubscriptions200JSONResponse{Success: true, Data: present(all, exchangeOf(ctx).wireSubscription)}, err
}

func (a *API) UpdateSubscription(ctx context.Context, r wire.UpdateSubscriptionRequestObject) (wire.UpdateSubscriptionResponseObject, error) {
	x := exchangeOf(ctx)
	sub, replayed, err := a.Webhooks.Update(ctx, x.caller, x.idempotencyKey, r.ID, subscriptionEdit(r.Body))
	if err != nil {
		return nil, err
	}
	return wire.UpdateSubscription200JSONResponse{
		Body:    wire.SubscriptionAnswer{Success: true, Data: x.wireSubscription(sub)},
		Headers: wire.UpdateSubscription200ResponseHeaders{XIdempotentReplay: replayHeader(replayed, "true")},
	}, nil
}

func (a *API) DeleteSubscription(ctx context.Context, r wire.DeleteSubscriptionRequestObject) (wire.DeleteSubscriptionResponseObject, error) {
	x := exchangeOf(ctx)
	replayed, err := a.Webhooks.Unsubscribe(ctx, x.caller, x.idempotencyKey, r.ID)
	return wire.DeleteSubscription200JSONResponse{
		Body:    deleted,
		Headers: wire.DeleteSubscription200ResponseHeaders{XIdempotentReplay: replayHeader(replayed, "true")},
	}, err
}

func (a *API) RotateSubscriptionSecret(ctx context.Context, r wire.RotateSubscriptionSecretRequestObject) (wire.RotateSubscriptionSecretResponseObject, error) {
	secret, err := a.Webhooks.RotateSecret(ctx, CallerOf(ctx), r.ID)
	return wire.RotateSubscriptionSecret200JSONResponse{Success: true, Data: wire.SigningSecret{ID: r.ID, Secret: secret}}, err
}

func subscriptionEdit(body *wire.SubscriptionEdit) webhooks.Edit {
	return webhooks.Edit{URL: body.URL, EventTypes: body.EventTypes, Enabled: body.Enabled, Headers: body.Headers}
}

func (x *exchange) wireSubscription(sub *webhooks.Subscription) wire.Subscription {
	return wire.Subscription{
		ID: sub.ID, URL: sub.ShownURL(x.caller), EventTypes: sub.EventTypes, Enabled: sub.Enabled, HasCustomSecret: true,
		Headers: sub.ShownHeaders(), CreatedAt: sub.CreatedAt, UpdatedAt: sub.UpdatedAt,
	}
}
