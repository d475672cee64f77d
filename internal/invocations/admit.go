package invocations

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"anlyond/internal/actions"
	"anlyond/internal/approvals"
	"anlyond/internal/auth"
	"anlyond/internal/db"
	"anlyond/internal/idempotency"
	"anlyond/internal/ids"
	"anlyond/internal/policies"
	"anlyond/internal/problem"
	"anlyond/internal/text"
)

const (
	maxOperationKeyLength = 200
	maxContextBytes       = 16 << 10
)

// An Ask is an agent's request to act.
type Ask struct {
	// Action is a name or an id.
	Action string
	Input  jsontext.Value
	// Context, if any, is an object for the reviewer. It is never sent.
	Context jsontext.Value
	// OperationKey names the effect, which happens at most once in the
	// environment. It defaults to the idempotency key.
	OperationKey   *string
	IdempotencyKey idempotency.Key
	// RetryOf names an invocation that provably had no effect, whose operation key this one may take over.
	RetryOf *string
	// PreviewID binds it to a preview. Compensates names an effect that it makes up for.
	PreviewID, Compensates *string
	DependsOn              []Dependency

	// CatchRepeats is for a caller that repeats itself and may give no operation key. An ask with none then gets
	// the receipt of an identical one from the same API key, while that is open or unknown and for ten minutes after.
	CatchRepeats bool
	// Patience, if set, shortens the wait for the grade.
	Patience time.Duration
}

// A Receipt is an invocation as a caller left it.
type Receipt struct {
	*Invocation
	// Repeat says that the call was made before, and nothing new was done.
	Repeat bool
}

// Invoke records an ask and, unless it needs approval, sends it and waits a
// while for the grade. Denied, refused and unknown are receipts, not errors.
// After a problem nothing is recorded, and the operation key is unused.
// The caller need only have been recognised: its token is checked under the lock.
func (s *Service) Invoke(ctx context.Context, caller auth.Caller, ask Ask) (Receipt, error) {
	if err := caller.Require(auth.ActionsInvoke); err != nil {
		return Receipt{}, err
	}
	keyless := ask.OperationKey == nil
	if err := ask.normalise(); err != nil {
		return Receipt{}, err
	}
	lane := s.lane(caller.EnvironmentID)
	step := &admission{Ask: ask, caller: caller, keyless: keyless}
	// This is done before the lock if it can be. The step reports an error, once it knows that the rules are current.
	if rules := lane.rules.Load(); rules.actions[ask.Action] != nil && step.draft.prepare(rules.actions[ask.Action], ask.Input) == nil {
		rules.judge(rules.actions[ask.Action], &step.draft, caller.KeyID)
	}
	done, err := s.performWithin(ctx, cmp.Or(ask.Patience, callerPatience), lane, step)
	if errors.Is(err, db.ErrInDoubt) {
		doubt := problem.New(problem.Unavailable, "The database stopped answering. This request may have been recorded, and may then still be sent.", "Repeat it unchanged.")
		// The caller needs the key if we made it up, unless its repeat is caught without one. It stays out of the message, which is logged.
		if !ask.CatchRepeats {
			doubt.Fix = "Repeat it unchanged or, if it had no operation key or Idempotency-Key, with the operationKey in details."
			doubt.Details = map[string]any{"operationKey": *ask.OperationKey}
		}
		err = errors.Join(doubt, err)
	}
	return Receipt{done.invocation, done.repeat}, err
}

func (a *Ask) normalise() error {
	if a.OperationKey == nil {
		a.OperationKey = new(cmp.Or(a.IdempotencyKey.Value, ids.New("op_")))
	} else if err := text.CheckKey("operationKey", *a.OperationKey, maxOperationKeyLength); err != nil {
		return err
	}
	switch a.Input = orEmptyObject(a.Input); {
	case len(a.Context) == 0 || a.Context.Kind() == 'n':
		a.Context = nil
	case a.Context.Kind() != '{':
		return problem.Invalid("context", "has the wrong type", `Give an object, such as {"reason": "…"}.`)
	case len(a.Context) > maxContextBytes:
		return problem.Invalid("context", fmt.Sprintf("has %d bytes", len(a.Context)), fmt.Sprintf("Use at most %d.", maxContextBytes))
	}
	return a.normaliseLinks()
}

