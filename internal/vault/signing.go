package vault

import "github.com/google/uuid"

// A signing secret is sealed as any other, under a name that no secret can have.
const signingName = "subscription "

// SealSigningSecret encrypts the secret that signs one subscription's webhooks.
func (v *Vault) SealSigningSecret(environment uuid.UUID, subscriptionID, secret string) ([]byte, error) {
	return v.key.seal(environment, signingName+subscriptionID, secret)
}

// OpenSigningSecret opens what SealSigningSecret made, and nothing else.
func (v *Vault) OpenSigningSecret(environment uuid.UUID, subscriptionID string, ciphertext []byte) (string, error) {
	return v.key.open(environment, signingName+subscriptionID, ciphertext)
}
