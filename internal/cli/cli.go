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
	Serve        serve               `cmd:"" help:"Run the service."`
	Dev          dev                 `cmd:"" help:"Try anlyond on a throwaway database, with stand-ins for the providers."`
	Keys         keyCommands         `cmd:"" help:"Manage API keys."`
	Environments environmentCommands `cmd:"" help:"Manage environments."`
	Workspaces   workspaceCommands   `cmd:"" help:"Manage workspaces."`
	Users        userCommands        `cmd:"" help:"Manage people."`
	Journal      journalCommand      `cmd:"" help:"Print an environment's journal as JSON Lines."`
	upkeepCommands
	Completion completion       `cmd:"" help:"Print the lines that make a shell complete these commands."`
	Version    kong.VersionFlag `help:"Print the version."`
}

// Main runs a command and returns its exit code: 0, 1 for a failure, or 2 for bad usage.
func Main(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal kills

	parser := kong.Must(&commands{},
		kong.Name("anlyond"),
		kong.Description("Governs what AI agents do: approvals, shared limits, one send at most, and a graded receipt."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.Vars{"version": version(), "workspace": environments.DefaultWorkspace, "environment": environments.Default, "listen": "127.0.0.1:4000"},
		kong.BindTo(ctx, (*context.Context)(nil)))
	kongplete.Complete(parser) // exits, if a shell is asking
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	if err != nil {
		fmt.Fprintf(os.Stderr, "anlyond: %v\nSee `anlyond --help`.\n", err)
		return 2
	}
	if err := command.Run(); err != nil {
		fmt.Fprintf(os.Stderr, "anlyond: %v\n", err)
		return 1
	}
	return 0
}
