// Package environments owns workspaces, their environments, and the one lock
// that orders all changes within an environment.
package environments

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"anlyond/internal/db"
	"anlyond/internal/journal"
	"anlyond/internal/problem"
)

// The slugs of the first workspace, and of each workspace's first environment.
const (
	DefaultWorkspace = "default"
	Default          = "production"
)

// Kinds are the labels that an environment can carry.
var Kinds = []string{"development", "staging", "production"}

var slugPattern = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,62}$`)

// An Environment holds keys and everything that they can reach.
type Environment struct {
	ID           uuid.UUID
	WorkspaceID  uuid.UUID
	Slug         string
	Kind         string
	HaltedAt     *time.Time
	HaltedReason *string
	CreatedAt    time.Time
	UpdatedAt    time.Time
}

const columns = `id, workspace_id, slug, kind, halted_at, halted_reason, created_at, updated_at`

// Get returns the environment that a key belongs to.
func Get(ctx context.Context, q db.Querier, id uuid.UUID) (*Environment, error) {
	return db.Find[Environment](ctx, q, "environment", id.String(), `SELECT `+columns+` FROM environments WHERE id = $1`, id)
}

// List returns a workspace's environments, oldest first.
func List(ctx context.Context, q db.Querier, workspace string) ([]Environment, error) {
	all, err := db.All[Environment](ctx, q, `
		SELECT `+columns+` FROM environments
		WHERE workspace_id = (SELECT id FROM workspaces WHERE slug = $1) ORDER BY created_at`, workspace)
	if err == nil && len(all) == 0 {
		return nil, problem.New(problem.NotFound, "There is no workspace "+problem.Quote(workspace)+".",
			"Check the spelling, or make it with `anlyond workspaces create`.")
	}
	return all, err
}

// A Name places an environment among all workspaces.
type Name struct {
	ID              uuid.UUID
	Workspace, Slug string
}

// Everywhere returns the environments of every workspace.
func Everywhere(ctx context.Context, q db.Querier) ([]Name, error) {
	return db.All[Name](ctx, q, `
		SELECT e.id, w.slug AS workspace, e.slug FROM environments e JOIN workspaces w ON w.id = e.workspace_id ORDER BY w.slug, e.slug`)
}

// Find returns an environment by its slug and its workspace's.
func Find(ctx context.Context, q db.Querier, workspace, slug string) (*Environment, error) {
	all, err := List(ctx, q, workspace)
	if err != nil {
		return nil, err
	}
	slugs := make([]string, len(all))
	for i := range all {
		if all[i].Slug == slug {
			return &all[i], nil
		}
		slugs[i] = all[i].Slug
	}
	return nil, problem.New(problem.NotFound, "There is no environment "+problem.Quote(slug)+".", problem.OneOf(slugs...))
}

// CreateWorkspace makes a workspace with its production environment. It
// reports false, and changes nothing, if the workspace exists.
func CreateWorkspace(ctx context.Context, pool *pgxpool.Pool, by journal.Actor, slug string) (created bool, err error) {
	if err := checkSlug(slug); err != nil {
		return false, err
	}
	err = db.InTx(ctx, pool, func(ctx context.Context, tx *db.Tx) error {
		workspace, err := db.One[struct{ ID uuid.UUID }](ctx, tx,
			`INSERT INTO workspaces (slug) VALUES ($1) ON CONFLICT DO NOTHING RETURNING id`, slug)
		if created = workspace != nil; created {
			_, err = insert(ctx, tx, by, workspace.ID, Default, "production")
		}
		return err
	})
	return created, err
}

// Create adds an environment to a workspace.
func Create(ctx context.Context, pool *pgxpool.Pool, by journal.Actor, workspace, slug, kind string) (created *Environment, err error) {
	if err := checkSlug(slug); err != nil {
		return nil, err
	}
	if !slices.Contains(Kinds, kind) {
		return nil, problem.Invalid("kind", "is not known", problem.OneOf(Kinds...))
	}
	siblings, err := List(ctx, pool, workspace)
	if err != nil {
		return nil, err
	}
	err = db.InTx(ctx, pool, func(ctx context.Context, tx *db.Tx) error {
		created, err = insert(ctx, tx, by, siblings[0].WorkspaceID, slug, kind)
		return err
	})
	return created, err
}

func insert(ctx context.Context, tx *db.Tx, by journal.Actor, workspace uuid.UUID, slug, kind string) (*Environment, error) {
	created, err := db.One[Environment](ctx, tx, `
		INSERT INTO environments (workspace_id, slug, kind) VALUES ($1, $2, $3)
		ON CONFLICT DO NOTHING RETURNING `+columns, workspace, slug, kind)
	if err != nil {
		return nil, err
	}
	if created == nil {
		return nil, problem.New(problem.Conflict, fmt.Sprintf("The environment %q exists already.", slug), "Choose another slug.")
	}
	journal.Append(tx, created.ID, created.CreatedAt, journal.Entry{
		Type: "environment.created", Actor: by, Subject: created.ID.String(), Data: journal.Data{"slug": slug, "kind": kind},
	})
	return created, nil
}

func checkSlug(slug string) error {
	if !slugPattern.MatchString(slug) {
		return problem.Invalid("slug", problem.Quote(slug)+" is not valid", "Use 1 to 63 lower-case letters, digits and hyphens.")
	}
	return nil
}
