// Package cli is the anlyond command. Results go to standard output, and
// everything else to standard error.
package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"

	"anlyond/internal/environments"
)

type commands struct {
	Serve serve `cmd:"" group:"run" help:"Run the service."`
	Dev   dev   `cmd:"" group:"run" help:"Try anlyond on a throwaway database, with stand-ins for the providers."`
	Ready ready `cmd:"" group:"run" help:"Succeed if the server on this machine reaches its database. For health checks."`

	Remote remoteCommands `embed:"" group:"key"`

	Doctor       doctorCommand       `cmd:"" group:"database" help:"Check the database, the root key, the clock and each credential. It sends nothing."`
	Keys         keyCommands         `cmd:"" group:"database" help:"Manage API keys."`
	Environments environmentCommands `cmd:"" group:"database" help:"Manage environments."`
	Workspaces   workspaceCommands   `cmd:"" group:"database" help:"Manage workspaces."`
	Users        userCommands        `cmd:"" group:"database" help:"Manage people."`
	Journal      journalCommand      `cmd:"" group:"database" help:"Print an environment's journal as JSON Lines."`
	Upkeep       upkeepCommands      `embed:"" group:"database"`

	Completion completion       `cmd:"" help:"Print the lines that make a shell complete these commands."`
	Version    kong.VersionFlag `help:"Print the version."`
}

// Main runs a command and returns its exit code.
func Main(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal kills

	parser := kong.Must(&commands{},
		kong.Name("anlyond"),
		kong.Description("Governs what AI agents do: approvals, shared limits, one send at most, and a graded receipt."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.Vars{"version": version(), "workspace": environments.DefaultWorkspace, "environment": environments.Default, "listen": "127.0.0.1:4000"},
		kong.Groups{"run": "The server:", "key": "With an API key:", "database": "With the database:"},
		kong.BindTo(ctx, (*context.Context)(nil)))
	kongplete.Complete(parser) // exits, if a shell is asking
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	if err != nil {
		fmt.Fprintf(os.Stderr, "anlyond: %v\nSee `anlyond --help`.\n", err)
		return int(exitMistake)
	}
	if err := command.Run(); err != nil {
		if err.Error() != "" {
			say("anlyond: %v", err)
		}
		return int(exitFor(err))
	}
	return 0
}
