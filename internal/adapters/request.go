package adapters

import (
	"github.com/go-json-experiment/json/jsontext"

	"anlyond/internal/money"
)

// A Request is normalised input. The digest, the count, the review and the
// send all come from it.
type Request struct {
	Input  jsontext.Value
	Target Target
	Impact []Quantity
}

// A Target is what a request acts on. It is stored as JSON.
type Target struct {
	Account      string `json:"account"`
	ResourceType string `json:"type"`
	ResourceID   string `json:"id"`
	ResourceKey  string `json:"key"`
	// Title and Audience tell it from others in a list or a search: for an email, its subject and recipients.
	Title    string `json:"title"`
	Audience string `json:"audience"`
	// Pin stands for whatever shapes the write besides its input, such as a
	// template. It is in the digest, so an approval does not outlive a change to it.
	Pin string `json:"pin,omitempty"`
}

// A Quantity is how much a request does, in one dimension. It is stored as JSON.
type Quantity struct {
	Dimension string `json:"dimension"`
	Currency  string `json:"currency,omitempty"`
	Amount    int64  `json:"amount"`
	// AtMost says that the real amount may be less, and Uncounted that the input does not give it.
	AtMost    bool `json:"atMost,omitzero"`
	Uncounted bool `json:"uncounted,omitzero"`
	// Recipients, if there are any, are distinct, lower-case, and count one each.
	Recipients []string `json:"-"`
}

// String writes it for a reader.
func (q Quantity) String() string {
	amount := money.Describe(q.Amount, q.Currency)
	if q.Uncounted {
		amount = "not given"
	} else if q.AtMost {
		amount = "at most " + amount
	}
	return q.Dimension + ": " + amount
}

// A Fact is one line that a reviewer reads. It is stored as JSON.
type Fact struct {
	Label string `json:"label"`
	Value string `json:"value"`
}
