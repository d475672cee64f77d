package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"anlyond/internal/localpg"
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
	s, err := c.Storage.openExisting(ctx)
	if err != nil {
		return err
	}
	defer s.close()
	return localpg.Alone(ctx, s.dataDir, func() error {
		return localpg.Copy(ctx, s.dataDir, s.pool.Config().ConnString(), c.To, func(staging string) error {
			switch key, err := os.ReadFile(filepath.Join(s.dataDir, keptKeyFile)); {
			case errors.Is(err, os.ErrNotExist):
				fmt.Fprintln(os.Stderr, "The data directory has no root key, so the backup has none. It needs ANLYON_ROOT_KEY as that is now.")
			case err != nil:
				return err
			default:
				if err := localpg.Keep(filepath.Join(staging, keptKeyFile), string(key)); err != nil {
					return err
				}
			}
			return localpg.Keep(filepath.Join(staging, backupFile), "Run `anlyond restored` on this directory before you serve it.\n")
		})
	})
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
