package invocations

import (
	"encoding/hex"
	"time"

	"anlyond/internal/actions"
	"anlyond/internal/idempotency"
)

// An invocation that has ended stands for identical asks for this long.
const repeatWindow = 10 * time.Minute

// likeness is the key that leads to the latest identical ask by this caller, or the zero key if repeats
// are not caught. It begins with a character that no caller's key can hold. It is stored, so it must never change.
func (a *admission) likeness(action *actions.Action) idempotency.Key {
	if !a.CatchRepeats || action.Operation.Profile().OnlyReads {
		return idempotency.Key{}
	}
	hash := digest(a.caller.KeyID.String()+"\x00"+action.Name, a.draft.Input, "")
	return idempotency.Key{Value: "\x01" + hex.EncodeToString(hash), Fingerprint: []byte{}}
}

func (a *admission) wantTwin(s *set, action *actions.Action) {
	if latest := s.keys.Want(a.likeness(action)); latest != "" && a.keyless {
		s.rows.byID.Want(latest)
	}
}

// twin returns the invocation that an ask with no operation key repeats, or nil if there is none.
func (a *admission) twin(s *set, action *actions.Action) *Invocation {
	latest, _ := s.keys.Result(a.likeness(action)) // all have one fingerprint
	if latest == "" || !a.keyless {
		return nil
	}
	inv := s.rows.byID.Get(latest)
	if inv.State.Graded() && inv.State != Unknown && s.Now.Sub(*inv.CompletedAt) >= repeatWindow {
		return nil
	}
	return inv
}
