package auth

import (
	"context"
	"net/mail"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/alexedwards/argon2id"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"anlyond/internal/db"
	"anlyond/internal/environments"
	"anlyond/internal/journal"
	"anlyond/internal/problem"
	"anlyond/internal/text"
)

// The bounds of an invitation and of a password.
const (
	InvitationLifetime = 7 * 24 * time.Hour
	ShortestPassword   = 12
	longestPassword    = 256
)

var userRoles = []string{"admin", "member", "approver", "viewer"}

// OWASP's recommended minimum for argon2id.
var passwordCost = &argon2id.Params{Memory: 19 * 1024, Iterations: 2, Parallelism: 1, SaltLength: 16, KeyLength: 32}

// ErrBadInvitation does not say which of its causes applies.
var ErrBadInvitation = problem.New(problem.NotFound, "This link is unknown, used or expired.", "Ask an operator for a new one.")

// Invite gives a person a role in an environment, adding them to its workspace
// if need be. It returns a token that sets their password once, and that
// replaces any earlier one.
func Invite(ctx context.Context, pool *pgxpool.Pool, by journal.Actor, environment *environments.Environment, email, role string) (token string, err error) {
	email = foldEmail(email)
	if parsed, err := mail.ParseAddress(email); err != nil || parsed.Address != email || strings.ContainsFunc(email, text.Invisible) {
		return "", problem.Invalid("email", problem.Quote(email)+" is not an address", "Write it as name@example.com.")
	}
	if !slices.Contains(userRoles, role) {
		return "", problem.Invalid("role", problem.Quote(role)+" is not known", problem.OneOf(userRoles...))
	}
	return environments.Configure(ctx, pool, environment.ID, by, func(ctx context.Context, change *environments.Change) (string, error) {
		id, err := db.Value[uuid.UUID](ctx, change, `
			INSERT INTO users (workspace_id, email) VALUES ($1, $2)
			ON CONFLICT (workspace_id, email) DO UPDATE SET email = excluded.email RETURNING id`, environment.WorkspaceID, email)
		if err != nil {
			return "", err
		}
		token := newToken("")
		change.Queue(`
			INSERT INTO members (environment_id, user_id, role) VALUES ($1, $2, $3)
			ON CONFLICT (environment_id, user_id) DO UPDATE SET role = excluded.role`, change.ID, id, role)
		change.Queue(`
			INSERT INTO invitations (user_id, environment_id, token_hash, expires_at) VALUES ($1, $2, $3, $4)
			ON CONFLICT (user_id) DO UPDATE SET environment_id = $2, token_hash = $3, expires_at = $4`,
			id, change.ID, hashToken(token), change.Now.Add(InvitationLifetime))
		change.Record("user.invited", id.String(), journal.Data{"role": role})
		return token, nil
	})
}

// An Invitation lets one person set their password.
type Invitation struct {
	UserID        uuid.UUID
	EnvironmentID uuid.UUID
	Email         string
}

// FindInvitation returns the open invitation with this token, and does not use it up.
func FindInvitation(ctx context.Context, q db.Querier, token string) (*Invitation, error) {
	invitation, err := db.One[Invitation](ctx, q, `
		SELECT i.user_id, i.environment_id, u.email FROM invitations i JOIN users u ON u.id = i.user_id
		WHERE i.token_hash = $1 AND now() < i.expires_at`, hashToken(token))
	if err == nil && invitation == nil {
		return nil, ErrBadInvitation
	}
	return invitation, err
}

// AcceptInvitation sets the invited person's password and uses up the token.
func AcceptInvitation(ctx context.Context, pool *pgxpool.Pool, token, password string) error {
	invitation, err := FindInvitation(ctx, pool, token)
	if err != nil {
		return err
	}
	if n := utf8.RuneCountInString(password); n < ShortestPassword || n > longestPassword {
		return problem.Invalid("The password", "has the wrong length", "Use 12 to 256 characters.")
	}
	hash, err := argon2id.CreateHash(password, passwordCost)
	if err != nil {
		return err
	}
	person := journal.Actor{Type: "user", ID: invitation.UserID.String()}
	_, err = environments.Configure(ctx, pool, invitation.EnvironmentID, person, func(ctx context.Context, change *environments.Change) (*Invitation, error) {
		used, err := db.One[Invitation](ctx, change, `DELETE FROM invitations WHERE token_hash = $1 RETURNING user_id`, hashToken(token))
		if err == nil && used == nil {
			return nil, ErrBadInvitation
		}
		change.Queue(`UPDATE users SET password_hash = $2 WHERE id = $1`, invitation.UserID, hash)
		change.Record("user.password_set", person.ID, nil)
		return used, err
	})
	return err
}

func findMember(ctx context.Context, change *environments.Change, email string) (*uuid.UUID, error) {
	member, err := db.One[struct{ ID uuid.UUID }](ctx, change, `
		SELECT u.id FROM members m JOIN users u ON u.id = m.user_id
		WHERE m.environment_id = $1 AND u.email = $2`, change.ID, foldEmail(email))
	if err != nil {
		return nil, err
	}
	if member == nil {
		return nil, problem.New(problem.NotFound, problem.Quote(email)+" has no role in this environment.", "Add them with `anlyond users create`.")
	}
	return &member.ID, nil
}

func foldEmail(email string) string { return strings.ToLower(strings.TrimSpace(email)) }
