package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/url"

	"github.com/jackc/pgx/v5/pgxpool"

	"anlyond/internal/auth"
	"anlyond/internal/console"
	"anlyond/internal/environments"
	"anlyond/internal/journal"
)

type userCommands struct {
	Create createUser `cmd:"" help:"Give a person a role, and print a one-time link that sets their password."`
}

type createUser struct {
	Email     string `arg:"" help:"Their address."`
	Role      string `required:"" help:"admin, member, approver or viewer."`
	PublicURL string `env:"ANLYON_PUBLIC_URL" placeholder:"URL" help:"Where people reach the server. By default, its listening address."`
	Listen    string `env:"ANLYON_LISTEN" default:"${listen}" hidden:""`
	environmentFlags
}

func (c createUser) Run(ctx context.Context) error {
	base, err := url.Parse(cmp.Or(c.PublicURL, "http://"+c.Listen))
	if err != nil || base.Hostname() == "" || base.Scheme != "http" && base.Scheme != "https" {
		return fmt.Errorf("ANLYON_PUBLIC_URL: %q is not a URL: write it as https://anlyond.example.com", c.PublicURL)
	}
	return c.with(ctx, func(pool *pgxpool.Pool, environment *environments.Environment) error {
		token, err := auth.Invite(ctx, pool, journal.CommandLine, environment, c.Email, c.Role)
		return printLine(base.JoinPath(console.InvitationPath, token).String(), err)
	})
}
