package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"

	"anlyond/internal/auth"
	"anlyond/internal/console"
	"anlyond/internal/environments"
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
	base, err := baseURL("ANLYON_PUBLIC_URL", cmp.Or(c.PublicURL, "http://"+c.Listen))
	if err != nil {
		return err
	}
	return c.with(ctx, func(pool *pgxpool.Pool, environment *environments.Environment) error {
		token, err := auth.People{Pool: pool, Environment: environment.ID}.Invite(ctx, c.Email, c.Role)
		return printLine(base+console.InvitationPath+token, err)
	})
}

// baseURL returns a base for paths, which has no slash at its end.
func baseURL(name, setting string) (string, error) {
	base, err := url.Parse(setting)
	if err != nil || base.Hostname() == "" || base.Scheme != "http" && base.Scheme != "https" || strings.Trim(base.Path, "/") != "" {
		return "", fmt.Errorf("%s: %q is not a URL without a path: write it as https://anlyond.example.com", name, setting)
	}
	return base.Scheme + "://" + base.Host, nil
}
