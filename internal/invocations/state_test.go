package invocations

import (
	"encoding/hex"
	"slices"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"anlyond/internal/adapters"
	"anlyond/internal/environments"
	"anlyond/internal/limits"
)

// paths calls visit with every path through the state machine that takes no edge twice, up to a length.
func paths(path []State, taken map[[2]State]bool, visit func([]State)) {
	if visit(path); len(path) > 10 {
		return
	}
	from := path[len(path)-1]
	for _, to := range successors[from] {
		if edge := [2]State{from, to}; !taken[edge] {
			taken[edge] = true
			paths(append(slices.Clone(path), to), taken, visit)
			taken[edge] = false
		}
	}
}

func TestEveryPathRaisesOneOutcomeAndNeverSendsAfterAPossibleEffect(t *testing.T) {
	paths([]State{unborn}, map[[2]State]bool{}, func(path []State) {
		outcomes, mayHaveActed, reopened := 0, false, false
		for i, state := range path[1:] {
			entry := entryType(path[i], state, reopened)
			if reopened = reopened || entry == entryCorrected && state == ProviderPending; entry == "action.succeeded" || entry == "action.failed" {
				outcomes++
			}
			if state == Sending && mayHaveActed {
				t.Errorf("%v sends again", path)
			}
			mayHaveActed = mayHaveActed || state.Unresolved() || state.Standing() == limits.Consumed
		}
		last, want := path[len(path)-1], 0
		if reopened || last != unborn && last.Graded() && last != Unknown {
			want = 1
		}
		if outcomes != want {
			t.Errorf("%v raises %d outcomes, want %d", path, outcomes, want)
		}
	})
}

// Stored requests and the provider's memory both depend on these values.
func TestDigestsAndProviderKeysNeverChange(t *testing.T) {
	inv := Invocation{
		EnvironmentID: uuid.MustParse("11111111-2222-4333-8444-555555555555"), OperationKey: "email:42",
		RequestDigest: digest("resend.email_send", jsontext.Value(`{"a":1}`), ""),
	}
	const wantDigest, wantKey = "10604c458b41c9c6603ef5553fc608c50f96a7e73ea4d82860e139052345a6e3", "anlyon-384a4f919f921ace332e15c32095575a9219a416"
	if got := hex.EncodeToString(inv.RequestDigest); got != wantDigest {
		t.Errorf("digest %s", got)
	}
	if call := inv.call(); call.Key != wantKey || call.Tag != wantKey+"-"+wantDigest[:24] {
		t.Errorf("key %s, tag %s", call.Key, call.Tag)
	}
}

// A claim whose commit was lost must not settle, or cast doubt on, the claim that was made instead.
func TestOnlyItsOwnAttemptIsTouched(t *testing.T) {
	for _, stale := range []step{
		&settlement{send: &send{invocationID: "inv", attemptID: "lost"}, answer: adapters.Answer{Outcome: adapters.NotNow}},
		orphaning{id: "inv", attemptID: "lost"},
	} {
		s, inv := &set{Locked: &environments.Locked{}}, &Invocation{ID: "inv", State: Sending, Attempts: []Attempt{{ID: "made"}}}
		s.rows.put(inv)
		if done, err := stale.apply(s); err != nil || done.invocation != nil || inv.State != Sending || len(s.entries) > 0 {
			t.Errorf("%T: the invocation is %s, with %+v, %v", stale, inv.State, done, err)
		}
	}
}
