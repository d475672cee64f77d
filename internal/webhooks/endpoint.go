package webhooks

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"anlyond/internal/adapters"
	"anlyond/internal/auth"
	"anlyond/internal/egress"
	"anlyond/internal/environments"
	"anlyond/internal/events"
	"anlyond/internal/problem"
	"anlyond/internal/text"
	"anlyond/internal/vault"
)

const (
	redacted = "[redacted]"

	maxURLLength = 2048
	maxPatterns  = 50
)

var (
	secretReference = regexp.MustCompile(`^([^{]*)\{\{ *secret:([A-Z0-9_]{1,100}) *\}\}([^{]*)$`)
	// A delivery sets these itself.
	reservedHeader   = regexp.MustCompile(`^(User-Agent|X-Idempotency-Key|X-Delivery-Attempt|(Content|Anlyon|X-Anlyon|Webhook)-.*)$`)
	credentialHeader = regexp.MustCompile(`(?i)auth|cookie|token|secret|password|credential|api-?key`)
)

// An Endpoint is where messages go.
type Endpoint struct {
	URL string
	// Each of Headers is plain text, or holds one {{secret:NAME}}.
	Headers map[string]string
}

// ShownHeaders hides plain values, which may be private even so.
func (e Endpoint) ShownHeaders() map[string]string {
	shown := maps.Clone(e.Headers)
	for name, value := range shown {
		if !secretReference.MatchString(value) {
			shown[name] = redacted
		}
	}
	return shown
}

// ShownURL is whole only for a caller who could set it: the rest of a webhook's URL is often its password.
func (e Endpoint) ShownURL(caller auth.Caller) string {
	if caller.May(auth.EventsWrite) {
		return e.URL
	}
	return e.origin()
}

func (e Endpoint) origin() string {
	parsed, _ := url.Parse(e.URL) // it was checked before it was stored
	return (&url.URL{Scheme: parsed.Scheme, Host: parsed.Host}).String()
}

func (e Endpoint) host() string {
	parsed, _ := url.Parse(e.URL)
	return strings.ToLower(parsed.Hostname())
}

// SecretNames returns the stored secrets that its headers use.
func (e Endpoint) SecretNames() (names []string) {
	for _, value := range e.Headers {
		if parts := secretReference.FindStringSubmatch(value); parts != nil {
			names = append(names, parts[2])
		}
	}
	return names
}

func (e Endpoint) usesSecrets() bool { return e.SecretNames() != nil }

// CheckSecrets fails if one of them is missing, or may not go there.
func (e Endpoint) CheckSecrets(keyring *vault.Keyring) error {
	_, err := e.request(keyring)
	return err
}

// request fills in the endpoint's part of a call. It needs a keyring only if it uses secrets.
func (e Endpoint) request(keyring *vault.Keyring) (egress.Request, error) {
	request := egress.Request{Method: "POST", URL: e.URL, Label: "webhook", Header: map[string][]string{}}
	for name, value := range e.Headers {
		parts := secretReference.FindStringSubmatch(value)
		if parts == nil {
			request.Header.Set(name, value)
			continue
		}
		credential, err := keyring.Credential(adapters.Secret{Name: parts[2], Placement: egress.InHeader, Field: "headers." + name}, e.host())
		if err != nil {
			return request, err
		}
		request.Header.Set(name, parts[1]+credential.Stub()+parts[3])
		request.Credentials = append(request.Credentials, credential)
	}
	return request, nil
}

// apply checks an edit and makes it.
func (s *Service) apply(ctx context.Context, change *environments.Change, caller auth.Caller, sub *Subscription, edit Edit) error {
	if edit.Enabled != nil {
		sub.Enabled = *edit.Enabled
	}
	if edit.EventTypes != nil {
		if err := checkPatterns(edit.EventTypes); err != nil {
			return err
		}
		sub.EventTypes = edit.EventTypes
	}
	if edit.URL != nil {
		sub.URL = strings.TrimSpace(*edit.URL)
		if err := s.checkURL(sub.URL); err != nil {
			return err
		}
	}
	if edit.Headers != nil {
		if err := checkHeaders(*edit.Headers); err != nil {
			return err
		}
		sub.Headers = *edit.Headers
	}
	if sub.Headers == nil {
		sub.Headers = map[string]string{}
	}
	if edit.URL == nil && edit.Headers == nil || !sub.usesSecrets() {
		return nil
	}
	if err := caller.Require(auth.SecretsRead); err != nil {
		return err
	}
	if !strings.HasPrefix(strings.ToLower(sub.URL), "https:") {
		return problem.Invalid("url", "is not https, and a header holds a secret", "Use https.")
	}
	keyring := s.vault.Load(change.Tx, change.ID)
	if err := change.Flush(ctx); err != nil {
		return err
	}
	return sub.CheckSecrets(keyring)
}

func checkPatterns(patterns []string) error {
	if len(patterns) == 0 || len(patterns) > maxPatterns {
		return problem.Invalid("eventTypes", fmt.Sprintf("has %d patterns", len(patterns)), fmt.Sprintf(`Give 1 to %d, or ["*"] for every event.`, maxPatterns))
	}
	for i, pattern := range patterns {
		if err := events.CheckPattern(fmt.Sprintf("eventTypes[%d]", i), pattern); err != nil {
			return err
		}
	}
	return nil
}

// checkURL does not repeat the URL, which may hold a password.
func (s *Service) checkURL(address string) error {
	const fix = "Write it as https://example.com/hooks/anlyond."
	if err := text.CheckLine("url", address, maxURLLength); err != nil {
		return err
	}
	if err := text.Forbid("url", address, func(r rune) bool { return unicode.IsSpace(r) || text.Invisible(r) }, "Remove it, or percent-encode it."); err != nil {
		return err
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "https" && parsed.Scheme != "http" || parsed.Hostname() == "" || !text.Storable(parsed.Host) {
		return problem.Invalid("url", "is not an http or https URL", fix)
	}
	if port, err := strconv.ParseUint(parsed.Port(), 10, 16); parsed.Port() != "" && (err != nil || port == 0) {
		return problem.Invalid("url", "has a port that is out of range", fix)
	}
	if parsed.User != nil {
		return problem.Invalid("url", "holds a user or a password", `Store it as a secret, and send it with headers: {"Authorization": "Basic {{secret:NAME}}"}.`)
	}
	if s.client.CheckHost(strings.ToLower(parsed.Hostname())) != nil {
		return problem.Invalid("url", "is not a public address", "Use a public one, or have an operator add its network to ANLYON_EGRESS_ALLOW.")
	}
	return nil
}

func checkHeaders(headers map[string]string) error {
	if err := egress.CheckHeaders(headers, reservedHeader); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		switch value, field := headers[name], "headers."+name; {
		case value == "" || value == redacted:
			return problem.Invalid(field, "is empty, or is the mark that hides its value", "Give the real value, or leave the header out.")
		case !secretReference.MatchString(value) && (strings.Contains(value, "{{") || credentialHeader.MatchString(name)):
			return problem.Invalid(field, "must take its credential from one stored secret", "Store it with PUT /secrets/NAME, and write {{secret:NAME}} here.")
		}
	}
	return nil
}
