package server

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"syscall"
	"testing"
	"time"
)

// keptAlive returns a connection to a watched server, and a function that makes one request on it and reports whether it was told to close.
func keptAlive(t *testing.T) (*httptest.Server, *connections, net.Conn, func() bool) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	watched := watchConnections(server.Config)
	server.Start()
	t.Cleanup(server.Close)
	conn, err := net.Dial("tcp", server.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return server, watched, conn, func() bool {
		_, _ = io.WriteString(conn, "HEAD / HTTP/1.1\r\nHost: a\r\n\r\n")
		response, err := http.ReadResponse(bufio.NewReader(conn), &http.Request{Method: http.MethodHead})
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		return response.Close
	}
}

func TestAConnectionInUseIsToldToCloseAndNeverCut(t *testing.T) {
	server, watched, _, closes := keptAlive(t)
	if closes() {
		t.Fatal("it was not kept alive")
	}
	stopped := make(chan error)
	go func() {
		watched.part(t.Context(), time.Hour)
		stopped <- server.Config.Shutdown(t.Context())
	}()
	for !closes() {
		continue
	}
	if err := <-stopped; err != nil {
		t.Error(err)
	}
}

func TestAnUnusedConnectionIsReset(t *testing.T) {
	server, watched, conn, ask := keptAlive(t)
	ask()
	watched.part(t.Context(), 20*time.Millisecond)
	if err := server.Config.Shutdown(t.Context()); err != nil {
		t.Fatal(err)
	}
	if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, syscall.ECONNRESET) {
		t.Error(err)
	}
}
