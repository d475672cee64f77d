package checker

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Violations holds what was found, under the name of the guarantee that it breaks.
type Violations map[string][]string

func (v Violations) add(guarantee, format string, args ...any) {
	v[guarantee] = append(v[guarantee], fmt.Sprintf(format, args...))
}

// Check adds to found all that is wrong in a history that has come to rest.
func Check(h History, found Violations) {
	c := check{History: h, Violations: found, effects: map[string][]Effect{}, receipts: map[string]Receipt{}, last: map[string]Receipt{}}
	for _, effect := range h.Ledger {
		c.effects[effect.OperationKey] = append(c.effects[effect.OperationKey], effect)
	}
	for _, receipt := range h.Receipts {
		c.receipts[receipt.InvocationID] = receipt
		if receipt.InvocationID > c.last[receipt.OperationKey].InvocationID {
			c.last[receipt.OperationKey] = receipt
		}
	}
	c.once()
	c.reviewed()
	c.capped()
	c.honest()
	c.finished()
	c.separate()
	for _, place := range h.Leaks {
		found.add("Sealed", "a secret is in %s", place)
	}
}

type check struct {
	History
	Violations
	// effects and last are by operation key. Only a key's last invocation may have sent.
	effects        map[string][]Effect
	receipts, last map[string]Receipt
}

func succeeded(grade string) bool { return grade == "confirmed" || grade == "acknowledged" }
func noEffect(grade string) bool  { return grade == "failed" || grade == "refused" || grade == "denied" }

func (c check) sent(receipt Receipt) bool {
	return len(c.effects[receipt.OperationKey]) > 0 && c.last[receipt.OperationKey] == receipt
}

func (c check) once() {
	for key, effects := range c.effects {
		if len(effects) > 1 {
			c.add("Once", "%s was sent %d times", key, len(effects))
		}
	}
}

func (c check) reviewed() {
	for _, effect := range c.Ledger {
		ask, id := c.Asks[effect.OperationKey], c.last[effect.OperationKey].InvocationID
		switch {
		case ask == nil || effect.Pool != ask.Pool || effect.Content != cmp.Or(ask.Approved[id], ask.Content) || !slices.Equal(effect.Recipients, ask.Recipients) || effect.Amount != ask.Amount:
			c.add("Reviewed", "%s is not what was asked for, or approved", effect.OperationKey)
		case ask.Gated && ask.Approved[id] == "":
			c.add("Reviewed", "%s was sent, and no approver approved %s", effect.OperationKey, id)
		case ask.Stopped[id]:
			c.add("Reviewed", "%s was sent after it was denied or cancelled", effect.OperationKey)
		}
	}
	for key, ask := range c.Asks {
		if ask.SelfApproved {
			c.add("Reviewed", "%s was approved by the key that asked", key)
		}
	}
}

func (c check) capped() {
	for _, limit := range c.Limits {
		spent := map[string]int{}
		for _, effect := range c.Ledger {
			switch {
			case effect.Pool != limit.Pool:
			case limit.PerRecipient:
				for _, recipient := range effect.Recipients {
					spent[recipient]++
				}
			default:
				spent["anyone"] += effect.Amount
			}
		}
		for recipient, count := range spent {
			if count > limit.Amount {
				c.add("Capped", "%s sent %d to %s, and may send %d", limit.Pool, count, recipient, limit.Amount)
			}
		}
		if !limit.PerRecipient {
			c.counted(limit)
		}
	}
}

func (c check) counted(limit Limit) {
	consumed, inDoubt := 0, 0
	for _, receipt := range c.Receipts {
		switch ask := c.Asks[receipt.OperationKey]; {
		case ask == nil || ask.Pool != limit.Pool:
		case succeeded(receipt.Grade):
			consumed += ask.Amount
		case receipt.Grade == "unknown":
			inDoubt += ask.Amount
		}
	}
	if limit.Consumed != consumed || limit.InDoubt != inDoubt || limit.Reserved != inDoubt {
		c.add("Capped", "the receipts show %d consumed and %d in doubt, and the limit is %+v", consumed, inDoubt, limit)
	}
}

func (c check) honest() {
	for _, ask := range c.Asks {
		for _, claim := range ask.Seen {
			c.judge("an answer", claim)
		}
	}
	for _, event := range c.Events {
		c.judge("the event "+event.ID, event.Claim)
	}
	for _, receipt := range c.Receipts {
		c.judge("the receipt", receipt.Claim)
		if !c.sent(receipt) {
			continue
		}
		if receipt.Manual {
			c.add("Honest", "the provider has %s, and the operator's word on it still stands", receipt.OperationKey)
		} else if succeeded(receipt.Grade) && !slices.ContainsFunc(c.effects[receipt.OperationKey], func(e Effect) bool { return e.ID == receipt.ProviderID }) {
			c.add("Honest", "the receipt of %s names another effect", receipt.OperationKey)
		}
	}
}

// judge holds any grade that was ever given to what the provider has in the end.
func (c check) judge(where string, claim Claim) {
	receipt, known := c.receipts[claim.InvocationID]
	if sent := c.sent(receipt); known && !claim.Manual && (succeeded(claim.Grade) && !sent || noEffect(claim.Grade) && sent) {
		c.add("Honest", "%s says that %s is %s, and sent is %v", where, receipt.OperationKey, claim.Grade, sent)
	}
}

// One outcome, after any doubt or wait and before any correction.
var story = regexp.MustCompile(`^(unknown |(unknown )?(pending )?(succeeded|failed) (corrected ){0,2}(confirmed )?)$`)

func (c check) finished() {
	for key := range c.Asks {
		if _, ok := c.last[key]; !ok {
			c.add("Finished", "%s has no receipt", key)
		}
	}
	told, lastGrade := map[string]string{}, map[string]string{}
	for _, event := range c.Events {
		if !c.Heard[event.ID] {
			c.add("Finished", "the subscriber never heard %s", event.ID)
		}
		if word, ok := strings.CutPrefix(event.Type, "action."); ok && word != "delivery_changed" && word != "invocation.blocked" {
			told[event.InvocationID] += word + " "
			lastGrade[event.InvocationID] = event.Grade
		}
	}
	for id, receipt := range c.receipts {
		switch {
		case receipt.Grade == "pending" || c.sent(receipt) && receipt.Grade != "confirmed":
			c.add("Finished", "%s is stuck as %s", receipt.OperationKey, receipt.Grade)
		case !story.MatchString(told[id]) || lastGrade[id] != receipt.Grade:
			c.add("Finished", "%s is %s, and its events are %q, ending as %q", receipt.OperationKey, receipt.Grade, told[id], lastGrade[id])
		}
	}
}

func (c check) separate() {
	for key, ask := range c.Asks {
		for _, claim := range ask.Seen {
			if c.receipts[claim.InvocationID].OperationKey != key {
				c.add("Separate", "%s was answered with %s, which is not its own in this environment", key, claim.InvocationID)
			}
		}
	}
	ours := map[string]bool{}
	for _, event := range c.Events {
		ours[event.ID] = true
		if _, known := c.receipts[event.InvocationID]; event.Environment != c.Environment || event.InvocationID != "" && !known {
			c.add("Separate", "the event %s is not this environment's", event.ID)
		}
	}
	for id := range c.Heard {
		if !ours[id] {
			c.add("Separate", "the subscriber heard %s, which is not in this environment's stream", id)
		}
	}
}
