package cli

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"time"

	"github.com/rs/zerolog"

	"anlyond/internal/egress"
	"anlyond/internal/server"
	"anlyond/internal/standin"
)

// So that a webhook can be tried on this machine.
var loopback = []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8"), netip.MustParsePrefix("::1/128")}

type dev struct {
	Listen string `env:"ANLYON_LISTEN" default:"${listen}" help:"The API's address, on loopback."`
}

func (c dev) Run(ctx context.Context) error {
	listener, err := listen(ctx, "ANLYON_LISTEN", c.Listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		return fmt.Errorf("dev listens on loopback only, and %s is not: use 127.0.0.1, or run `anlyond serve`", c.Listen)
	}
	route, stopStandIn, err := startStandIn(ctx)
	if err != nil {
		return err
	}
	defer stopStandIn()

	dataDir, err := os.MkdirTemp("", "anlyond-dev-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dataDir)
	store, err := storageFlags{DataDir: dataDir}.open(ctx, alone)
	if err != nil {
		return err
	}
	defer store.close()

	log := zerolog.New(zerolog.ConsoleWriter{Out: os.Stderr, NoColor: true}).Level(zerolog.WarnLevel).With().Timestamp().Logger()
	s, err := store.newServer(ctx, server.Config{ConnectTo: []egress.Route{route}, EgressAllow: loopback, Log: log})
	if err != nil {
		return err
	}
	sample, err := seed(ctx, s.API)
	if err != nil {
		return err
	}
	sample.URL, sample.DataDir = "http://"+listener.Addr().String(), dataDir
	if err := welcome.Execute(os.Stdout, sample); err != nil {
		return err
	}
	return store.run(ctx, s, listener, nil)
}

func startStandIn(ctx context.Context) (route egress.Route, stop func(), err error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return route, nil, err
	}
	provider := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: standin.WithMishaps(&standin.Resend{OnEmail: func(email standin.Email) {
		fmt.Printf("The stand-in for Resend took %q for %q. No real email was sent.\n", email.Subject, email.To)
	}})}
	go provider.Serve(listener) //nolint:errcheck // it ends when it is closed
	route, err = egress.ParseRoute("api.resend.com=http://" + listener.Addr().String())
	return route, func() { _ = provider.Close() }, err
}
