package approvals

import (
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"anlyond/internal/db"
	"anlyond/internal/journal"
	"anlyond/internal/problem"
	"anlyond/internal/tally"
)

// A runaway agent must not bury everyone else's requests.
const maxPendingPerKey = 1000

// A Desk is the approvals that one transaction reads and writes. That
// transaction must hold the environment's lock. Its zero value is ready.
type Desk struct {
	byID            db.Lookup[string, Approval]
	pendingByKey    db.Lookup[string, tally.Total]
	opened, updated []*Approval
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

// Open adds an approval, unless it is pending and its key has too many of those already.
func (d *Desk) Open(approval *Approval) error {
	if waiting := d.pendingByKey.Get(approval.AskerKeyID.String()); approval.Status == Pending {
		if waiting.Count >= maxPendingPerKey {
			return problem.New(problem.TooMany, fmt.Sprintf("This key has %d approvals pending, the most allowed.", maxPendingPerKey),
				"Ask again once some are decided or have expired.")
		}
		waiting.Count++
	}
	approval.Quorum, approval.Votes = append(Quorum{}, approval.Quorum...), []Vote{}
	d.opened = append(d.opened, d.byID.Put(approval.ID, approval))
	return nil
}

// Update changes an approval that is pending.
func (d *Desk) Update(approval *Approval, standing Standing) {
	approval.Standing = standing
	if !slices.Contains(d.updated, approval) {
		d.updated = append(d.updated, approval)
	}
}

// Expire ends a pending approval whose time is up, or whose request is no longer open: the wire has no other word for that.
func (d *Desk) Expire(approval *Approval, now time.Time) {
	standing := approval.Standing
	standing.Status, standing.DecidedAt = Expired, &now
	d.Update(approval, standing)
}

// Entry is the journal's account of the approval's present status.
func (a *Approval) Entry(by journal.Actor) journal.Entry {
	entry := journal.Entry{Type: "approval." + string(a.Status.Word()), Actor: by, Subject: a.ID, Data: journal.Data{"invocationId": a.InvocationID}}
	if a.Status == Pending {
		entry.Type = "approval.requested"
	}
	if a.FreeStanding() {
		entry.Data["invocationId"] = nil
	}
	return entry
}

// Save queues what was opened and updated, and counts it in changes.
func (d *Desk) Save(tx *db.Tx, environment uuid.UUID, changes *tally.Changes) {
	for _, a := range d.opened {
		list.Move(changes, a.AskerKeyID.String(), "", string(a.Status))
	}
	for _, a := range d.updated {
		list.Move(changes, a.AskerKeyID.String(), string(Pending), string(a.Status))
	}
	db.QueueRows(tx, `
		INSERT INTO approvals (environment_id, id, invocation_id, title, description, payload, context, request_digest,
		                       asker_key_id, asker_user_id, status, votes, expires_at, created_at, quorum, policy, decided_at)
		SELECT $1, unnest($2::text[]), unnest($3::text[]), unnest($4::text[]), unnest($5::text[]), unnest($6::json[]), unnest($7::json[]),
			unnest($8::bytea[]), unnest($9::uuid[]), unnest($10::uuid[]), unnest($11::text[]), unnest($12::json[]), unnest($13::timestamptz[]),
			unnest($14::timestamptz[]), unnest($15::json[]), unnest($16::json[]), unnest($17::timestamptz[])`,
		environment, d.opened, func(a *Approval) []any {
			return []any{
				a.ID, a.InvocationID, a.Title, a.Description, a.Payload, a.Context, a.RequestDigest,
				a.AskerKeyID, a.AskerUserID, a.Status, a.Votes, a.ExpiresAt, a.CreatedAt, a.Quorum, a.Policy, a.DecidedAt,
			}
		})
	for _, a := range d.updated {
		// One that is no longer pending gets a NULL status, which aborts the transaction.
		tx.Queue(`
			UPDATE approvals SET status = CASE WHEN status = 'pending' THEN $3 END, votes = $4, decided_at = $5,
			       request_digest = $6, quorum = $7, policy = $8, edit = $9
			WHERE environment_id = $1 AND id = $2`, environment, a.ID, a.Status, a.Votes, a.DecidedAt, a.RequestDigest, a.Quorum, a.Policy, a.Edit)
	}
}
