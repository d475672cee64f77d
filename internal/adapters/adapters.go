// Package adapters is what the lifecycle needs to know of a provider.
//
// An adapter speaks one provider's protocol. It stores nothing, never touches
// the database, and reports what it saw: the lifecycle decides what follows.
package adapters

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"anlyond/internal/egress"
	"anlyond/internal/problem"
)

// Declared is the type of the adapter whose config is an action's own templates.
const Declared = "http.declared"

// An Adapter is one kind of action.
type Adapter struct {
	// Type is its name in an action, and Title follows "New" on a button.
	Type, Title string
	// Config is its settings, as a form asks for them.
	Config []Field
	// Configure checks an action's config, and returns the operation that it
	// describes. Secret is the name of the action's credentialSecret.
	Configure func(config jsontext.Value, secret string) (Operation, error)
	// Hook is nil unless the provider's webhooks are read.
	Hook *Hook
}

// A Registry is the adapters of this build.
type Registry []Adapter

// Find returns nil if there is none of that type.
func (r Registry) Find(adapterType string) *Adapter {
	if i := slices.IndexFunc(r, func(a Adapter) bool { return a.Type == adapterType }); i >= 0 {
		return &r[i]
	}
	return nil
}

// Hook returns nil if no adapter reads webhooks under that name.
func (r Registry) Hook(name string) *Hook {
	for _, adapter := range r {
		if adapter.Hook != nil && adapter.Hook.Name == name {
			return adapter.Hook
		}
	}
	return nil
}

// Configure returns the operation of an action.
func (r Registry) Configure(adapterType string, config jsontext.Value, secret string) (Operation, error) {
	if adapter := r.Find(adapterType); adapter != nil {
		return adapter.Configure(config, secret)
	}
	var types []string
	for _, adapter := range r {
		types = append(types, adapter.Type)
	}
	return nil, problem.Invalid("adapter.type", problem.Quote(adapterType)+" is not known", problem.OneOf(types...))
}

// An Operation is one kind of write to one provider. Many goroutines use it at once.
type Operation interface {
	Profile() *Profile
	// Prepare checks and normalises input, and calls nobody. Given a Request's
	// own Input, it returns the same Request, which is how work that has waited
	// is checked against a newer config.
	Prepare(input jsontext.Value) (Request, error)
	// Describe returns what a reviewer must know of normalised input besides its members.
	Describe(input jsontext.Value) []Fact
	// Send makes the write, once.
	Send(ctx context.Context, call Call) Answer
	// ReadBack compares the provider's record of a write with what was sent.
	ReadBack(ctx context.Context, call Call, reference string) Finding
	// Search looks for the record of a write that got no answer. It makes one
	// call, and goes on from the cursor of the finding before, so a search of any
	// length can be paced and outlives a crash.
	Search(ctx context.Context, call Call, written Span, cursor string) Finding
}

// A Vetter is an operation with checks that are too costly for each time it is loaded. They run as it is saved.
type Vetter interface{ Vet() error }

// A Span is when a write may have been made, by our clock.
type Span struct{ From, Until time.Time }

// ClockMargin is how far a provider's time of a write may be from ours.
const ClockMargin = 5 * time.Minute

// A Call is a request on its way to the provider.
type Call struct {
	Input       jsontext.Value
	Credentials Credentials
	// Key lets the provider catch a repeat. Tag marks its record as this request's.
	Key, Tag string
	// Memo is that of the write's Answer, if there was one.
	Memo string
}

// Credentials holds an operation's secrets by name.
type Credentials map[string]*egress.Credential

// All returns them for an egress.Request.
func (c Credentials) All() []*egress.Credential { return slices.Collect(maps.Values(c)) }

// A Hook reads the webhooks of one provider.
type Hook struct {
	// Name is the provider's in the hook's address.
	Name string
	// SecretPrefix begins the name of each secret that may sign them.
	SecretPrefix string
	Signed       func(secret *egress.Credential, header map[string][]string, body []byte) bool
	// Read returns nil for an event that says nothing of a write.
	Read func(body []byte) (*Notice, error)
}
