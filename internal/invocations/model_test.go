package invocations

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"pgregory.net/rapid"

	"anlyond/internal/adapters"
	"anlyond/internal/approvals"
	"anlyond/internal/auth"
	"anlyond/internal/db"
	"anlyond/internal/egress"
	"anlyond/internal/journal"
	"anlyond/internal/limits"
	"anlyond/internal/problem"
)

// Any steps, in any order and sharing commits in any way, keep the guarantees.
// Steps are also committed twice, as they are after a commit in doubt.
func TestTheLifecycleAgainstAModel(t *testing.T) {
	service := newService(t)
	defer func() {
		if testutil.ToFloat64(service.wrongGuesses) == 0 {
			t.Error("no lane ever guessed wrong")
		}
	}()
	rapid.Check(t, func(t *rapid.T) {
		m := &model{T: t, service: service, limit: rapid.Int64Range(2, 12).Draw(t, "limit"), taken: map[string]bool{}, ends: map[string]adapters.Verdict{}, approved: map[string]bool{}}
		m.callers = newEnvironment(t.Context(), service, m.limit)
		m.lane = service.lane(m.callers["agent"].EnvironmentID)
		m.rival = &lane{service: service, environment: m.lane.environment}
		m.rival.rules.Store(noRules)
		for range 25 {
			m.commitASet()
			m.check()
		}
	})
}

type model struct {
	*rapid.T
	service *Service
	// rival is another replica's.
	lane, rival *lane
	callers     map[string]auth.Caller
	limit       int64
	halted      bool

	rows []Invocation
	// waiting is the steps of calls and jobs that are under way, and stored those that may be repeated.
	waiting, stored []step
	// taken is the provider's truth, by invocation.
	taken, approved map[string]bool
	// ends is how each write ends that the provider takes its time over.
	ends map[string]adapters.Verdict
	// overruled says that capacity was freed or taken on someone's word, after which a limit may be exceeded.
	overruled bool
}

func pick[T any](m *model, label string, from ...T) T {
	return rapid.SampledFrom(from).Draw(m.T, label)
}

func (m *model) commitASet() {
	switch rapid.IntRange(0, 15).Draw(m.T, "between sets") {
	case 7:
		if m.halted = !m.halted; m.halted {
			must(m.service.Halt(m.Context(), m.callers["operator"], nil))
		} else {
			must(m.service.Resume(m.Context(), m.callers["operator"]))
		}
	case 0, 1, 2, 3, 4:
		m.fireTimers()
	}
	turns := make([]*turn, rapid.IntRange(1, 4).Draw(m.T, "steps"))
	for i := range turns {
		turns[i] = &turn{step: m.drawStep()}
	}
	through := []*lane{m.lane, m.rival}[pick(m, "lane", 0, 0, 0, 1)]
	through.probation = 0
	if err := through.transact(turns); err != nil {
		m.Fatal(err)
	}
	for _, t := range turns {
		if _, expected := errors.AsType[*problem.Error](t.err); t.err != nil && !expected {
			m.Fatal(t.err)
		}
		if v, ok := t.step.(*vote); ok && t.err == nil {
			m.approved[v.asked.InvocationID] = v.ballot.Approve
		}
		m.callProvider(t)
	}
}

func (m *model) fireTimers() {
	for _, inv := range must(db.All[Invocation](m.Context(), m.service.Pool,
		`UPDATE invocations SET due_at = NULL WHERE environment_id = $1 AND due_at IS NOT NULL RETURNING `+lightColumns, m.lane.environment)) {
		if !inv.State.Waiting() {
			m.waiting = append(m.waiting, &lookup{id: inv.ID, version: must(m.service.Actions.Version(m.Context(), inv.EnvironmentID, inv.ActionVersionID))})
		} else {
			m.waiting = append(m.waiting, &wakeUp{id: inv.ID})
		}
	}
}

