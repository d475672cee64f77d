package actions

import (
	"cmp"
	"context"
	"errors"

	"github.com/google/uuid"

	"anlyond/internal/auth"
	"anlyond/internal/environments"
	"anlyond/internal/idempotency"
	"anlyond/internal/ids"
	"anlyond/internal/journal"
	"anlyond/internal/limits"
	"anlyond/internal/policies"
	"anlyond/internal/problem"
)

// Written is the result of a write.
type Written struct {
	Action *Action
	// Replayed says that the idempotency key had done this already.
	Replayed bool
}

// Create defines an action. Naming a secret also needs secrets:read.
func (s Service) Create(ctx context.Context, caller auth.Caller, key idempotency.Key, edit Edit) (Written, error) {
	rehearsed := s.rehearse(caller, blank(caller.EnvironmentID), edit)
	return s.write(ctx, caller, key, func(ctx context.Context, change *environments.Change) (*Action, error) {
		action := blank(change.ID)
		if err := s.revise(ctx, change, caller, action, edit, rehearsed); err != nil {
			return nil, err
		}
		save(change, "action.created", action, true)
		return action, nil
	})
}

func blank(environment uuid.UUID) *Action {
	return &Action{ID: ids.New("act_"), EnvironmentID: environment, Enabled: true, Version: Version{ApprovalSeconds: DefaultApprovalSeconds}}
}

// Update edits an action. Changing its name or its safeguards also needs actions:govern.
func (s Service) Update(ctx context.Context, caller auth.Caller, key idempotency.Key, ref string, edit Edit) (Written, error) {
	present, _ := s.find(ctx, s.Pool, caller.EnvironmentID, ref) // it is read again under the lock
	rehearsed := s.rehearse(caller, present, edit)
	return s.write(ctx, caller, key, func(ctx context.Context, change *environments.Change) (*Action, error) {
		if edit.changesNothing() {
			return nil, problem.Invalid("body", "changes nothing", "Give at least one field.")
		}
		action, err := s.find(ctx, change, change.ID, ref)
		if err != nil {
			return nil, err
		}
		before := *action
		if err := s.revise(ctx, change, caller, action, edit, rehearsed); err != nil {
			return nil, err
		}
		renamed, newVersion := action.Name != before.Name, !action.sameAs(&before.Version)
		if renamed || newVersion {
			if err := caller.Require(auth.ActionsGovern); err != nil {
				return nil, err
			}
		}
		save(change, "action.updated", action, newVersion)
		if renamed {
			err = errors.Join(limits.FollowRename(ctx, change, before.Name, action.Name), policies.FollowRename(ctx, change, before.Name, action.Name))
		}
		return action, err
	})
}

// Delete frees an action's name and keeps its history. Deleting one that
// requires approval also needs actions:govern.
func (s Service) Delete(ctx context.Context, caller auth.Caller, key idempotency.Key, ref string) (Written, error) {
	return s.write(ctx, caller, key, func(ctx context.Context, change *environments.Change) (*Action, error) {
		action, err := s.find(ctx, change, change.ID, ref)
		if err == nil && action.RequiresApproval {
			err = caller.Require(auth.ActionsGovern)
		}
		if err != nil {
			return nil, err
		}
		Remove(change, action)
		return action, nil
	})
}

func (s Service) write(ctx context.Context, caller auth.Caller, key idempotency.Key, work func(context.Context, *environments.Change) (*Action, error)) (Written, error) {
	if err := caller.Require(auth.ActionsWrite); err != nil {
		return Written{}, err
	}
	return environments.Configure(ctx, s.Pool, caller.EnvironmentID, caller.Actor(), func(ctx context.Context, change *environments.Change) (Written, error) {
		action, replayed, err := idempotency.Once(ctx, change, key, func() (*Action, error) { return work(ctx, change) })
		if err == nil && replayed {
			s.bind(&action.Version)
		}
		return Written{action, replayed}, err
	})
}

func save(change *environments.Change, entryType string, action *Action, newVersion bool) {
	action.CreatedAt, action.UpdatedAt = cmp.Or(action.CreatedAt, change.Now), change.Now
	if newVersion {
		action.VersionID, action.Number, action.VersionCreatedAt = ids.New("acv_"), action.Number+1, change.Now
	}
	change.Queue(`
		INSERT INTO actions (environment_id, id, name, description, enabled, version_id, created_at, updated_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $7)
		ON CONFLICT (environment_id, id) DO UPDATE SET name = $3, description = $4, enabled = $5, version_id = $6, updated_at = $7`,
		change.ID, action.ID, action.Name, action.Description, action.Enabled, action.VersionID, change.Now)
	if newVersion {
		change.Queue(`
			INSERT INTO action_versions (environment_id, id, action_id, number, requires_approval, approval_seconds, adapter, config, secret_name, created_at, hold_seconds)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)`,
			change.ID, action.VersionID, action.ID, action.Number, action.RequiresApproval, action.ApprovalSeconds,
			action.Adapter, action.Config, action.SecretName, change.Now, action.HoldSeconds)
	}
	change.Record(entryType, action.ID, journal.Data{
		"name": action.Name, "versionId": action.VersionID, "enabled": action.Enabled, "requiresApproval": action.RequiresApproval,
	})
}
