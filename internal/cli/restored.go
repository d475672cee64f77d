package cli

import (
	"context"
	"fmt"
	"os"
	"strconv"

	"anlyond/internal/environments"
	"anlyond/internal/server"
)

type restored struct {
	Storage storageFlags `embed:""`
}

func (c restored) Run(ctx context.Context) error {
	s, err := c.Storage.openExisting(ctx)
	if err != nil {
		return err
	}
	defer s.close()
	all, err := environments.Everywhere(ctx, s.pool)
	if err != nil {
		return err
	}
	rows := make([][]string, len(all))
	for i, environment := range all {
		doubted, err := server.Restored(ctx, s.pool, environment.ID)
		if err != nil {
			return fmt.Errorf("%w\nIt did not finish: run it again before you start a server", err)
		}
		rows[i] = []string{environment.Workspace, environment.Slug, strconv.Itoa(doubted)}
	}
	if err := s.adoptBackup(); err != nil {
		return err
	}
	if err := printTable([]string{"WORKSPACE", "ENVIRONMENT", "IN DOUBT"}, rows); err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "Every environment is halted. Start a server, which looks up what is in doubt, and resume each\n"+
		"with `anlyond resume` once you have checked its keys, secrets and limits.")
	return nil
}
