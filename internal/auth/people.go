package auth

import (
	"context"
	"net/mail"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"anlyond/internal/db"
	"anlyond/internal/environments"
	"anlyond/internal/journal"
	"anlyond/internal/problem"
	"anlyond/internal/text"
)

const longestEmail = 254

// A Member is a person with a role in one environment.
type Member struct {
	ID          uuid.UUID
	Email, Role string
	HasPassword bool
}

const selectMembers = `
	SELECT u.id, u.email, m.role, u.password_hash IS NOT NULL AS has_password
	FROM members m JOIN users u ON u.id = m.user_id WHERE m.environment_id = $1`

// People manages who has a role in one environment. See Keys for who gets one.
type People struct {
	Pool        *pgxpool.Pool
	Environment uuid.UUID
	// Admin is the person who acts, or nil for the command line.
	Admin *uuid.UUID
}

// Administer returns the keys and the people of an admin's environment.
func Administer(pool *pgxpool.Pool, caller Caller) (Keys, People, error) {
	if err := caller.Require(Administration); err != nil {
		return Keys{}, People{}, err
	}
	return Keys{pool, caller.EnvironmentID, caller.Actor()}, People{pool, caller.EnvironmentID, caller.OwnerID}, nil
}

// List returns the environment's people by address.
func (p People) List(ctx context.Context) ([]Member, error) {
	return db.All[Member](ctx, p.Pool, selectMembers+` ORDER BY u.email`, p.Environment)
}

func (p People) change(ctx context.Context, work func(context.Context, *environments.Change) (string, error)) (string, error) {
	by := journal.CommandLine
	if p.Admin != nil {
		by = personActor(*p.Admin)
	}
	return environments.Configure(ctx, p.Pool, p.Environment, by, work)
}

// Invite gives a person a role, adding them to the workspace if need be. It
// returns a token that sets their password once and replaces any earlier one,
// or "" if an admin has only added someone who can sign in already.
//
// A password opens every environment in which its person has a role, and
// whoever issues a link can use it. So an admin issues one only for someone
// whose every environment they administer, and a password from an admin who has
// no say here does not open this one. An admin's link ends the old password at once.
func (p People) Invite(ctx context.Context, email, role string) (token string, err error) {
	email = FoldEmail(email)
	if parsed, err := mail.ParseAddress(email); err != nil || parsed.Address != email || len(email) > longestEmail || strings.ContainsFunc(email, text.Invisible) {
		return "", problem.Invalid("email", problem.Quote(email)+" is not an address", "Write it as name@example.com.")
	}
	return p.change(ctx, func(ctx context.Context, change *environments.Change) (string, error) {
		// This also locks the person against an invitation to another environment.
		id, err := db.Value[uuid.UUID](ctx, change, `
			INSERT INTO users (workspace_id, email) SELECT workspace_id, $2 FROM environments WHERE id = $1
			ON CONFLICT (workspace_id, email) DO UPDATE SET email = excluded.email RETURNING id`, change.ID, email)
		if err != nil {
			return "", err
		}
		known, err := db.One[struct{ HasPassword, Member, Trusted, Beyond bool }](ctx, change, `
			WITH admins AS (SELECT environment_id, user_id FROM members WHERE role = 'admin')
			SELECT password_hash IS NOT NULL AS has_password,
			       EXISTS (SELECT FROM members WHERE environment_id = $1 AND user_id = $2) AS member,
			       invited_by IS NULL OR ($1, invited_by) IN (SELECT * FROM admins) AS trusted,
			       $3::uuid IS NOT NULL AND EXISTS (
			           SELECT FROM members WHERE user_id = $2 AND (environment_id, $3) NOT IN (SELECT * FROM admins)) AS beyond
			FROM users WHERE id = $2`, change.ID, id, p.Admin)
		if err != nil {
			return "", err
		}
		if err := p.setRole(ctx, change, id, role, "user.invited"); err != nil {
			return "", err
		}
		byAdmin, hasAWayIn := p.Admin != nil, known.HasPassword || known.Beyond
		switch {
		case byAdmin && !known.Member && known.Trusted && hasAWayIn:
			return "", nil
		case known.Beyond:
			return "", problem.New(problem.Forbidden, "This person needs a new link, and has a role in an environment where you are not an admin.",
				"Have an operator run `anlyond users create` for them.")
		case byAdmin || !known.Member && !known.Trusted:
			replacePassword(change.Tx, id, nil)
		}
		return issueInvitation(change, id, p.Admin), nil
	})
}

