package console

import (
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-chi/chi/v5"

	"anlyond/internal/auth"
	"anlyond/internal/db"
	"anlyond/internal/journal"
	"anlyond/internal/problem"
	"anlyond/internal/text"
)

const (
	loginCookie  = "anlyond_login"
	noticeCookie = "anlyond_notice"
	// Percent-encoding can triple the largest request.
	maxFormBytes = 4 << 20
	pageSize     = 50
)

// A visit is one request. Templates see its exported part.
type visit struct {
	console *Console
	w       http.ResponseWriter
	r       *http.Request
	ctx     context.Context

	// These are set on the pages of an environment.
	caller auth.Caller
	Seat   *auth.Seat
	Seats  []auth.Seat
	Base   string

	// Problem, if set, heads the page.
	Problem *problem.Error
	status  int
	names   map[journal.Actor]string
}

func (c *Console) handler(serve func(*visit) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v := &visit{console: c, w: w, r: r, ctx: r.Context(), status: http.StatusOK}
		err := v.readForm()
		if err == nil {
			err = serve(v)
		}
		if err == nil || v.ctx.Err() != nil {
			return
		}
		v.complain(err)
		if v.render("problem", "That did not work", nil) != nil {
			// The frame needs the database, which may be what failed.
			v.Seat = nil
			_ = v.render("problem", "That did not work", nil)
		}
	}
}

func (v *visit) readForm() error {
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, maxFormBytes)
	err := v.r.ParseForm()
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return problem.New(problem.TooLarge, "The form is larger than 4 MiB.", "Go back, and shorten it.")
	}
	sound := err == nil && text.Storable(v.r.URL.Path)
	for _, values := range v.r.Form {
		sound = sound && text.Storable(strings.Join(values, " "))
	}
	if !sound {
		return problem.New(problem.Validation, "The address or the form is not UTF-8 text, or holds the character U+0000.", "Go back, and type it again.")
	}
	return nil
}

// seated lets in only someone who is signed in, and has a role in the environment that allows scope.
func seated(scope auth.Scope, serve func(*visit) error) func(*visit) error {
	return func(v *visit) error {
		if signedIn, err := v.findSeats(); !signedIn {
			return err
		}
		i := slices.IndexFunc(v.Seats, func(seat auth.Seat) bool {
			return seat.Workspace == chi.URLParam(v.r, "workspace") && seat.Environment == chi.URLParam(v.r, "environment")
		})
		if i < 0 {
			return errNoPage
		}
		v.Seat, v.Base, v.caller = &v.Seats[i], pathOf(v.Seats[i]), v.Seats[i].Caller()
		if err := v.caller.Require(scope); err != nil {
			return err
		}
		return serve(v)
	}
}

// findSeats sends anyone who is not signed in to do that first.
func (v *visit) findSeats() (signedIn bool, err error) {
	if v.Seats, err = auth.Seats(v.ctx, v.console.Pool, v.cookie(loginCookie)); err != nil || len(v.Seats) > 0 {
		return err == nil, err
	}
	if v.posted() || !returnable.MatchString(v.r.RequestURI) {
		return false, v.redirect(signInPath)
	}
	return false, v.redirect(signInPath + "?" + url.Values{"next": {v.r.RequestURI}}.Encode())
}

func pathOf(seat auth.Seat) string { return homePath + "/" + seat.Workspace + "/" + seat.Environment }

// May is for templates, which offer only what the role allows.
func (v *visit) May(scope auth.Scope) bool { return v.caller.May(scope) }

func (v *visit) id() string               { return chi.URLParam(v.r, "id") }
func (v *visit) posted() bool             { return v.r.Method == http.MethodPost }
func (v *visit) value(name string) string { return strings.TrimSpace(v.r.Form.Get(name)) }

// complain has the next page that is rendered show err.
func (v *visit) complain(err error) { v.Problem, v.status = v.console.Explain(v.r.Context(), err) }

func (v *visit) redirect(path string) error {
	http.Redirect(v.w, v.r, path, http.StatusSeeOther)
	return nil
}

// finish goes to a page of the environment, which shows a notice once. Given an error, it only returns that.
func (v *visit) finish(path, notice string, err error) error {
	if err != nil {
		return err
	}
	v.setCookie(noticeCookie, base64.RawURLEncoding.EncodeToString([]byte(text.Clip(notice, 1000))), 30)
	return v.redirect(v.Base + path)
}

func (v *visit) takeNotice() string {
	notice, _ := base64.RawURLEncoding.DecodeString(v.cookie(noticeCookie))
	if len(notice) == 0 || v.r.Header.Get("X-Refresh") != "" {
		return ""
	}
	v.setCookie(noticeCookie, "", -1)
	return string(notice)
}

func (v *visit) cookie(name string) string {
	if cookie, err := v.r.Cookie(name); err == nil {
		return cookie.Value
	}
	return ""
}

func (v *visit) setCookie(name, value string, seconds int) {
	http.SetCookie(v.w, &http.Cookie{
		Name: name, Value: value, Path: homePath, MaxAge: seconds,
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: strings.HasPrefix(v.origin(), "https:"),
	})
}

// origin is where the visitor reaches us. Behind a TLS proxy, only the browser's own header may say.
func (v *visit) origin() string {
	if v.console.PublicURL != "" {
		return v.console.PublicURL
	}
	if strings.HasPrefix(v.r.Header.Get("Origin"), "http") {
		return v.r.Header.Get("Origin")
	}
	return "http://" + v.r.Host
}

// learnNames lets the page name actors.
func (v *visit) learnNames(actors ...journal.Actor) (err error) {
	v.names, err = auth.Names(v.ctx, v.console.Pool, v.caller, actors...)
	return err
}

// Name is that of a key or a person, or says what else acted.
func (v *visit) Name(actor journal.Actor) string {
	if name, known := v.names[actor]; known {
		return name
	}
	return map[string]string{"system": "anlyond", "policy": "a policy", "command_line": "the command line"}[actor.Type]
}

// A pager links the pages of a list. Its links are empty at either end.
type pager struct {
	From, To, Total int
	Newer, Older    string
}

func (v *visit) page() db.Page {
	offset, _ := strconv.ParseUint(v.value("offset"), 10, 30) // anything else is the first page
	return db.Page{Limit: pageSize, Offset: int(offset)}
}

func (v *visit) pager(total int) pager {
	offset := v.page().Offset
	p := pager{From: min(offset+1, total), To: min(offset+pageSize, total), Total: total}
	if offset > 0 {
		p.Newer = v.linkWith("offset", strconv.Itoa(max(0, min(offset, total)-pageSize)))
	}
	if p.To < total {
		p.Older = v.linkWith("offset", strconv.Itoa(p.To))
	}
	return p
}

// pastTheEnd goes back to the first page if a list has shrunk below the one asked for.
func (v *visit) pastTheEnd(total int) bool {
	past := v.page().Offset > 0 && v.page().Offset >= total
	if past {
		_ = v.redirect(v.r.URL.Path + v.linkWith("offset", "0"))
	}
	return past
}

func (v *visit) linkWith(name, value string) string {
	query := v.r.URL.Query()
	query.Del("decided")
	query.Set(name, value)
	return "?" + query.Encode()
}
