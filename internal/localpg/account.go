package localpg

import (
	"errors"
	"fmt"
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
