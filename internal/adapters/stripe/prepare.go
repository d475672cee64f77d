package stripe

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"anlyond/internal/adapters"
	"anlyond/internal/money"
	"anlyond/internal/problem"
	"anlyond/internal/strictjson"
)

const (
	maxAmount  = 99_999_999
	fraudulent = "fraudulent"
)

var (
	paymentPattern = regexp.MustCompile(`^pi_[A-Za-z0-9]{1,64}$`)
	reasons        = []string{"duplicate", fraudulent, "requested_by_customer"}
)

// A refund is the action's input. Normalised, it is also the stored request.
type refund struct {
	PaymentIntent string     `json:"paymentIntent"`
	Amount        minorUnits `json:"amount"`
	Currency      string     `json:"currency"`
	Reason        string     `json:"reason,omitempty"`
}

// A model that writes 120.0 means euros and not cents, so even that is refused.
type minorUnits int64

func (*minorUnits) JSONShape() string {
	return "a whole number of minor units with no point or quotes, such as 4000 for 40 euros"
}

func (o *operation) Prepare(input jsontext.Value) (adapters.Request, error) {
	var r refund
	if err := strictjson.Decode("input", input, &r); err != nil {
		return adapters.Request{}, err
	}
	if err := r.normalise(o.Currency); err != nil {
		return adapters.Request{}, err
	}
	title := "Refund " + money.Format(int64(r.Amount), r.Currency)
	if o.Mode == "test" {
		title += " (test mode)"
	}
	normalised, err := json.Marshal(r)
	return adapters.Request{
		Input: normalised,
		Target: adapters.Target{
			Account: o.Account, ResourceType: "stripe.payment_intent", ResourceID: r.PaymentIntent,
			ResourceKey: "stripe:" + o.Account + ":payment_intent/" + r.PaymentIntent,
			Title:       title, Audience: "the payer of " + r.PaymentIntent, Pin: o.Account + " " + o.Mode + " " + o.Currency,
		},
		Impact: []adapters.Quantity{{Dimension: money.Dimension, Currency: r.Currency, Amount: int64(r.Amount)}, {Dimension: mutations, Amount: 1}},
	}, err
}

func (r *refund) normalise(currency string) error {
	r.PaymentIntent, r.Currency, r.Reason = strings.TrimSpace(r.PaymentIntent), fold(r.Currency), fold(r.Reason)
	switch {
	case !paymentPattern.MatchString(r.PaymentIntent):
		return problem.Invalid("input.paymentIntent", "is missing or not the id of a payment", "Give the one that begins with pi_.")
	// Without an amount, Stripe would refund all that is left.
	case r.Amount < 1 || r.Amount > maxAmount:
		return problem.Invalid("input.amount", "is missing or out of range", fmt.Sprintf("Give 1 to %d, in minor units.", maxAmount))
	case r.Currency != currency:
		return problem.Invalid("input.currency", "is missing or not the one that this action refunds", "Give "+currency+", and only for a payment made in it.")
	case r.Reason != "" && !slices.Contains(reasons, r.Reason):
		return problem.Invalid("input.reason", "is not one of Stripe's", problem.OneOf(reasons...)+" Words of your own go in context.")
	}
	return nil
}

func (o *operation) Describe(input jsontext.Value) []adapters.Fact {
	var r refund
	_ = json.Unmarshal(input, &r) // Prepare wrote it
	facts := []adapters.Fact{
		{Label: "Refund", Value: money.Format(int64(r.Amount), r.Currency)},
		{Label: "From the account", Value: o.Account + ", in " + o.Mode + " mode"},
	}
	if r.Reason == fraudulent {
		facts = append(facts, adapters.Fact{Label: "Also", Value: "Stripe will block the card and the email address, since the reason is fraud."})
	}
	return facts
}
