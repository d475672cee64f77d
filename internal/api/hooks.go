package api

import (
	"net/http"

	"github.com/go-chi/chi/v5"
	"github.com/google/uuid"
)

// receiveHook takes a provider's webhook, whose signature stands in for a key.
func (a *API) receiveHook(w http.ResponseWriter, r *http.Request) {
	hook, known := a.Hooks[chi.URLParam(r, "provider")]
	environment, err := uuid.Parse(chi.URLParam(r, "environment"))
	if !known || err != nil {
		noRoute(w, r)
		return
	}
	body, err := readBytes(w, r)
	if err == nil {
		err = a.Invocations.Hear(r.Context(), environment, hook, r.Header, body)
	}
	if err != nil {
		WriteError(w, r, err)
	}
}