func orEmptyObject(value jsontext.Value) jsontext.Value {
	if len(value) == 0 {
		return jsontext.Value("{}")
	}
	return value
}

// An admission is the first step of an invocation.
type admission struct {
	Ask
	caller auth.Caller
	// keyless says that the operation key is not the caller's.
	keyless bool
	draft   draft
}

func (a *admission) want(s *set) {
	if earlier := s.keys.Want(a.IdempotencyKey); earlier != "" {
		s.rows.byID.Want(earlier)
	}
	s.rows.byOperationKey.Want(*a.OperationKey)
	for _, other := range []*string{a.RetryOf, a.Compensates} {
		if other != nil {
			s.rows.byID.Want(*other)
		}
	}
	s.wantDependencies(a.DependsOn)
	a.wantPreview(s)
	action := s.rules.actions[a.Action]
	if action == nil || a.draft.prepare(action, a.Input) != nil {
		return
	}
	a.wantTwins(s, action)
	verdict := s.rules.judge(action, &a.draft, a.caller.KeyID)
	if reviewed(action, verdict) {
		s.approvals.WantRoom(a.caller.KeyID)
	}
	if verdict.Effect == policies.AutoApprove {
		s.wantCapacity(action, &a.draft, a.Input)
	}
}

// reviewed reports whether a request gets an approval, be it one that a policy decides at once.
func reviewed(action *actions.Action, verdict policies.Verdict) bool {
	return action.RequiresApproval || verdict.Effect != policies.AutoApprove
}

func (a *admission) apply(s *set) (result, error) {
	if !s.rules.roster.Knows(a.caller, s.Now) {
		return result{}, auth.ErrBadKey
	}
	switch earlier, err := s.keys.Result(a.IdempotencyKey); {
	case err != nil:
		return result{}, err
	case earlier != "":
		return result{invocation: s.rows.byID.Get(earlier), repeat: true}, nil
	}
	done, err := a.admit(s)
	if err == nil {
		s.keys.Add(a.IdempotencyKey, done.invocation.ID, nil)
		a.noteTwin(s, s.rules.actions[a.Action], done.invocation)
	}
	return done, err
}

