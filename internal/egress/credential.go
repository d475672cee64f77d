package egress

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// A Credential is a secret on its way to a provider. Only this package can
// read its value, and it does so only to call one of the allowed hosts.
type Credential struct {
	// Functions, so that no formatter or encoder can reach the value by reflection.
	value    func() string
	disguise func(string) string
	hosts    []string
}

// NewCredential binds a secret to the hosts that may receive it.
func NewCredential(value string, hosts []string) *Credential {
	quoted, _ := jsontext.AppendQuote(nil, value) // invalid UTF-8 is still quoted
	spellings := slices.Compact([]string{
		value, string(quoted[1 : len(quoted)-1]), url.QueryEscape(value), base64.RawStdEncoding.EncodeToString([]byte(value)),
	})
	return &Credential{hosts: hosts, value: func() string { return value }, disguise: func(foreign string) string {
		for _, spelling := range spellings {
			foreign = strings.ReplaceAll(foreign, spelling, "[redacted]")
		}
		return foreign
	}}
}

// Matches reports whether the secret has the form that a provider's keys have.
func (c *Credential) Matches(form *regexp.Regexp) bool { return form.MatchString(c.value()) }

// Signed reports whether the secret signed a message within the last five
// minutes, in the manner of Standard Webhooks.
func (c *Credential) Signed(id, timestamp, signature string, body []byte) bool {
	verifier, err := standardwebhooks.NewWebhook(c.value())
	return err == nil && verifier.Verify(body, http.Header{
		"Webhook-Id": {id}, "Webhook-Timestamp": {timestamp}, "Webhook-Signature": {signature},
	}) == nil
}

// Allows reports whether the secret may go to host. An entry such as
// ".example.com" stands for every subdomain, and not for example.com itself.
func (c *Credential) Allows(host string) bool {
	host = strings.ToLower(host)
	return slices.ContainsFunc(c.hosts, func(allowed string) bool {
		return host == allowed || strings.HasPrefix(allowed, ".") && strings.HasSuffix(host, allowed)
	})
}

// redact hides the secret where a provider echoes it, plain or encoded.
func (c *Credential) redact(foreign string) string {
	redacted := c.disguise(foreign)
	if !strings.Contains(redacted, `\u`) && !strings.Contains(redacted, `\/`) {
		return redacted
	}
	// JSON can escape any character, so look again at its plainest spelling.
	plain, err := jsontext.AppendFormat(nil, redacted, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if hidden := c.disguise(string(plain)); err == nil && hidden != string(plain) {
		return hidden
	}
	return redacted
}
