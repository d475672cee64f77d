package invocations

import (
	"cmp"
	"context"
	"strings"
	"time"

	"anlyond/internal/auth"
	"anlyond/internal/db"
	"anlyond/internal/receipts"
)

// searchSpan is how many invocations one search reads, so that its cost does not grow with the table.
const searchSpan = 10_000

// Search returns up to limit invocations older than the id before, newest first,
// that have words in their title, audience or operation key. Older is where to go
// on from, or "" at the end. An exact id, key or provider's id is found at any age.
func (s *Service) Search(ctx context.Context, caller auth.Caller, filter Filter, words, before string, limit int) (found []Invocation, older string, err error) {
	query, err := s.query(ctx, caller, filter)
	if err != nil {
		return nil, "", err
	}
	const from, filtered = `SELECT ` + lightColumns + ` FROM invocations WHERE environment_id = $1 AND `,
		` AND ($3::text[] IS NULL OR action_id = ANY ($3)) AND ($4::text[] IS NULL OR state = ANY ($4))`
	args := []any{caller.EnvironmentID, words, query.Owners, query.States}
	exact, err := db.All[Invocation](ctx, s.Pool, from+`id = $5`+filtered+` UNION ALL `+from+`operation_key = $2 AND NOT superseded`+filtered+`
		UNION ALL `+from+`provider_reference = $2`+filtered, append(args, invocationID(words))...)
	if err != nil {
		return nil, "", err
	}
	exactIDs := []string{}
	for _, inv := range exact {
		exactIDs = append(exactIDs, inv.ID)
	}
	if before == "" {
		found = exact
	}
	before = cmp.Or(before, "~")
	if older, err = db.Value[string](ctx, s.Pool, `SELECT coalesce((
		SELECT id FROM invocations WHERE environment_id = $1 AND id < $2 ORDER BY id DESC OFFSET $3 LIMIT 1), '')`, caller.EnvironmentID, before, searchSpan); err != nil {
		return nil, "", err
	}
	args[1] = strings.ToLower(words)
	matches, err := db.All[Invocation](ctx, s.Pool, from+`id < $5 AND id >= $6 AND id <> ALL ($7)`+filtered+`
		AND strpos(lower(concat_ws(E'\n', operation_key COLLATE "default", target->>'title', target->>'audience')), $2) > 0
		ORDER BY id DESC LIMIT $8`, append(args, before, older, exactIDs, limit)...)
	if len(matches) == limit {
		older = matches[limit-1].ID
	}
	return append(found, matches...), older, err
}

// Count returns how many invocations match.
func (s *Service) Count(ctx context.Context, caller auth.Caller, filter Filter) (int, error) {
	query, err := s.query(ctx, caller, filter)
	if err != nil {
		return 0, err
	}
	return list.Count(ctx, s.Pool, query)
}

// An Interval is how the invocations asked for in one stretch of time are now graded.
type Interval struct {
	Start  time.Time
	Counts map[receipts.Grade]int
}

// Grades returns so many intervals of whole hours, oldest first, of which the last holds the present.
func (s *Service) Grades(ctx context.Context, caller auth.Caller, count int, length time.Duration) ([]Interval, error) {
	if err := caller.Require(auth.ActionsRead); err != nil {
		return nil, err
	}
	first := time.Now().UTC().Truncate(length).Add(-time.Duration(count-1) * length)
	intervals := make([]Interval, count)
	for i := range intervals {
		intervals[i] = Interval{first.Add(time.Duration(i) * length), map[receipts.Grade]int{}}
	}
	totals, err := grades.Since(ctx, s.Pool, caller.EnvironmentID, first.Format(hourLayout))
	for _, total := range totals {
		hour, _ := time.Parse(hourLayout, total.Owner) // we wrote it
		intervals[min(int(hour.Sub(first)/length), count-1)].Counts[receipts.Grade(total.State)] += total.Count
	}
	return intervals, err
}
