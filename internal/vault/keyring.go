package vault

import (
	"fmt"
	"slices"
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
}

// Load queues a read of the environment's secrets.
func (v *Vault) Load(tx *db.Tx, environment uuid.UUID) *Keyring {
	k := &Keyring{key: v.key, environment: environment, secrets: map[string]*sealed{}}
	db.QueueRead(tx, func(s *sealed) { k.secrets[s.Name] = s },
		`SELECT ciphertext, `+columns+` FROM secrets WHERE environment_id = $1`, environment)
	return k
}

// Credential opens a secret for an operation, if it may go to that host in a
// header and looks like that provider's key. Any error is a *problem.Error.
func (k *Keyring) Credential(name string, operation *adapters.Profile) (*egress.Credential, error) {
	secret := k.secrets[name]
	if secret == nil {
		return nil, problem.New(problem.NotFound, fmt.Sprintf("The secret %s does not exist.", name),
			"An operator must store it with PUT /secrets/"+name+".").With("field", credentialField)
	}
	if secret.opened == nil {
		value, err := k.key.open(k.environment, name, secret.Ciphertext)
		if err != nil {
			return nil, unusable(name, "cannot be decrypted", "its value")
		}
		secret.opened = egress.NewCredential(value, secret.AllowedHosts)
	}
	switch {
	case !secret.opened.Allows(operation.Host):
		return nil, unusable(name, "may not go to "+operation.Host, "that host in allowedHosts")
	case !slices.Contains(secret.AllowedPlacements, inHeader):
		return nil, unusable(name, "may not go in a header", `"header" in allowedPlacements`)
	case !secret.opened.Matches(operation.CredentialForm):
		return nil, unusable(name, "does not look like the provider's key", operation.CredentialHint)
	}
	return secret.opened, nil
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
