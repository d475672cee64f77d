package vault

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/google/uuid"
	"github.com/tink-crypto/tink-go/v2/aead"
	"github.com/tink-crypto/tink-go/v2/aead/subtle"
	"github.com/tink-crypto/tink-go/v2/tink"
)

const rootKeyBytes = 32

// A RootKey is the setting: one key or, around a rotation, several, newest first.
// Any of them opens. The database says which one seals.
type RootKey struct{ keys []*key }

// A key seals secrets.
//
// The stored form is Tink's envelope: four bytes of big-endian length, a data
// key of that length under the root key, then the value under that data key.
// Both layers are AES-256-GCM, and every write makes a new data key. The value's
// associated data is "anlyond secret 1", the environment's id and the secret's
// name, joined by NULs, so a row copied anywhere else does not open.
type key struct {
	envelope    tink.AEAD
	fingerprint []byte
	// markKey is never stored, so a mark lets nobody test guesses at a secret.
	markKey []byte
}

// GenerateRootKey returns a new key in the form that ParseRootKey reads.
func GenerateRootKey() string {
	raw := make([]byte, rootKeyBytes)
	rand.Read(raw)
	return base64.StdEncoding.EncodeToString(raw)
}

// SplitRootKey returns the keys of a setting, which commas or white space part.
func SplitRootKey(setting string) []string {
	return strings.FieldsFunc(setting, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// ParseRootKey reads one or more keys, each the base64 of 32 bytes.
func ParseRootKey(setting string) (*RootKey, error) {
	const fix = " is not the base64 of 32 bytes: make one with `openssl rand -base64 32`"
	all, root := SplitRootKey(setting), &RootKey{}
	for i, encoded := range all {
		raw, err := base64.StdEncoding.DecodeString(encoded)
		if err != nil || len(raw) != rootKeyBytes {
			if len(all) > 1 {
				return nil, fmt.Errorf("root key %d of %d"+fix, i+1, len(all))
			}
			break
		}
		wrapper, err := subtle.NewAESGCM(raw)
		if err != nil {
			return nil, err
		}
		root.keys = append(root.keys, &key{
			envelope:    aead.NewKMSEnvelopeAEAD2(aead.AES256GCMKeyTemplate(), wrapper),
			fingerprint: keyedHash(raw, "anlyond root key fingerprint"),
			markKey:     keyedHash(raw, "anlyond secret marks"),
		})
	}
	if len(root.keys) == 0 {
		return nil, errors.New("the root key" + fix)
	}
	return root, nil
}

func keyedHash(key []byte, text string) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(text))
	return mac.Sum(nil)
}

// find returns nil if no key has the fingerprint.
func (r *RootKey) find(fingerprint []byte) *key {
	if i := slices.IndexFunc(r.keys, func(k *key) bool { return bytes.Equal(k.fingerprint, fingerprint) }); i >= 0 {
		return r.keys[i]
	}
	return nil
}

// open also returns the key that did.
func (r *RootKey) open(environment uuid.UUID, name string, ciphertext []byte) (value string, by *key, err error) {
	for _, k := range r.keys {
		if value, err = k.open(environment, name, ciphertext); err == nil {
			return value, k, nil
		}
	}
	return "", nil, err
}

// id names the key to people.
func (k *key) id() string { return hex.EncodeToString(k.fingerprint[:8]) }

// mark stands for a secret's value in stored attempts.
func (k *key) mark(environment uuid.UUID, value string) string {
	return base64.RawStdEncoding.EncodeToString(keyedHash(k.markKey, environment.String()+"\x00"+value)[:12])
}

func (k *key) seal(environment uuid.UUID, name, value string) ([]byte, error) {
	return k.envelope.Encrypt([]byte(value), binding(environment, name))
}

func (k *key) open(environment uuid.UUID, name string, ciphertext []byte) (string, error) {
	value, err := k.envelope.Decrypt(ciphertext, binding(environment, name))
	return string(value), err
}

func binding(environment uuid.UUID, name string) []byte {
	return []byte("anlyond secret 1\x00" + environment.String() + "\x00" + name)
}
