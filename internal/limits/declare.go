package limits

import (
	"context"
	"reflect"

	"github.com/google/uuid"

	"anlyond/internal/db"
	"anlyond/internal/environments"
	"anlyond/internal/problem"
)

// Live returns the limits that apply, oldest first.
func Live(ctx context.Context, q db.Querier, environment uuid.UUID) ([]Limit, error) {
	return db.All[Limit](ctx, q, selectLimits+` AND NOT archived ORDER BY id`, environment)
}

// Declare gives a limit this rule, or creates one if present is nil. It returns present itself if nothing differs.
func Declare(ctx context.Context, change *environments.Change, present *Limit, rule Rule) (*Limit, error) {
	if err := rule.normalise(); err != nil {
		return nil, err
	}
	if present == nil {
		limit, err := insert(ctx, change, rule)
		if err == nil {
			record(change, "limit.created", limit)
		}
		return limit, err
	}
	limit := *present
	switch limit.Amount = rule.Amount; {
	case !reflect.DeepEqual(limit.Rule, rule):
		// Replacing it unasked would forget what has been spent.
		return nil, problem.New(problem.Conflict, "The limit "+problem.Quote(rule.Name)+" exists and counts something else, and only its amount can change.",
			"Give this one a new name. It will start at zero, and pruning archives the old one.")
	case limit.Amount == present.Amount:
		return present, nil
	}
	record(change, "limit.updated", save(change, &limit))
	return &limit, nil
}

// Remove archives a limit.
func Remove(change *environments.Change, present *Limit) {
	limit := *present
	limit.Archived = true
	record(change, "limit.archived", save(change, &limit))
}
