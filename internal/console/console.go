// Package console is the door that people use in a browser. Like the API it
// holds no rule: each page calls the services as the person who is signed in.
//
// A GET never changes anything, since mail scanners open links. Pages work
// without their script, which adds live updates, local times and shortcuts.
package console

import (
	"context"
	"net/http"

	"github.com/go-chi/chi/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"anlyond/internal/actions"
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

const (
	// InvitationPath is followed by a token.
	InvitationPath = "/invitations/"

	homePath   = "/console"
	signInPath = homePath + "/sign-in"
)

// Console serves the pages.
type Console struct {
	Pool        *pgxpool.Pool
	Vault       *vault.Vault
	Actions     actions.Service
	Approvals   approvals.Service
	Policies    policies.Service
	Limits      limits.Service
	Events      events.Service
	Invocations *invocations.Service
	Webhooks    *webhooks.Service
	// PublicURL is where people reach the server, or "" to go by each request.
	PublicURL string
	// Explain says what a visitor may be told of an error, and has the rest logged.
	Explain func(context.Context, error) (*problem.Error, int)
}

// A Route is a page of one environment.
type Route struct {
	Methods []string
	Path    string
	// Scope keeps a form from someone whom its service would refuse.
	Scope auth.Scope
	serve func(*visit) error
}

var (
	get  = []string{http.MethodGet}
	post = []string{http.MethodPost}
	both = []string{http.MethodGet, http.MethodPost}
)

// Routes is every page under /console/{workspace}/{environment}.
var Routes = []Route{
	{get, "/inbox", auth.ApprovalsRead, inbox},
	{get, "/review", auth.ApprovalsRead, reviewSelected},
	{post, "/review", auth.ApprovalsDecide, decide},
	{get, "/approvals/{id}", auth.ApprovalsRead, reviewOne},
	{both, "/approvals/{id}/edit", auth.ApprovalsDecide, editRequest},
	{get, "/changes", auth.EventsRead, awaitChange},
	{both, "/password", auth.ApprovalsRead, changePassword},
	{get, "/overview", auth.ActionsRead, overview},

	{get, "/receipts", auth.ActionsRead, listReceipts},
	{get, "/unknown", auth.ActionsRead, listUnknown},
	{get, "/receipts/{id}", auth.ActionsRead, showReceipt},
	{get, "/receipts/{id}/html/{field}", auth.ActionsRead, showHTML},
	{get, "/receipts/{id}/files/{field}", auth.ActionsRead, downloadFile},
	{post, "/receipts/{id}/cancel", auth.ApprovalsDecide, cancel},
	{post, "/receipts/{id}/reconcile", auth.ActionsResolve, reconcile},
	{both, "/receipts/{id}/replay", auth.ActionsResolve, replay},
	{both, "/receipts/{id}/resolve", auth.ActionsResolve, resolve},
	{both, "/receipts/{id}/note", auth.ActionsResolve, addNote},

	{get, "/halt", auth.ActionsRead, showHalt},
	{post, "/halt", auth.EnvironmentsHalt, halt},
	{post, "/resume", auth.EnvironmentsHalt, resume},
	{both, "/halt/cancel/{id}", auth.ActionsResolve, cancelBacklog},

	{get, "/limits", auth.LimitsRead, listLimits},
	{both, "/limits/new", auth.LimitsWrite, createLimit},
	{both, "/limits/{id}/edit", auth.LimitsWrite, editLimit},
	{both, "/limits/{id}/archive", auth.LimitsWrite, archiveLimit},

	{get, "/actions", auth.ActionsRead, listActions},
	{both, "/actions/new", auth.ActionsWrite, editAction},
	{both, "/actions/{id}/edit", auth.ActionsWrite, editAction},
	{both, "/actions/{id}/delete", auth.ActionsWrite, deleteAction},

	{get, "/policies", auth.PoliciesRead, listPolicies},
	{both, "/policies/try", auth.PoliciesRead, tryPolicies},
	{get, "/policies/{id}", auth.PoliciesRead, showPolicy},
	{both, "/policies/new", auth.PoliciesWrite, editPolicy},
	{both, "/policies/{id}/edit", auth.PoliciesWrite, editPolicy},
	{both, "/policies/{id}/delete", auth.PoliciesWrite, deletePolicy},

	{get, "/secrets", auth.SecretsRead, listSecrets},
	{both, "/secrets/new", auth.SecretsWrite, putSecret},
	{both, "/secrets/{id}/edit", auth.SecretsWrite, putSecret},
	{both, "/secrets/{id}/delete", auth.SecretsWrite, deleteSecret},

	{get, "/webhooks", auth.EventsRead, listWebhooks},
	{both, "/webhooks/new", auth.EventsWrite, editSubscription},
	{both, "/webhooks/{id}/edit", auth.EventsWrite, editSubscription},
	{both, "/webhooks/{id}/rotate", auth.EventsWrite, rotateSigningSecret},
	{both, "/webhooks/{id}/delete", auth.EventsWrite, deleteSubscription},
	{post, "/dead-letters", auth.DeadLettersWrite, handleDeadLetters},

	{get, "/keys", auth.Administration, listKeys},
	{both, "/keys/new", auth.Administration, createKey},
	{both, "/keys/{id}/rotate", auth.Administration, rotateKey},
	{both, "/keys/{id}/revoke", auth.Administration, revokeKey},

	{get, "/people", auth.Administration, listPeople},
	{both, "/people/new", auth.Administration, invite},
	{both, "/people/{id}/edit", auth.Administration, changeRole},
	{both, "/people/{id}/link", auth.Administration, replaceLink},
	{both, "/people/{id}/remove", auth.Administration, removePerson},
}

// Mount adds the pages to router.
func (c *Console) Mount(router chi.Router) {
	router = router.With(protect, http.NewCrossOriginProtection().Handler)
	add := func(methods []string, path string, serve func(*visit) error) {
		for _, method := range methods {
			router.Method(method, path, c.handler(serve))
		}
	}
	add(get, "/", home)
	add(get, homePath, home)
	add(both, signInPath, signIn)
	add(post, homePath+"/sign-out", signOut)
	add(both, InvitationPath+"{token}", acceptInvitation)
	add(get, docsPath, showDocs)
	add(get, docsPath+"/{topic}", showDocs)
	router.Get("/assets/{version}/{file}", serveAsset)

	const environment = homePath + "/{workspace}/{environment}"
	add(get, environment, seated(auth.ApprovalsRead, func(v *visit) error { return v.redirect(v.Base + "/inbox") }))
	for _, route := range Routes {
		add(route.Methods, environment+route.Path, seated(route.Scope, route.serve))
	}
	add(get, homePath+"/*", func(*visit) error { return errNoPage })
}

var errNoPage = problem.New(problem.NotFound, "There is no such page, or you have no role in its environment.", "Check the address, or ask an admin.")

func protect(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "+
			"connect-src 'self'; frame-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'")
		w.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		w.Header().Set("Referrer-Policy", "same-origin") // an invitation's address holds its token
		w.Header().Set("X-DNS-Prefetch-Control", "off")
		next.ServeHTTP(w, r)
	})
}
