package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"anlyond/internal/localpg"
	"anlyond/internal/vault"
)

// The data directory's root key, and those that it has had.
const keptKeyFile, retiredKeysFile = "root-key", "root-key.retired"

var errNoRootKey = errors.New("ANLYON_ROOT_KEY is not set: make one with `openssl rand -base64 32`, and keep it, as the secrets cannot be read without it")

type rootKeyFlags struct {
	RootKey     string `env:"ANLYON_ROOT_KEY" placeholder:"BASE64" help:"32 bytes that seal the secrets; NEW,OLD around a rotation. Required with a database URL."`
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

// reread returns nil unless the key comes from a file that can be read again, which a pipe cannot.
func (f rootKeyFlags) reread() (*vault.RootKey, error) {
	if info, _ := os.Stat(f.RootKeyFile); info == nil || !info.Mode().IsRegular() {
		return nil, nil
	}
	return f.parse()
}

func (s *storage) keptKeyFlags() rootKeyFlags {
	return rootKeyFlags{RootKeyFile: filepath.Join(s.dataDir, keptKeyFile)}
}

// keptRootKey returns the key in the data directory, and makes it the first time.
func (s *storage) keptRootKey(ctx context.Context) (*vault.RootKey, error) {
	if s.dataDir == "" {
		return nil, errNoRootKey
	}
	kept := s.keptKeyFlags()
	if _, err := os.Stat(kept.RootKeyFile); errors.Is(err, os.ErrNotExist) {
		switch claimed, err := vault.HasRootKey(ctx, s.pool); {
		case err != nil:
			return nil, err
		case claimed:
			return nil, fmt.Errorf("this database has a root key, and %s is missing: put it back, or set ANLYON_ROOT_KEY", kept.RootKeyFile)
		}
		if err := localpg.Keep(kept.RootKeyFile, vault.GenerateRootKey()+"\n"); err != nil {
			return nil, err
		}
	}
	return kept.parse()
}
