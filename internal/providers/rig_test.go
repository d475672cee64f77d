package providers

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/prometheus/client_golang/prometheus"

	"anlyond/internal/adapters"
	"anlyond/internal/egress"
	"anlyond/internal/text"
)

// A rig is one adapter's operation, wired to its stand-in.
type rig struct {
	testing.TB
	subject
	adapters.Operation
	call    adapters.Call
	server  *httptest.Server
	standIn http.Handler
	effects func() int

	// onWrite and onRead, if set, answer in the stand-in's place.
	onWrite, onRead atomic.Pointer[http.HandlerFunc]
	writes, reads   atomic.Int64
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newRig(t testing.TB, adapterType string) *rig {
	r := &rig{TB: t, subject: subjects[adapterType]}
	if r.provider == nil {
		t.Fatal("add a subject for " + adapterType)
	}
	r.standIn, r.effects = r.provider()
	r.server = httptest.NewServer(r)
	t.Cleanup(r.server.Close)
	configure := func(client *egress.Client) adapters.Operation {
		return must(All(client).Configure(adapterType, jsontext.Value(r.config), secretName))
	}
	host := configure(nil).Profile().Host
	r.Operation = configure(egress.New([]egress.Route{must(egress.ParseRoute(host + "=" + r.server.URL))}, nil, prometheus.NewRegistry()))
	r.call = adapters.Call{
		Input: must(r.Prepare(jsontext.Value(r.input))).Input, Key: "anlyon-key", Tag: "anlyon-key-digest",
		Credentials: adapters.Credentials{secretName: egress.NewCredential(r.secret, []string{host}, []egress.Placement{egress.InHeader})},
	}
	return r
}

func (r *rig) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	script, count := r.onWrite.Load(), &r.writes
	if request.Method == http.MethodGet {
		script, count = r.onRead.Load(), &r.reads
	}
	if count.Add(1); script != nil {
		(*script)(w, request)
	} else {
		r.standIn.ServeHTTP(w, request)
	}
}

func reply(status int, body string) *http.HandlerFunc {
	return new(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
		_, _ = w.Write([]byte(strings.ReplaceAll(body, "No.", "Not with "+r.Header.Get("Authorization"))))
	}))
}

var hangUp = new(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))

// send also checks what must hold of any answer.
func (r *rig) send() adapters.Answer {
	before := r.writes.Load()
	answer := r.Send(r.Context(), r.call)
	if r.writes.Load() > before+1 {
		r.Error("one send wrote twice")
	}
	r.checkFitToStore(answer.Explanation, answer.Reference, answer.Memo)
	if answer.Explanation == "" || len(answer.Reference) > 1000 || answer.Response != nil && strings.Contains(answer.Response.Body, r.secret) {
		r.Errorf("%+v", answer)
	}
	r.call.Memo = answer.Memo
	return answer
}

func (r *rig) readBack(reference string) adapters.Finding {
	return r.look(func() adapters.Finding { return r.ReadBack(r.Context(), r.call, reference) })
}

// search goes on to its end.
func (r *rig) search() (finding adapters.Finding) {
	for range 1000 {
		written := adapters.Span{From: time.Now(), Until: time.Now()}
		if finding = r.look(func() adapters.Finding { return r.Search(r.Context(), r.call, written, finding.Cursor) }); finding.Verdict != adapters.Searching {
			return finding
		}
	}
	r.Fatal("the search does not end")
	return finding
}

func (r *rig) look(ask func() adapters.Finding) adapters.Finding {
	writes, reads := r.writes.Load(), r.reads.Load()
	finding := ask()
	if r.writes.Load() != writes || r.reads.Load() > reads+1 && r.onRead.Load() != hangUp { // Go may repeat a read
		r.Error("a lookup may make one read, and no write")
	}
	r.checkFitToStore(finding.Explanation, finding.Reference, finding.Status, finding.Cursor)
	return finding
}

func (r *rig) checkFitToStore(texts ...string) {
	if all := strings.Join(texts, " "); !text.Storable(all) || strings.Contains(all, r.secret) || strings.Contains(all, r.call.Credentials[secretName].Stub()) {
		r.Errorf("%q cannot be stored, or holds the secret", all)
	}
}

func (r *rig) expect(what string, got, want any) {
	r.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		r.Errorf("%s: got %v, want %v", what, got, want)
	}
}
