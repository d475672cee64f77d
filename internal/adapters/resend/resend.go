// Package resend is the resend.email_send adapter: one email from a fixed
// sender, counted by its recipients.
package resend

import (
	_ "embed"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"anlyond/internal/adapters"
	"anlyond/internal/egress"
	"anlyond/internal/problem"
	"anlyond/internal/strictjson"
)

// Type is the adapter's name in an action.
const Type = "resend.email_send"

const (
	host       = "api.resend.com"
	emailsURL  = "https://" + host + "/emails"
	dimension  = "emails"
	maxSenders = 50
)

//go:embed input.schema.json
var inputSchema []byte

var configFields = []adapters.Field{
	{Name: "domain", Label: "Domain", Kind: adapters.Line, Hint: "The one that Resend has verified, such as mail.example.com."},
	{Name: "fromAddresses", Label: "Senders", Kind: adapters.List, Hint: "Leave it empty to allow every address on the domain."},
}

var fields = []adapters.Field{
	{Name: "from", Label: "From", Kind: adapters.Line, Fold: foldAddress},
	{Name: "to", Label: "To", Kind: adapters.List, Fold: foldAddress},
	{Name: "cc", Label: "Cc", Kind: adapters.List, Fold: foldAddress},
	{Name: "bcc", Label: "Bcc", Kind: adapters.List, Fold: foldAddress, Caution: "hidden from the other recipients"},
	{Name: "replyTo", Label: "Reply to", Kind: adapters.List, Fold: foldAddress, Caution: "replies go here, not to the sender"},
	{Name: "subject", Label: "Subject", Kind: adapters.Line},
	attachmentsField,
	{Name: "text", Label: "Text", Kind: adapters.Text},
	{Name: "html", Label: "HTML", Kind: adapters.HTML},
	{Name: "inReplyTo", Label: "In reply to", Kind: adapters.Line},
	{Name: "references", Label: "References", Kind: adapters.List},
}

var keyForm = regexp.MustCompile(`^re_[A-Za-z0-9_-]{8,}$`)

func profile(secret string) adapters.Profile {
	return adapters.Profile{
		Method: http.MethodPost, URL: "https://" + host + "/", Host: host,
		InputSchema:  inputSchema,
		Fields:       fields,
		Dimensions:   []string{dimension},
		Secrets:      adapters.ProviderKey(secret, keyForm, `a Resend API key: "re_" and at least 8 more characters, with no spaces, quotes or line break`),
		KeyRetention: 24 * time.Hour,
		Lookup:       "An email is read back by its id, or searched for by its tag.",
		Unsupported:  []string{"attachments by URL", "templates", "scheduled sends", "batch sends"},
	}
}

type config struct {
	Domain        string             `json:"domain"`
	FromAddresses strictjson.Strings `json:"fromAddresses"`
}

type operation struct {
	config
	client  *egress.Client
	secret  string
	profile adapters.Profile
}

// New returns the adapter.
func New(client *egress.Client) adapters.Adapter {
	return adapters.Adapter{Type: Type, Title: "email action", Config: configFields, Hook: &hook,
		Configure: func(raw jsontext.Value, secret string) (adapters.Operation, error) {
			o := &operation{client: client, secret: secret, profile: profile(secret)}
			if err := strictjson.Decode("adapter.config", raw, &o.config); err != nil {
				return nil, err
			}
			return o, o.normalise()
		},
	}
}

func (o *operation) Profile() *adapters.Profile { return &o.profile }

// Describe has nothing to add: an email's members are all of it.
func (*operation) Describe(jsontext.Value) []adapters.Fact { return nil }

func (o *operation) request(call adapters.Call, method, path string) egress.Request {
	return egress.Request{
		Method: method, URL: emailsURL + path, Paced: true, Credentials: call.Credentials.All(),
		Header: http.Header{"Authorization": {"Bearer " + call.Credentials[o.secret].Stub()}},
	}
}

func (c *config) normalise() error {
	c.Domain = strings.ToLower(strings.TrimSpace(c.Domain))
	if !validDomain(c.Domain) {
		return problem.Invalid("adapter.config.domain", problem.Quote(c.Domain)+" is not a domain",
			"Give the domain that Resend has verified, such as mail.example.com.")
	}
	if c.FromAddresses != nil && (len(c.FromAddresses) == 0 || len(c.FromAddresses) > maxSenders) {
		return problem.Invalid("adapter.config.fromAddresses", fmt.Sprintf("has %d addresses", len(c.FromAddresses)),
			fmt.Sprintf("Give 1 to %d, or leave it out to allow every address on the domain.", maxSenders))
	}
	for i, address := range c.FromAddresses {
		field := fmt.Sprintf("adapter.config.fromAddresses[%d]", i)
		address = strings.TrimSpace(address)
		if err := checkAddress(field, address); err != nil {
			return err
		}
		c.FromAddresses[i] = strings.ToLower(address)
		if !c.onDomain(c.FromAddresses[i]) {
			return problem.Invalid(field, "is not on the action's domain", "Use an address that ends in @"+c.Domain+".")
		}
	}
	return nil
}

func (c *config) onDomain(address string) bool { return strings.HasSuffix(address, "@"+c.Domain) }
