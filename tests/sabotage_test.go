package tests

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A sabotage breaks one guarantee in the server's own source. `make sabotage` shows that the fault run catches each.
type sabotage struct {
	guarantee, name string
	edits           []edit
}

type edit struct{ file, old, new string }

// alwaysGuess breaks nothing. Among three busy replicas a lane would seldom guess, and with this it does whenever it can.
var alwaysGuess = edit{"invocations/memory.go", "probation = 32", "probation = 0"}

var sabotages = []sabotage{
	{"Once", "a send in doubt is tried again", []edit{
		{"invocations/settle.go", "inv.State == Sending && outcome == adapters.NotNow", "inv.State == Sending && outcome != adapters.Rejected"},
	}},
	{"Once", "a dead replica's send is queued again", []edit{
		{"invocations/orphans.go", "to: Unknown", "to: Queued"}, {"invocations/orphans.go", "s.lookAfresh(inv)", "s.schedule(inv, s.Now)"},
	}},
	{"Reviewed", "no approval is asked for", []edit{
		{"policies/judge.go", "case v.Policy == nil && !requiresApproval:", "case v.Policy == nil:"},
		{"invocations/admit.go", "return action.RequiresApproval || verdict", "return verdict"},
	}},
	{"Reviewed", "the key that asked may approve", []edit{{"approvals/votes.go", "case caller.KeyID == a.AskerKeyID:", "case false:"}}},
	{"Reviewed", "an edit is approved, and the original is sent", []edit{
		{"invocations/decide.go", "inv.adopt(approval.Edit, &v.edited)", "approval.RequestDigest = inv.RequestDigest"},
	}},
	{"Capped", "sends in flight do not count", []edit{{"limits/ledger.go", "c.Consumed + c.InFlight + c.InDoubt", "c.Consumed + c.InDoubt"}}},
	{"Capped", "a guess is not checked against the journal", []edit{
		alwaysGuess, {"invocations/memory.go", "(position, at) = ($3, $4)", "(position, at) >= ($3, $4)"},
	}},
	{"Sealed", "a provider's echo is not redacted", []edit{{"egress/egress.go", "call.redact(string(body))", "string(body)"}}},
	{"Honest", "a 5xx counts as a rejection", []edit{{"adapters/answer.go", "return status/100 == 4 &&", "return status/100 >= 4 &&"}}},
	{"Honest", "a pending refund counts as paid", []edit{{"adapters/stripe/lookup.go", `case r.Status != "succeeded":`, "case false:"}}},
	{"Finished", "a dead replica's send is left as it is", []edit{{"invocations/orphans.go", "inv.State == Sending &&", "inv.State == Queued &&"}}},
	{"Finished", "the fan-out skips an entry", []edit{{"webhooks/fanout.go", "position > after AND", "position > after + 1 AND"}}},
	{"Separate", "the stream shows every environment", []edit{
		{"events/tails.go", "WHERE environment_id = $1 AND position > $2", "WHERE $1::uuid IS NOT NULL AND position > $2"},
	}},
}

// apply returns the edited source by its absolute path.
func (s sabotage) apply(t *testing.T) map[string]string {
	t.Helper()
	edited := map[string]string{}
	for _, e := range s.edits {
		path, _ := filepath.Abs(filepath.Join("..", "internal", e.file))
		if edited[path] == "" {
			source, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			edited[path] = string(source)
		}
		equal(t, s.name+": places to edit in "+e.file, strings.Count(edited[path], e.old), 1)
		edited[path] = strings.Replace(edited[path], e.old, e.new, 1)
	}
	return edited
}

func TestEverySabotageStillFitsTheSource(t *testing.T) {
	for _, s := range sabotages {
		s.apply(t)
	}
}
