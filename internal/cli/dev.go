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
	"anlyond/internal/money"
	"anlyond/internal/server"
	"anlyond/internal/standin"
)

// So that a webhook or a declared action can be tried on this machine.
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
	routes, stopStandIns, err := startStandIns(ctx)
	if err != nil {
		return err
	}
	defer stopStandIns()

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
	s, err := store.newServer(ctx, server.Config{ConnectTo: routes, EgressAllow: loopback, Log: log})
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

func startStandIns(ctx context.Context) (routes []egress.Route, stop func(), err error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, nil, err
	}
	byHost := http.NewServeMux()
	for host, standIn := range map[string]http.Handler{
		"api.resend.com": standin.WithMishaps(&standin.Resend{OnEmail: func(email standin.Email) {
			fmt.Printf("The stand-in for Resend took %q for %q. No real email was sent.\n", email.Subject, email.To)
		}}),
		"api.stripe.com": &standin.Stripe{OnRefund: func(refund standin.Refund) {
			fmt.Printf("The stand-in for Stripe refunded %s of %q. No real money moved.\n", money.Format(refund.Amount, refund.Currency), refund.PaymentIntent)
		}},
		standin.NotesHost: &standin.Notes{OnNote: func(note standin.Note) {
			fmt.Printf("The stand-in at %s added %q to the ticket %q.\n", standin.NotesHost, note.Text, note.Ticket)
		}},
	} {
		route, _ := egress.ParseRoute(host + "=http://" + listener.Addr().String()) // both halves are ours
		routes = append(routes, route)
		byHost.Handle(host+"/", standIn)
	}
	provider := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: byHost}
	go provider.Serve(listener) //nolint:errcheck // it ends when it is closed
	return routes, func() { _ = provider.Close() }, nil
}
