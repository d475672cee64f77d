// Package stripe is the stripe.refund adapter: one refund of one payment, in a
// fixed account, mode and currency, counted as money.
package stripe

import (
	_ "embed"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"anlyond/internal/adapters"
	"anlyond/internal/egress"
	"anlyond/internal/money"
	"anlyond/internal/problem"
	"anlyond/internal/strictjson"
)

// Type is the adapter's name in an action.
const Type = "stripe.refund"

const (
	host = "api.stripe.com"
	// Pinned, so that an upgrade of the account does not change what its answers mean.
	apiVersion = "2026-09-30.endive"

	mutations  = "resource_mutations"
	dropAnswer = "drop_response_after_send"
	day        = 24 * time.Hour
)

//go:embed input.schema.json
var inputSchema []byte

var (
	accountPattern = regexp.MustCompile(`^acct_[A-Za-z0-9]{1,64}$`)
	keyForms       = map[string]*regexp.Regexp{
		"test": regexp.MustCompile(`^[sr]k_test_\w+$`),
		"live": regexp.MustCompile(`^[sr]k_live_\w+$`),
	}
)

var configFields = []adapters.Field{
	{Name: "account", Label: "Account", Kind: adapters.Line, Hint: "The id of the key's own account, which begins with acct_."},
	{Name: "mode", Label: "Mode", Kind: adapters.Line, Hint: "test or live."},
	{Name: "currency", Label: "Currency", Kind: adapters.Line, Hint: "Three letters, such as eur."},
}

type config struct {
	Account    string `json:"account"`
	Mode       string `json:"mode"`
	Currency   string `json:"currency"`
	FaultDrill string `json:"faultDrill"`
}

type operation struct {
	config
	client  *egress.Client
	secret  string
	profile adapters.Profile
	// ofAccount is the credential that was last seen to be the account's. A key never changes its account.
	ofAccount atomic.Pointer[egress.Credential]
}

// New returns the adapter.
func New(client *egress.Client) adapters.Adapter {
	return adapters.Adapter{Type: Type, Title: "refund action", Config: configFields,
		Configure: func(raw jsontext.Value, secret string) (adapters.Operation, error) {
			o := &operation{client: client, secret: secret}
			if err := strictjson.Decode("adapter.config", raw, &o.config); err != nil {
				return nil, err
			}
			err := o.normalise()
			o.profile = o.profileWith(secret)
			return o, err
		},
	}
}

func (o *operation) Profile() *adapters.Profile { return &o.profile }

func (c *config) normalise() error {
	c.Account, c.Mode, c.Currency = strings.TrimSpace(c.Account), fold(c.Mode), fold(c.Currency)
	switch {
	// None repeats its value, since a common slip is to give the key.
	case !accountPattern.MatchString(c.Account):
		return problem.Invalid("adapter.config.account", "is missing or not the id of an account", "Give the one that begins with acct_, from Stripe's settings.")
	case keyForms[c.Mode] == nil:
		return problem.Invalid("adapter.config.mode", "is missing or not known", problem.OneOf("test", "live"))
	case !money.IsCurrency(c.Currency):
		return problem.Invalid("adapter.config.currency", "is missing or not valid", "Give three letters, such as eur.")
	case c.FaultDrill != "" && (c.FaultDrill != dropAnswer || c.Mode != "test"):
		return problem.Invalid("adapter.config.faultDrill", "is not known, or the mode is live", "Use "+dropAnswer+" in test mode, or leave it out.")
	}
	return nil
}

func fold(word string) string { return strings.ToLower(strings.TrimSpace(word)) }

func (c *config) profileWith(secret string) adapters.Profile {
	return adapters.Profile{
		Method: http.MethodPost, URL: "https://" + host + "/", Host: host,
		InputSchema: inputSchema,
		Fields: []adapters.Field{
			{Name: "amount", Label: "Amount", Kind: adapters.Money, Currency: c.Currency},
			{Name: "currency", Label: "Currency", Kind: adapters.Line, Fold: fold},
			{Name: "paymentIntent", Label: "Payment", Kind: adapters.Line},
			{Name: "reason", Label: "Reason", Kind: adapters.Line, Hint: problem.OneOf(reasons...)},
		},
		Dimensions:   []string{money.Dimension, mutations},
		Currency:     c.Currency,
		Secrets:      adapters.ProviderKey(secret, keyForms[c.Mode], "a Stripe key that begins with sk_"+c.Mode+"_ or rk_"+c.Mode+"_"),
		KeyRetention: day,
		Lookup:       "A refund is read by its id, or searched for by its tag among those of its payment.",
		// Stripe gives up on a pending refund after 45 days, and a bank can return one for about 30.
		Completion:  50 * day,
		Reversal:    35 * day,
		Unsupported: []string{"refunds by charge", "connected accounts", "cancelling a refund"},
	}
}

func (o *operation) request(call adapters.Call, method, path string) egress.Request {
	return egress.Request{
		Method: method, URL: "https://" + host + "/v1" + path, Credentials: call.Credentials.All(),
		Header: http.Header{"Authorization": {"Bearer " + call.Credentials[o.secret].Stub()}, "Stripe-Version": {apiVersion}},
	}
}
