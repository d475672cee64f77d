package vault

import (
	"context"

	"github.com/google/uuid"

	"anlyond/internal/environments"
)

// A signing secret is sealed as any other, under a name that no secret can have.
const signingName = "subscription "

// SealSigningSecret encrypts the secret that signs one subscription's webhooks.
func (v *Vault) SealSigningSecret(ctx context.Context, change *environments.Change, subscriptionID, secret string) ([]byte, error) {
	sealing, err := v.sealingKey(ctx, change)
	if err != nil {
		return nil, err
	}
	return sealing.seal(change.ID, signingName+subscriptionID, secret)
}

// OpenSigningSecret opens what SealSigningSecret made, and nothing else.
func (v *Vault) OpenSigningSecret(environment uuid.UUID, subscriptionID string, ciphertext []byte) (string, error) {
	secret, _, err := v.root.Load().open(environment, signingName+subscriptionID, ciphertext)
	return secret, err
}

// SigningSecret returns what to store in place of a ciphertext, or nil to leave it.
func (r *Resealer) SigningSecret(subscriptionID string, ciphertext []byte) ([]byte, error) {
	secret, by := r.open(signingName+subscriptionID, ciphertext)
	if by == nil {
		return nil, nil
	}
	return r.next.seal(r.ID, signingName+subscriptionID, secret)
}
