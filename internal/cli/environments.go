package cli

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/jackc/pgx/v5/pgxpool"

	"anlyond/internal/environments"
	"anlyond/internal/journal"
)

type environmentCommands struct {
	Create createEnvironment `cmd:"" help:"Add an environment, which shares nothing with the others."`
	List   listEnvironments  `cmd:"" help:"List a workspace's environments."`
}

type createEnvironment struct {
	Slug string `arg:"" help:"Its name, such as staging."`
	Kind string `help:"development, staging or production. By default its slug if that is one, and else development."`
	workspaceFlags
}

func (c createEnvironment) Run(ctx context.Context) error {
	if c.Kind == "" {
		if c.Kind = "development"; slices.Contains(environments.Kinds, c.Slug) {
			c.Kind = c.Slug
		}
	}
	return c.Storage.with(ctx, func(pool *pgxpool.Pool) error {
		created, err := environments.Create(ctx, pool, journal.CommandLine, c.Workspace, c.Slug, c.Kind)
		if err != nil {
			return err
		}
		return printLine(created.ID.String(), nil)
	})
}

type listEnvironments struct{ workspaceFlags }

func (c listEnvironments) Run(ctx context.Context) error {
	return c.Storage.with(ctx, func(pool *pgxpool.Pool) error {
		all, err := environments.List(ctx, pool, c.Workspace)
		if err != nil {
			return err
		}
		rows := make([][]string, len(all))
		for i, environment := range all {
			status := "running"
			if environment.HaltedAt != nil {
				status = "halted"
			}
			rows[i] = []string{environment.ID.String(), environment.Slug, environment.Kind, status}
		}
		return printTable([]string{"ID", "SLUG", "KIND", "STATUS"}, rows)
	})
}

type workspaceCommands struct {
	Create createWorkspace `cmd:"" help:"Add a workspace, with its own people and a production environment."`
}

type createWorkspace struct {
	Slug    string       `arg:"" help:"Its name."`
	Storage storageFlags `embed:""`
}

func (c createWorkspace) Run(ctx context.Context) error {
	return c.Storage.with(ctx, func(pool *pgxpool.Pool) error {
		switch created, err := environments.CreateWorkspace(ctx, pool, journal.CommandLine, c.Slug); {
		case err != nil:
			return err
		case !created:
			return fmt.Errorf("the workspace %q exists already: choose another slug", c.Slug)
		}
		fmt.Fprintf(os.Stderr, "Created it. Give other commands --workspace %s.\n", c.Slug)
		return nil
	})
}
