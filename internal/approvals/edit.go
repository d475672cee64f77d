package approvals

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"anlyond/internal/adapters"
	"anlyond/internal/journal"
	"anlyond/internal/money"
)

// A longer value would swamp the sentence that a model reads.
const longestQuotedValue = 200

// An Edit is how approvers changed a request. It is stored as JSON.
type Edit struct {
	// From is what the agent asked for, and To what it is now, however many edits lie between.
	From       jsontext.Value `json:"from"`
	To         jsontext.Value `json:"to"`
	FromDigest []byte         `json:"fromDigest"`
	// BindingDigest is that of To. A free-standing approval has none.
	BindingDigest string `json:"bindingDigest"`
	// Facts is what the action says of To.
	Facts []adapters.Fact `json:"facts,omitempty"`
	// Summary follows "A person changed", and is empty if the edits cancel out.
	Summary string `json:"summary"`
	// By and At are the latest edit's.
	By journal.Actor `json:"by"`
	At time.Time     `json:"at"`
}

// Summarise names the members that differ between two inputs, with their values where those are short.
func Summarise(from, to jsontext.Value, fields []adapters.Field) string {
	var before, after map[string]jsontext.Value
	if json.Unmarshal(from, &before) != nil || json.Unmarshal(to, &after) != nil {
		return "the input"
	}
	all := maps.Clone(before)
	maps.Copy(all, after)
	var changes []string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		switch old, now := before[name], after[name]; {
		case bytes.Equal(old, now):
		case now == nil:
			changes = append(changes, name+" to nothing")
		case len(now) > longestQuotedValue:
			changes = append(changes, name+" (see edit.to)")
		case old == nil || len(old) > longestQuotedValue:
			changes = append(changes, fmt.Sprintf("%s to %s", name, spelt(name, now, fields)))
		default:
			changes = append(changes, fmt.Sprintf("%s from %s to %s", name, spelt(name, old, fields), spelt(name, now, fields)))
		}
	}
	return strings.Join(changes, " and ")
}

// spelt adds money as people write it, lest a model tell a customer of 5000 euros.
func spelt(name string, value jsontext.Value, fields []adapters.Field) string {
	amount, err := strconv.ParseInt(string(value), 10, 64)
	if i := slices.IndexFunc(fields, func(f adapters.Field) bool { return f.Name == name && f.Kind == adapters.Money }); i >= 0 && err == nil {
		return fmt.Sprintf("%s (%s)", value, money.Format(amount, fields[i].Currency))
	}
	return string(value)
}

// OffersEdit reports whether a free-standing request's payload says that its asker will go on with an edited input.
func OffersEdit(payload jsontext.Value) bool {
	return gjson.GetBytes(payload, "editable").Type == gjson.True && gjson.GetBytes(payload, "input").IsObject()
}

// Editable reports whether an approver may put other input in the place of this one's.
func (a *Approval) Editable() bool { return !a.FreeStanding() || OffersEdit(a.Payload) }

// Input is what an editable approval would now grant.
func (a *Approval) Input() jsontext.Value {
	if a.Edit != nil {
		return a.Edit.To
	}
	return jsontext.Value(gjson.GetBytes(a.Payload, "input").Raw)
}

// PayloadWith is the payload with other input.
func (a *Approval) PayloadWith(input jsontext.Value) jsontext.Value {
	payload, _ := sjson.SetRawBytes(a.Payload, "input", input) // sjson fails only on an empty path
	return payload
}

// CurrentPayload is the payload with any edit in place. The stored one stays as it was asked.
func (a *Approval) CurrentPayload() jsontext.Value {
	if a.Edit == nil {
		return a.Payload
	}
	payload := a.PayloadWith(a.Edit.To)
	if !a.FreeStanding() {
		payload, _ = sjson.SetBytes(payload, "bindingDigest", a.Edit.BindingDigest)
	}
	if a.Edit.Facts != nil {
		facts, _ := json.Marshal(a.Edit.Facts) // they were stored as JSON
		payload, _ = sjson.SetRawBytes(payload, "review", facts)
	}
	return payload
}
