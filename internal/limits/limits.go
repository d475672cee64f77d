// Package limits caps how much an environment's actions may do in a period,
// across all its keys and all replicas.
package limits

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"anlyond/internal/auth"
	"anlyond/internal/db"
	"anlyond/internal/environments"
	"anlyond/internal/ids"
	"anlyond/internal/journal"
	"anlyond/internal/problem"
)

// A Limit is a rule with an identity.
type Limit struct {
	Rule
	ID            string
	EnvironmentID uuid.UUID
	Archived      bool
	CreatedAt     time.Time
	UpdatedAt     time.Time
}

const (
	columns = `id, environment_id, name, dimension, currency, amount, period, timezone, per,
		action_name, resource_prefix, archived, created_at, updated_at`
	selectLimits = `SELECT ` + columns + ` FROM limits WHERE environment_id = $1`
)

// Usage is a limit and how much of it is used in the present period.
type Usage struct {
	Limit
	Counter
}

// Service manages limits.
type Service struct{ Pool *pgxpool.Pool }

// Create adds a limit. It starts at zero and binds the very next send.
func (s Service) Create(ctx context.Context, caller auth.Caller, rule Rule) (*Usage, error) {
	if err := caller.Require(auth.LimitsWrite); err != nil {
		return nil, err
	}
	if err := rule.normalise(); err != nil {
		return nil, err
	}
	return s.change(ctx, caller, "limit.created", func(ctx context.Context, change *environments.Change) (*Limit, error) {
		return insert(ctx, change, rule)
	})
}

// Update renames a limit or changes its amount. What is already counted stays.
func (s Service) Update(ctx context.Context, caller auth.Caller, id string, name *string, amount *int64) (*Usage, error) {
	if err := caller.Require(auth.LimitsWrite); err != nil {
		return nil, err
	}
	if name == nil && amount == nil {
		return nil, problem.Invalid("body", "changes nothing", "Give name, amount or both.")
	}
	return s.change(ctx, caller, "limit.updated", func(ctx context.Context, change *environments.Change) (*Limit, error) {
		limit, err := find(ctx, change, change.ID, id)
		if err != nil {
			return nil, err
		}
		if limit.Archived {
			return nil, problem.New(problem.Conflict, "That limit is archived.", "Create a new one.")
		}
		if name != nil {
			limit.Name = *name
		}
		if amount != nil {
			limit.Amount = *amount
		}
		if err := limit.normalise(); err != nil {
			return nil, err
		}
		return save(change, limit), nil
	})
}

// Archive stops a limit from applying. Archiving twice is fine.
func (s Service) Archive(ctx context.Context, caller auth.Caller, id string) (*Usage, error) {
	if err := caller.Require(auth.LimitsWrite); err != nil {
		return nil, err
	}
	return s.change(ctx, caller, "limit.archived", func(ctx context.Context, change *environments.Change) (*Limit, error) {
		limit, err := find(ctx, change, change.ID, id)
		if err != nil {
			return nil, err
		}
		limit.Archived = true
		return save(change, limit), nil
	})
}

func (s Service) change(ctx context.Context, caller auth.Caller, entryType string, write func(context.Context, *environments.Change) (*Limit, error)) (*Usage, error) {
	return environments.Configure(ctx, s.Pool, caller.EnvironmentID, caller.Actor(), func(ctx context.Context, change *environments.Change) (*Usage, error) {
		limit, err := write(ctx, change)
		if err != nil {
			return nil, err
		}
		record(change, entryType, limit)
		return measureOne(ctx, change, limit, nil)
	})
}

func insert(ctx context.Context, change *environments.Change, rule Rule) (*Limit, error) {
	return db.One[Limit](ctx, change, `
		INSERT INTO limits (environment_id, id, name, dimension, currency, amount, period, timezone, per, action_name, resource_prefix)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) RETURNING `+columns,
		change.ID, ids.New("lim_"), rule.Name, rule.Dimension, rule.Currency, rule.Amount,
		rule.Period, rule.Timezone, rule.Per, rule.ActionName, rule.ResourcePrefix)
}

func save(change *environments.Change, limit *Limit) *Limit {
	limit.UpdatedAt = change.Now
	change.Queue(`UPDATE limits SET name = $3, amount = $4, archived = $5, updated_at = $6 WHERE environment_id = $1 AND id = $2`,
		change.ID, limit.ID, limit.Name, limit.Amount, limit.Archived, limit.UpdatedAt)
	return limit
}