// SetRole changes the role of someone who has one.
func (p People) SetRole(ctx context.Context, email, role string) error {
	_, err := p.change(ctx, func(ctx context.Context, change *environments.Change) (string, error) {
		member, err := findMember(ctx, change, email)
		if err != nil {
			return "", err
		}
		return "", p.setRole(ctx, change, member.ID, role, "user.role_changed")
	})
	return err
}

// errOwnRole also keeps the last admin from locking everyone out.
var errOwnRole = problem.New(problem.Forbidden, "Admins cannot change or remove their own role.", "Ask another admin.")

func (p People) setRole(ctx context.Context, change *environments.Change, id uuid.UUID, role, entryType string) error {
	switch {
	case !slices.Contains(PersonRoles, role):
		return problem.Invalid("role", problem.Quote(role)+" is not known", problem.OneOf(PersonRoles...))
	case p.Admin != nil && *p.Admin == id && role != admin:
		return errOwnRole
	}
	change.Queue(`
		INSERT INTO members (environment_id, user_id, role) VALUES ($1, $2, $3)
		ON CONFLICT (environment_id, user_id) DO UPDATE SET role = excluded.role`, change.ID, id, role)
	change.Record(entryType, id.String(), journal.Data{"role": role})
	if role != admin {
		withdrawLinks(change, id)
	}
	// The command line may want a person who only owns a key.
	if p.Admin == nil || slices.Contains(personScopes[role], ApprovalsDecide) {
		return nil
	}
	return revokeOwned(ctx, change, id, func(key *Key) bool { return slices.Contains(key.Scopes, ApprovalsDecide) })
}

// withdrawLinks ends the links into this environment that someone who is no longer its admin has made, and may have kept.
func withdrawLinks(change *environments.Change, maker uuid.UUID) {
	change.Queue(`
		DELETE FROM invitations WHERE user_id IN (
			SELECT u.id FROM members m JOIN users u ON u.id = m.user_id WHERE m.environment_id = $1 AND u.invited_by = $2 AND u.password_hash IS NULL)`,
		change.ID, maker)
}

func revokeOwned(ctx context.Context, change *environments.Change, owner uuid.UUID, which func(*Key) bool) error {
	owned, err := db.All[Key](ctx, change, selectKeys+` AND k.owner_id = $2 AND k.revoked_at IS NULL`, change.ID, owner)
	for i := range owned {
		if which(&owned[i]) {
			revoke(change, &owned[i])
		}
	}
	return err
}

// Remove takes away a person's role, and revokes the keys that they own here.
func (p People) Remove(ctx context.Context, email string) error {
	_, err := p.change(ctx, func(ctx context.Context, change *environments.Change) (string, error) {
		member, err := findMember(ctx, change, email)
		if err != nil {
			return "", err
		}
		if p.Admin != nil && *p.Admin == member.ID {
			return "", errOwnRole
		}
		change.Queue(`DELETE FROM members WHERE environment_id = $1 AND user_id = $2`, change.ID, member.ID)
		change.Queue(`DELETE FROM invitations WHERE environment_id = $1 AND user_id = $2`, change.ID, member.ID)
		change.Record("user.removed", member.ID.String(), nil)
		withdrawLinks(change, member.ID)
		return "", revokeOwned(ctx, change, member.ID, func(*Key) bool { return true })
	})
	return err
}

func findMember(ctx context.Context, change *environments.Change, email string) (*Member, error) {
	member, err := db.One[Member](ctx, change, selectMembers+` AND u.email = $2`, change.ID, FoldEmail(email))
	if err == nil && member == nil {
		return nil, problem.New(problem.NotFound, problem.Quote(email)+" has no role in this environment.", "Invite them first, as with `anlyond users create`.")
	}
	return member, err
}

// FoldEmail is the one spelling of a person's address.
func FoldEmail(email string) string { return strings.ToLower(strings.TrimSpace(email)) }
