package invocations

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"strconv"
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
	// The index invocations_in_doubt holds this much of the digest too.
	tagDigestBytes = 12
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
	Reason      string
	Explanation string
	Decision    *Decision
	// Edit is nil unless an approver has changed the request.
	Edit              *approvals.Edit
	Attempts          []Attempt
	Holds             []limits.Hold
	ReplicaID         *uuid.UUID
	ResponseStatus    *int
	ResponseBody      *string
	ProviderReference *string
	Delivery          adapters.Delivery
	Lookups           int
	Recovery          Recovery
	Lineage           Lineage
	// Superseded says that a retry has taken over the operation key.
	Superseded  bool
	DueAt       *time.Time
	GiveUpAt    *time.Time
	CompletedAt *time.Time
	UpdatedAt   time.Time
	// ErasedAt is when it lost its contents. A step never writes it.
	ErasedAt *time.Time
}

// A Decision is how an invocation's approval ended. It is stored as JSON.
type Decision struct {
	Status approvals.Status `json:"status"`
	// RequestDigest is the request that was decided on, and the only one that may be sent.
	RequestDigest []byte `json:"requestDigest"`
	// Voters is the people who approved, in a quorum's terms.
	Voters []string            `json:"voters,omitempty"`
	Policy *approvals.Citation `json:"policy,omitempty"`
	Note   *string             `json:"note,omitempty"`
	At     time.Time           `json:"at"`
}

// Recovery is what is being done about a write that is not confirmed. It is stored as JSON.
type Recovery struct {
	// Revision rises with each change to the row, so that a lookup can tell if it has been overtaken.
	Revision int `json:"revision"`
	// Doubted stays set once the invocation has been unknown.
	Doubted bool `json:"doubted,omitzero"`
	// LookingSince is when the present run of lookups began, or nil if there is none.
	LookingSince *time.Time `json:"lookingSince,omitempty"`
	// Cursor is the adapter's place in a search.
	Cursor string `json:"cursor,omitempty"`
	// Memo is the adapter's, from the write's answer.
	Memo string `json:"memo,omitempty"`
	// Unfinished says that the provider's last record showed it so.
	Unfinished bool `json:"unfinished,omitzero"`
	// Watched marks a success that may still fail, and Blind that the last look at it got no record.
	Watched bool `json:"watched,omitzero"`
	Blind   bool `json:"blind,omitzero"`
	// Asked says that someone is waiting for the next lookup.
	Asked bool `json:"asked,omitzero"`
	// Resolution stays even if evidence has overridden it. Reopened says that it gave way to a record with no outcome yet.
	Resolution *Resolution `json:"resolution,omitempty"`
	Reopened   bool        `json:"reopened,omitzero"`
}

// EffectID is the invocation's id as the wire's effect routes spell it.
func (inv *Invocation) EffectID() string { return EffectID(inv.ID) }

// EffectID spells an invocation's id as its effect's.
func EffectID(id string) string {
	if rest, ok := strings.CutPrefix(id, idPrefix); ok {
		return effectPrefix + rest
	}
	return id
}

// BindingDigest stands for the request in the journal. It is salted, so that a
// reader of the journal cannot test guesses at a short message.
func (inv *Invocation) BindingDigest() string { return bindingDigest(inv.Salt, inv.RequestDigest) }

func bindingDigest(salt, requestDigest []byte) string {
	mac := hmac.New(sha256.New, salt)
	mac.Write(requestDigest)
	return hex.EncodeToString(mac.Sum(nil))
}

// InDoubt reports whether the provider has yet to show if it has the write. An operator's word does not end that.
func (inv *Invocation) InDoubt() bool { return inv.State == Unknown || inv.Reason == reasonResolved }

// Verification says, in the wire's words, whose word the outcome rests on.
func (inv *Invocation) Verification() string {
	switch {
	case inv.State.Unresolved():
		return "unverified"
	case inv.Reason == reasonResolved:
		return "manual"
	case inv.State.View().Stage == "settled" && (inv.ResponseStatus != nil || inv.ProviderReference != nil):
		return "provider"
	default:
		return "not_dispatched"
	}
}

// LookupsExhausted reports whether it is not confirmed or could not be watched, and will not be looked up again unasked.
func (inv *Invocation) LookupsExhausted() bool {
	return (inv.State == Acknowledged || inv.InDoubt() || inv.Recovery.Blind) && inv.Recovery.LookingSince == nil
}

// Reconcilable reports whether a lookup could tell more of it.
func (inv *Invocation) Reconcilable() bool {
	open := inv.InDoubt() || inv.State == ProviderPending || inv.Recovery.Watched || inv.State == Acknowledged && inv.Reason != string(adapters.OnlyRead)
	return open && !inv.Erased()
}

// digest identifies a normalised request. It is stored, so it must never change.
func digest(adapter string, request jsontext.Value, pin string) []byte {
	hash := sha256.New()
	hash.Write([]byte(adapter + "\x00"))
	hash.Write(request)
	if pin != "" {
		hash.Write([]byte("\x00" + pin))
	}
	return hash.Sum(nil)
}

// call is the invocation as its adapter sends it and looks it up. The key comes
// from the operation key and not from our random id, so if a restored database
// lets a repeat through, the provider still knows it for one. It changes after
// a rejection, which the provider may remember and repeat.
func (inv *Invocation) call() adapters.Call {
	identity := inv.EnvironmentID.String() + "\x00" + inv.OperationKey
	if inv.Lineage.Rejections > 0 {
		identity += "\x00" + strconv.Itoa(inv.Lineage.Rejections)
	}
	hash := sha256.Sum256([]byte(identity))
	key := "anlyon-" + hex.EncodeToString(hash[:20])
	return adapters.Call{Input: inv.Request, Key: key, Tag: key + "-" + hex.EncodeToString(inv.RequestDigest[:tagDigestBytes])}
}
