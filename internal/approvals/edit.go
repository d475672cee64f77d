package approvals

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/sjson"

	"anlyond/internal/journal"
)

// A longer value would swamp the sentence that a model reads.
const longestQuotedValue = 200

// An Edit is how approvers changed a request. It is stored as JSON.
type Edit struct {
	// From is what the agent asked for, and To what it is now, however many edits lie between.
	From       jsontext.Value `json:"from"`
	To         jsontext.Value `json:"to"`
	FromDigest []byte         `json:"fromDigest"`
	// BindingDigest is that of To.
	BindingDigest string `json:"bindingDigest"`
	// Summary follows "A person changed", and is empty if the edits cancel out.
	Summary string `json:"summary"`
	// By and At are the latest edit's.
	By journal.Actor `json:"by"`
	At time.Time     `json:"at"`
}

// Summarise names the members that differ between two inputs, with their values where those are short.
func Summarise(from, to jsontext.Value) string {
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
			changes = append(changes, fmt.Sprintf("%s to %s", name, now))
		default:
			changes = append(changes, fmt.Sprintf("%s from %s to %s", name, old, now))
		}
	}
	return strings.Join(changes, " and ")
}

// CurrentPayload is the payload with any edit in place. The stored one stays as it was asked.
func (a *Approval) CurrentPayload() jsontext.Value {
	if a.Edit == nil {
		return a.Payload
	}
	// These fail only on an empty path.
	payload, _ := sjson.SetBytes(a.Payload, "bindingDigest", a.Edit.BindingDigest)
	payload, _ = sjson.SetRawBytes(payload, "input", a.Edit.To)
	return payload
}