func (m *model) drawStep() step {
	kind := pick(m, "step", "finish", "finish", "finish", "ask", "vote", "orphan", "resolve", "replay", "again", "hear", "cancel", "retry", "restore")
	switch {
	case kind == "finish" && len(m.waiting) > 0:
		i := rapid.IntRange(0, len(m.waiting)-1).Draw(m.T, "which")
		next := m.waiting[i]
		m.waiting, m.stored = slices.Delete(m.waiting, i, i+1), append(m.stored, next)
		return next
	case kind == "again" && len(m.stored) > 0:
		return pick(m, "which", m.stored...)
	case len(m.rows) > 0:
		// The first is the newest, and rapid leans to it.
		if next := m.stepOn(&m.rows[rapid.IntRange(0, len(m.rows)-1).Draw(m.T, "row")], kind); next != nil {
			return next
		}
	}
	key := pick(m, "key", "1", "2", "3", "4", "5")
	return m.ask(key, nil)
}

func (m *model) ask(key string, retryOf *string) step {
	action := map[bool]string{true: "gated", false: "open"}[key == "2" || key == "4"]
	return &admission{caller: m.callers["agent"], Ask: Ask{Action: action, Input: jsontext.Value(key), OperationKey: &key, RetryOf: retryOf}}
}

func (m *model) stepOn(inv *Invocation, kind string) step {
	target := Target{Caller: m.callers["operator"], ID: inv.ID}
	switch {
	case kind == "vote" && inv.ApprovalID != nil:
		ballot := approvals.Ballot{Approve: pick(m, "approve", true, true, false)}
		if ballot.Approve && pick(m, "edit", false, true) {
			ballot.Input = jsontext.Value(pick(m, "amount", "1", "3", "6"))
		}
		return &vote{caller: m.callers["approver"], asked: &approvals.Approval{ID: *inv.ApprovalID, InvocationID: inv.ID}, ballot: ballot}
	case kind == "orphan" && len(inv.Attempts) > 0:
		return orphaning{id: inv.ID, attemptID: inv.LastAttempt().ID}
	case kind == "hear" && m.taken[inv.ID] && m.ends[inv.ID] == "":
		return &hearing{id: inv.ID, Notice: adapters.Notice{Reference: inv.ID, Delivery: pick(m, "delivery", adapters.Deliveries...)}}
	case kind == "resolve":
		succeeded := pick(m, "succeeded", true, false)
		m.overruled = m.overruled || !succeeded
		return resolveStep(target, Ruling{Resolution: Resolution{Succeeded: succeeded}})
	case kind == "replay":
		return replayStep(target)
	case kind == "cancel":
		return cancelStep(target)
	case kind == "retry":
		return m.ask(inv.OperationKey, &inv.ID)
	case kind == "restore":
		m.overruled = true
		return &restoration{id: inv.ID, by: journal.CommandLine}
	}
	return nil
}

// callProvider plays a provider that never lies, and does not always answer.
func (m *model) callProvider(t *turn) {
	rate := egress.Rate{PerSecond: pick(m, "rate", 0, 0, 1, 1000)}
	if claimed := t.result.send; claimed != nil {
		inv := must(find(m.Context(), m.service.Pool, lightColumns, m.lane.environment, claimed.invocationID))
		if inv.ApprovalID != nil && !m.approved[inv.ID] || m.halted {
			m.Fatalf("%s is sent unapproved, or in a halt", inv.ID)
		}
		for _, other := range m.rows {
			if other.OperationKey == inv.OperationKey && m.acted(other.ID) && (other.ID != inv.ID || inv.attempt(claimed.attemptID).Kind != Replay) {
				m.Fatalf("the key %s is sent again", inv.OperationKey)
			}
		}
		if len(inv.Attempts) == 1 {
			m.ends[inv.ID] = pick(m, "end", "", "", adapters.Agrees, adapters.Undone)
		}
		outcome := pick(m, "outcome", adapters.InDoubt, adapters.Accepted, adapters.NotNow, adapters.Rejected)
		m.taken[inv.ID] = m.taken[inv.ID] || outcome == adapters.Accepted || outcome == adapters.InDoubt && pick(m, "taken", true, false)
		report := &settlement{send: claimed, answer: adapters.Answer{Outcome: outcome, Response: &egress.Response{Rate: rate}}}
		if outcome == adapters.Accepted {
			report.answer.Reference, report.finding = inv.ID, pick(m, "read back", nil, new(m.drawFinding(inv.ID, false)))
			if m.ends[inv.ID] != "" {
				report.answer.Finding = m.drawProgress(inv.ID)
			}
		}
		m.waiting = append(m.waiting, report)
	}
	if room := t.result.look; room != nil {
		next := *t.step.(*lookup)
		next.made, next.finding = room, m.drawFinding(next.id, room.reference == nil)
		next.finding.Rate = rate
		m.waiting = append(m.waiting, &next)
	}
}

