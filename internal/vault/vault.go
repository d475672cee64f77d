// Package vault stores secrets. A value comes out only as an egress.Credential,
// which nothing but an outgoing call can read.
package vault

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"anlyond/internal/auth"
	"anlyond/internal/db"
	"anlyond/internal/egress"
	"anlyond/internal/environments"
	"anlyond/internal/ids"
	"anlyond/internal/journal"
	"anlyond/internal/problem"
	"anlyond/internal/text"
)

const (
	maxValueLength       = 8192
	maxDescriptionLength = 500
	maxHosts             = 20
	maxHostLength        = 253
)

var (
	namePattern = regexp.MustCompile(`^[A-Z0-9_]{1,100}$`)
	// A leading dot needs two labels after it, so that ".com" opens nothing.
	hostPattern = regexp.MustCompile(`^(?:\.[a-z0-9-]+\.)?[a-z0-9-]+(?:\.[a-z0-9-]+)*$`)
	placements  = []string{egress.InHeader, egress.InURL, egress.InBody}
)

// DefaultPlacements is where a secret may go unless it says more.
var DefaultPlacements = []string{egress.InHeader}

// A Secret is everything about a secret but its value.
type Secret struct {
	ID                string
	Name              string
	Description       *string
	AllowedHosts      []string
	AllowedPlacements []string
	LastUsedAt        *time.Time
	CreatedAt         time.Time
	UpdatedAt         time.Time
}

const (
	columns       = `id, name, description, allowed_hosts, allowed_placements, last_used_at, created_at, updated_at`
	selectSecrets = `SELECT ` + columns + ` FROM secrets WHERE environment_id = $1`
)

// A Vault holds the secrets of all environments.
type Vault struct {
	pool *pgxpool.Pool
	// root is nil in a vault that is never asked to open anything.
	root atomic.Pointer[RootKey]
}

// Open gives the database its first root key if it has none, and fails if it needs one that is not in root.
func Open(ctx context.Context, pool *pgxpool.Pool, root *RootKey) (*Vault, error) {
	if err := db.Exec(ctx, pool, `INSERT INTO root_key (fingerprint) VALUES ($1) ON CONFLICT DO NOTHING`, root.keys[0].fingerprint); err != nil {
		return nil, err
	}
	v := &Vault{pool: pool}
	v.root.Store(root)
	if err := v.CheckRootKey(ctx, pool); err != nil {
		return nil, err
	}
	return v, nil
}

// Inspect is Open for a database that has a root key, and writes and locks nothing.
func Inspect(ctx context.Context, pool *pgxpool.Pool, root *RootKey) (*Vault, error) {
	v := &Vault{pool: pool}
	v.root.Store(root)
	if _, err := v.meet(ctx, pool, ""); err != nil {
		return nil, err
	}
	return v, nil
}

// A Put is a secret's new value. Nil fields keep what is stored.
type Put struct {
	Value             string
	Description       *string
	AllowedHosts      []string
	AllowedPlacements []string
}

// Put creates or replaces a secret. The next send uses it.
func (v *Vault) Put(ctx context.Context, caller auth.Caller, name string, put Put) (*Secret, error) {
	if err := caller.Require(auth.SecretsWrite); err != nil {
		return nil, err
	}
	if err := CheckName("name", name); err != nil {
		return nil, err
	}
	if err := put.normalise(); err != nil {
		return nil, err
	}
	return environments.Configure(ctx, v.pool, caller.EnvironmentID, caller.Actor(), func(ctx context.Context, change *environments.Change) (*Secret, error) {
		return v.put(ctx, change, name, put)
	})
}

func (v *Vault) put(ctx context.Context, change *environments.Change, name string, put Put) (*Secret, error) {
	ciphertext, mark, err := v.seal(ctx, change, name, put.Value)
	if err != nil {
		return nil, err
	}
	secret, err := db.One[Secret](ctx, change, `
		UPDATE secrets SET ciphertext = $3, mark = $8, updated_at = $4, description = coalesce($5, description),
		       allowed_hosts = coalesce($6, allowed_hosts), allowed_placements = coalesce($7, allowed_placements)
		WHERE environment_id = $1 AND name = $2 RETURNING `+columns,
		change.ID, name, ciphertext, change.Now, put.Description, put.AllowedHosts, put.AllowedPlacements, mark)
	if err == nil && secret == nil {
		secret, err = insert(ctx, change, name, ciphertext, put)
	}
	if err != nil {
		return nil, err
	}
	change.Record("secret.put", secret.ID, journal.Data{"name": name, "allowedHosts": secret.AllowedHosts, "allowedPlacements": secret.AllowedPlacements})
	return secret, nil
}

// seal also returns the mark to keep, if the secret has had this value since an earlier root key.
func (v *Vault) seal(ctx context.Context, change *environments.Change, name, value string) (ciphertext []byte, mark *string, err error) {
	sealing, err := v.sealingKey(ctx, change)
	if err != nil {
		return nil, nil, err
	}
	was, wasMarked, err := v.stored(ctx, change, name)
	if err != nil {
		return nil, nil, err
	}
	if was == value && wasMarked != sealing.mark(change.ID, value) {
		mark = &wasMarked
	}
	ciphertext, err = sealing.seal(change.ID, name, value)
	return ciphertext, mark, err
}

