package api

import (
	"context"
	"net/http"

	"anlyond/internal/api/wire"
	"anlyond/internal/auth"
	"anlyond/internal/environments"
	"anlyond/internal/events"
	"anlyond/internal/problem"
	"anlyond/internal/webhooks"
)

func (a *API) ListEvents(ctx context.Context, r wire.ListEventsRequestObject) (wire.ListEventsResponseObject, error) {
	caller := CallerOf(ctx)
	page, err := pageOf(r.Params.Limit, r.Params.Offset)
	if err != nil {
		return nil, err
	}
	if err := checkTopic(caller, auth.EventsRead, valueOr(r.Params.Topic, events.Topic)); err != nil {
		return nil, err
	}
	rows, total, err := a.Events.List(ctx, caller, valueOr(r.Params.Type, ""), page)
	if err != nil {
		return nil, err
	}
	progress, err := a.Webhooks.ProgressOf(ctx, caller.EnvironmentID, rows...)
	shown := present(rows, func(event *events.Event) wire.Event { return wireEvent(event, progress) })
	return wire.ListEvents200JSONResponse{Success: true, Data: shown, Pagination: pagination(page, total)}, err
}

func (a *API) GetEvent(ctx context.Context, r wire.GetEventRequestObject) (wire.GetEventResponseObject, error) {
	event, err := a.Events.Get(ctx, CallerOf(ctx), r.ID)
	if err != nil {
		return nil, err
	}
	progress, err := a.Webhooks.ProgressOf(ctx, event.EnvironmentID, *event)
	return wire.GetEvent200JSONResponse{Success: true, Data: wire.EventDetail{
		Event: wireEvent(event, progress), Deliveries: present(progress.Messages[event.Position], exchangeOf(ctx).wireMessage),
	}}, err
}

func wireEvent(event *events.Event, progress webhooks.Progress) wire.Event {
	shown := wire.Event{
		ID: event.ID(), Topic: events.Topic, Type: event.Type, Data: event.Data(), CreatedAt: event.At,
		Status: wire.EventStatusNoSubscribers, SubscriptionCount: len(progress.Messages[event.Position]),
	}
	if shown.SubscriptionCount > 0 {
		shown.Status = wire.EventStatusFannedOut
	} else if progress.Through != nil && *progress.Through < event.Position {
		shown.Status = wire.EventStatusReceived
	}
	return shown
}

func (a *API) ListTopics(ctx context.Context, _ wire.ListTopicsRequestObject) (wire.ListTopicsResponseObject, error) {
	topic, err := a.topic(ctx, events.Topic)
	return wire.ListTopics200JSONResponse{Success: true, Data: []wire.Topic{topic}}, err
}

func (a *API) GetTopic(ctx context.Context, r wire.GetTopicRequestObject) (wire.GetTopicResponseObject, error) {
	topic, err := a.topic(ctx, r.Topic)
	return wire.GetTopic200JSONResponse{Success: true, Data: topic}, err
}

func (a *API) topic(ctx context.Context, ref string) (wire.Topic, error) {
	caller := CallerOf(ctx)
	if err := checkTopic(caller, auth.EventsRead, ref); err != nil {
		return wire.Topic{}, err
	}
	environment, err := environments.Get(ctx, a.Pool, caller.EnvironmentID)
	if err != nil {
		return wire.Topic{}, err
	}
	return wire.Topic{
		ID: topicID(caller), Name: events.Topic, Description: "What happens in this environment.", IsReserved: true,
		CreatedAt: environment.CreatedAt, UpdatedAt: environment.CreatedAt,
	}, nil
}

func topicID(caller auth.Caller) string { return "top_" + caller.EnvironmentID.String()[:21] }

func checkTopic(caller auth.Caller, scope auth.Scope, ref string) error {
	if err := caller.Require(scope); err != nil || ref == events.Topic || ref == topicID(caller) {
		return err
	}
	return problem.New(problem.NotFound, "There is no topic "+problem.Quote(ref)+".", "Use "+events.Topic+", the only one.")
}

// refuseTopicChange answers the SDK's ways to publish, and to make, rename or delete a topic.
func refuseTopicChange(w http.ResponseWriter, r *http.Request) {
	WriteError(w, r, problem.New(problem.ReservedTopic, "The only topic is "+events.Topic+", and only anlyond publishes to it.", "Subscribe to it."))
}