func (m *model) acted(id string) bool { return m.taken[id] && m.ends[id] != adapters.Undone }

func (m *model) drawProgress(id string) *adapters.Finding {
	return &adapters.Finding{Reference: id, Verdict: pick(m, "progress", adapters.Unfinished, m.ends[id])}
}

func (m *model) drawFinding(id string, searching bool) adapters.Finding {
	if m.taken[id] && pick(m, "found", true, false) {
		if m.ends[id] != "" {
			return *m.drawProgress(id)
		}
		return adapters.Finding{Reference: id, Verdict: pick(m, "verdict", adapters.Agrees, adapters.Differs, adapters.NotCarried)}
	}
	verdicts := []adapters.Verdict{adapters.NotYet, adapters.PutOff, adapters.Unreadable}
	if searching {
		verdicts = append(verdicts, adapters.Searching)
	}
	return adapters.Finding{Verdict: pick(m, "verdict", verdicts...)}
}

var story = regexp.MustCompile(`^(unknown )?(?:pending )?((succeeded|failed) (corrected ){0,2}(confirmed )?)?$`)

func (m *model) check() {
	ctx, pool := m.Context(), m.service.Pool
	m.rows = must(db.All[Invocation](ctx, pool, `SELECT `+lightColumns+` FROM invocations WHERE environment_id = $1 ORDER BY id DESC`, m.lane.environment))
	told := map[string]string{}
	for _, entry := range must(journal.Read(ctx, pool, m.lane.environment, 0, 10_000)) {
		if word, ok := strings.CutPrefix(entry.Type, "action."); ok && word != "delivery_changed" && word != "invocation.blocked" {
			told[entry.Subject] += word + " "
		}
	}
	held := map[limits.Standing]int64{}
	for _, inv := range m.rows {
		standing, settled := inv.State.Standing(), inv.State.Graded() && inv.State != Unknown
		held[standing] += inv.Impact[0].Amount
		if !inv.InDoubt() && (standing == limits.Consumed && !m.acted(inv.ID) || standing == limits.Released && m.acted(inv.ID)) {
			m.Fatalf("%s is %s, and taken is %v", inv.ID, inv.State, m.taken[inv.ID])
		}
		if parts := story.FindStringSubmatch(told[inv.ID]); parts == nil || (settled || inv.Recovery.Reopened) != (parts[2] != "") {
			m.Fatalf("%s is %s, and its events are %q", inv.ID, inv.State, told[inv.ID])
		}
		m.checkNotStuck(&inv)
	}
	usage := must(limits.Service{Pool: pool}.List(ctx, m.callers["operator"], false))[0]
	if usage.Consumed != held[limits.Consumed] || usage.InFlight != held[limits.InFlight] || usage.InDoubt != held[limits.InDoubt] ||
		usage.Consumed+usage.InFlight+usage.InDoubt > m.limit && !m.overruled {
		m.Fatalf("the limit is %+v, and the invocations hold %v", usage, held)
	}
}

func (m *model) checkNotStuck(inv *Invocation) {
	looking, waits := inv.Recovery.LookingSince != nil, inv.State == AwaitingApproval || inv.State == Queued && !m.halted
	hasJob := slices.ContainsFunc(m.waiting, func(next step) bool {
		look, isLookup := next.(*lookup)
		wake, isWakeUp := next.(*wakeUp)
		return looking && isLookup && look.id == inv.ID || waits && isWakeUp && wake.id == inv.ID
	})
	if (looking || waits) && inv.DueAt == nil && !hasJob || looking && !inv.Reconcilable() || !looking && inv.State == ProviderPending {
		m.Fatalf("%s is %s with %+v, and its timer is %v", inv.ID, inv.State, inv.Recovery, inv.DueAt)
	}
}
