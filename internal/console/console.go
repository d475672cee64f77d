// Package console serves the pages that people use in a browser.
package console

import (
	_ "embed"
	"errors"
	"html/template"
	"net/http"

	"github.com/go-chi/chi/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"anlyond/internal/auth"
	"anlyond/internal/problem"
)

// InvitationPath is followed by a token.
const InvitationPath = "/invitations/"

//go:embed invitation.html
var invitationHTML string

var invitationPage = template.Must(template.New("invitation").Parse(invitationHTML))

// Console serves the pages.
type Console struct {
	Pool *pgxpool.Pool
	// Fail answers an error that is not the visitor's to fix.
	Fail func(http.ResponseWriter, *http.Request, error)
}

// Mount adds the pages to router.
func (c Console) Mount(router chi.Router) {
	router = router.With(http.NewCrossOriginProtection().Handler)
	router.Get(InvitationPath+"{token}", c.invitation)
	router.Post(InvitationPath+"{token}", c.invitation)
}

// invitation uses up its link only on POST, since mail scanners open links.
func (c Console) invitation(w http.ResponseWriter, r *http.Request) {
	page := struct {
		Email, Problem string
		Done           bool
		Shortest       int
	}{Shortest: auth.ShortestPassword}
	status, token := http.StatusOK, chi.URLParam(r, "token")

	invitation, err := auth.FindInvitation(r.Context(), c.Pool, token)
	if err == nil {
		page.Email = invitation.Email
	}
	if err == nil && r.Method == http.MethodPost {
		r.Body = http.MaxBytesReader(w, r.Body, 8<<10)
		err = auth.AcceptInvitation(r.Context(), c.Pool, token, r.PostFormValue("password"))
		page.Done = err == nil
	}
	if known, ok := errors.AsType[*problem.Error](err); ok {
		if page.Problem, status = known.Error(), http.StatusBadRequest; known.Code == problem.NotFound {
			page.Email, status = "", http.StatusNotFound
		}
	} else if err != nil {
		c.Fail(w, r, err)
		return
	}

	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; form-action 'self'; frame-ancestors 'none'")
	w.Header().Set("Referrer-Policy", "same-origin") // the address holds the token
	w.WriteHeader(status)
	_ = invitationPage.Execute(w, page) // fails only if the visitor has gone
}
