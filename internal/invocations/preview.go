package invocations

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"anlyond/internal/actions"
	"anlyond/internal/adapters"
	"anlyond/internal/auth"
	"anlyond/internal/environments"
	"anlyond/internal/idempotency"
	"anlyond/internal/ids"
	"anlyond/internal/journal"
	"anlyond/internal/previews"
	"anlyond/internal/problem"
)

const shortestPreview, usualPreview, longestPreview = 60, 60 * 60, 7 * 24 * 60 * 60

// A Proposal asks what a request would do.
type Proposal struct {
	// Action is a name or an id.
	Action         string
	Input          jsontext.Value
	Seconds        *int
	IdempotencyKey idempotency.Key

	supersedes *string
}

// A Preview is a stored one, with what its version of the action says of it.
type Preview struct {
	*previews.Preview
	Environment *environments.Environment
	Profile     *adapters.Profile
	Facts       []adapters.Fact
	// Repeat says that the idempotency key had made it already.
	Repeat bool
}

// BindingDigest is also that of the invocation which uses it.
func (p *Preview) BindingDigest() string { return bindingDigest(p.Salt, p.RequestDigest) }

// Preview records what a request would do, and how it would fit the limits. It calls no provider.
func (s *Service) Preview(ctx context.Context, caller auth.Caller, proposal Proposal) (*Preview, error) {
	if err := caller.Require(auth.ActionsInvoke); err != nil {
		return nil, err
	}
	if proposal.Seconds = cmp.Or(proposal.Seconds, new(usualPreview)); *proposal.Seconds < shortestPreview || *proposal.Seconds > longestPreview {
		return nil, problem.Invalid("ttlSeconds", "is out of range", fmt.Sprintf("Give %d to %d, which is a week.", shortestPreview, longestPreview))
	}
	step, lane := &previewing{Proposal: proposal, caller: caller}, s.lane(caller.EnvironmentID)
	step.Input = orEmptyObject(step.Input)
	if action := lane.rules.Load().actions[step.Action]; action != nil {
		_ = step.draft.prepare(action, step.Input) // before the lock; the step reports an error
	}
	done, err := s.perform(ctx, lane, step)
	if err != nil {
		return nil, err
	}
	preview, err := s.preview(ctx, caller.EnvironmentID, done.previewID)
	if err == nil {
		preview.Repeat = done.repeat
	}
	return preview, err
}

// RefreshPreview makes a new preview of an earlier one's request, under the action as it is now.
func (s *Service) RefreshPreview(ctx context.Context, caller auth.Caller, key idempotency.Key, id string, seconds *int) (*Preview, error) {
	if err := caller.Require(auth.ActionsInvoke); err != nil {
		return nil, err
	}
	earlier, err := previews.Find(ctx, s.Pool, caller.EnvironmentID, id)
	if err != nil {
		return nil, err
	}
	return s.Preview(ctx, caller, Proposal{Action: earlier.ActionID, Input: earlier.Request, Seconds: seconds, IdempotencyKey: key, supersedes: &id})
}

// GetPreview returns one.
func (s *Service) GetPreview(ctx context.Context, caller auth.Caller, id string) (*Preview, error) {
	if err := caller.Require(auth.ActionsRead); err != nil {
		return nil, err
	}
	return s.preview(ctx, caller.EnvironmentID, id)
}

func (s *Service) preview(ctx context.Context, environment uuid.UUID, id string) (p *Preview, err error) {
	p = &Preview{}
	if p.Preview, err = previews.Find(ctx, s.Pool, environment, id); err != nil {
		return nil, err
	}
	version, err := s.Actions.Version(ctx, environment, p.ActionVersionID)
	if err != nil {
		return nil, err
	}
	p.Profile, p.Facts = version.Operation.Profile(), version.Operation.Describe(p.Request)
	p.Environment, err = environments.Get(ctx, s.Pool, environment)
	return p, err
}

type previewing struct {
	Proposal
	caller auth.Caller
	draft  draft
}

