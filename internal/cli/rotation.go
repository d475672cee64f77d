package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"anlyond/internal/journal"
	"anlyond/internal/localpg"
	"anlyond/internal/vault"
	"anlyond/internal/webhooks"
)

type rootKeyCommands struct {
	Rotate rotateRootKey `cmd:"" help:"Seal every secret under a new root key, while the servers run."`
}

type rotateRootKey struct {
	Storage storageFlags `embed:""`
	rootKeyFlags
	// The default outlasts the silence after which a replica counts as dead.
	Wait time.Duration `default:"15s" help:"How long to wait for every replica to hold the new key."`
}

func (c rotateRootKey) Run(ctx context.Context) error {
	given, err := c.parse()
	if err != nil {
		return err
	}
	s, err := c.Storage.openExisting(ctx)
	if err != nil {
		return err
	}
	defer s.close()
	switch claimed, err := vault.HasRootKey(ctx, s.pool); {
	case err != nil:
		return err
	case !claimed:
		return errors.New("this database has no root key yet: the first `anlyond serve` gives it one")
	case given == nil && s.dataDir == "":
		return errors.New("ANLYON_ROOT_KEY is not set: set it to the new key and the old one, as NEW,OLD")
	case given == nil:
		return localpg.Alone(ctx, s.dataDir, func() error { return c.rotateKept(ctx, s) })
	}
	rotation, err := c.rotate(ctx, s, given)
	switch {
	case err != nil:
		return err
	case rotation.Already:
		fmt.Fprintln(os.Stderr, "That is the first key in ANLYON_ROOT_KEY, and nothing was changed. To rotate, put a new key before it, as NEW,OLD.")
	default:
		fmt.Fprintln(os.Stderr, "Now take the old key out of ANLYON_ROOT_KEY. Keep it for as long as you keep backups from before now.")
	}
	return nil
}

// rotateKept has both keys in the file from before the database needs the new one until after it needs the old.
func (c rotateRootKey) rotateKept(ctx context.Context, s *storage) error {
	root, err := s.keptRootKey(ctx)
	if err != nil {
		return err
	}
	before, err := vault.Open(ctx, s.pool, root)
	if err != nil {
		return err
	}
	path, retiredPath := s.keptKeyFlags().RootKeyFile, filepath.Join(s.dataDir, retiredKeysFile)
	setting, err := secretSetting("ANLYON_ROOT_KEY", "", path)
	if err != nil {
		return err
	}
	keys := vault.SplitRootKey(setting)
	interrupted := len(keys) > 1
	if !interrupted {
		keys = slices.Insert(keys, 0, vault.GenerateRootKey())
	}
	if err := keepKeys(path, keys); err != nil {
		return err
	}
	both, err := s.keptRootKey(ctx)
	if err != nil {
		return err
	}
	if _, err := c.rotate(ctx, s, both); err != nil {
		// The server that is behind may be too old to start on two keys. The new one goes only if the database is seen not to need it.
		if _, behind := errors.AsType[*vault.BehindError](err); behind && !interrupted && before.CheckRootKey(ctx, s.pool) == nil {
			return errors.Join(err, keepKeys(path, keys[1:]))
		}
		return err
	}
	retired, err := os.ReadFile(retiredPath)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if err := keepKeys(retiredPath, slices.Compact(slices.Concat(keys[1:], vault.SplitRootKey(string(retired))))); err != nil {
		return err
	}
	if err := keepKeys(path, keys[:1]); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "The new key is in %s. The old one is in %s, for dumps from before now: delete that file if you have none.\n", path, retiredPath)
	return nil
}

func keepKeys(path string, keys []string) error {
	return localpg.Keep(path, strings.Join(keys, "\n")+"\n")
}

func (c rotateRootKey) rotate(ctx context.Context, s *storage, root *vault.RootKey) (*vault.Rotation, error) {
	secrets, err := vault.Open(ctx, s.pool, root)
	if err != nil {
		return nil, fmt.Errorf("%w\nA rotation needs that key too, after the new one: NEW,OLD", err)
	}
	for deadline := time.Now().Add(c.Wait); ; time.Sleep(100 * time.Millisecond) {
		rotation, err := secrets.Rotate(ctx, journal.CommandLine, webhooks.ResealSigningSecrets)
		switch _, behind := errors.AsType[*vault.BehindError](err); {
		case behind && time.Now().Before(deadline):
			continue
		case behind:
			return nil, fmt.Errorf("%w\nUpgrade any that is of an older version, give each both keys, as NEW,OLD in ANLYON_ROOT_KEY, and run this again. Each logs its id as it starts", err)
		case err != nil:
			return nil, fmt.Errorf("%w\nIt did not finish: keep both keys, and run it again", err)
		}
		for _, name := range rotation.Broken {
			fmt.Fprintf(os.Stderr, "%s opens with none of the keys, and was left as it is: store it again.\n", name)
		}
		_, err = fmt.Printf("Resealed %d. Every secret is under the root key %s.\n", rotation.Resealed, rotation.KeyID)
		return rotation, err
	}
}
