package invocations

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"anlyond/internal/approvals"
	"anlyond/internal/db"
	"anlyond/internal/environments"
	"anlyond/internal/idempotency"
	"anlyond/internal/journal"
	"anlyond/internal/limits"
	"anlyond/internal/pace"
	"anlyond/internal/previews"
	"anlyond/internal/receipts"
	"anlyond/internal/tally"
)

// A step is one change to the lifecycle. If its set fails, it may be run again in another.
type step interface {
	// want asks for the rows that apply will use. It is called again after each
	// fetch, since one row may lead to another, until it asks for nothing new.
	want(*set)
	// apply makes the change in memory. An error is for this step's caller
	// alone, and does not undo anything.
	apply(*set) (result, error)
}

// A result is what a step leaves for its caller.
type result struct {
	// These are the rows as they were committed. Callers may share them, and must not change them.
	invocation *Invocation
	approval   *approvals.Approval
	previewID  string
	repeat     bool
	// dispatched says that the step tried to send it, so its caller waits for the grade.
	dispatched bool
	// send is the right to make one call, once the commit is known to have happened.
	send *send
	// look is room for one read.
	look *look
}

// A set is one transaction's view of an environment.
type set struct {
	tx *db.Tx
	// Until the first fetch, Now is this machine's guess, and rules may be stale.
	*environments.Locked
	rules   *rules
	replica uuid.UUID
	// head is the journal's last entry before this set, and clock the database's time under its lock.
	head  journal.Mark
	clock time.Time

	rows      rows
	keys      idempotency.Records
	approvals approvals.Desk
	previews  previews.Shelf
	ledger    limits.Ledger
	paces     pace.Book
	evidence  []receipts.Evidence
	entries   []journal.Entry
	entered   []State
}

func (s *set) fetch() {
	s.rows.fetch(s.tx, s.ID)
	s.keys.Fetch(s.tx, s.ID)
	s.approvals.Fetch(s.tx, s.ID)
	s.previews.Fetch(s.tx, s.ID)
	s.ledger.Fetch(s.tx, s.ID)
	s.paces.Fetch(s.tx, s.ID)
}

func (s *set) save() {
	counts := &tally.Changes{}
	s.rows.save(s.tx, s.ID, counts)
	s.keys.Save(s.tx, s.ID)
	s.approvals.Save(s.tx, s.ID, counts)
	s.previews.Save(s.tx, s.ID)
	s.ledger.Save(s.tx, s.ID)
	s.paces.Save(s.tx, s.ID)
	receipts.Append(s.tx, s.ID, s.Now, s.evidence)
	journal.AppendWith(s.tx, s.ID, s.Now, counts, s.entries)
}

// wantInvocation asks for a row, the counters that it holds capacity in, and the rows that it depends on.
func (s *set) wantInvocation(id string) *Invocation {
	inv := s.rows.byID.Want(id)
	if inv != nil {
		s.ledger.Want(inv.Holds)
		s.wantDependencies(inv.Lineage.DependsOn)
	}
	return inv
}

// A move is a change of state, with its cause.
type move struct {
	to                  State
	reason, explanation string
	// by is who caused it; the system if empty.
	by journal.Actor
}

// move is the only way that a state changes, so capacity and the journal
// always follow it. It ends any timer.
func (s *set) move(inv *Invocation, m move) {
	from := inv.State
	if !slices.Contains(successors[from], m.to) || corrects(from, m.to) && !inv.InDoubt() {
		panic(fmt.Sprintf("invocation %s cannot go from %q to %q", inv.ID, from, m.to))
	}
	s.touch(inv)
	s.ledger.Move(inv.Holds, from.Standing(), m.to.Standing())
	inv.State, inv.Reason, inv.Explanation, inv.DueAt = m.to, m.reason, m.explanation, nil
	inv.Recovery.Doubted = inv.Recovery.Doubted || m.to == Unknown
	if inv.ReplicaID = nil; m.to == Sending {
		inv.ReplicaID = &s.replica
	}
	if m.to.Graded() && m.to.View().Status != from.View().Status {
		inv.CompletedAt = &s.Now
	} else if m.to == ProviderPending {
		inv.CompletedAt = nil
	}

	var data journal.Data
	entry := entryType(from, m.to, inv.Recovery.Reopened)
	if entry == entryCorrected {
		inv.Recovery.Reopened = inv.Recovery.Reopened || m.to == ProviderPending
		data = journal.Data{"previousGrade": from.View().Grade}
	}
	s.note(inv, entry, cmp.Or(m.by, journal.System), data)
	if from != m.to {
		s.entered = append(s.entered, m.to)
	}
}

// touch has the row saved.
func (s *set) touch(inv *Invocation) {
	s.rows.touch(inv)
	inv.UpdatedAt = s.Now
	inv.Recovery.Revision++
}

// schedule sets when background work should next look at the invocation.
func (s *set) schedule(inv *Invocation, at time.Time) {
	s.touch(inv)
	inv.DueAt = &at
}

// note journals a change to an invocation, with how it now stands.
func (s *set) note(inv *Invocation, entryType string, by journal.Actor, more journal.Data) {
	s.touch(inv)
	data := journal.Data{"actionId": inv.ActionID, "digest": inv.BindingDigest(), "grade": inv.State.View().Grade}
	if inv.Reason != "" {
		data["reason"] = inv.Reason
	}
	if inv.Delivery != "" {
		data["delivery"] = inv.Delivery
	}
	if inv.State.Graded() {
		data["verification"] = inv.Verification()
	}
	maps.Copy(data, more)
	s.record(journal.Entry{Type: entryType, Actor: by, Subject: inv.ID, Data: data})
}

func (s *set) record(entry journal.Entry) { s.entries = append(s.entries, entry) }

func (s *set) observe(inv *Invocation, evidence receipts.Evidence) {
	evidence.Actor = cmp.Or(evidence.Actor, journal.System)
	evidence.InvocationID, evidence.ObservedAt = inv.ID, cmp.Or(evidence.ObservedAt, s.Now)
	s.evidence = append(s.evidence, evidence)
}

// conclude is a move that anlyond makes on its own evidence, with no word from the provider.
func (s *set) conclude(inv *Invocation, m move, details map[string]any) {
	s.move(inv, m)
	s.observe(inv, receipts.Evidence{Source: receipts.System, Actor: m.by, ImpliedOutcome: m.to.View().Outcome, Summary: m.explanation, Details: details})
}
