package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2"
	"github.com/rs/zerolog"

	"anlyond/internal/egress"
	"anlyond/internal/server"
	"anlyond/internal/vault"
)

type serve struct {
	Storage       storageFlags `embed:""`
	Listen        string       `env:"ANLYON_LISTEN" default:"${listen}" help:"The API's address."`
	MetricsListen string       `env:"ANLYON_METRICS_LISTEN" placeholder:"ADDRESS" help:"The address for Prometheus. Off by default."`
	PublicURL     string       `env:"ANLYON_PUBLIC_URL" placeholder:"URL" help:"Where people reach the server. By default, as their browser says."`
	RootKey       string       `env:"ANLYON_ROOT_KEY" placeholder:"BASE64" help:"32 bytes that seal the secrets. Required with a database URL."`
	RootKeyFile   string       `env:"ANLYON_ROOT_KEY_FILE" placeholder:"FILE" help:"A file that holds the root key."`
	ConnectTo     []string     `env:"ANLYON_CONNECT_TO" placeholder:"HOST=URL" help:"Send a host's calls to a stand-in or proxy."`
	EgressAllow   []string     `env:"ANLYON_EGRESS_ALLOW" placeholder:"CIDR" help:"Private networks that calls may reach."`
	LogLevel      string       `env:"ANLYON_LOG_LEVEL" default:"info" enum:"info,warn,error" help:"One of: ${enum}."`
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
		if config.PublicURL, err = publicURL(c.PublicURL); err != nil {
			return config, err
		}
	}
	for _, text := range entries(c.ConnectTo) {
		route, err := egress.ParseRoute(text)
		if err != nil {
			return config, fmt.Errorf("ANLYON_CONNECT_TO: %w", err)
		}
		config.ConnectTo = append(config.ConnectTo, route)
	}
	for _, text := range entries(c.EgressAllow) {
		network, err := netip.ParsePrefix(text)
		if err != nil {
			return config, fmt.Errorf("ANLYON_EGRESS_ALLOW: %q is not a network: write it as 10.1.0.0/16, or 10.1.2.3/32 for one address", text)
		}
		config.EgressAllow = append(config.EgressAllow, network)
	}
	encoded, err := secretSetting("ANLYON_ROOT_KEY", c.RootKey, c.RootKeyFile)
	if err == nil && encoded != "" {
		config.RootKey, err = vault.ParseRootKey(encoded)
	}
	return config, err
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
	if config.RootKey == nil {
		if config.RootKey, err = s.keptRootKey(ctx); err != nil {
			return nil, err
		}
	}
	return server.New(ctx, config)
}

// keptRootKey returns the key in the data directory, and makes it the first time.
func (s *storage) keptRootKey(ctx context.Context) (*vault.RootKey, error) {
	if s.dataDir == "" {
		return nil, errors.New("ANLYON_ROOT_KEY is not set: make one with `openssl rand -base64 32`, and keep it, as the secrets cannot be read without it")
	}
	path := filepath.Join(s.dataDir, "root-key")
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		switch claimed, err := vault.HasRootKey(ctx, s.pool); {
		case err != nil:
			return nil, err
		case claimed:
			return nil, fmt.Errorf("this database has a root key, and %s is missing: put it back, or set ANLYON_ROOT_KEY", path)
		}
		if err := renameio.WriteFile(path, []byte(vault.GenerateRootKey()+"\n"), 0o600); err != nil {
			return nil, err
		}
	}
	encoded, err := secretSetting("ANLYON_ROOT_KEY", "", path)
	if err != nil {
		return nil, err
	}
	return vault.ParseRootKey(encoded)
}

// run serves until ctx ends. If the embedded database dies, so does anlyond, so
// that whatever restarts one restarts both.
func (s *storage) run(ctx context.Context, service *server.Server, listener, metricsListener net.Listener) error {
	if s.embedded == nil {
		return service.Run(ctx, listener, metricsListener)
	}
	serving, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		<-s.embedded.Exited()
		stop()
	}()
	err := service.Run(serving, listener, metricsListener)
	select {
	case <-s.embedded.Exited():
		return fmt.Errorf("the embedded database stopped: see %s", filepath.Join(s.dataDir, "postgres.log"))
	default:
		return err
	}
}
