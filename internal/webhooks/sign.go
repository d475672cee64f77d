package webhooks

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strconv"
	"time"

	"github.com/google/uuid"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

const secretPrefix = "whsec_"

// newSecret uses standard base64, the only alphabet that Standard Webhooks libraries decode.
func newSecret() string {
	key := make([]byte, 32)
	rand.Read(key)
	return secretPrefix + base64.StdEncoding.EncodeToString(key)
}

// signatures returns the headers of both schemes. Standard Webhooks keys its
// HMAC with the secret's decoded bytes, and the SDK's Receiver with its whole text.
func signatures(secret, messageID string, environment uuid.UUID, now time.Time, body []byte) (map[string]string, error) {
	standard, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		return nil, err
	}
	signature, err := standard.Sign(messageID, now, body)
	timestamp := strconv.FormatInt(now.Unix(), 10)
	digest := func(prefix string) []byte {
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write([]byte(prefix))
		mac.Write(body)
		return mac.Sum(nil)
	}
	return map[string]string{
		"Webhook-Id": messageID, "Webhook-Timestamp": timestamp, "Webhook-Signature": signature,
		"Anlyon-Timestamp": timestamp,
		"Anlyon-Signature": fmt.Sprintf("t=%s,v1=%x,env=%s,v2=%x", timestamp,
			digest(timestamp+"."), environment, digest("anlyon-delivery-v2."+timestamp+"."+environment.String()+".")),
	}, err
}
