package invocations

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"anlyond/internal/approvals"
	"anlyond/internal/auth"
	"anlyond/internal/idempotency"
	"anlyond/internal/policies"
	"anlyond/internal/problem"
	"anlyond/internal/text"
)

const shortestExpiry, usualExpiry, longestExpiry = 60, 24 * 60 * 60, 30 * 24 * 60 * 60

// A Question is a free-standing request: the asker acts on the answer itself.
type Question struct {
	Title            string
	Description      *string
	Payload          jsontext.Value
	ExpiresInSeconds *int
}

// RequestApproval opens a free-standing approval, which a policy may decide at once.
func (s *Service) RequestApproval(ctx context.Context, caller auth.Caller, key idempotency.Key, question Question) (_ *approvals.Approval, repeat bool, err error) {
	if err := cmp.Or(caller.Require(auth.ApprovalsWrite), question.normalise()); err != nil {
		return nil, false, err
	}
	step := &asking{Question: question, caller: caller, key: key}
	if step.digest, err = question.digest(); err != nil {
		return nil, false, err
	}
	lane := s.lane(caller.EnvironmentID)
	lane.rules.Load().judgeQuestion(question.Payload, &step.draft, caller.KeyID) // before the lock, if the rules stand
	done, err := s.perform(ctx, lane, step)
	if err != nil {
		return nil, false, err
	}
	approval, err := approvals.Find(ctx, s.Pool, caller.EnvironmentID, done.approval.ID)
	return approval, done.repeat, err
}

func (q *Question) digest() ([]byte, error) {
	whole, err := json.Marshal([]any{q.Title, q.Description, q.Payload}, jsontext.ReorderRawObjects(true))
	return digest("", whole, ""), err
}

func (q *Question) normalise() error {
	q.Title, q.ExpiresInSeconds = strings.TrimSpace(q.Title), cmp.Or(q.ExpiresInSeconds, new(usualExpiry))
	switch q.Payload = orEmptyObject(q.Payload); {
	case q.Payload.Kind() != '{':
		return problem.Invalid("payload", "has the wrong type", "Give an object.")
	case approvals.OffersEdit(q.Payload) && gjson.GetBytes(q.Payload, "amount").Exists():
		return problem.Invalid("payload.amount", "cannot stand beside an editable input, since policies would judge an edit by the old amount",
			"Keep it in payload.input, where a condition reads it as input.input.amount.")
	case *q.ExpiresInSeconds < shortestExpiry || *q.ExpiresInSeconds > longestExpiry:
		return problem.Invalid("expiresInSeconds", "is out of range", fmt.Sprintf("Give %d to %d, which is 30 days.", shortestExpiry, longestExpiry))
	}
	return cmp.Or(text.CheckLine("title", q.Title, 200), text.CheckLength("description", *cmp.Or(q.Description, new("")), 2000))
}

type asking struct {
	Question
	caller auth.Caller
	key    idempotency.Key
	digest []byte
	draft  draft
}

func (a *asking) want(s *set) {
	if earlier := s.keys.Want(a.key); earlier != "" {
		s.approvals.Want(earlier)
	}
	s.approvals.WantRoom(a.caller.KeyID)
}

func (a *asking) apply(s *set) (result, error) {
	switch earlier, err := s.keys.Result(a.key); {
	case err != nil:
		return result{}, err
	case earlier != "":
		return result{approval: s.approvals.Get(earlier), repeat: true}, nil
	case !s.rules.roster.May(a.caller.Actor(), auth.ApprovalsWrite, s.Now):
		return result{}, auth.ErrBadKey
	}
	verdict := s.rules.judgeQuestion(a.Payload, &a.draft, a.caller.KeyID)
	if s.HaltedAt != nil && verdict.Effect == policies.AutoApprove {
		verdict = verdict.Overruled("the environment was halted")
	}
	approval := s.newApproval(a.caller, verdict, a.digest, time.Duration(*a.ExpiresInSeconds)*time.Second)
	approval.Title, approval.Description, approval.Payload = a.Title, a.Description, a.Payload
	if err := s.approvals.Open(approval); err != nil {
		return result{}, err
	}
	s.keys.Add(a.key, approval.ID, new(s.Now.Add(idempotency.Retention)))
	s.record(approval.Entry(causeOf(approval, a.caller)))
	return result{approval: approval}, nil
}

// ExpireFreeStanding ends the free-standing approvals whose time is up. The others have their invocation's timer.
func (s *Service) ExpireFreeStanding(ctx context.Context) error {
	overdue, err := approvals.OverdueFreeStanding(ctx, s.Pool)
	if err != nil {
		return err
	}
	return sideBySide(overdue, len(overdue), func(approval approvals.Overdue) error {
		_, err := s.lane(approval.EnvironmentID).commit(expiry(approval.ID))
		return err
	})
}

type expiry string

func (id expiry) want(s *set) { s.approvals.Want(string(id)) }

func (id expiry) apply(s *set) (result, error) {
	s.expireIfDue(nil, s.approvals.Get(string(id)))
	return result{}, nil
}
