package standin

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
)

// WithMishaps lets anyone try out doubt. The first send of an email that names
// lost-answer@ is taken and answered with a 500; one that names lost-send@ gets
// the 500 and is not taken.
func WithMishaps(provider http.Handler) http.Handler {
	var tried sync.Map // by idempotency key
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // the provider refuses one that is cut short
		r.Body = io.NopCloser(bytes.NewReader(body))
		_, again := tried.LoadOrStore(r.Header.Get("Idempotency-Key"), true)
		switch {
		case !again && bytes.Contains(body, []byte(`"lost-answer@`)):
			provider.ServeHTTP(httptest.NewRecorder(), r)
			w.WriteHeader(http.StatusInternalServerError)
		case !again && bytes.Contains(body, []byte(`"lost-send@`)):
			w.WriteHeader(http.StatusInternalServerError)
		default:
			provider.ServeHTTP(w, r)
		}
	})
}
