package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"anlyond/internal/vault"
)

type rootKeyFlags struct {
	RootKey     string `env:"ANLYON_ROOT_KEY" placeholder:"BASE64" help:"32 bytes that seal the secrets. Required with a database URL."`
	RootKeyFile string `env:"ANLYON_ROOT_KEY_FILE" placeholder:"FILE" help:"A file that holds the root key."`
}

// parse returns nil if no key is set.
func (f rootKeyFlags) parse() (*vault.RootKey, error) {
	encoded, err := secretSetting("ANLYON_ROOT_KEY", f.RootKey, f.RootKeyFile)
	if err != nil || encoded == "" {
		return nil, err
	}
	return vault.ParseRootKey(encoded)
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
