package localpg

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// serverAccount returns who must run Postgres, which refuses to be root. It is nil for anyone else.
func serverAccount() (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	for _, name := range []string{"postgres", "nobody"} {
		account, err := user.Lookup(name)
		if err != nil {
			continue
		}
		uid, uidErr := strconv.ParseUint(account.Uid, 10, 32)
		gid, gidErr := strconv.ParseUint(account.Gid, 10, 32)
		return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(uidErr, gidErr)
	}
	return nil, errors.New("Postgres will not run as root, and there is no account named postgres or nobody: run as another user, or set ANLYON_DATABASE_URL")
}

// handOver gives the account a cluster that root has copied. The top goes last, so an interrupted one is done again.
func (s *Server) handOver(cluster string) error {
	info, err := os.Stat(cluster)
	if err != nil || s.account == nil || info.Sys().(*syscall.Stat_t).Uid != 0 {
		return err
	}
	// The walk stays within the cluster, whatever links it holds.
	root, err := os.OpenRoot(cluster)
	if err != nil {
		return err
	}
	defer root.Close()
	uid, gid := int(s.account.Uid), int(s.account.Gid)
	if err := fs.WalkDir(root.FS(), ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		return root.Lchown(path, uid, gid)
	}); err != nil {
		return err
	}
	return os.Chown(cluster, uid, gid)
}

// openWay lets the account pass through dir, and checks that it can get that far.
func openWay(dir string, account *syscall.Credential) error {
	for parent := filepath.Dir(dir); parent != filepath.Dir(parent); parent = filepath.Dir(parent) {
		info, err := os.Stat(parent)
		if err != nil {
			return err
		}
		if info.Mode()&0o001 == 0 && info.Sys().(*syscall.Stat_t).Uid != account.Uid {
			return fmt.Errorf("Postgres will not run as root, and its own account cannot enter %s: "+
				"set ANLYON_DATA_DIR to a place outside it, such as /var/lib/anlyond", parent)
		}
	}
	info, err := os.Stat(dir)
	if err != nil {
		return err
	}
	return os.Chmod(dir, info.Mode()|0o001)
}