func (a *admission) admit(s *set) (result, error) {
	action, existing := s.rules.actions[a.Action], s.rows.byOperationKey.Get(*a.OperationKey)
	if action == nil {
		return result{}, mention(existing, problem.Missing("action", a.Action))
	}
	if err := a.draft.prepare(action, a.Input); err != nil {
		return result{}, mention(existing, err)
	}
	// A repeat is answered even when halted or disabled: an error would suggest that nothing was sent.
	if existing != nil && (a.RetryOf == nil || *a.RetryOf == existing.Lineage.RetryOf) {
		return a.repeat(existing, action)
	}
	if twin := a.twin(s, action); twin != nil {
		return result{invocation: twin, repeat: true}, nil
	}
	earlier, err := a.retried(s, existing, action)
	if err := cmp.Or(err, s.checkOpen(a.caller, action), a.checkLinks(s)); err != nil {
		return result{}, err
	}
	preview, err := a.previewed(s, action)
	if err != nil {
		return result{}, err
	}

	inv := &Invocation{
		EnvironmentID: s.ID, ID: ids.New(idPrefix), OperationKey: *a.OperationKey,
		ActionID: action.ID, ActionName: action.Name, ActionVersionID: action.VersionID, Adapter: action.Adapter,
		RequestedBy: a.caller.KeyID, Request: a.draft.Input, Context: a.Context, RequestDigest: a.draft.digest, Salt: []byte(rand.Text()),
		Target: a.draft.Target, Impact: a.draft.Impact, CreatedAt: s.Now,
		Lineage: Lineage{DependsOn: a.DependsOn, Compensates: *cmp.Or(a.Compensates, new(""))},
	}
	if preview != nil {
		inv.Salt, inv.Lineage.PreviewID, inv.Lineage.PreviewExpiresAt = preview.Salt, preview.ID, &preview.ExpiresAt
	}
	var approval *approvals.Approval
	if verdict := s.rules.judge(action, &a.draft, a.caller.KeyID); reviewed(action, verdict) {
		if approval, err = a.openApproval(s, action, inv, verdict); err != nil {
			return result{}, err
		}
		inv.ApprovalID = &approval.ID
	}
	if earlier != nil {
		s.link(earlier, inv)
	}
	if preview != nil {
		s.previews.Use(preview, inv.ID)
	}
	if approval != nil && approval.Status == approvals.Pending {
		s.move(inv, move{to: AwaitingApproval, by: a.caller.Actor()})
		s.schedule(inv, approval.ExpiresAt)
		s.record(approval.Entry(a.caller.Actor()))
	} else if approval != nil {
		s.closeApproval(inv, approval, causeOf(approval, a.caller), nil)
	}
	if inv.State != unborn {
		return result{invocation: inv}, nil
	}
	return result{invocation: inv, dispatched: true, send: s.dispatch(inv, &a.draft, a.caller.Actor())}, nil
}

// checkOpen refuses a caller or an action that can take nothing new.
func (s *set) checkOpen(caller auth.Caller, action *actions.Action) error {
	switch {
	case !s.rules.roster.May(caller.Actor(), auth.ActionsInvoke, s.Now):
		return auth.ErrBadKey
	case s.HaltedAt != nil:
		return problem.New(problem.Halted, "This environment is halted, and takes no new invocations.", "Ask again once an operator has resumed it.")
	case !action.Enabled:
		return problem.New(problem.ActionDisabled, fmt.Sprintf("The action %q is disabled.", action.Name), "Ask an operator to enable it.")
	}
	_, err := s.rules.secrets.Credentials(action.Operation.Profile())
	return err
}

// isOf holds through a rename, and through the action being deleted and made again.
func (inv *Invocation) isOf(action *actions.Action) bool {
	return inv.ActionID == action.ID || inv.ActionName == action.Name
}

func (a *admission) repeat(existing *Invocation, action *actions.Action) (result, error) {
	// The input alone counts: the agent cannot know that an operator has changed a template since.
	asked := a.draft.digest
	if pin := existing.Target.Pin; pin != a.draft.Target.Pin {
		asked = digest(action.Adapter, a.draft.Input, pin)
	}
	if existing.isOf(action) && (bytes.Equal(existing.RequestDigest, asked) || existing.Edit != nil && bytes.Equal(existing.Edit.FromDigest, asked)) {
		return result{invocation: existing, repeat: true}, nil
	}
	return result{}, mention(existing, problem.New(problem.OperationKeyReuse,
		"This request differs from the one that its operation key names, so it was not sent.",
		"Use a new key only if a second effect is really wanted.").With("field", "operationKey"))
}

// mention adds to a problem what became of the invocation, if any, that already
// has the operation key or the preview. Without that, the caller would think it was never sent.
func mention(existing *Invocation, err error) error {
	known, ok := errors.AsType[*problem.Error](err)
	if existing == nil || !ok {
		return err
	}
	told := problem.New(known.Code, known.Cause+" Of the earlier request: "+existing.Guidance(), known.Fix)
	told.Details = maps.Clone(known.Details)
	return told.With("invocationId", existing.ID).With("grade", existing.State.View().Grade).With("guidance", existing.Guidance())
}
