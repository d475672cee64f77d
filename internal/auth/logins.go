package auth

import (
	"context"
	"errors"
	"time"

	"github.com/alexedwards/argon2id"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"anlyond/internal/db"
	"anlyond/internal/problem"
)

// LoginLifetime is how long a browser stays signed in.
const LoginLifetime = 14 * 24 * time.Hour

const (
	maxAttempts   = 10
	attemptWindow = 15 * time.Minute
)

var errWrongPassword = problem.New(problem.Unauthenticated, "The address or the password is wrong.", "If you have lost the password, ask an admin for a new link.")

// SignIn returns a login's token. Attempts are counted by address, over all
// replicas, and an unknown address is treated just like a known one.
func SignIn(ctx context.Context, pool *pgxpool.Pool, email, password string) (token string, err error) {
	email = FoldEmail(email)
	// Counting comes first, so that guesses made at once cannot outrun it.
	attempts, err := db.Value[int](ctx, pool, `
		INSERT INTO sign_in_attempts AS a (email_hash, count, expires_at) VALUES ($1, 1, now() + $2)
		ON CONFLICT (email_hash) DO UPDATE SET
			count = CASE WHEN a.expires_at < now() THEN 1 ELSE a.count + 1 END,
			expires_at = CASE WHEN a.expires_at < now() THEN excluded.expires_at ELSE a.expires_at END
		RETURNING count`, hashToken(email), attemptWindow)
	if err != nil {
		return "", err
	}
	if attempts > maxAttempts {
		return "", problem.New(problem.TooMany, "There have been too many attempts for this address.", "Wait 15 minutes, or ask an admin for a new link.")
	}
	hashes, err := db.Value[[]string](ctx, pool, `SELECT array_agg(password_hash) FROM users WHERE email = $1 AND password_hash IS NOT NULL`, email)
	if err != nil {
		return "", err
	}
	matching, err := withPassword(ctx, password, func(password string) ([]string, error) { return matchingHashes(password, hashes) })
	if err != nil {
		return "", err
	}
	if len(matching) == 0 {
		return "", errWrongPassword
	}
	err = db.InTx(ctx, pool, func(_ context.Context, tx *db.Tx) error {
		token = openLogin(tx, email, matching)
		return nil
	})
	return token, err
}

func matchingHashes(password string, hashes []string) (matching []string, err error) {
	if len(hashes) == 0 {
		_, err = hashPassword(password) // to take as long
	}
	for _, hash := range hashes {
		match, fault := argon2id.ComparePasswordAndHash(password, hash)
		if err = errors.Join(err, fault); match {
			matching = append(matching, hash)
		}
	}
	return matching, err
}

// openLogin goes by the password's hash, so that one replaced meanwhile opens nothing.
func openLogin(tx *db.Tx, email string, hashes []string) (token string) {
	token = newToken("")
	tx.Queue(`
		INSERT INTO logins (token_hash, user_id, expires_at)
		SELECT $1, id, now() + $2 FROM users WHERE email = $3 AND password_hash = ANY ($4) FOR SHARE`, hashToken(token), LoginLifetime, email, hashes)
	tx.Queue(`DELETE FROM sign_in_attempts WHERE email_hash = $1`, hashToken(email))
	return token
}

// SignOut ends a login.
func SignOut(ctx context.Context, q db.Querier, token string) error {
	return db.Exec(ctx, q, `DELETE FROM logins WHERE token_hash = $1`, hashToken(token))
}

// A Seat is a signed-in person's role in one environment.
type Seat struct {
	Member
	WorkspaceID, EnvironmentID uuid.UUID
	Workspace, Environment     string
}

// Caller is the person, as the services know them.
func (s Seat) Caller() Caller {
	return Caller{WorkspaceID: s.WorkspaceID, EnvironmentID: s.EnvironmentID, OwnerID: &s.ID, Scopes: personScopes[s.Role]}
}

// Seats returns what a login opens at this moment, oldest environment first. It is empty if the login has ended.
func Seats(ctx context.Context, q db.Querier, token string) ([]Seat, error) {
	return db.All[Seat](ctx, q, `
		SELECT u.id, u.email, m.role, e.workspace_id, e.id AS environment_id, w.slug AS workspace, e.slug AS environment
		FROM logins l JOIN users u ON u.id = l.user_id JOIN members m ON m.user_id = u.id
		JOIN environments e ON e.id = m.environment_id JOIN workspaces w ON w.id = e.workspace_id
		WHERE l.token_hash = $1 AND now() < l.expires_at ORDER BY e.created_at`, hashToken(token))
}

// PurgeLogins deletes the logins and the counts of attempts that have expired.
func PurgeLogins(ctx context.Context, q db.Querier) error {
	return db.Exec(ctx, q, `WITH ended AS (DELETE FROM logins WHERE expires_at < now()) DELETE FROM sign_in_attempts WHERE expires_at < now()`)
}
