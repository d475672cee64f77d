package invocations

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"anlyond/internal/adapters"
	"anlyond/internal/approvals"
	"anlyond/internal/limits"
)

const (
	idPrefix     = "inv_"
	effectPrefix = "eff_"
)

// An Invocation is one request to act, from the asking to the grade.
type Invocation struct {
	EnvironmentID   uuid.UUID
	ID              string
	OperationKey    string
	ActionID        string
	ActionName      string
	ActionVersionID string
	Adapter         string
	RequestedBy     uuid.UUID
	// Request and Context can be large, and are read only where they are needed.
	Request       jsontext.Value
	Context       jsontext.Value
	RequestDigest []byte
	Salt          []byte
	Target        adapters.Target
	Impact        []adapters.Quantity
	ApprovalID    *string
	CreatedAt     time.Time

	State State
	// Reason is a code for why it is in that state, and Explanation a clause that says it.
	Reason            string
	Explanation       string
	Decision          *Decision
	Attempts          []Attempt
	Holds             []limits.Hold
	ReplicaID         *uuid.UUID
	ResponseStatus    *int
	ResponseBody      *string
	ProviderReference *string
	Lookups           int
	DueAt             *time.Time
	GiveUpAt          *time.Time
	CompletedAt       *time.Time
	UpdatedAt         time.Time
}

// A Decision is how an invocation's approval ended. It is stored as JSON.
type Decision struct {
	Status approvals.Status `json:"status"`
	// RequestDigest is the request that was decided on, and the only one that may be sent.
	RequestDigest []byte    `json:"requestDigest"`
	Note          *string   `json:"note,omitempty"`
	At            time.Time `json:"at"`
}

// An Attempt is one claim on the right to write. It is stored as JSON.
type Attempt struct {
	// ID is random, so that a commit in doubt can tell its own attempt from another's.
	ID         string           `json:"id"`
	VersionID  string           `json:"version"`
	StartedAt  time.Time        `json:"startedAt"`
	FinishedAt *time.Time       `json:"finishedAt,omitempty"`
	Outcome    adapters.Outcome `json:"outcome,omitempty"`
	Error      string           `json:"error,omitempty"`
}

// EffectID is the invocation's id as the wire's effect routes spell it.
func (inv *Invocation) EffectID() string { return effectPrefix + strings.TrimPrefix(inv.ID, idPrefix) }

// BindingDigest stands for the request in the journal. It is salted, so that a
// reader of the journal cannot test guesses at a short message.
func (inv *Invocation) BindingDigest() string {
	mac := hmac.New(sha256.New, inv.Salt)
	mac.Write(inv.RequestDigest)
	return hex.EncodeToString(mac.Sum(nil))
}

// LastAttempt returns nil if there has been none.
func (inv *Invocation) LastAttempt() *Attempt {
	if len(inv.Attempts) == 0 {
		return nil
	}
	return &inv.Attempts[len(inv.Attempts)-1]
}

// Verification says, in the wire's words, whose word the outcome rests on.
func (inv *Invocation) Verification() string {
	switch {
	case inv.State == Unknown:
		return "unverified"
	case inv.State.View().Stage == "settled" && inv.ResponseStatus != nil:
		return "provider"
	default:
		return "not_dispatched"
	}
}

// LookupsExhausted reports whether an accepted write will stay acknowledged.
func (inv *Invocation) LookupsExhausted() bool {
	return inv.State == Acknowledged && (inv.Reason != string(adapters.NotYet) || inv.Lookups >= maxLookups)
}

// Guidance is one sentence that tells a model what happened and what to do.
func (inv *Invocation) Guidance() string {
	switch inv.State {
	case AwaitingApproval:
		return "This is waiting for a person's approval and has not been sent; do not ask for it again."
	case Queued:
		return fmt.Sprintf("This has not been sent yet, because %s; it will be tried by itself, so do not ask for it again.", inv.Explanation)
	case Sending:
		return "This is being sent now; do not send it again."
	case Confirmed:
		return "This was sent, and the provider's own record confirms it; do not send it again."
	case Acknowledged:
		return fmt.Sprintf("The provider accepted this, but %s; do not send it again.", inv.Explanation)
	case Unknown:
		return fmt.Sprintf("This may or may not have been sent, because %s; do not send it again, and ask a person to check.", inv.Explanation)
	case Denied:
		return fmt.Sprintf("This was not sent, because %s; tell the user, and do not ask for it again.", inv.Explanation)
	default:
		return fmt.Sprintf("This was not sent, because %s; tell the user.", inv.Explanation)
	}
}

// digest identifies a normalised request. It is stored, so it must never change.
func digest(adapter string, request jsontext.Value) []byte {
	hash := sha256.New()
	hash.Write([]byte(adapter + "\x00"))
	hash.Write(request)
	return hash.Sum(nil)
}

// call is the invocation as its adapter sends it and looks it up. The key comes
// from the operation key and not from our random id, so if a restored database
// lets a repeat through, the provider still knows it for one.
func (inv *Invocation) call() adapters.Call {
	hash := sha256.Sum256([]byte(inv.EnvironmentID.String() + "\x00" + inv.OperationKey))
	key := "anlyon-" + hex.EncodeToString(hash[:20])
	return adapters.Call{Input: inv.Request, Key: key, Tag: key + "-" + hex.EncodeToString(inv.RequestDigest[:12])}
}
