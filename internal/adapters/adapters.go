// Package adapters is what the lifecycle needs to know of a provider.
//
// An adapter speaks one provider's protocol. It keeps no state, never touches
// the database, and reports what it saw: the lifecycle decides what follows.
package adapters

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"anlyond/internal/egress"
	"anlyond/internal/problem"
)

// An Adapter checks an action's config and returns the operation that it describes.
type Adapter func(config jsontext.Value) (Operation, error)

// A Registry holds the adapters by the type that actions name.
type Registry map[string]Adapter

// Configure returns the operation of an action.
func (r Registry) Configure(adapterType string, config jsontext.Value) (Operation, error) {
	adapter, ok := r[adapterType]
	if !ok {
		return nil, problem.Invalid("adapter.type", problem.Quote(adapterType)+" is not known", problem.OneOf(slices.Sorted(maps.Keys(r))...))
	}
	return adapter(config)
}

// An Operation is one kind of write to one provider.
type Operation interface {
	Profile() *Profile
	// Prepare checks and normalises input, and calls nobody. Given a Request's
	// own Input, it returns the same Request, which is how work that has waited
	// is checked against a newer config.
	Prepare(input jsontext.Value) (Request, error)
	// Send makes the write, once.
	Send(ctx context.Context, call Call) Answer
	// ReadBack compares the provider's record of a write with what was sent.
	ReadBack(ctx context.Context, call Call, reference string) Finding
	// Search looks for the record of a write that got no answer. It makes one
	// call, and goes on from the cursor of the finding before, so a search of any
	// length can be paced and outlives a crash.
	Search(ctx context.Context, call Call, written Span, cursor string) Finding
}

// A Span is when a write may have been made, by our clock.
type Span struct{ From, Until time.Time }

// A Hook reads the webhooks of one provider.
type Hook struct {
	// SecretPrefix begins the name of each secret that may sign them.
	SecretPrefix string
	Signed       func(secret *egress.Credential, header map[string][]string, body []byte) bool
	// Read returns nil for an event that says nothing of a write.
	Read func(body []byte) (*Notice, error)
}

// A Profile is the fixed facts about an operation.
type Profile struct {
	Method, Host string
	InputSchema  jsontext.Value
	// Fields is the input's members, in the order in which a reviewer reads them.
	Fields     []Field
	Dimensions []string
	// CredentialForm matches the provider's keys, and CredentialHint says so in words.
	CredentialForm *regexp.Regexp
	CredentialHint string
	// KeyRetention is how long the provider remembers an idempotency key; zero if it takes none.
	KeyRetention time.Duration
	// Unsupported lists what the provider can do and this operation does not.
	Unsupported []string
}

// A Field is one member of the input, as people read and edit it.
type Field struct {
	Name, Label string
	Kind        FieldKind
	// Caution is shown to a reviewer beside its value, and Hint to whoever types one.
	Caution, Hint string
	// Fold, if set, gives the one spelling of a value that policies see.
	Fold func(string) string
}

// A Blueprint is an adapter's config, as a form asks for it.
type Blueprint struct {
	Type, Title string
	Config      []Field
}

// A FieldKind is how a member is shown.
type FieldKind string

// The kinds. A List is an array of strings, and the rest are strings.
const (
	Line FieldKind = "line"
	List FieldKind = "list"
	Text FieldKind = "text"
	HTML FieldKind = "html"
)

// URL is where the operation's calls go, as the wire shows it.
func (p *Profile) URL() string { return "https://" + p.Host + "/" }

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
}

// A Quantity is how much a request does, in one dimension. It is stored as JSON.
type Quantity struct {
	Dimension string `json:"dimension"`
	Currency  string `json:"currency,omitempty"`
	Amount    int64  `json:"amount"`
	// Recipients, if there are any, are distinct, lower-case, and count one each.
	Recipients []string `json:"-"`
}

// A Call is a request on its way to the provider.
type Call struct {
	Input      jsontext.Value
	Credential *egress.Credential
	// Key lets the provider catch a repeat. Tag marks its record as this request's.
	Key, Tag string
}

// An Outcome is what one write proves.
type Outcome string

// The outcomes. Whatever is not proven is InDoubt.
const (
	Accepted Outcome = "accepted"
	Rejected Outcome = "rejected"     // provably no effect, and waiting will not help
	NotNow   Outcome = "not_accepted" // provably no effect, and a later try may work
	InDoubt  Outcome = "in_doubt"
)

// An Answer is the result of a write.
type Answer struct {
	Outcome Outcome
	// Explanation is a clause that can follow "because".
	Explanation string
	Reference   string           // the provider's id, if Accepted
	Response    *egress.Response // nil if none came
}

// Rate is what the answer, if one came, says of the provider's pace.
func (a Answer) Rate() egress.Rate {
	if a.Response == nil {
		return egress.Rate{}
	}
	rate := a.Response.Rate
	if a.Outcome != NotNow {
		rate.RetryAfter = 0 // that of a spent quota must not hold up the next refusal
	}
	return rate
}

// A Verdict is what a lookup shows.
type Verdict string

// The verdicts. Only Agrees confirms a write, and none shows that there was no write.
const (
	Agrees     Verdict = "agrees"
	Differs    Verdict = "record_differs"
	NotCarried Verdict = "not_carried_out"
	Unreadable Verdict = "record_unreadable" // and asking again will not help
	NotYet     Verdict = "not_read_back"
	PutOff     Verdict = "rate_limited"
	Searching  Verdict = "searching" // the search has more calls to make
)

// A Finding is the result of one call that looks a write up.
type Finding struct {
	Verdict Verdict
	// Explanation is a clause that can follow "but".
	Explanation string
	// Reference, Status and Delivery come with a record. Status is the provider's own word.
	Reference, Status string
	Delivery          Delivery
	// Cursor is where the search, or the next one, goes on.
	Cursor string
	Rate   egress.Rate
}

// Found reports whether the provider showed a record of the write.
func (f Finding) Found() bool { return f.Reference != "" }

// NotReadBack is the finding of a lookup that got no record, and may later.
func NotReadBack(cause string) Finding {
	return Finding{Verdict: NotYet, Explanation: "it has not been read back (" + cause + ")"}
}
