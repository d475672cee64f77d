package localpg

import (
	"cmp"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestANewFileIsPrivateToTheDirectorysOwnerEvenIfRootKeepsIt(t *testing.T) {
	const someoneElse = 65534
	dir, owner := t.TempDir(), cmp.Or(os.Geteuid(), someoneElse)
	path := filepath.Join(dir, "root-key.retired")
	if err := cmp.Or(os.Chown(dir, owner, -1), Keep(path, "key")); err != nil {
		t.Fatal(err)
	}
	info, err := os.Stat(path)
	if err != nil {
		t.Fatal(err)
	}
	if uid := int(info.Sys().(*syscall.Stat_t).Uid); uid != owner || info.Mode() != 0o600 {
		t.Errorf("it has mode %v, and belongs to %d and not to %d", info.Mode(), uid, owner)
	}
}
