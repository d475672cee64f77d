package localpg

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

// Keep replaces a private file of the data directory, whole or not at all. Once it returns, that survives a power cut.
func Keep(path, content string) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o600))
	if err != nil {
		return err
	}
	defer file.Cleanup() //nolint:errcheck // it does nothing once the file is in place
	if _, err := file.WriteString(content); err != nil {
		return err
	}
	// Root must leave it readable to a server that runs as someone else.
	present, _ := os.Stat(path)
	dir, _ := os.Stat(filepath.Dir(path))
	if info := cmp.Or(present, dir); info != nil && os.Geteuid() == 0 {
		owner := info.Sys().(*syscall.Stat_t)
		if err := file.Chown(int(owner.Uid), int(owner.Gid)); err != nil {
			return err
		}
	}
	if err := file.CloseAtomicallyReplace(); err != nil {
		return err
	}
	return syncDir(filepath.Dir(path))
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// Alone runs work once no other process is rotating or copying the data directory's root key.
func Alone(ctx context.Context, dir string, work func() error) error {
	// On the directory itself, so that no lock file of root's is left to shut its owner out.
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return err
	}
	return errors.Join(work(), lock.Close())
}