// stored returns "" if there is no value, or none that opens.
func (v *Vault) stored(ctx context.Context, change *environments.Change, name string) (value, mark string, err error) {
	secret, err := db.One[sealed](ctx, change, selectSealed+` AND name = $2`, change.ID, name)
	if secret == nil {
		return "", "", err
	}
	if value, by, _ := v.root.Load().open(change.ID, name, secret.Ciphertext); by != nil {
		return value, secret.markOf(change.ID, value, by), nil
	}
	return "", "", nil
}

func insert(ctx context.Context, change *environments.Change, name string, ciphertext []byte, put Put) (*Secret, error) {
	if put.AllowedHosts == nil {
		return nil, problem.Invalid("allowedHosts", "is required for a new secret", `Name the hosts that may receive it, such as ["api.resend.com"].`)
	}
	if put.AllowedPlacements == nil {
		put.AllowedPlacements = slices.Clone(DefaultPlacements)
	}
	return db.One[Secret](ctx, change, `
		INSERT INTO secrets (environment_id, name, id, ciphertext, description, allowed_hosts, allowed_placements, created_at, updated_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $8) RETURNING `+columns,
		change.ID, name, ids.New("sec_"), ciphertext, put.Description, put.AllowedHosts, put.AllowedPlacements, change.Now)
}

// List returns the environment's secrets by name.
func (v *Vault) List(ctx context.Context, caller auth.Caller) ([]Secret, error) {
	if err := caller.Require(auth.SecretsRead); err != nil {
		return nil, err
	}
	return All(ctx, v.pool, caller.EnvironmentID)
}

// All is List for a caller who has been checked.
func All(ctx context.Context, q db.Querier, environment uuid.UUID) ([]Secret, error) {
	return db.All[Secret](ctx, q, selectSecrets+` ORDER BY name`, environment)
}

// Get returns one secret.
func (v *Vault) Get(ctx context.Context, caller auth.Caller, name string) (*Secret, error) {
	if err := caller.Require(auth.SecretsRead); err != nil {
		return nil, err
	}
	if err := CheckName("name", name); err != nil {
		return nil, err
	}
	return db.Find[Secret](ctx, v.pool, "secret", name, selectSecrets+` AND name = $2`, caller.EnvironmentID, name)
}

// Delete removes a secret, even one in use: that is how to stop its sends.
func (v *Vault) Delete(ctx context.Context, caller auth.Caller, name string) error {
	if err := caller.Require(auth.SecretsWrite); err != nil {
		return err
	}
	if err := CheckName("name", name); err != nil {
		return err
	}
	_, err := environments.Configure(ctx, v.pool, caller.EnvironmentID, caller.Actor(), func(ctx context.Context, change *environments.Change) (*Secret, error) {
		secret, err := db.Find[Secret](ctx, change, "secret", name, selectSecrets+` AND name = $2`, change.ID, name)
		if err == nil {
			Remove(change, secret)
		}
		return secret, err
	})
	return err
}

// CheckName refuses what cannot be a secret's name. It does not repeat it,
// since a common slip is to give the value instead.
func CheckName(field, name string) error {
	if !namePattern.MatchString(name) {
		return problem.Invalid(field, "is not the name of a secret", "Use 1 to 100 capital letters, digits and underscores, such as RESEND_KEY.")
	}
	return nil
}

func (p *Put) normalise() error {
	if p.Value == "" {
		return problem.Invalid("value", "is missing or empty", "Give the secret's value.")
	}
	// Stored as it is, it would replace a working key with one that no provider takes.
	if strings.TrimFunc(p.Value, func(r rune) bool { return unicode.IsSpace(r) || text.Invisible(r) }) != p.Value {
		return problem.Invalid("value", "begins or ends with white space or an invisible character", "Strip it, such as a file's final line break.")
	}
	if err := text.CheckLength("value", p.Value, maxValueLength); err != nil {
		return err
	}
	if p.Description != nil {
		if err := text.CheckLength("description", *p.Description, maxDescriptionLength); err != nil {
			return err
		}
	}
	if p.AllowedHosts != nil && (len(p.AllowedHosts) == 0 || len(p.AllowedHosts) > maxHosts) {
		return problem.Invalid("allowedHosts", fmt.Sprintf("has %d hosts", len(p.AllowedHosts)), fmt.Sprintf("Give 1 to %d.", maxHosts))
	}
	for i, host := range p.AllowedHosts {
		p.AllowedHosts[i] = strings.ToLower(strings.TrimSpace(host))
		if len(host) > maxHostLength || !hostPattern.MatchString(p.AllowedHosts[i]) {
			return problem.Invalid(fmt.Sprintf("allowedHosts[%d]", i), "is not a host name",
				"Write api.example.com, or .example.com for its subdomains, with no scheme, port, path or *.")
		}
	}
	for i, placement := range p.AllowedPlacements {
		if !slices.Contains(placements, placement) {
			return problem.Invalid(fmt.Sprintf("allowedPlacements[%d]", i), "is not known", problem.OneOf(placements...))
		}
	}
	if p.AllowedPlacements != nil && len(p.AllowedPlacements) == 0 {
		p.AllowedPlacements = slices.Clone(DefaultPlacements)
	}
	slices.Sort(p.AllowedPlacements)
	p.AllowedPlacements = slices.Compact(p.AllowedPlacements)
	return nil
}
