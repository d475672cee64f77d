package tests

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"anlyond/internal/standin"
)

// A scripted is a stand-in whose answers a test can replace. None deduplicates unless told to, so a second send shows.
type scripted struct {
	*httptest.Server
	plain          http.Handler
	onSend, onRead atomic.Pointer[http.HandlerFunc]
	posts, gets    atomic.Int64
}

func newScripted(t testing.TB, plain http.Handler) *scripted {
	p := &scripted{plain: plain}
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		script := p.onRead.Load()
		if r.Method != http.MethodGet {
			script = p.onSend.Load()
			p.posts.Add(1)
		} else {
			p.gets.Add(1)
		}
		if script != nil && *script != nil {
			(*script)(w, r)
		} else {
			p.plain.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(p.Close)
	return p
}

type provider struct {
	*standin.Resend
	*scripted
}

type stripeProvider struct {
	*standin.Stripe
	*scripted
}

type notesProvider struct {
	*standin.Notes
	*scripted
}

// standIns starts them, and returns the setting that leads to them.
func (w *world) standIns() string {
	resend, stripe, notes := &standin.Resend{Forgetful: true}, &standin.Stripe{Forgetful: true}, &standin.Notes{Forgetful: true}
	w.provider = &provider{resend, newScripted(w.t, resend)}
	w.stripe, w.notes = &stripeProvider{stripe, newScripted(w.t, stripe)}, &notesProvider{notes, newScripted(w.t, notes)}
	return "ANLYON_CONNECT_TO=api.resend.com=" + w.provider.URL + ",api.stripe.com=" + w.stripe.URL + "," + standin.NotesHost + "=" + w.notes.URL
}

// sends and reads replace how the provider answers. Nil restores it.
func (p *scripted) sends(script http.HandlerFunc) { p.onSend.Store(&script) }
func (p *scripted) reads(script http.HandlerFunc) { p.onRead.Store(&script) }

// stall makes the provider accept each write and hold its answer until release.
func (p *scripted) stall(t testing.TB) (release func()) {
	held, release := context.WithCancel(t.Context())
	p.sends(func(w http.ResponseWriter, r *http.Request) {
		recorded := httptest.NewRecorder()
		p.plain.ServeHTTP(recorded, r)
		<-held.Done()
		_, _ = recorded.Body.WriteTo(w)
	})
	return release
}

func (p *provider) await(t testing.TB, emails int) {
	t.Helper()
	eventually(t, "the provider to get the email", func() bool { return len(p.Emails()) >= emails })
}

var outage = reply(503, "")

// loseAnswers makes the provider take each write and hang up.
func (p *scripted) loseAnswers() {
	p.sends(func(w http.ResponseWriter, r *http.Request) {
		p.plain.ServeHTTP(httptest.NewRecorder(), r)
		hangUp(w, r)
	})
}

func reply(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body))
	}
}
