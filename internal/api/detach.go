package api

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/go-chi/chi/v5"
)

// A reader who takes nothing for this long is dropped.
const writeTimeout = 30 * time.Second

// detach serves a request that waits on its bare connection, which then closes. net/http would keep
// its buffers and a deep stack for all that time, which is three times the memory.
func (a *API) detach(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc, done func()) {
	a.load.detached.Add(1) // while net/http's shutdown still waits for this request
	header := w.Header().Clone()
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		defer a.load.detached.Done()
		defer done()
		WriteError(w, r, err)
		return
	}
	x := exchangeOf(r.Context()).handOver()
	ctx, hangUp := context.WithCancel(context.Background())
	ctx = context.WithValue(context.WithValue(ctx, exchangeKey{}, x), chi.RouteCtxKey, chi.RouteContext(r.Context()).Clone())
	bare := (&http.Request{Method: r.Method, URL: r.URL, Header: r.Header, Body: http.NoBody}).WithContext(ctx)
	go func() {
		defer hangUp()
		for unasked := make([]byte, 1); ; {
			if _, err := conn.Read(unasked); err != nil {
				return
			}
		}
	}()
	go func() {
		defer a.load.detached.Done()
		defer done()
		defer conn.Close()
		x.serve(serve, &bareWriter{conn: conn, header: header}, bare)
	}()
}

// Drain waits for the detached requests, which answer once the server is stopping. No new ones may be coming.
func (a *API) Drain(ctx context.Context) {
	ctx, drained := context.WithCancel(ctx)
	go func() {
		a.load.detached.Wait()
		drained()
	}()
	<-ctx.Done()
}

// A bareWriter sends each write at once. An answer in JSON comes in one.
//
// A stream has no chunks, so a server that dies just ends it. The SDK resumes after that, and raises on a broken chunk.
type bareWriter struct {
	conn   net.Conn
	header http.Header
	status int
	begun  bool
}

func (w *bareWriter) Header() http.Header    { return w.header }
func (w *bareWriter) WriteHeader(status int) { w.status = cmp.Or(w.status, status) }
func (w *bareWriter) Status() int            { return w.status }

func (w *bareWriter) Write(body []byte) (int, error) {
	var head bytes.Buffer
	if w.WriteHeader(http.StatusOK); !w.begun {
		if w.header.Get("Content-Type") == "application/json" {
			w.header.Set("Content-Length", strconv.Itoa(len(body)))
		}
		fmt.Fprintf(&head, "HTTP/1.1 %d %s\r\nDate: %s\r\nConnection: close\r\n", w.status, http.StatusText(w.status), time.Now().UTC().Format(http.TimeFormat))
		_ = w.header.Write(&head) // a buffer does not fail
		head.WriteString("\r\n")
		clear(w.header)
		w.begun = true
	}
	if err := w.conn.SetWriteDeadline(time.Now().Add(writeTimeout)); err != nil {
		return 0, err
	}
	if _, err := (&net.Buffers{head.Bytes(), body}).WriteTo(w.conn); err != nil {
		return 0, err
	}
	return len(body), nil
}
