package invocations

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"anlyond/internal/actions"
	"anlyond/internal/approvals"
	"anlyond/internal/auth"
	"anlyond/internal/egress"
	"anlyond/internal/ids"
	"anlyond/internal/journal"
	"anlyond/internal/limits"
	"anlyond/internal/problem"
)

const (
	reasonHalted = "environment_halted"
	reasonPace   = "provider_pace"
)

// wantCapacity asks for the counters and the pace that dispatch will check.
func (s *set) wantCapacity(action *actions.Action, d *draft, input jsontext.Value) {
	if action == nil {
		return
	}
	s.paces.Want(action.SecretName)
	if d.prepare(action, input) == nil {
		holds, _ := s.rules.limits.Holds(action.Name, d.Request, s.Now) // dispatch refuses on an error
		s.ledger.Want(holds)
	}
}

// dispatch is the only way into Sending. It returns the right to make the call,
// or nil after holding or refusing the invocation.
func (s *set) dispatch(inv *Invocation, d *draft, by journal.Actor) *send {
	// A halt comes first, so that what an operator fixes during one still counts.
	if s.HaltedAt != nil {
		s.move(inv, move{to: Queued, reason: reasonHalted, explanation: "the environment is halted", by: by})
		return nil
	}
	granted, no := s.check(inv, d, nil)
	if no != nil {
		s.unbook(inv)
		s.conclude(inv, move{to: Refused, reason: no.reason, explanation: no.explanation, by: by}, no.details)
		s.note(inv, "action.invocation.blocked", by, nil)
		return nil
	}
	pace, booked := s.paces.Of(granted.action.SecretName), inv.booked()
	if !pace.Send(s.Now, booked) {
		if !booked {
			s.move(inv, move{to: Queued, reason: reasonPace, explanation: "it is waiting its turn under the provider's rate limit", by: by})
		}
		s.scheduleSend(inv, pace.BookSend(s.Now, 0))
		return nil
	}
	inv.Holds = granted.holds
	s.move(inv, move{to: Sending, by: by})
	return s.claim(inv, granted, Dispatch)
}

// booked reports whether the invocation was told when to come back.
func (inv *Invocation) booked() bool { return inv.State == Queued && inv.Reason != reasonHalted }

func (s *set) unbook(inv *Invocation) {
	if action := s.rules.actions[inv.ActionID]; action != nil && inv.booked() {
		s.paces.Of(action.SecretName).Unbook(s.Now)
	}
}

// claim records an attempt whose capacity has been taken.
func (s *set) claim(inv *Invocation, granted clearance, kind AttemptKind) *send {
	secret := granted.action.SecretName
	attempt := Attempt{ID: ids.New(""), Kind: kind, VersionID: granted.action.VersionID, CredentialMark: s.rules.secrets.Mark(secret), StartedAt: s.Now}
	inv.Attempts = append(inv.Attempts, attempt)
	s.rules.secrets.NoteUse(s.tx, secret, s.Now)
	s.entries = append(s.entries, s.ledger.Warnings(s.rules.limits, granted.holds)...)

	call := inv.call()
	call.Credential = granted.credential
	return &send{
		invocationID: inv.ID, attemptID: attempt.ID, holds: inv.Holds, secretName: secret,
		operation: granted.action.Operation, call: call, claimedAt: time.Now(), mayReadBack: s.paces.Of(secret).Read(s.Now),
	}
}

type clearance struct {
	action     *actions.Action
	credential *egress.Credential
	holds      []limits.Hold
}

type refusal struct {
	reason, explanation string
	details             map[string]any
}

func refuse(reason, explanation string) (clearance, *refusal) {
	return clearance{}, &refusal{reason: reason, explanation: explanation}
}

// check holds an invocation to the rules as they are now, however long it has
// waited. It clears the holds that are needed besides those already held.
func (s *set) check(inv *Invocation, d *draft, held []limits.Hold) (granted clearance, no *refusal) {
	approved := inv.Decision != nil && inv.Decision.Status == approvals.Approved
	action := s.rules.actions[inv.ActionID]
	switch {
	case approved && !bytes.Equal(inv.Decision.RequestDigest, digest(inv.Adapter, inv.Request)):
		return refuse("binding_mismatch", "the stored request is not the one that was approved")
	case action == nil || !action.Enabled:
		return refuse("action_disabled", "its action was disabled or deleted")
	case d.prepare(action, inv.Request) != nil || !bytes.Equal(d.digest, inv.RequestDigest):
		return refuse("action_changed", "its action was changed, and no longer allows this request")
	case inv.ApprovalID != nil && !approved:
		return refuse("approval_missing", "no approval of it is on record")
	case action.RequiresApproval && !approved:
		return refuse("approval_required", "its action now requires approval")
	case !s.rules.keys[inv.RequestedBy].May(auth.ActionsInvoke, s.Now):
		return refuse("authority_revoked", "the key that asked for it was revoked or has expired")
	}
	credential, err := s.rules.secrets.Credential(action.SecretName, action.Operation.Profile())
	if err != nil {
		return refuse("credential_unavailable", clause(err))
	}
	holds, err := s.rules.limits.Holds(action.Name, d.Request, s.Now)
	if err != nil {
		return refuse("impact_unbounded", err.Error())
	}
	holds = slices.DeleteFunc(holds, func(hold limits.Hold) bool { return slices.Contains(held, hold) })
	if short := s.ledger.Shortfalls(s.rules.limits, holds); len(short) > 0 {
		return clearance{}, &refusal{"impact_limit_exceeded", short[0].String(), map[string]any{"shortfalls": short}}
	}
	return clearance{action, credential, holds}, nil
}

// clause turns a problem's cause into words that can follow "because".
func clause(err error) string {
	cause := err.Error()
	if known, ok := errors.AsType[*problem.Error](err); ok {
		cause = known.Cause
	}
	return strings.ToLower(cause[:1]) + strings.TrimSuffix(cause[1:], ".")
}
