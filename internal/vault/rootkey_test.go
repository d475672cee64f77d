package vault

import (
	"encoding/hex"
	"strings"
	"testing"

	"github.com/google/uuid"
)

var environment = uuid.MustParse("11111111-2222-4333-8444-555555555555")

func parse(t *testing.T, encoded string) *key {
	t.Helper()
	root, err := ParseRootKey(encoded)
	if err != nil {
		t.Fatal(err)
	}
	return root.keys[0]
}

func TestACiphertextOpensOnlyWhereItWasSealed(t *testing.T) {
	key := parse(t, GenerateRootKey())
	sealed, err := key.seal(environment, "NAME", "value")
	if err != nil {
		t.Fatal(err)
	}
	if value, err := key.open(environment, "NAME", sealed); value != "value" {
		t.Errorf("got %q, %v", value, err)
	}
	_, otherName := key.open(environment, "OTHER", sealed)
	_, otherEnvironment := key.open(uuid.New(), "NAME", sealed)
	_, otherKey := parse(t, GenerateRootKey()).open(environment, "NAME", sealed)
	if otherName == nil || otherEnvironment == nil || otherKey == nil {
		t.Errorf("each must fail: %v, %v, %v", otherName, otherEnvironment, otherKey)
	}
}

// These bytes are in users' databases. If this test fails, the code is wrong.
func TestTheStoredFormat(t *testing.T) {
	key := parse(t, "AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8=")
	sealed, _ := hex.DecodeString("0000003ee7b85efef8450cc5c19555d1b4222c80ceda0733c7652bd7738b469f09f17dba01c6dc401d6be600513071e41d658c3ab011bce0dc9bcdbd8faae9ac6f2ff9e1546672976fc65c3fdb6b82b05438b6a1accafbf97c7e4a339f7c3dd215c47bbc6cdf7bf9cdfc28e73d6bcd38")
	if value, err := key.open(environment, "RESEND_KEY", sealed); value != "re_stored_long_ago" {
		t.Errorf("got %q, %v", value, err)
	}
	if got := hex.EncodeToString(key.fingerprint); got != "fdf1bfbb456a1a32b2f0a4ea3ea9490ac1eb14f71f52acb02bc792f9376bab72" {
		t.Errorf("fingerprint %s", got)
	}
}

func TestASettingMayHoldSeveralKeys(t *testing.T) {
	newer, older := GenerateRootKey(), GenerateRootKey()
	for _, between := range []string{",", ", ", "\n", "\r\n", " "} {
		root, err := ParseRootKey(newer + between + older + between)
		if err != nil || len(root.keys) != 2 || root.keys[0].id() != parse(t, newer).id() {
			t.Errorf("parted by %q: %v", between, err)
		}
	}
	for setting, want := range map[string]string{",": "the root key is not", newer + older: "the root key is not", newer + ",c2hvcnQ=": "root key 2 of 2 is not"} {
		if _, err := ParseRootKey(setting); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
