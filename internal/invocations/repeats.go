package invocations

import (
	"cmp"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"anlyond/internal/actions"
	"anlyond/internal/idempotency"
	"anlyond/internal/limits"
)

const (
	// An invocation that has ended stands for identical asks for this long.
	repeatWindow = 10 * time.Minute
	// Only a caller who repeats on purpose, with new operation keys, has several.
	maxTwins = 16
)

// likeness is the key whose result is the ids of this caller's invocations with this input, or the zero key if repeats
// are not caught. It begins with a character that no caller's key can hold. It is stored, so it must never change.
func (a *admission) likeness(action *actions.Action) idempotency.Key {
	if !a.CatchRepeats || action.Operation.Profile().OnlyReads {
		return idempotency.Key{}
	}
	hash := digest(a.caller.KeyID.String(), a.draft.Input, "")
	return idempotency.Key{Value: "\x01" + hex.EncodeToString(hash), Fingerprint: []byte{}}
}

func (a *admission) wantTwins(s *set, action *actions.Action) {
	for id := range strings.FieldsSeq(s.keys.Want(a.likeness(action))) {
		latestTry(id, s.rows.byID.Want)
	}
}

// latestTry follows retries. It returns nil while one is still to be fetched.
func latestTry(id string, row func(string) *Invocation) *Invocation {
	inv := row(id)
	for inv != nil && inv.Lineage.RetriedBy != "" {
		inv = row(inv.Lineage.RetriedBy)
	}
	return inv
}

// twins returns the invocations with this input, of any action, that still stand. Those that are
// open come first and then those that acted, so that a later denial or refusal hides neither.
func (a *admission) twins(s *set, action *actions.Action) (standing []*Invocation) {
	ids, _ := s.keys.Result(a.likeness(action)) // all have one fingerprint
	for id := range strings.FieldsSeq(ids) {
		if inv := latestTry(id, s.rows.byID.Get); inv.open() || s.Now.Sub(*inv.CompletedAt) < repeatWindow {
			standing = append(standing, inv)
		}
	}
	rank := func(inv *Invocation) int {
		return slices.Index([]bool{inv.open(), inv.State.Standing() == limits.Consumed, true}, true)
	}
	slices.SortStableFunc(standing, func(x, y *Invocation) int { return cmp.Compare(rank(x), rank(y)) })
	return standing
}

func (inv *Invocation) open() bool { return !inv.State.Graded() || inv.State == Unknown }

// twin returns the invocation that an ask with no operation key repeats, or nil if there is none.
func (a *admission) twin(s *set, action *actions.Action) *Invocation {
	for _, inv := range a.twins(s, action) {
		if a.keyless && inv.isOf(action) {
			return inv
		}
	}
	return nil
}

// noteTwin lets later asks with the same input find inv.
func (a *admission) noteTwin(s *set, action *actions.Action, inv *Invocation) {
	if !a.CatchRepeats {
		return
	}
	ids := []string{inv.ID}
	for _, other := range a.twins(s, action) {
		if other != inv && len(ids) < maxTwins {
			ids = append(ids, other.ID)
		}
	}
	s.keys.Add(a.likeness(action), strings.Join(ids, " "), nil)
}
