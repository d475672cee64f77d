package vault

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"anlyond/internal/adapters"
	"anlyond/internal/db"
	"anlyond/internal/egress"
	"anlyond/internal/problem"
)

// Recording every use would add a write to every send.
const lastUsedResolution = time.Minute

// A Keyring is one environment's secrets as one transaction read them. It
// serves one goroutine at a time.
type Keyring struct {
	vault       *Vault
	environment uuid.UUID
	secrets     map[string]*sealed
}

type sealed struct {
	Secret
	Ciphertext []byte
	// KeptMark is empty unless the value is older than the key that it is sealed under.
	KeptMark string
	opened   *egress.Credential
	mark     string
}

const selectSealed = `SELECT ciphertext, coalesce(mark, '') AS kept_mark, ` + columns + ` FROM secrets WHERE environment_id = $1`

// markOf stays the same through a rotation, so that an attempt from before it can be replayed.
func (s *sealed) markOf(environment uuid.UUID, value string, openedBy *key) string {
	return cmp.Or(s.KeptMark, openedBy.mark(environment, value))
}

// Load queues a read of the environment's secrets.
func (v *Vault) Load(tx *db.Tx, environment uuid.UUID) *Keyring {
	k := &Keyring{vault: v, environment: environment, secrets: map[string]*sealed{}}
	db.QueueRead(tx, func(s *sealed) { k.secrets[s.Name] = s }, selectSealed, environment)
	v.requireRootKey(tx)
	return k
}

// Keyring reads the environment's secrets.
func (v *Vault) Keyring(ctx context.Context, environment uuid.UUID) (k *Keyring, err error) {
	err = db.InTx(ctx, v.pool, func(_ context.Context, tx *db.Tx) error {
		k = v.Load(tx, environment)
		return nil
	})
	return k, err
}

// Credentials opens the secrets of an operation. Any error is a *problem.Error.
func (k *Keyring) Credentials(operation *adapters.Profile) (adapters.Credentials, error) {
	all := make(adapters.Credentials, len(operation.Secrets))
	for _, use := range operation.Secrets {
		var err error
		if all[use.Name], err = k.Credential(use, operation.Host); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// Credential opens a secret, if it may be used so in a call to host. Any error is a *problem.Error.
func (k *Keyring) Credential(use adapters.Secret, host string) (*egress.Credential, error) {
	switch secret := k.secrets[use.Name]; {
	case secret == nil:
		return nil, problem.New(problem.NotFound, fmt.Sprintf("The secret %s does not exist.", use.Name),
			"An operator must store it with PUT /secrets/"+use.Name+".").With("field", use.Field)
	case !k.open(secret):
		return nil, unusable(use, "cannot be decrypted", "its value")
	case !secret.opened.Allows(host):
		return nil, unusable(use, "may not go to "+host, "that host in allowedHosts")
	case !secret.opened.MayStand(use.Placement):
		return nil, unusable(use, "may not go in a "+use.Placement, fmt.Sprintf("%q in allowedPlacements", use.Placement))
	case use.Form != nil && !secret.opened.Matches(use.Form):
		return nil, unusable(use, "does not look like the provider's key", use.FormHint)
	default:
		return secret.opened, nil
	}
}

// Named opens the secrets whose name begins with prefix.
func (k *Keyring) Named(prefix string) (all []*egress.Credential) {
	for name, secret := range k.secrets {
		if strings.HasPrefix(name, prefix) && k.open(secret) {
			all = append(all, secret.opened)
		}
	}
	return all
}

// Mark stands for the values of an operation's secrets, once they are opened. It tells whether later ones are the same.
func (k *Keyring) Mark(operation *adapters.Profile) (mark string) {
	for _, name := range operation.SecretNames() {
		mark += k.secrets[name].mark
	}
	return mark
}

func (k *Keyring) open(secret *sealed) bool {
	if secret.opened == nil {
		value, by, err := k.vault.root.Load().open(k.environment, secret.Name, secret.Ciphertext)
		if err != nil {
			return false
		}
		secret.opened, secret.mark = egress.NewCredential(value, secret.AllowedHosts, secret.AllowedPlacements), secret.markOf(k.environment, value, by)
	}
	return true
}

func unusable(use adapters.Secret, why, needed string) error {
	return problem.New(problem.Validation, fmt.Sprintf("The secret %s %s.", use.Name, why),
		"An operator must store it again, with "+needed+".").With("field", use.Field)
}

// NoteUse queues an update of when an operation's secrets were last used, where that is stale.
func (k *Keyring) NoteUse(tx *db.Tx, operation *adapters.Profile, now time.Time) {
	for _, use := range operation.Secrets {
		if secret := k.secrets[use.Name]; secret.LastUsedAt == nil || now.Sub(*secret.LastUsedAt) >= lastUsedResolution {
			secret.LastUsedAt = &now
			tx.Queue(`UPDATE secrets SET last_used_at = $3 WHERE environment_id = $1 AND name = $2`, k.environment, use.Name, now)
		}
	}
}
