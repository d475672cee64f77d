package server

import (
	"net"
	"net/http"
	"sync"
)

// idleConnections are those that wait for a request. A stopping server closes them, and a client may be writing one
// just then. If it sees a reset, the SDK repeats the request; if it sees an orderly close, it raises.
type idleConnections struct {
	mu       sync.Mutex
	all      map[net.Conn]bool
	stopping bool
}

func (c *idleConnections) track(conn net.Conn, state http.ConnState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case state != http.StateNew && state != http.StateIdle:
		delete(c.all, conn)
	case c.stopping:
		resetOnClose(conn)
	default:
		c.all[conn] = true
	}
}

func (c *idleConnections) stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stopping = true
	for conn := range c.all {
		resetOnClose(conn)
	}
}

func resetOnClose(conn net.Conn) {
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0) // fails only if it is closed already
	}
}
