package cli

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"anlyond/internal/erasure"
	"anlyond/internal/server"
	"anlyond/internal/text"
)

type serve struct {
	Storage       storageFlags `embed:""`
	Listen        string       `env:"ANLYON_LISTEN" default:"${listen}" help:"The API's address."`
	MetricsListen string       `env:"ANLYON_METRICS_LISTEN" placeholder:"ADDRESS" help:"The address for Prometheus. Off by default."`
	PublicURL     string       `env:"ANLYON_PUBLIC_URL" placeholder:"URL" help:"Where people reach the server. By default, as their browser says."`
	rootKeyFlags
	egressFlags
	EraseAfter string `env:"ANLYON_ERASE_AFTER" placeholder:"SPAN" help:"Erase the contents of what ended this long ago, such as 90d. Off by default."`
	LogLevel   string `env:"ANLYON_LOG_LEVEL" default:"info" enum:"info,warn,error" help:"One of: ${enum}."`
}

func (c serve) Run(ctx context.Context) error {
	config, err := c.config()
	if err != nil {
		return err
	}
	// Listening comes first, since a busy port is the quickest mistake to report.
	listener, err := listen(ctx, "ANLYON_LISTEN", c.Listen)
	if err != nil {
		return err
	}
	var metricsListener net.Listener
	if c.MetricsListen != "" {
		if metricsListener, err = listen(ctx, "ANLYON_METRICS_LISTEN", c.MetricsListen); err != nil {
			return err
		}
	}
	store, err := c.Storage.open(ctx, alone)
	if err != nil {
		return err
	}
	defer store.close()
	s, err := store.newServer(ctx, config)
	if err != nil {
		return err
	}
	return store.run(ctx, s, listener, metricsListener)
}

func (c serve) config() (config server.Config, err error) {
	level, err := zerolog.ParseLevel(c.LogLevel)
	if err != nil {
		return config, err
	}
	zerolog.TimeFieldFormat = time.RFC3339Nano
	config.Log = zerolog.New(os.Stderr).Level(level).With().Timestamp().Logger()
	if c.PublicURL != "" {
		if config.PublicURL, err = baseURL("ANLYON_PUBLIC_URL", c.PublicURL); err != nil {
			return config, err
		}
	}
	if config.ConnectTo, config.EgressAllow, err = c.egressFlags.parse(); err != nil {
		return config, err
	}
	if config.EraseAfter, err = eraseAfter(strings.TrimSpace(c.EraseAfter)); err != nil {
		return config, fmt.Errorf("ANLYON_ERASE_AFTER: %w", err)
	}
	config.RereadRootKey, config.Lull = c.reread, 500*time.Millisecond
	config.RootKey, err = c.rootKeyFlags.parse()
	return config, err
}

// eraseAfter refuses a short span, such as 6m for six months, since erasure cannot be undone.
func eraseAfter(typed string) (time.Duration, error) {
	if typed == "" {
		return 0, nil
	}
	span, err := text.ParseSpan(typed)
	if err == nil && span < erasure.Shortest {
		return 0, fmt.Errorf("%q is too short: give %s or more, or leave it unset to erase nothing", typed, text.FormatSpan(erasure.Shortest))
	}
	return span, err
}

// entries tidies a comma-separated list as people type it.
func entries(list []string) []string {
	var tidy []string
	for _, entry := range list {
		if entry = strings.TrimSpace(entry); entry != "" {
			tidy = append(tidy, entry)
		}
	}
	return tidy
}

func listen(ctx context.Context, setting, address string) (net.Listener, error) {
	// An empty address would mean every interface, and a port that nobody chose.
	if _, _, err := net.SplitHostPort(address); err != nil {
		return nil, fmt.Errorf("%s: %q is not an address: write it as 127.0.0.1:4000", setting, address)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w: set %s to another address", err, setting)
	}
	return listener, nil
}

func (s *storage) newServer(ctx context.Context, config server.Config) (_ *server.Server, err error) {
	config.Pool, config.DirectPool = s.pool, s.directPool
	config.GiveUp = func(reason error) {
		select {
		case s.givenUp <- reason:
		default:
		}
	}
	if config.RootKey == nil {
		if config.RootKey, err = s.keptRootKey(ctx); err != nil {
			return nil, err
		}
		config.RereadRootKey = s.keptKeyFlags().reread
	}
	service, err := server.New(ctx, config)
	if err != nil {
		return nil, err
	}
	return service, service.Enlist(ctx)
}

// run serves until ctx ends, or the server gives up. If the embedded database dies, so
// does anlyond, so that whatever restarts one restarts both.
func (s *storage) run(ctx context.Context, service *server.Server, listener, metricsListener net.Listener) error {
	var exited <-chan struct{}
	if s.embedded != nil {
		exited = s.embedded.Exited()
	}
	serving, stop := context.WithCancel(ctx)
	defer stop()
	failure := make(chan error, 1)
	go func() {
		defer stop()
		select {
		case <-exited:
			failure <- fmt.Errorf("the embedded database stopped: see %s", filepath.Join(s.dataDir, "postgres.log"))
		case reason := <-s.givenUp:
			failure <- reason
		}
	}()
	err := service.Run(serving, listener, metricsListener)
	select {
	case reason := <-failure:
		return reason
	default:
		return err
	}
}
