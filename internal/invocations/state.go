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
	ProviderPending  State = "provider_pending"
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
// which is what the edges from Failed are for, and those from Acknowledged to anything but a success.
var successors = map[State][]State{
	unborn:           {AwaitingApproval, Sending, Queued, Refused, Denied},
	AwaitingApproval: {Sending, Queued, Refused, Denied, Expired, Unknown},
	Queued:           {Sending, Queued, Refused, Failed, Unknown},
	Sending:          {Confirmed, Acknowledged, ProviderPending, Queued, Failed, Unknown},
	ProviderPending:  {Confirmed, Acknowledged, ProviderPending, Failed, Unknown},
	Acknowledged:     {Confirmed, Acknowledged, ProviderPending, Failed},
	Failed:           {Confirmed, Acknowledged, ProviderPending, Failed},
	Unknown:          {Confirmed, Acknowledged, ProviderPending, Failed, Unknown},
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
	ProviderPending:  {"running", "reconciling", "pending", receipts.Pending},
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

// Waiting reports whether nothing has been sent yet, and something still may be.
func (s State) Waiting() bool { return s == AwaitingApproval || s == Queued }

// Unresolved reports whether the provider may have the write, and its outcome is open.
func (s State) Unresolved() bool { return s == ProviderPending || s == Unknown }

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
	case Sending, ProviderPending:
		return limits.InFlight
	case Unknown:
		return limits.InDoubt
	case Acknowledged, Confirmed:
		return limits.Consumed
	default:
		return limits.Released
	}
}

const entryUpdated, entryCorrected = "invocation.updated", "action.corrected"

func corrects(from, to State) bool {
	return from != to && (from == Failed || from == Acknowledged && to != Confirmed)
}

// entryType names a transition in the journal. An invocation raises exactly one
// action.succeeded or action.failed, after action.unknown if it was in doubt.
// Reopened says that it has raised that already, on an operator's word that did not stand.
func entryType(from, to State, reopened bool) string {
	switch {
	case from == to:
		return entryUpdated
	case corrects(from, to) || reopened && from.Unresolved():
		return entryCorrected
	case from == Acknowledged:
		return "action.confirmed"
	case to == Acknowledged || to == Confirmed:
		return "action.succeeded"
	case to == Unknown:
		return "action.unknown"
	case to == ProviderPending:
		return "action.pending"
	case to.Graded():
		return "action.failed"
	default:
		return "invocation." + string(to)
	}
}
