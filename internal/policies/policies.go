// Package policies decides which requests go straight through, which are denied,
// and who must approve the rest. Every change to a policy adds a version, and
// versions never change.
package policies

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"anlyond/internal/adapters"
	"anlyond/internal/auth"
	"anlyond/internal/db"
	"anlyond/internal/journal"
)

// A Policy is a rule with an identity. It is stored as JSON.
type Policy struct {
	ID      string `json:"id"`
	Version int    `json:"version"`
	Rule    `json:"rule"`
	// AcknowledgedAt is when someone confirmed that it denies broadly, if it does.
	AcknowledgedAt *time.Time `json:"acknowledgedAt,omitzero"`
	CreatedAt      time.Time  `json:"createdAt"`
	UpdatedAt      time.Time  `json:"updatedAt"`
}

// Hash identifies the rule's content.
func (r *Rule) Hash() string {
	encoded, _ := json.Marshal(r) // it has been stored, so it encodes
	hash := sha256.Sum256(encoded)
	return hex.EncodeToString(hash[:])
}

// A Version is a policy as one change left it.
type Version struct {
	Policy    Policy
	Operation string
	journal.Actor
	ChangeNote *string
}

const (
	selectVersions = `SELECT policy, operation, actor_type, actor_id, change_note FROM policy_versions WHERE environment_id = $1`
	selectCurrent  = `SELECT v.policy FROM policies p, LATERAL (` + selectVersions + ` AND policy_id = p.id AND version = p.version LIMIT 1) AS v
		WHERE p.environment_id = $1 AND NOT p.deleted`
)

// Actions says how actions take their input. Package actions does that, and imports this one.
type Actions interface {
	// Operations returns them by the action's name.
	Operations(ctx context.Context, q db.Querier, environment uuid.UUID) (map[string]adapters.Operation, error)
}

// Service manages policies.
type Service struct {
	Pool    *pgxpool.Pool
	Actions Actions
}

// List returns the policies in the order in which they are tried. An action's name keeps those that could apply to it.
func (s Service) List(ctx context.Context, caller auth.Caller, actionName *string) ([]Policy, error) {
	if err := caller.Require(auth.PoliciesRead); err != nil {
		return nil, err
	}
	all, err := Current(ctx, s.Pool, caller.EnvironmentID)
	return slices.DeleteFunc(all, func(p Policy) bool {
		return actionName != nil && (p.Kind == Custom || len(p.Tags) > 0 || p.ActionName != nil && *p.ActionName != *actionName)
	}), err
}

// Current returns the policies in the order in which they are tried.
func Current(ctx context.Context, q db.Querier, environment uuid.UUID) ([]Policy, error) {
	versions, err := db.All[Version](ctx, q, selectCurrent, environment)
	all := make([]Policy, len(versions))
	for i, version := range versions {
		all[i] = version.Policy
	}
	slices.SortFunc(all, inOrder)
	return all, err
}

// Get returns one policy.
func (s Service) Get(ctx context.Context, caller auth.Caller, id string) (*Policy, error) {
	if err := caller.Require(auth.PoliciesRead); err != nil {
		return nil, err
	}
	return find(ctx, s.Pool, caller.EnvironmentID, id)
}

func find(ctx context.Context, q db.Querier, environment uuid.UUID, id string) (*Policy, error) {
	version, err := db.Find[Version](ctx, q, "policy", id, selectCurrent+` AND p.id = $2`, environment, id)
	if err != nil {
		return nil, err
	}
	return &version.Policy, nil
}

// Versions returns up to limit of those before a number, newest first, and the latest number. They outlive a deletion.
func (s Service) Versions(ctx context.Context, caller auth.Caller, id string, before int64, limit int) (page []Version, latest int, err error) {
	if err := caller.Require(auth.PoliciesRead); err != nil {
		return nil, 0, err
	}
	head, err := db.Find[struct{ Version int }](ctx, s.Pool, "policy", id, `SELECT version FROM policies WHERE environment_id = $1 AND id = $2`, caller.EnvironmentID, id)
	if err != nil {
		return nil, 0, err
	}
	page, err = db.All[Version](ctx, s.Pool, selectVersions+` AND policy_id = $2 AND version < $3::bigint ORDER BY version DESC LIMIT $4`, caller.EnvironmentID, id, before, limit)
	return page, head.Version, err
}

// Version returns one version.
func (s Service) Version(ctx context.Context, caller auth.Caller, id string, number int64) (*Version, error) {
	if err := caller.Require(auth.PoliciesRead); err != nil {
		return nil, err
	}
	return db.Find[Version](ctx, s.Pool, "such version of the policy", id, selectVersions+` AND policy_id = $2 AND version = $3::bigint`, caller.EnvironmentID, id, number)
}
