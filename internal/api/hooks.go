package api

import (
	"net/http"

	"github.com/go-chi/chi/v5"
	"github.com/google/uuid"
)

// receiveHook takes a provider's webhook, whose signature stands in for a key.
func (a *API) receiveHook(w http.ResponseWriter, r *http.Request) {
	hook := a.Actions.Adapters.Hook(chi.URLParam(r, "provider"))
	environment, err := uuid.Parse(chi.URLParam(r, "environment"))
	if hook == nil || err != nil {
		noRoute(w, r)
		return
	}
	body, err := readBytes(w, r, maxBodyBytes)
	if err == nil {
		err = a.Invocations.Hear(r.Context(), environment, *hook, r.Header, body)
	}
	if err != nil {
		WriteError(w, r, err)
	}
}
