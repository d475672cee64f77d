package invocations

import (
	"github.com/google/uuid"

	"anlyond/internal/db"
	"anlyond/internal/tally"
)

const (
	// lightColumns leaves out the request and its context.
	lightColumns = `environment_id, id, operation_key, action_id, action_name, action_version_id, adapter, requested_by,
		request_digest, salt, target, impact, approval_id, created_at, erased_at, ` + progressColumns
	wholeColumns    = lightColumns + `, request, context`
	progressColumns = `state, reason, explanation, decision, attempts, holds, replica_id, response_status, response_body,
		provider_reference, lookups, due_at, give_up_at, completed_at, updated_at, delivery, recovery, lineage, superseded, edit`

	// A step needs the request only if it may still send it.
	stepColumns = lightColumns + `, CASE WHEN state IN ('awaiting_approval', 'queued', 'unknown') THEN request END AS request`
)

// grades counts graded invocations by the hour in which they were asked for. It has no table of its own.
var grades = tally.List{Table: "grades"}

const hourLayout = "2006-01-02T15"

// list counts invocations by their action.
var list = tally.List{Table: "invocations", Key: "id", InCell: "action_id = cell.owner AND state = cell.state"}

var (
	selectByID           = db.ByKeys("invocations", stepColumns, "id")
	selectByOperationKey = db.ByKeys("(SELECT * FROM invocations WHERE NOT superseded) AS holders", stepColumns, "operation_key")
)

// wasSendingWhenFetched reports whether an earlier step of this set ended a send, whose request is therefore not at hand.
func (inv *Invocation) wasSendingWhenFetched() bool { return inv.Request == nil }

// rows is the invocations that one set reads and writes.
type rows struct {
	byID, byOperationKey db.Lookup[string, Invocation]
	changed              []*Invocation
	// stored is the state in which the database has each changed row.
	stored map[*Invocation]State
}

func (r *rows) fetch(tx *db.Tx, environment uuid.UUID) {
	if ids := r.byID.Wanted(); len(ids) > 0 {
		db.QueueRead(tx, r.put, selectByID, environment, ids)
	}
	if keys := r.byOperationKey.Wanted(); len(keys) > 0 {
		db.QueueRead(tx, r.put, selectByOperationKey, environment, keys)
	}
}

func (r *rows) put(inv *Invocation) {
	if inv = r.byID.Put(inv.ID, inv); !inv.Superseded {
		r.byOperationKey.Put(inv.OperationKey, inv)
	}
}

// touch marks a row as changed. It must come before the row's state changes.
func (r *rows) touch(inv *Invocation) {
	if _, ok := r.stored[inv]; ok {
		return
	}
	if r.stored == nil {
		r.stored = map[*Invocation]State{}
	}
	r.stored[inv], r.changed = inv.State, append(r.changed, inv)
	r.put(inv)
}

// save is one upsert, and not an insert and an update, because an upsert always
// finds its row by the primary key, whatever the planner believes of the table.
// A row that is not in the state we read gets a NULL one, which aborts the transaction.
// Rows go in the order first touched, so an operation key is given up before a retry takes it.
func (r *rows) save(tx *db.Tx, environment uuid.UUID, changes *tally.Changes) {
	for _, inv := range r.changed {
		list.Move(changes, inv.ActionID, string(r.stored[inv]), string(inv.State))
		grades.Move(changes, inv.CreatedAt.UTC().Format(hourLayout), r.stored[inv].finalGrade(), inv.State.finalGrade())
	}
	db.QueueRows(tx, `
		INSERT INTO invocations AS i (environment_id, id, operation_key, action_id, action_name, action_version_id, adapter,
			requested_by, request, context, request_digest, salt, target, impact, approval_id, created_at, `+progressColumns+`)
		SELECT $1, unnest($3::text[]), unnest($4::text[]), unnest($5::text[]), unnest($6::text[]), unnest($7::text[]), unnest($8::text[]),
			unnest($9::uuid[]), unnest($10::json[]), unnest($11::json[]), unnest($12::bytea[]), unnest($13::bytea[]), unnest($14::json[]),
			unnest($15::json[]), unnest($16::text[]), unnest($17::timestamptz[]),
			unnest($18::text[]), unnest($19::text[]), unnest($20::text[]), unnest($21::json[]), unnest($22::json[]), unnest($23::json[]),
			unnest($24::uuid[]), unnest($25::int[]), unnest($26::text[]), unnest($27::text[]), unnest($28::int[]),
			unnest($29::timestamptz[]), unnest($30::timestamptz[]), unnest($31::timestamptz[]), unnest($32::timestamptz[]),
			unnest($33::text[]), unnest($34::json[]), unnest($35::json[]), unnest($36::boolean[]), unnest($37::json[])
		ON CONFLICT (environment_id, id) DO UPDATE SET (request, request_digest, target, impact, `+progressColumns+`) = (
			coalesce(excluded.request, i.request), excluded.request_digest, excluded.target, excluded.impact,
			CASE WHEN i.state = ($2::text[])[array_position($3, i.id)] THEN excluded.state END,
			excluded.reason, excluded.explanation, excluded.decision, excluded.attempts, excluded.holds, excluded.replica_id,
			excluded.response_status, excluded.response_body, excluded.provider_reference, excluded.lookups,
			excluded.due_at, excluded.give_up_at, excluded.completed_at, excluded.updated_at,
			excluded.delivery, excluded.recovery, excluded.lineage, excluded.superseded, excluded.edit)`,
		environment, r.changed, func(inv *Invocation) []any {
			request := inv.Request
			if mayBeEdited := inv.Edit != nil && r.stored[inv] == AwaitingApproval; r.stored[inv] != unborn && !mayBeEdited {
				request = nil // it is stored already, and can be large
			}
			return []any{
				r.stored[inv], inv.ID, inv.OperationKey, inv.ActionID, inv.ActionName, inv.ActionVersionID, inv.Adapter,
				inv.RequestedBy, request, inv.Context, inv.RequestDigest, inv.Salt, inv.Target, inv.Impact, inv.ApprovalID, inv.CreatedAt,
				inv.State, inv.Reason, inv.Explanation, inv.Decision, inv.Attempts, inv.Holds, inv.ReplicaID,
				inv.ResponseStatus, inv.ResponseBody, inv.ProviderReference, inv.Lookups, inv.DueAt, inv.GiveUpAt, inv.CompletedAt, inv.UpdatedAt,
				inv.Delivery, inv.Recovery, inv.Lineage, inv.Superseded, inv.Edit,
			}
		})
}
