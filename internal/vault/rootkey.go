package vault

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"

	"github.com/google/uuid"
	"github.com/tink-crypto/tink-go/v2/aead"
	"github.com/tink-crypto/tink-go/v2/aead/subtle"
	"github.com/tink-crypto/tink-go/v2/tink"

	"anlyond/internal/db"
)

const rootKeyBytes = 32

// A RootKey seals secrets.
//
// The stored form is Tink's envelope: four bytes of big-endian length, a data
// key of that length under the root key, then the value under that data key.
// Both layers are AES-256-GCM, and every write makes a new data key. The value's
// associated data is "anlyond secret 1", the environment's id and the secret's
// name, joined by NULs, so a row copied anywhere else does not open.
type RootKey struct {
	envelope    tink.AEAD
	fingerprint []byte
	// markKey is never stored, so a mark lets nobody test guesses at a secret.
	markKey []byte
}

// GenerateRootKey returns a new key in the form that ParseRootKey reads.
func GenerateRootKey() string {
	key := make([]byte, rootKeyBytes)
	rand.Read(key)
	return base64.StdEncoding.EncodeToString(key)
}

// ParseRootKey reads the base64 of 32 bytes.
func ParseRootKey(encoded string) (*RootKey, error) {
	key, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(key) != rootKeyBytes {
		return nil, errors.New("the root key is not the base64 of 32 bytes: make one with `openssl rand -base64 32`")
	}
	wrapper, err := subtle.NewAESGCM(key)
	if err != nil {
		return nil, err
	}
	return &RootKey{
		envelope:    aead.NewKMSEnvelopeAEAD2(aead.AES256GCMKeyTemplate(), wrapper),
		fingerprint: keyedHash(key, "anlyond root key fingerprint"),
		markKey:     keyedHash(key, "anlyond secret marks"),
	}, nil
}

func keyedHash(key []byte, text string) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(text))
	return mac.Sum(nil)
}

// mark stands for a secret's value in stored attempts.
func (k *RootKey) mark(environment uuid.UUID, value string) string {
	return base64.RawStdEncoding.EncodeToString(keyedHash(k.markKey, environment.String()+"\x00"+value)[:12])
}

// HasRootKey reports whether the database was ever started with a root key.
func HasRootKey(ctx context.Context, q db.Querier) (bool, error) {
	return db.Value[bool](ctx, q, `SELECT EXISTS (SELECT FROM root_key)`)
}

// claim makes this the database's root key if it has none, and fails if it has another.
func (k *RootKey) claim(ctx context.Context, q db.Querier) error {
	if err := db.Exec(ctx, q, `INSERT INTO root_key (fingerprint) VALUES ($1) ON CONFLICT DO NOTHING`, k.fingerprint); err != nil {
		return err
	}
	stored, err := db.Value[[]byte](ctx, q, `SELECT fingerprint FROM root_key`)
	if err == nil && !bytes.Equal(stored, k.fingerprint) {
		return errors.New("the root key is not the one that this database was first started with: set ANLYON_ROOT_KEY to that one")
	}
	return err
}

func (k *RootKey) seal(environment uuid.UUID, name, value string) ([]byte, error) {
	return k.envelope.Encrypt([]byte(value), binding(environment, name))
}

func (k *RootKey) open(environment uuid.UUID, name string, ciphertext []byte) (string, error) {
	value, err := k.envelope.Decrypt(ciphertext, binding(environment, name))
	return string(value), err
}

func binding(environment uuid.UUID, name string) []byte {
	return []byte("anlyond secret 1\x00" + environment.String() + "\x00" + name)
}