func (p *previewing) want(s *set) {
	s.keys.Want(p.IdempotencyKey)
	s.wantCapacity(s.rules.actions[p.Action], &p.draft, p.Input)
}

func (p *previewing) apply(s *set) (result, error) {
	action := s.rules.actions[p.Action]
	switch earlier, err := s.keys.Result(p.IdempotencyKey); {
	case err != nil || earlier != "":
		return result{previewID: earlier, repeat: true}, err
	case action == nil && p.supersedes != nil:
		return result{}, problem.New(problem.Conflict, "This preview's action has been deleted.", "Preview an action that exists.")
	case action == nil:
		return result{}, problem.Missing("action", p.Action)
	}
	if err := cmp.Or(p.draft.prepare(action, p.Input), s.checkOpen(p.caller, action)); err != nil {
		return result{}, err
	}
	preview := &previews.Preview{
		ID: ids.New("prv_"), ActionID: action.ID, ActionName: action.Name, ActionVersionID: action.VersionID, Adapter: action.Adapter,
		Request: p.draft.Input, RequestDigest: p.draft.digest, Salt: []byte(rand.Text()), Target: p.draft.Target, Impact: p.draft.Impact,
		Supersedes: p.supersedes, ExpiresAt: s.Now.Add(time.Duration(*p.Seconds) * time.Second), CreatedAt: s.Now,
	}
	if holds, err := s.rules.limits.Holds(action.Name, p.draft.Request, s.Now); err != nil {
		preview.Outlook.Unbounded = err.Error()
	} else {
		preview.Outlook.Allowances = s.ledger.Forecast(s.rules.limits, holds)
	}
	s.previews.Add(preview)
	s.keys.Add(p.IdempotencyKey, preview.ID, new(s.Now.Add(idempotency.Retention)))
	s.record(journal.Entry{Type: "preview.created", Actor: p.caller.Actor(), Subject: preview.ID, Data: journal.Data{
		"actionId": action.ID, "digest": bindingDigest(preview.Salt, preview.RequestDigest),
	}})
	return result{previewID: preview.ID}, nil
}

// previewed returns the preview that an ask is bound to, or nil if it names none.
func (a *admission) previewed(s *set, action *actions.Action) (*previews.Preview, error) {
	if a.PreviewID == nil {
		return nil, nil
	}
	mismatch := func(field, cause string) error {
		return problem.New(problem.PreviewMismatch, cause, "Preview this very request again, and invoke with the new id.").With("field", field)
	}
	switch preview := s.previews.Get(*a.PreviewID); {
	case preview == nil:
		return nil, problem.Missing("preview", *a.PreviewID).With("field", "previewId")
	case preview.ActionID != action.ID:
		return nil, mismatch("action", "The preview is of another action.")
	case preview.ActionVersionID != action.VersionID:
		return nil, mismatch("actionVersion", "The action has changed since the preview.")
	case !bytes.Equal(preview.RequestDigest, a.draft.digest):
		return nil, mismatch("request", "The input is not that of the preview.")
	case preview.InvocationID != nil:
		return nil, mention(s.rows.byID.Get(*preview.InvocationID),
			problem.New(problem.PreviewUsed, "The preview has served an invocation already.", "Make another only if a second effect is really wanted."))
	case !s.Now.Before(preview.ExpiresAt):
		return nil, problem.New(problem.PreviewExpired, "The preview has expired.", "Refresh it, and invoke with the new id.")
	case !s.Now.Add(action.Hold()).Before(preview.ExpiresAt):
		return nil, problem.New(problem.PreviewExpired, "The preview would expire during the action's hold.", "Refresh it with a ttlSeconds that is longer than that.")
	default:
		return preview, nil
	}
}

func (a *admission) wantPreview(s *set) {
	if a.PreviewID == nil {
		return
	}
	if preview := s.previews.Want(*a.PreviewID); preview != nil && preview.InvocationID != nil {
		s.rows.byID.Want(*preview.InvocationID)
	}
}
