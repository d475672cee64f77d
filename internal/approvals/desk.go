package approvals

import (
	"encoding/hex"
	"fmt"
	"time"

	"github.com/google/uuid"

	"anlyond/internal/auth"
	"anlyond/internal/db"
	"anlyond/internal/journal"
	"anlyond/internal/problem"
	"anlyond/internal/tally"
	"anlyond/internal/text"
)

const (
	// A runaway agent must not bury everyone else's requests.
	maxPendingPerKey = 1000
	maxNoteLength    = 1000
)

// A Desk is the approvals that one transaction reads and writes. That
// transaction must hold the environment's lock. Its zero value is ready.
type Desk struct {
	byID           db.Lookup[string, Approval]
	pendingByKey   db.Lookup[string, tally.Total]
	opened, closed []*Approval
}

// Want asks for an approval to be fetched, without its payload.
func (d *Desk) Want(id string) { d.byID.Want(id) }

// WantRoom asks for what Open needs to know about a key.
func (d *Desk) WantRoom(key uuid.UUID) { d.pendingByKey.Want(key.String()) }

// Fetch queues a read of what is wanted.
func (d *Desk) Fetch(tx *db.Tx, environment uuid.UUID) {
	if wanted := d.byID.Wanted(); len(wanted) > 0 {
		db.QueueRead(tx, func(a *Approval) { d.byID.Put(a.ID, a) }, db.ByKeys("approvals", decisionColumns, "id"), environment, wanted)
	}
	if keys := d.pendingByKey.Wanted(); len(keys) > 0 {
		list.Fetch(tx, environment, keys, string(Pending), func(total *tally.Total) { d.pendingByKey.Put(total.Owner, total) })
	}
}

// Get returns a fetched approval, or nil if there is none.
func (d *Desk) Get(id string) *Approval { return d.byID.Get(id) }

// Open adds a pending approval, unless its key has too many already.
func (d *Desk) Open(approval *Approval) error {
	waiting := d.pendingByKey.Get(approval.AskerKeyID.String())
	if waiting.Count >= maxPendingPerKey {
		return problem.New(problem.TooMany, fmt.Sprintf("This key has %d approvals pending, the most allowed.", maxPendingPerKey),
			"Ask again once some are decided or have expired.")
	}
	waiting.Count++
	approval.Status, approval.Votes = Pending, []Vote{}
	d.opened = append(d.opened, approval)
	return nil
}

// A Ballot is what a decider sends.
type Ballot struct {
	Approve bool
	Note    *string
	// RequestDigest, if given, is the request that the decider saw, in hex.
	RequestDigest *string
}

// Check refuses a ballot that is not well formed.
func (b Ballot) Check() error {
	if b.Note == nil {
		return nil
	}
	return text.CheckLength("note", *b.Note, maxNoteLength)
}

// Decide casts the caller's vote, which settles the approval. If it fails,
// nothing has changed.
func (d *Desk) Decide(approval *Approval, caller auth.Caller, ballot Ballot, now time.Time) error {
	switch {
	case approval.Status != Pending:
		return problem.New(problem.AlreadyDecided, fmt.Sprintf("This approval is already %s.", approval.Status),
			"Read it to see what happened.").With("status", approval.Status)
	case caller.KeyID == approval.AskerKeyID:
		return problem.New(problem.Forbidden, "The key that asked cannot decide.", "Use an approver's key.")
	case caller.OwnerID != nil && approval.AskerUserID != nil && *caller.OwnerID == *approval.AskerUserID:
		return problem.New(problem.SelfApproval, "This key and the key that asked belong to the same person.", "Ask someone else to decide.")
	case ballot.RequestDigest != nil && *ballot.RequestDigest != hex.EncodeToString(approval.RequestDigest):
		return problem.New(problem.Conflict, "requestDigest is not the digest of this approval's request.",
			"Read the approval again, and decide on what it shows.").With("field", "requestDigest")
	}
	approval.Votes = append(approval.Votes, Vote{Approve: ballot.Approve, By: caller.Actor(), OwnerID: caller.OwnerID, Note: ballot.Note, At: now})
	if ballot.Approve {
		d.close(approval, Approved, now)
	} else {
		d.close(approval, Denied, now)
	}
	return nil
}

// ExpireIfDue expires a pending approval whose time is up, and reports whether it did.
func (d *Desk) ExpireIfDue(approval *Approval, now time.Time) bool {
	due := approval.Status == Pending && !now.Before(approval.ExpiresAt)
	if due {
		d.close(approval, Expired, now)
	}
	return due
}

// Withdraw ends a pending approval whose request is no longer open. The wire's only word for that is expired.
func (d *Desk) Withdraw(approval *Approval, now time.Time) { d.close(approval, Expired, now) }

func (d *Desk) close(approval *Approval, status Status, now time.Time) {
	approval.Status, approval.DecidedAt = status, &now
	d.closed = append(d.closed, approval)
}

// Entry is the journal's account of the approval's present status.
func (a *Approval) Entry(by journal.Actor) journal.Entry {
	entryType := "approval." + string(a.Status)
	if a.Status == Pending {
		entryType = "approval.requested"
	}
	return journal.Entry{Type: entryType, Actor: by, Subject: a.ID, Data: journal.Data{"invocationId": a.InvocationID}}
}

// Save queues what was opened and closed.
func (d *Desk) Save(tx *db.Tx, environment uuid.UUID) {
	var changes tally.Changes
	for _, a := range d.opened {
		changes.Move(a.AskerKeyID.String(), "", string(Pending))
	}
	for _, a := range d.closed {
		changes.Move(a.AskerKeyID.String(), string(Pending), string(a.Status))
	}
	list.Save(tx, environment, changes)
	db.QueueRows(tx, `
		INSERT INTO approvals (environment_id, id, invocation_id, title, description, payload, context, request_digest,
		                       asker_key_id, asker_user_id, status, votes, expires_at, created_at)
		SELECT $1, * FROM unnest($2::text[], $3::text[], $4::text[], $5::text[], $6::json[], $7::json[], $8::bytea[],
		                         $9::uuid[], $10::uuid[], $11::text[], $12::json[], $13::timestamptz[], $14::timestamptz[])`,
		environment, d.opened, func(a *Approval) []any {
			return []any{
				a.ID, a.InvocationID, a.Title, a.Description, a.Payload, a.Context, a.RequestDigest,
				a.AskerKeyID, a.AskerUserID, a.Status, a.Votes, a.ExpiresAt, a.CreatedAt,
			}
		})
	for _, a := range d.closed {
		// One that is no longer pending gets a NULL status, which aborts the transaction.
		tx.Queue(`
			UPDATE approvals SET status = CASE WHEN status = 'pending' THEN $3 END, votes = $4, decided_at = $5
			WHERE environment_id = $1 AND id = $2`, environment, a.ID, a.Status, a.Votes, a.DecidedAt)
	}
}
