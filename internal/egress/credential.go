package egress

import (
	"crypto/rand"
	"net/http"
	"regexp"
	"slices"
	"strings"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// A Placement is a part of a request that may hold a secret.
type Placement = string

// The placements.
const (
	InHeader Placement = "header"
	InURL    Placement = "url"
	InBody   Placement = "body"
)

// A Credential is a secret on its way to a provider. Only this package can
// read its value, and it does so only to call one of the allowed hosts.
type Credential struct {
	// Functions, so that no formatter or encoder can reach the value by reflection.
	value    func() string
	disguise func(string) string

	stub       string
	hosts      []string
	placements []Placement
}

// NewCredential binds a secret to the hosts that may receive it, and to where in a request it may stand.
func NewCredential(value string, hosts []string, placements []Placement) *Credential {
	return &Credential{value: func() string { return value }, disguise: disguiser(value), stub: rand.Text(), hosts: hosts, placements: placements}
}

// Stub is what to write in a request where the secret belongs. It is random, so
// no input can hold it, and no encoding changes it.
func (c *Credential) Stub() string { return c.stub }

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

// MayStand reports whether the secret may be in that part of a request.
func (c *Credential) MayStand(where Placement) bool { return slices.Contains(c.placements, where) }
