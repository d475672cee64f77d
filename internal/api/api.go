// Package api is the HTTP door that the anlyon SDK speaks to. It translates
// between the wire and the services, and holds no rule of its own.
package api

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/go-chi/chi/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/oapi-codegen/runtime"

	contract "anlyond/api"
	"anlyond/internal/actions"
	"anlyond/internal/api/wire"
	"anlyond/internal/approvals"
	"anlyond/internal/auth"
	"anlyond/internal/events"
	"anlyond/internal/invocations"
	"anlyond/internal/limits"
	"anlyond/internal/policies"
	"anlyond/internal/problem"
	"anlyond/internal/vault"
	"anlyond/internal/webhooks"
)

const basePath = "/api/v2"

// The generated code takes its codec from this process-wide setting.
func init() { runtime.SetJSONCodec(codec{}) }

// API serves the routes of api/openapi.yaml.
type API struct {
	Pool          *pgxpool.Pool
	Authenticator *auth.Authenticator
	Vault         *vault.Vault
	Actions       actions.Service
	Approvals     approvals.Service
	Limits        limits.Service
	Policies      policies.Service
	Invocations   *invocations.Service
	Events        events.Service
	Webhooks      *webhooks.Service

	load *load
}

// Mount adds the API to router, whose requests must pass through Observe.
func (a *API) Mount(router chi.Router) {
	a.load = newLoad()
	handlers := wire.NewStrictHandlerWithOptions(a, nil, wire.StrictHTTPServerOptions{
		RequestErrorHandlerFunc:  WriteError,
		ResponseErrorHandlerFunc: WriteError,
	})
	wire.HandlerWithOptions(handlers, wire.ChiServerOptions{
		BaseURL:          basePath,
		BaseRouter:       router.With(a.Admit),
		ErrorHandlerFunc: func(w http.ResponseWriter, r *http.Request, err error) { WriteError(w, r, badParameter(err)) },
	})
	for _, route := range []string{"POST /events", "POST /events/topics", "PATCH /events/topics/{topic}", "DELETE /events/topics/{topic}"} {
		method, path, _ := strings.Cut(route, " ")
		router.With(a.Admit).MethodFunc(method, basePath+path, refuseTopicChange)
	}
	router.Post("/hooks/{provider}/{environment}", a.receiveHook)
	router.Get("/openapi.yaml", serveContract)
	router.Get(basePath+"/openapi.yaml", serveContract)
	router.NotFound(noRoute)
	router.MethodNotAllowed(noRoute)
}

func serveContract(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/yaml")
	_, _ = w.Write(contract.OpenAPI) // fails only if the caller has gone
}

func noRoute(w http.ResponseWriter, r *http.Request) {
	WriteError(w, r, problem.New(problem.NotFound,
		fmt.Sprintf("anlyond does not serve %s.", problem.Quote(r.Method+" "+r.URL.Path)),
		"See /openapi.yaml for what it does, and check that the SDK's base URL has no path."))
}
