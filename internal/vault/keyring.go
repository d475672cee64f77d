package vault

import (
	"context"
	"fmt"
	"slices"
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
	key         *RootKey
	environment uuid.UUID
	secrets     map[string]*sealed
}

type sealed struct {
	Secret
	Ciphertext []byte
	opened     *egress.Credential
	mark       string
}

// Load queues a read of the environment's secrets.
func (v *Vault) Load(tx *db.Tx, environment uuid.UUID) *Keyring {
	k := &Keyring{key: v.key, environment: environment, secrets: map[string]*sealed{}}
	db.QueueRead(tx, func(s *sealed) { k.secrets[s.Name] = s },
		`SELECT ciphertext, `+columns+` FROM secrets WHERE environment_id = $1`, environment)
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

// Credential opens a secret for an operation, if it may go to that host in a
// header and looks like that provider's key. Any error is a *problem.Error.
func (k *Keyring) Credential(name string, operation *adapters.Profile) (*egress.Credential, error) {
	credential, err := k.ForHeader(name, operation.Host)
	if err == nil && !credential.Matches(operation.CredentialForm) {
		return nil, unusable(name, "does not look like the provider's key", operation.CredentialHint)
	}
	return credential, err
}

// ForHeader opens a secret, if it may go to host in a header. Any error is a *problem.Error.
func (k *Keyring) ForHeader(name, host string) (*egress.Credential, error) {
	secret := k.secrets[name]
	switch {
	case secret == nil:
		return nil, problem.New(problem.NotFound, fmt.Sprintf("The secret %s does not exist.", name),
			"An operator must store it with PUT /secrets/"+name+".").With("field", credentialField)
	case !k.open(secret):
		return nil, unusable(name, "cannot be decrypted", "its value")
	case !secret.opened.Allows(host):
		return nil, unusable(name, "may not go to "+host, "that host in allowedHosts")
	case !slices.Contains(secret.AllowedPlacements, inHeader):
		return nil, unusable(name, "may not go in a header", `"header" in allowedPlacements`)
	}
	return secret.opened, nil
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

// Mark stands for the value of a secret that was opened. It tells whether a later value is the same.
func (k *Keyring) Mark(name string) string { return k.secrets[name].mark }

func (k *Keyring) open(secret *sealed) bool {
	if secret.opened == nil {
		value, err := k.key.open(k.environment, secret.Name, secret.Ciphertext)
		if err != nil {
			return false
		}
		secret.opened, secret.mark = egress.NewCredential(value, secret.AllowedHosts), k.key.mark(k.environment, value)
	}
	return true
}

const credentialField = "adapter.credentialSecret"

func unusable(name, why, needed string) error {
	return problem.New(problem.Validation, fmt.Sprintf("The secret %s %s.", name, why),
		"An operator must store it again, with "+needed+".").With("field", credentialField)
}

// NoteUse queues an update of when the secret was last used, if that is stale.
func (k *Keyring) NoteUse(tx *db.Tx, name string, now time.Time) {
	secret := k.secrets[name]
	if secret.LastUsedAt == nil || now.Sub(*secret.LastUsedAt) >= lastUsedResolution {
		secret.LastUsedAt = &now
		tx.Queue(`UPDATE secrets SET last_used_at = $3 WHERE environment_id = $1 AND name = $2`, k.environment, name, now)
	}
}
