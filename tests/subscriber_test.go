package tests

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// A subscriber is a webhook endpoint that keeps what it is sent.
type subscriber struct {
	w                 *world
	url, path, secret string
	script            atomic.Pointer[http.HandlerFunc]

	mu    sync.Mutex
	calls []webhook
}

type webhook struct {
	header http.Header
	body   string
	at     time.Time
}

func (h webhook) text(path string) string { return gjson.Get(h.body, path).String() }

func newEndpoint(t testing.TB, handler http.Handler) (url string) {
	server := httptest.NewServer(handler)
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	return server.URL
}

func (w *world) subscribe(fields object) *subscriber {
	w.t.Helper()
	s := &subscriber{w: w}
	s.url = newEndpoint(w.t, s) + "/hooks"
	created := w.operator.post("/events/topics/anlyon/subscriptions", merge(object{"url": s.url}, fields)).is(201)
	s.path, s.secret = "/events/subscriptions/"+created.text("id"), created.text("secret")
	return s
}

func (s *subscriber) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	script := s.script.Load()
	s.mu.Lock()
	s.calls = append(s.calls, webhook{r.Header, string(body), time.Now()})
	s.mu.Unlock()
	if script != nil && *script != nil {
		(*script)(w, r)
	}
}

// answers replaces the subscriber's 200. Nil restores it.
func (s *subscriber) answers(script http.HandlerFunc) *subscriber {
	s.script.Store(&script)
	return s
}

func (s *subscriber) heard() []webhook {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

func (s *subscriber) await(calls int) []webhook {
	s.w.t.Helper()
	eventually(s.w.t, "webhooks", func() bool { return len(s.heard()) >= calls })
	return s.heard()
}

func (w *world) deadLetters(count int) (page answer) {
	w.t.Helper()
	eventually(w.t, "dead letters", func() bool {
		page = w.operator.get("/dlq")
		return page.total() == count
	})
	return page
}

// events returns the types of one invocation's action events, oldest first.
func (w *world) events(id string) string {
	w.t.Helper()
	var types []string
	for _, event := range slices.Backward(gjson.Get(w.operator.get("/events?limit=100").body, "data").Array()) {
		if action, ok := strings.CutPrefix(event.Get("type").String(), "action."); ok && event.Get("data.invocationId").String() == id {
			types = append(types, action)
		}
	}
	return strings.Join(types, " ")
}

func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
