package tests

import (
	"bytes"
	"net"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A cable carries the server's database connections, and can be cut.
type cable struct {
	url string
	mu  sync.Mutex
	// While down, connections are dropped as they come.
	down  bool
	conns []net.Conn
	// target is Postgres's address.
	target   atomic.Pointer[string]
	spoiling atomic.Pointer[spoiling]
}

// A spoiling is the fault that the first write to hold its marker meets.
type spoiling struct {
	marker, fault string
	before        func()
}

// The ways that a write can go wrong.
const (
	cutBefore = "cut before it is delivered"
	cutAfter  = "cut before its answer is delivered"
	stalled   = "half delivered, and then silence"
	late      = "cut, and delivered a little later all the same"
	intact    = "delivered"
)

func (c *cable) spoil(marker, fault string) { c.spoilAnd(marker, fault, func() {}) }

// spoilAnd calls before while the write is held up.
func (c *cable) spoilAnd(marker, fault string, before func()) {
	c.spoiling.Store(&spoiling{marker, fault, before})
}

func newCable(t *testing.T, dbURL string) *cable {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	target, _ := url.Parse(dbURL)
	c := &cable{url: strings.Replace(dbURL, target.Host, listener.Addr().String(), 1)}
	c.target.Store(&target.Host)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go c.carry(conn, *c.target.Load())
		}
	}()
	return c
}

func (c *cable) carry(server net.Conn, address string) {
	defer server.Close()
	c.mu.Lock()
	down := c.down
	c.conns = append(c.conns, server)
	c.mu.Unlock()
	database, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer database.Close()
	var muted atomic.Bool
	answered := make(chan struct{})
	go func() {
		defer server.Close()
		defer close(answered)
		const transactionOver = "Z\x00\x00\x00\x05I" // Postgres's ReadyForQuery, idle
		for buffer := make([]byte, 64<<10); ; {
			n, err := database.Read(buffer)
			if err != nil || muted.Load() && bytes.HasSuffix(buffer[:n], []byte(transactionOver)) {
				return
			}
			if !muted.Load() {
				_, _ = server.Write(buffer[:n])
			}
		}
	}()
	for buffer := make([]byte, 1<<20); !down; {
		n, err := server.Read(buffer)
		if err != nil {
			return
		}
		spoiled := c.spoiling.Load()
		hit := spoiled != nil && bytes.Contains(buffer[:n], []byte(spoiled.marker)) && c.spoiling.CompareAndSwap(spoiled, nil)
		if hit {
			spoiled.before()
		}
		if !hit || spoiled.fault == intact {
			_, _ = database.Write(buffer[:n])
			continue
		}
		// The server hears nothing until Postgres is done. Cut sooner, and pgx would cancel the commit.
		muted.Store(true)
		switch spoiled.fault {
		case cutAfter:
			_, _ = database.Write(buffer[:n])
			<-answered
		case late:
			server.Close()
			time.Sleep(100 * time.Millisecond)
			_, _ = database.Write(buffer[:n])
			<-answered
		case stalled:
			_, _ = database.Write(buffer[:n-100])
			<-answered
		}
		return
	}
}

func (c *cable) setDown(down bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.down = down; down {
		for _, conn := range c.conns {
			conn.Close()
		}
	}
}

func cabledWorld(t *testing.T) (*world, *cable) {
	w := emptyWorld(t, "migrated")
	c := newCable(t, w.dbURL)
	return w.populate("ANLYON_DATABASE_URL=" + c.url), c
}