func record(change *environments.Change, entryType string, limit *Limit) {
	change.Record(entryType, limit.ID, journal.Data{
		"dimension": limit.Dimension, "amount": limit.Amount, "period": limit.Period, "per": limit.Per, "actionName": limit.ActionName,
	})
}

// FollowRename keeps an action under its limits when its name changes.
func FollowRename(ctx context.Context, change *environments.Change, from, to string) error {
	moved, err := db.All[Limit](ctx, change, `
		UPDATE limits SET action_name = $3, updated_at = $4
		WHERE environment_id = $1 AND action_name = $2 AND NOT archived RETURNING `+columns, change.ID, from, to, change.Now)
	for i := range moved {
		record(change, "limit.updated", &moved[i])
	}
	return err
}

// List returns the environment's limits, oldest first.
func (s Service) List(ctx context.Context, caller auth.Caller, includeArchived bool) ([]Usage, error) {
	if err := caller.Require(auth.LimitsRead); err != nil {
		return nil, err
	}
	all, err := db.All[Limit](ctx, s.Pool, selectLimits+` AND ($2 OR NOT archived) ORDER BY id`, caller.EnvironmentID, includeArchived)
	if err != nil {
		return nil, err
	}
	return measure(ctx, s.Pool, all, nil)
}

// Get returns one limit. For a limit with Per, the usage is that of subject
// or, if that is nil, of whichever recipient or resource has used most.
func (s Service) Get(ctx context.Context, caller auth.Caller, id string, subject *string) (*Usage, error) {
	if err := caller.Require(auth.LimitsRead); err != nil {
		return nil, err
	}
	limit, err := find(ctx, s.Pool, caller.EnvironmentID, id)
	if err != nil {
		return nil, err
	}
	if subject != nil && limit.Per == nil {
		return nil, problem.Invalid("subject", "applies only to a limit with per", "Leave it out.")
	}
	if subject != nil && *limit.Per == PerRecipient {
		subject = new(strings.ToLower(*subject))
	}
	return measureOne(ctx, s.Pool, limit, subject)
}

// ByID returns all the environment's limits, archived ones too.
func ByID(ctx context.Context, q db.Querier, environment uuid.UUID) (map[string]Limit, error) {
	all, err := db.All[Limit](ctx, q, selectLimits, environment)
	byID := map[string]Limit{}
	for _, limit := range all {
		byID[limit.ID] = limit
	}
	return byID, err
}

func find(ctx context.Context, q db.Querier, environment uuid.UUID, id string) (*Limit, error) {
	return db.Find[Limit](ctx, q, "limit", id, selectLimits+` AND id = $2`, environment, id)
}

func measureOne(ctx context.Context, q db.Querier, limit *Limit, subject *string) (*Usage, error) {
	usage, err := measure(ctx, q, []Limit{*limit}, subject)
	if err != nil {
		return nil, err
	}
	return &usage[0], nil
}

func measure(ctx context.Context, q db.Querier, all []Limit, subject *string) ([]Usage, error) {
	if len(all) == 0 {
		return nil, nil
	}
	// Sends are counted by the database's clock, so it also says which period this is.
	now, err := db.Value[time.Time](ctx, q, `SELECT clock_timestamp()`)
	if err != nil {
		return nil, err
	}
	limitIDs, periodKeys := make([]string, len(all)), make([]string, len(all))
	for i := range all {
		limitIDs[i] = all[i].ID
		if periodKeys[i], err = all[i].periodAt(now); err != nil {
			return nil, fmt.Errorf("limit %s: %w", all[i].ID, err)
		}
	}
	counters, err := db.All[Counter](ctx, q, `
		SELECT l.id AS limit_id, l.period AS period_key, coalesce(c.subject, $4, '') AS subject,
		       coalesce(c.consumed, 0) AS consumed, coalesce(c.in_flight, 0) AS in_flight, coalesce(c.in_doubt, 0) AS in_doubt
		FROM unnest($2::text[], $3::text[]) WITH ORDINALITY AS l (id, period, n) LEFT JOIN LATERAL (
			SELECT * FROM limit_counters
			WHERE environment_id = $1 AND limit_id = l.id AND period = l.period AND ($4::text IS NULL OR subject = $4)
			ORDER BY consumed + in_flight + in_doubt DESC LIMIT 1) AS c ON true
		ORDER BY l.n`, all[0].EnvironmentID, limitIDs, periodKeys, subject)
	usage := make([]Usage, len(counters))
	for i := range counters {
		usage[i] = Usage{all[i], counters[i]}
	}
	return usage, err
}
