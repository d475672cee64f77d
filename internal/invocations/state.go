package invocations

import (
	"anlyond/internal/limits"
	"anlyond/internal/receipts"
)

// A State is where an invocation stands. Everything that the wire says about
// its progress is derived from this one value.
type State string

// The states.
const (
	unborn           State = ""
	AwaitingApproval State = "awaiting_approval"
	Queued           State = "queued"
	Sending          State = "sending"
	Acknowledged     State = "acknowledged"
	Confirmed        State = "confirmed"
	Unknown          State = "unknown"
	Failed           State = "failed"
	Refused          State = "refused"
	Denied           State = "denied"
	Expired          State = "expired"
)

// successors is the state machine. No path leads from a send that may have
// happened back to sending. Only an operator's resolution is ever corrected,
// which is what the edges between Acknowledged and Failed are for.
var successors = map[State][]State{
	unborn:           {AwaitingApproval, Sending, Queued, Refused, Denied},
	AwaitingApproval: {Sending, Queued, Refused, Denied, Expired, Unknown},
	Queued:           {Sending, Queued, Refused, Failed, Unknown},
	Sending:          {Confirmed, Acknowledged, Queued, Failed, Unknown},
	Acknowledged:     {Confirmed, Acknowledged, Failed},
	Failed:           {Confirmed, Acknowledged, Failed},
	Unknown:          {Confirmed, Acknowledged, Failed, Unknown},
}

// A View is a state in the wire's words.
type View struct {
	Status, Stage, Outcome string
	Grade                  receipts.Grade
}

var views = map[State]View{
	AwaitingApproval: {"pending_approval", "awaiting_approval", "not_dispatched", receipts.Pending},
	Queued:           {"running", "ready", "not_dispatched", receipts.Pending},
	Sending:          {"running", "dispatching", "not_dispatched", receipts.Pending},
	Acknowledged:     {"succeeded", "settled", "succeeded", receipts.Acknowledged},
	Confirmed:        {"succeeded", "settled", "succeeded", receipts.Confirmed},
	Unknown:          {"unknown", "reconciling", "unknown", receipts.Unknown},
	Failed:           {"failed", "settled", "failed", receipts.Failed},
	Refused:          {"failed", "rejected", "not_dispatched", receipts.Refused},
	Denied:           {"denied", "rejected", "not_dispatched", receipts.Denied},
	Expired:          {"expired", "rejected", "not_dispatched", receipts.Refused},
}

// View returns the wire's words for s.
func (s State) View() View { return views[s] }

// Graded reports whether s has a grade other than pending.
func (s State) Graded() bool { return s.View().Grade != receipts.Pending }

// finalGrade is empty while the grade is pending.
func (s State) finalGrade() string {
	if !s.Graded() {
		return ""
	}
	return string(s.View().Grade)
}

// Standing is how an invocation's holds count: only a send that may have
// happened uses capacity.
func (s State) Standing() limits.Standing {
	switch s {
	case Sending:
		return limits.InFlight
	case Unknown:
		return limits.InDoubt
	case Acknowledged, Confirmed:
		return limits.Consumed
	default:
		return limits.Released
	}
}

const entryUpdated = "invocation.updated"

func corrects(from, to State) bool {
	return from != to && (from == Failed || from == Acknowledged && to == Failed)
}

// entryType names a transition in the journal. An invocation raises exactly one
// action.succeeded or action.failed, after action.unknown if it was in doubt.
func entryType(from, to State) string {
	switch {
	case from == to:
		return entryUpdated
	case corrects(from, to):
		return "action.corrected"
	case from == Acknowledged:
		return "action.confirmed"
	case to == Acknowledged || to == Confirmed:
		return "action.succeeded"
	case to == Unknown:
		return "action.unknown"
	case to.Graded():
		return "action.failed"
	default:
		return "invocation." + string(to)
	}
}
