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

// A data directory with this file is a backup, and is not served until `restored` has run on it.
const backupFile = "is-a-backup"

type backup struct {
	To      string       `arg:"" placeholder:"DIR" help:"A new directory, which becomes a data directory of its own."`
	Storage storageFlags `embed:""`
}

func (c backup) Run(ctx context.Context) error {
	if c.Storage.DatabaseURL != "" || c.Storage.DatabaseURLFile != "" {
		return errors.New("this copies the embedded database, and ANLYON_DATABASE_URL is set: back that one up with pg_dump")
	}
	// The one before an upgrade is made with the new version, and must still suit the old.
	s, err := c.Storage.inspect(ctx)
	if err != nil {
		return err
	}
	defer s.close()
	return localpg.Alone(ctx, s.dataDir, func() error {
		return localpg.Copy(ctx, s.dataDir, s.pool.Config().ConnString(), c.To, func(staging string) error {
			if err := s.copyKeptKey(ctx, staging); err != nil {
				return err
			}
			return localpg.Keep(filepath.Join(staging, backupFile), "Run `anlyond restored` on this directory before you serve it.\n")
		})
	})
}

// copyKeptKey warns if the copy will not start on that alone, as after a rotation to a key that was set by hand.
func (s *storage) copyKeptKey(ctx context.Context, to string) error {
	key, err := os.ReadFile(filepath.Join(s.dataDir, keptKeyFile))
	if err == nil {
		err = localpg.Keep(filepath.Join(to, keptKeyFile), string(key))
	}
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if root, _ := vault.ParseRootKey(string(key)); root != nil {
		if fits, err := root.Fits(ctx, s.pool); fits || err != nil {
			return err
		}
	}
	fmt.Fprintln(os.Stderr, "The database's root key is not in the data directory, so the backup lacks it. Keep ANLYON_ROOT_KEY as that is now.")
	return nil
}

// refuseBackup keeps a server from sending what was waiting then, and may have gone out since.
func (s *storage) refuseBackup() error {
	if _, err := os.Stat(filepath.Join(s.dataDir, backupFile)); s.dataDir != "" && err == nil {
		return fmt.Errorf("%s is a backup, and what it shows as waiting may have been sent since: run `anlyond restored` on it first", s.dataDir)
	}
	return nil
}

func (s *storage) adoptBackup() error {
	if s.refuseBackup() == nil {
		return nil
	}
	return os.Remove(filepath.Join(s.dataDir, backupFile))
}
