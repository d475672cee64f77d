package adapters

import (
	"regexp"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"anlyond/internal/egress"
)

// A Profile is the fixed facts about an operation.
type Profile struct {
	// URL is where its calls go, as the wire shows it.
	Method, URL, Host string
	InputSchema       jsontext.Value
	// Fields is the input's members, in the order in which a reviewer reads them.
	Fields     []Field
	Dimensions []string
	// Currency is that of the dimension money, if it counts that.
	Currency string
	Secrets  []Secret
	// OnlyReads says that it changes nothing.
	OnlyReads bool
	// KeyRetention is how long the provider remembers an idempotency key; zero if it takes none.
	KeyRetention time.Duration
	// Lookup says how a write is looked up, and is empty if it cannot be.
	Lookup string
	// Completion is how long the provider may take to finish a write; zero if it does so as it answers.
	Completion time.Duration
	// Reversal is how long a finished write may still fail, and is watched for that.
	Reversal time.Duration
	// Unsupported lists what the provider can do and this operation does not.
	Unsupported []string
	// Template is empty unless the action is declared.
	Template Template
}

// A Template is what an operator declared, with the defaults filled in.
type Template struct {
	Headers              map[string]string
	Body, Impact, Verify jsontext.Value
}

// A Secret is one use of a stored secret.
type Secret struct {
	Name      string
	Placement egress.Placement
	// Field is where the action names it.
	Field string
	// Form, if set, matches the provider's keys, and FormHint says so in words.
	Form     *regexp.Regexp
	FormHint string
}

// ProviderKey is an action's credentialSecret, sent in a header.
func ProviderKey(name string, form *regexp.Regexp, formHint string) []Secret {
	return []Secret{{Name: name, Placement: egress.InHeader, Field: "adapter.credentialSecret", Form: form, FormHint: formHint}}
}

// SecretNames returns each once, in order.
func (p *Profile) SecretNames() []string {
	names := make([]string, len(p.Secrets))
	for i, secret := range p.Secrets {
		names[i] = secret.Name
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// A Field is one member of the input, as people read and edit it.
type Field struct {
	Name, Label string
	Kind        FieldKind
	// Caution is shown to a reviewer beside its value, and Hint to whoever types one.
	Caution, Hint string
	// Currency is that of Money.
	Currency string
	// Fold, if set, gives the one spelling of a value that policies see.
	Fold func(string) string
}

// A FieldKind is how a member is shown.
type FieldKind string

// The kinds.
const (
	Line  FieldKind = "line"
	Text  FieldKind = "text"
	HTML  FieldKind = "html"
	List  FieldKind = "list"  // an array of strings
	Money FieldKind = "money" // an integer of minor units
	Files FieldKind = "files" // an array of File
	JSON  FieldKind = ""      // any value
)

// A File is one that travels with a request. Its content is base64 in JSON.
type File struct {
	Name    string `json:"filename"`
	Type    string `json:"contentType,omitempty"`
	Content []byte `json:"content"`
}
