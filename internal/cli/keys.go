package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"anlyond/internal/auth"
	"anlyond/internal/environments"
	"anlyond/internal/journal"
	"anlyond/internal/text"
)

type keyCommands struct {
	Create createKey `cmd:"" help:"Make a key and print it. It cannot be shown again."`
	List   listKeys  `cmd:"" help:"List the keys, without their secret part."`
	Rotate rotateKey `cmd:"" help:"Give a key a new secret and print it. The key stays the same one."`
	Revoke revokeKey `cmd:"" help:"End a key now. What it asked for and is not yet sent will be refused."`
}

func (f environmentFlags) withKeys(ctx context.Context, work func(auth.Keys) error) error {
	return f.with(ctx, func(pool *pgxpool.Pool, environment *environments.Environment) error {
		return work(auth.Keys{Pool: pool, Environment: environment.ID, By: journal.CommandLine})
	})
}

type createKey struct {
	Name      string   `required:"" help:"What the key is for."`
	Role      string   `default:"agent" help:"agent, approver or operator."`
	Scopes    []string `placeholder:"SCOPE" help:"Exact scopes, comma-separated, in place of the role's."`
	User      string   `placeholder:"EMAIL" help:"The person who owns the key."`
	ExpiresIn *span    `placeholder:"SPAN" help:"Its lifetime, such as 12h or 90d. By default it has no end."`
	environmentFlags
}

func (c createKey) Run(ctx context.Context) (err error) {
	key := auth.NewKey{Name: c.Name, OwnerEmail: c.User}
	if key.Scopes, err = auth.RoleScopes(c.Role); err != nil {
		return err
	}
	if c.Scopes != nil {
		key.Scopes = nil
		for _, scope := range entries(c.Scopes) {
			key.Scopes = append(key.Scopes, auth.Scope(scope))
		}
	}
	if c.ExpiresIn != nil {
		if key.Lifetime = time.Duration(*c.ExpiresIn); key.Lifetime == 0 {
			return errors.New("--expires-in is zero: give a longer span, or leave it out for a key with no end")
		}
	}
	return c.withKeys(ctx, func(keys auth.Keys) error { return printLine(keys.Create(ctx, key)) })
}

type listKeys struct{ environmentFlags }

func (c listKeys) Run(ctx context.Context) error {
	return c.withKeys(ctx, func(keys auth.Keys) error {
		all, err := keys.List(ctx)
		if err != nil {
			return err
		}
		rows := make([][]string, len(all))
		for i, key := range all {
			scopes := make([]string, len(key.Scopes))
			for j, scope := range key.Scopes {
				scopes[j] = string(scope)
			}
			rows[i] = []string{key.ID.String(), key.Name, keyStatus(key), *cmp.Or(key.OwnerEmail, new("-")), strings.Join(scopes, ",")}
		}
		return printTable([]string{"ID", "NAME", "STATUS", "OWNER", "SCOPES"}, rows)
	})
}

func keyStatus(key auth.Key) string {
	switch {
	case key.RevokedAt != nil:
		return "revoked"
	case !key.Live(time.Now()):
		return "expired"
	case key.ExpiresAt != nil:
		return "until " + key.ExpiresAt.UTC().Format(time.RFC3339)
	default:
		return "active"
	}
}

type rotateKey struct {
	Key     string `arg:"" help:"The key's id or name, or the key itself."`
	Overlap span   `default:"24h" help:"How long the old secret goes on working. Use 0 if it has leaked."`
	environmentFlags
}

func (c rotateKey) Run(ctx context.Context) error {
	return c.withKeys(ctx, func(keys auth.Keys) error { return printLine(keys.Rotate(ctx, c.Key, time.Duration(c.Overlap))) })
}

type revokeKey struct {
	Key string `arg:"" help:"The key's id or name, or the key itself."`
	environmentFlags
}

func (c revokeKey) Run(ctx context.Context) error {
	return c.withKeys(ctx, func(keys auth.Keys) error {
		key, err := keys.Revoke(ctx, c.Key)
		if err == nil {
			fmt.Fprintf(os.Stderr, "Revoked %q (%s).\n", key.Name, key.ID)
		}
		return err
	})
}

// A span is a duration that may also be given in days.
type span time.Duration

func (s *span) UnmarshalText(typed []byte) error {
	duration, err := text.ParseSpan(string(typed))
	*s = span(duration)
	return err
}
