package auth

import (
	"context"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/alexedwards/argon2id"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/semaphore"
	"golang.org/x/text/unicode/norm"

	"anlyond/internal/db"
	"anlyond/internal/environments"
	"anlyond/internal/problem"
)

// The bounds of an invitation and of a password.
const (
	InvitationLifetime = 7 * 24 * time.Hour
	ShortestPassword   = 12
	longestPassword    = 256
)

// OWASP's recommended minimum for argon2id.
var passwordCost = &argon2id.Params{Memory: 19 * 1024, Iterations: 2, Parallelism: 1, SaltLength: 16, KeyLength: 32}

// One hash at a time, so that a flood of guesses takes neither the memory nor every core.
var hashing = semaphore.NewWeighted(1)

// withPassword normalises, since two keyboards may spell one letter differently.
func withPassword[T any](ctx context.Context, password string, hash func(string) (T, error)) (result T, err error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	if hashing.Acquire(ctx, 1) != nil {
		return result, problem.New(problem.TooMany, "Too many people are signing in at once.", "Try again in a moment.")
	}
	defer hashing.Release(1)
	return hash(norm.NFKC.String(password))
}

func hashPassword(password string) (string, error) {
	return argon2id.CreateHash(password, passwordCost)
}

// replacePassword also signs the person out everywhere. A nil hash leaves them none.
func replacePassword(tx *db.Tx, person uuid.UUID, hash *string) {
	tx.Queue(`UPDATE users SET password_hash = $2 WHERE id = $1`, person, hash)
	tx.Queue(`DELETE FROM logins WHERE user_id = $1`, person)
}

// ErrBadInvitation does not say which of its causes applies.
var ErrBadInvitation = problem.New(problem.NotFound, "This link is unknown, used or expired.", "Ask an admin for a new one.")

// An Invitation lets one person set their password.
type Invitation struct {
	UserID        uuid.UUID
	EnvironmentID uuid.UUID
	Email         string
}

func issueInvitation(change *environments.Change, person uuid.UUID, by *uuid.UUID) (token string) {
	token = newToken("")
	// A password that stays may still be known to the admin who invited them before.
	change.Queue(`UPDATE users SET invited_by = $2 WHERE id = $1 AND password_hash IS NULL`, person, by)
	change.Queue(`
		INSERT INTO invitations (user_id, environment_id, token_hash, expires_at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (user_id) DO UPDATE SET environment_id = $2, token_hash = $3, expires_at = $4`,
		person, change.ID, hashToken(token), change.Now.Add(InvitationLifetime))
	return token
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

// AcceptInvitation sets the invited person's password, uses up the token, and returns that of a login.
func AcceptInvitation(ctx context.Context, pool *pgxpool.Pool, token, password string) (login string, err error) {
	invitation, err := FindInvitation(ctx, pool, token)
	if err != nil {
		return "", err
	}
	return setPassword(ctx, pool, *invitation, password, func(ctx context.Context, change *environments.Change) error {
		used, err := db.One[Invitation](ctx, change, `DELETE FROM invitations WHERE token_hash = $1 RETURNING user_id`, hashToken(token))
		if err == nil && used == nil {
			return ErrBadInvitation
		}
		return err
	})
}

// ChangePassword needs the present one, and returns the token of the only login that remains.
func ChangePassword(ctx context.Context, pool *pgxpool.Pool, seat Seat, present, password string) (login string, err error) {
	proof, err := SignIn(ctx, pool, seat.Email, present)
	if err != nil {
		return "", err
	}
	// That login may be for the same address in another workspace, or have ended since.
	switch seats, err := Seats(ctx, pool, proof); {
	case err != nil:
		return "", err
	case !slices.ContainsFunc(seats, func(opened Seat) bool { return opened.ID == seat.ID }):
		return "", errWrongPassword
	}
	return setPassword(ctx, pool, Invitation{seat.ID, seat.EnvironmentID, seat.Email}, password, nil)
}

// setPassword commits only if confirm, when there is one, agrees.
func setPassword(ctx context.Context, pool *pgxpool.Pool, of Invitation, password string, confirm func(context.Context, *environments.Change) error) (login string, err error) {
	if n := utf8.RuneCountInString(password); n < ShortestPassword || n > longestPassword {
		return "", problem.Invalid("password", fmt.Sprintf("has %d characters", n), fmt.Sprintf("Use %d to %d.", ShortestPassword, longestPassword))
	}
	hash, err := withPassword(ctx, password, hashPassword)
	if err != nil {
		return "", err
	}
	person := personActor(of.UserID)
	return environments.Configure(ctx, pool, of.EnvironmentID, person, func(ctx context.Context, change *environments.Change) (string, error) {
		// The person is locked before their invitation, as in Invite.
		if replacePassword(change.Tx, of.UserID, &hash); confirm != nil {
			err = confirm(ctx, change)
		}
		change.Record("user.password_set", person.ID, nil)
		return openLogin(change.Tx, of.Email, []string{hash}), err
	})
}
