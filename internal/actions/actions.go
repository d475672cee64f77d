// Package actions defines what agents may ask for. Each change to how an
// action sends or is reviewed adds a version, and versions never change.
package actions

import (
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"anlyond/internal/adapters"
	"anlyond/internal/auth"
	"anlyond/internal/db"
	"anlyond/internal/problem"
	"anlyond/internal/vault"
)

// An Action is a name for its current version.
type Action struct {
	ID            string
	EnvironmentID uuid.UUID
	Name          string
	Description   *string
	Enabled       bool
	CreatedAt     time.Time
	UpdatedAt     time.Time
	Version
}

// A Version is how an action sends and is reviewed.
type Version struct {
	VersionID        string
	Number           int
	RequiresApproval bool
	ApprovalSeconds  int
	HoldSeconds      int
	Adapter          string
	Config           jsontext.Value
	SecretName       string
	VersionCreatedAt time.Time

	Operation adapters.Operation `db:"-" json:"-"`
}

// Hold is how long each send waits, once nothing else holds it up.
func (v *Version) Hold() time.Duration { return time.Duration(v.HoldSeconds) * time.Second }

const (
	// This leaves out the config, which can be large.
	versionColumns = `v.id AS version_id, v.number, v.requires_approval, v.approval_seconds, v.hold_seconds,
		v.adapter, v.secret_name, v.created_at AS version_created_at`
	selectVersions = `SELECT v.config, ` + versionColumns + ` FROM action_versions v WHERE v.environment_id = $1`
	ofActions      = `a.id, a.environment_id, a.name, a.description, a.enabled, a.created_at, a.updated_at, ` + versionColumns + `
		FROM actions a JOIN action_versions v ON (v.environment_id, v.id) = (a.environment_id, a.version_id)
		WHERE a.environment_id = $1 AND a.deleted_at IS NULL`
	selectActions = `SELECT v.config, ` + ofActions
)

// Service manages actions. Wherever it takes a ref, that is a name or an id.
type Service struct {
	Pool     *pgxpool.Pool
	Vault    *vault.Vault
	Adapters adapters.Registry
}

// List returns the environment's actions, newest first.
func (s Service) List(ctx context.Context, caller auth.Caller) ([]Action, error) {
	if err := caller.Require(auth.ActionsRead); err != nil {
		return nil, err
	}
	return s.All(ctx, s.Pool, caller.EnvironmentID)
}

// All is List for a caller who has been checked.
func (s Service) All(ctx context.Context, q db.Querier, environment uuid.UUID) ([]Action, error) {
	all, err := db.All[Action](ctx, q, selectActions+` ORDER BY a.id DESC`, environment)
	for i := range all {
		s.bind(&all[i].Version)
	}
	return all, err
}

// Get returns one action.
func (s Service) Get(ctx context.Context, caller auth.Caller, ref string) (*Action, error) {
	if err := caller.Require(auth.ActionsRead); err != nil {
		return nil, err
	}
	return s.find(ctx, s.Pool, caller.EnvironmentID, ref)
}

// Versions returns an action's versions, oldest first, so the last is current.
func (s Service) Versions(ctx context.Context, caller auth.Caller, ref string) ([]Version, error) {
	action, err := s.Get(ctx, caller, ref)
	if err != nil {
		return nil, err
	}
	all, err := db.All[Version](ctx, s.Pool, selectVersions+` AND v.action_id = $2 ORDER BY v.number`, caller.EnvironmentID, action.ID)
	for i := range all {
		s.bind(&all[i])
	}
	return all, err
}

// Version returns one version, even of an action that was deleted.
func (s Service) Version(ctx context.Context, environment uuid.UUID, id string) (*Version, error) {
	version, err := db.Find[Version](ctx, s.Pool, "action version", id, selectVersions+` AND v.id = $2`, environment, id)
	if err != nil {
		return nil, err
	}
	s.bind(version)
	return version, nil
}

func (s Service) find(ctx context.Context, q db.Querier, environment uuid.UUID, ref string) (*Action, error) {
	action, err := db.Find[Action](ctx, q, "action", ref, selectActions+` AND (a.id = $2 OR a.name = $2)`, environment, ref)
	if err != nil {
		return nil, err
	}
	s.bind(&action.Version)
	return action, nil
}

// Operations returns each action's by its name.
func (s Service) Operations(ctx context.Context, q db.Querier, environment uuid.UUID) (map[string]adapters.Operation, error) {
	all, err := s.All(ctx, q, environment)
	operations := map[string]adapters.Operation{}
	for _, action := range all {
		operations[action.Name] = action.Operation
	}
	return operations, err
}

// EverNamed returns the ids of the actions with this name or id, deleted ones too.
func (s Service) EverNamed(ctx context.Context, environment uuid.UUID, ref string) ([]string, error) {
	found, err := db.Value[[]string](ctx, s.Pool,
		`SELECT array_agg(id) FROM actions WHERE environment_id = $1 AND (id = $2 OR name = $2)`, environment, ref)
	if err == nil && len(found) == 0 {
		return nil, problem.Missing("action", ref)
	}
	return found, err
}
