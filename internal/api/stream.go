package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/google/uuid"

	"anlyond/internal/api/wire"
	"anlyond/internal/auth"
	"anlyond/internal/events"
	"anlyond/internal/journal"
)

const heartbeatInterval = 15 * time.Second

func (a *API) StreamEvents(ctx context.Context, r wire.StreamEventsRequestObject) (wire.StreamEventsResponseObject, error) {
	stream, err := a.Events.Open(ctx, CallerOf(ctx), cmp.Or(valueOr(r.Params.LastEventID, ""), valueOr(r.Params.Cursor, "")))
	return streamAnswer(func(w http.ResponseWriter) {
		// The stream ends cleanly whatever the cause, since the SDK then resumes it.
		if err := a.follow(ctx, stream, w); err != nil && ctx.Err() == nil && !errors.Is(err, journal.ErrStopped) {
			exchangeOf(ctx).fault = err
		}
	}), err
}

type streamAnswer func(http.ResponseWriter)

func (answer streamAnswer) VisitStreamEventsResponse(w http.ResponseWriter) error {
	if pretty, ok := w.(indenting); ok {
		w = pretty.ResponseWriter // a frame is one line
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no") // or nginx would hold frames back
	answer(w)
	return nil
}

type frame struct {
	ID            string         `json:"id"`
	V             int            `json:"v"`
	Type          string         `json:"type"`
	EnvironmentID uuid.UUID      `json:"environmentId"`
	Data          map[string]any `json:"data"`
	TS            int64          `json:"ts"`
}

func (a *API) follow(ctx context.Context, stream *events.Stream, w http.ResponseWriter) error {
	x, cursor := exchangeOf(ctx), stream.Cursor
	// These repeat the cursor, so that a client may resume from any frame's id.
	control := func(kind string) frame {
		return frame{ID: cursor, V: 1, Type: kind, EnvironmentID: x.caller.EnvironmentID, TS: time.Now().UnixMilli()}
	}
	for frames := []frame{control("ready")}; ; {
		if err := writeFrames(w, frames...); err != nil {
			return err
		}
		next, err := stream.Next(ctx, heartbeatInterval)
		if err != nil {
			return err
		}
		// After the read, so that nothing that happens once a key is revoked reaches it.
		if _, err := a.Authenticator.Authenticate(x.token); errors.Is(err, auth.ErrBadKey) {
			return writeFrames(w, control("revoked"))
		} else if err != nil {
			return err
		}
		frames = present(next, func(e *events.Event) frame {
			return frame{ID: e.ID(), V: 1, Type: e.Type, EnvironmentID: e.EnvironmentID, Data: e.Data(), TS: e.At.UnixMilli()}
		})
		if len(frames) == 0 {
			frames = append(frames, control("heartbeat"))
		}
		cursor = frames[len(frames)-1].ID
	}
}

func writeFrames(w http.ResponseWriter, frames ...frame) error {
	var all []byte
	for _, f := range frames {
		data, err := codec{}.Marshal(f) // which ends its line
		if err != nil {
			return err
		}
		// The id comes last, so that a frame that is cut off does not move the cursor.
		all = fmt.Appendf(all, "event: %s\ndata: %sid: %s\n\n", f.Type, data, f.ID)
	}
	_, err := w.Write(all)
	return err
}
