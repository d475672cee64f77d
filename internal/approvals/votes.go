package approvals

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"anlyond/internal/auth"
	"anlyond/internal/journal"
	"anlyond/internal/problem"
	"anlyond/internal/text"
)

const maxNoteLength = 1000

// A Vote is one person's answer. It is stored as JSON.
type Vote struct {
	Approve bool          `json:"approve"`
	By      journal.Actor `json:"by"`
	// Person is whom it counts as, in a quorum's terms.
	Person string    `json:"person,omitempty"`
	Note   *string   `json:"note,omitempty"`
	At     time.Time `json:"at"`
	// Lapsed says that the request has since been edited, or the voter has lost the right to decide.
	Lapsed bool `json:"lapsed,omitzero"`
}

// A Ballot is what a decider sends.
type Ballot struct {
	Approve bool
	Note    *string
	// RequestDigest, if given, is the request that the decider saw, in hex.
	RequestDigest *string
	// Input, if given, is the whole of what to approve instead.
	Input jsontext.Value
}

// Check refuses a ballot that is not well formed.
func (b Ballot) Check() error {
	switch {
	case b.Input != nil && !b.Approve:
		return problem.Invalid("input", "cannot go with a denial", "Approve to send the edit, or leave it out.")
	case b.Input != nil && b.Input.Kind() != '{':
		return problem.Invalid("input", "is not an object", "Give the whole new input.")
	case b.Note != nil:
		return text.CheckLength("note", *b.Note, maxNoteLength)
	}
	return nil
}

// Approvers returns the people whose approval stands.
func (a *Approval) Approvers() (people []string) {
	for _, vote := range a.Votes {
		if vote.Approve && !vote.Lapsed {
			people = append(people, vote.Person)
		}
	}
	return people
}

// Needs is how many approvals it takes in all, with those that stand.
func (a *Approval) Needs() int { return len(a.Approvers()) + a.Quorum.Lacks(a.Approvers()) }

// ApprovedBy reports whether one person's approval stands.
func (a *Approval) ApprovedBy(person string) bool { return slices.Contains(a.Approvers(), person) }

// Lapse ends the votes for which void is true. It replaces the slice, which a copy of the approval may share.
func (a *Approval) Lapse(void func(Vote) bool) {
	a.Votes = slices.Clone(a.Votes)
	for i, vote := range a.Votes {
		a.Votes[i].Lapsed = vote.Lapsed || void(vote)
	}
}

// Raise makes the approval meet a further quorum too. It is never lowered.
func (a *Approval) Raise(quorum Quorum, by *Citation) {
	if !a.Quorum.Implies(quorum) {
		a.Quorum, a.Policy = a.Quorum.And(quorum), by
	}
}

// Rejudge is Raise after an edit. The reviewer is told what the policies make of both requests.
func (a *Approval) Rejudge(quorum Quorum, by *Citation) {
	a.Quorum = a.Quorum.And(quorum)
	if len(quorum) == 0 || by == nil || a.Policy != nil && strings.HasSuffix(a.Policy.Explanation, by.Explanation) {
		return
	}
	cited := *by
	if a.Policy != nil {
		cited.Explanation = a.Policy.Explanation + " Since the edit: " + by.Explanation
	}
	a.Policy = &cited
}

// CheckDecider refuses a caller who may not vote on this approval at all.
func (a *Approval) CheckDecider(caller auth.Caller, person string) error {
	switch {
	case a.Status != Pending:
		return problem.New(problem.AlreadyDecided, fmt.Sprintf("This approval is already %s.", a.Status.Word()),
			"Read it to see what happened.").With("status", a.Status.Word())
	case caller.KeyID == a.AskerKeyID:
		return problem.New(problem.Forbidden, "The key that asked cannot decide.", "Use an approver's key.")
	case caller.OwnerID != nil && a.AskerUserID != nil && *caller.OwnerID == *a.AskerUserID:
		return problem.New(problem.SelfApproval, "The key that asked belongs to the person who is deciding.", "Ask someone else to decide.")
	case !a.Quorum.Admits(person):
		return problem.New(problem.Forbidden, fmt.Sprintf("This needs %s.", a.Quorum), "Ask one of them. A key counts as its owner.")
	}
	return nil
}

// CheckSeen refuses a ballot that may be about another request than the present one.
func (a *Approval) CheckSeen(by journal.Actor, ballot Ballot) error {
	cause := "The request is not the one that requestDigest names, so it may have been edited."
	if ballot.RequestDigest == nil {
		if !ballot.Approve || a.Edit == nil || a.Edit.By == by {
			return nil
		}
		cause = "Someone else has edited this request, so approving it needs its requestDigest."
	} else if *ballot.RequestDigest == hex.EncodeToString(a.RequestDigest) {
		return nil
	}
	return problem.New(problem.Conflict, cause, "Read the approval again, and decide on what it shows.").With("field", "requestDigest")
}

// Cast adds a vote. One denial is final, even from someone who had approved.
func (a *Approval) Cast(vote Vote) error {
	if vote.Approve && a.ApprovedBy(vote.Person) {
		return problem.New(problem.AlreadyDecided, "You have approved this already, and it is waiting for someone else.",
			"Ask another person. A key counts as its owner, and all keys without one count once.").With("status", Pending)
	}
	a.Lapse(func(earlier Vote) bool { return earlier.Person == vote.Person })
	a.Votes = append(a.Votes, vote)
	if !vote.Approve {
		a.Status, a.DecidedAt = Denied, &vote.At
	} else if a.Quorum.Lacks(a.Approvers()) == 0 {
		a.Status, a.DecidedAt = Approved, &vote.At
	}
	return nil
}
