package server

import (
	"context"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// connections ends a stopping server's kept-alive connections without failing a request. A client may be writing one just as
// its connection is closed, and the SDK may then raise. So one that is in use is told to close in an answer. Only one
// that stays unused is cut, and with a reset, which the SDK repeats a request after unless it comes in mid-write.
type connections struct {
	parting atomic.Bool

	mu      sync.Mutex
	all     map[net.Conn]usage
	cutting bool
}

// usage is a connection's state, and since when it has had it.
type usage struct {
	state http.ConnState
	since time.Time
}

func watchConnections(web *http.Server) *connections {
	c, next := &connections{all: map[net.Conn]usage{}}, web.Handler
	web.ConnState = c.track
	web.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if c.parting.Load() {
			w.Header().Set("Connection", "close")
		}
		next.ServeHTTP(w, r)
	})
	return c
}

func (c *connections) track(conn net.Conn, state http.ConnState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case state == http.StateClosed || state == http.StateHijacked:
		delete(c.all, conn)
	case !c.cutting:
		c.all[conn] = usage{state, time.Now()}
	case state != http.StateActive:
		resetOnClose(conn)
	}
}

// part returns once no connection has begun or ended a request within lull, or after four times that. The server may then shut down.
func (c *connections) part(ctx context.Context, lull time.Duration) {
	c.parting.Store(true)
	ctx, cancel := context.WithTimeout(ctx, 4*lull)
	defer cancel()
	for !c.cutIfUnused(lull, ctx.Err() != nil) {
		time.Sleep(10 * time.Millisecond)
	}
}

func (c *connections) cutIfUnused(lull time.Duration, anyway bool) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, used := range c.all {
		if !anyway && time.Since(used.since) < lull {
			return false
		}
	}
	c.cutting = true
	for conn, used := range c.all {
		if used.state != http.StateActive {
			resetOnClose(conn)
		}
	}
	return true
}

func resetOnClose(conn net.Conn) {
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0) // fails only if it is closed already
	}
}
