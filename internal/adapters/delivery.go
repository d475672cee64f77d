package adapters

import "slices"

// A Delivery is what became of a write after its provider accepted it. It
// stands beside the grade, and is empty until the provider says.
type Delivery string

// These two also tell of a finished write that is pending again, and then finished again.
const (
	Delayed   Delivery = "delivery_delayed"
	Delivered Delivery = "delivered"
)

// Deliveries lists them from the earliest news to the last word.
var Deliveries = []Delivery{"queued", "sent", Delayed, Delivered, "canceled", "suppressed", "failed", "bounced", "complained"}

// Outranks reports whether d replaces other. News comes in any order and more
// than once, so a delivery only ever moves on, and trouble outranks success.
func (d Delivery) Outranks(other Delivery) bool {
	return slices.Index(Deliveries, d) > slices.Index(Deliveries, other)
}

// Troubled reports whether someone should hear of it.
func (d Delivery) Troubled() bool { return d.Stopped() || d == "bounced" || d == "complained" }

// Stopped reports whether the provider says that it did not send the message on.
func (d Delivery) Stopped() bool { return d == "canceled" || d == "suppressed" || d == "failed" }

// A Notice is a provider's own signed word about a write.
type Notice struct {
	Reference string
	// Tag is the call's, if the provider repeats it.
	Tag      string
	Delivery Delivery
}
