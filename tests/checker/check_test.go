package checker

import (
	"slices"
	"strings"
	"testing"
)

// sound has an approved email that was once in doubt, and one that was refused.
func sound() History {
	hello := Effect{ID: "e1", OperationKey: "a", Pool: "us", Content: "Hello", Amount: 1, Recipients: []string{"ann"}}
	sent, refused := Claim{InvocationID: "inv_1", Grade: "confirmed"}, Claim{InvocationID: "inv_2", Grade: "refused"}
	return History{
		Environment: "ours",
		Asks: map[string]*Ask{
			"a": {Effect: hello, Gated: true, Approved: map[string]string{"inv_1": "Hello"}, Seen: []Claim{sent}},
			"b": {Effect: hello, Seen: []Claim{refused}},
		},
		Ledger:   []Effect{hello},
		Receipts: []Receipt{{sent, "a", "e1"}, {refused, "b", ""}},
		Limits:   []Limit{{Pool: "us", Amount: 1, Consumed: 1}, {Pool: "us", Amount: 1, PerRecipient: true}},
		Events: []Event{
			{"1", "action.unknown", "ours", Claim{InvocationID: "inv_1", Grade: "unknown"}},
			{"2", "action.succeeded", "ours", sent}, {"3", "action.failed", "ours", refused},
		},
		Heard: map[string]bool{"1": true, "2": true, "3": true},
	}
}

func TestEveryRuleCanFail(t *testing.T) {
	found := Violations{}
	if Check(sound(), found); len(found) > 0 {
		t.Fatalf("a sound history fails: %v", found)
	}
	for want, spoil := range map[string]func(*History){
		"Once: sent 2 times":             func(h *History) { h.Ledger = append(h.Ledger, h.Ledger[0]) },
		"Reviewed: not what was asked":   func(h *History) { h.Ledger[0].Content = "Other" },
		"Reviewed: asked for":            func(h *History) { h.Ledger[0].Amount = 0 },
		"Reviewed: no approver":          func(h *History) { h.Asks["a"].Approved = nil },
		"Reviewed: or approved":          func(h *History) { h.Asks["a"].Approved["inv_1"] = "Edited" },
		"Reviewed: denied or cancelled":  func(h *History) { h.Asks["a"].Stopped = map[string]bool{"inv_1": true} },
		"Reviewed: the key that asked":   func(h *History) { h.Asks["a"].SelfApproved = true },
		"Capped: 1 to anyone":            func(h *History) { h.Limits[0].Amount = 0 },
		"Capped: 1 to ann":               func(h *History) { h.Limits[1].Amount = 0 },
		"Capped: the receipts show":      func(h *History) { h.Limits[0].Reserved = 1 },
		"Sealed: the log":                func(h *History) { h.Leaks = []string{"the log"} },
		"Honest: an answer says":         func(h *History) { h.Asks["a"].Seen[0].Grade = "failed" },
		"Honest: the event 3 says":       func(h *History) { h.Events[2].Grade = "acknowledged" },
		"Honest: the receipt says":       func(h *History) { h.Ledger = nil },
		"Honest: still stands":           func(h *History) { h.Receipts[0].Manual = true },
		"Honest: names another effect":   func(h *History) { h.Receipts[0].ProviderID = "e2" },
		"Finished: has no receipt":       func(h *History) { h.Receipts = h.Receipts[:1] },
		"Finished: never heard":          func(h *History) { delete(h.Heard, "2") },
		"Finished: stuck as pending":     func(h *History) { h.Receipts[1].Grade = "pending" },
		"Finished: stuck as unknown":     func(h *History) { h.Receipts[0].Grade = "unknown" },
		`Finished: are ""`:               func(h *History) { h.Events = h.Events[:2] },
		`Finished: "failed failed "`:     func(h *History) { h.Events = append(h.Events, h.Events[2]) },
		`Finished: ending as "unknown"`:  func(h *History) { h.Events = slices.Delete(h.Events, 1, 2) },
		"Separate: answered with":        func(h *History) { h.Asks["a"].Seen[0].InvocationID = "inv_9" },
		"Separate: not this environment": func(h *History) { h.Events[0].Environment = "theirs" },
		"Separate: the subscriber heard": func(h *History) { h.Heard["9"] = true },
	} {
		history, found := sound(), Violations{}
		spoil(&history)
		Check(history, found)
		if guarantee, words, _ := strings.Cut(want, ": "); !strings.Contains(strings.Join(found[guarantee], "\n"), words) {
			t.Errorf("want %s, got %v", want, found)
		}
	}
}
