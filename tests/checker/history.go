// Package checker judges a fault run. It shares no code with anlyond, and knows
// only what the callers did and saw, what the provider took, and what the API
// and the webhooks said.
package checker

// A History is one environment's part of a run.
type History struct {
	Environment string
	// Asks is by operation key.
	Asks map[string]*Ask
	// Ledger is every effect that a provider had with this environment's credentials.
	Ledger []Effect

	Receipts []Receipt
	Limits   []Limit
	// Events is the stream, in order. Heard is the ids that reached the subscriber.
	Events []Event
	Heard  map[string]bool
	// Leaks names each place where a secret was seen.
	Leaks []string
}

// An Ask is what callers did with one operation key.
type Ask struct {
	// Effect has no id.
	Effect
	Gated bool
	// Approved has the content that an approver tried to approve for each invocation, whatever the answer.
	Approved map[string]string
	// Stopped has those for which a denial or a cancel was answered with success.
	Stopped map[string]bool
	// SelfApproved says that the asking key's own approval was answered with success.
	SelfApproved bool
	// Seen is every grade that an answer showed.
	Seen []Claim
}

// A Claim is a grade that anlyond gave an invocation at some time.
type Claim struct {
	InvocationID, Grade string
	// Manual marks an operator's word, which may be wrong.
	Manual bool
}

// An Effect is one line of a provider's ledger: an email, a refund or a note.
type Effect struct {
	// Pool says which limits count its amount.
	ID, OperationKey, Pool, Content string
	Amount                          int
	Recipients                      []string
}

// A Receipt is an invocation at the end of the run.
type Receipt struct {
	Claim
	OperationKey, ProviderID string
}

// A Limit caps the amounts of one pool over all time.
type Limit struct {
	Pool         string
	Amount       int
	PerRecipient bool
	// What anlyond has counted. For a limit per recipient, these are not checked.
	Consumed, Reserved, InDoubt int
}

// An Event is one of the stream's.
type Event struct {
	ID, Type, Environment string
	Claim
}
