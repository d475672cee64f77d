package limits

import (
	"context"
	"time"

	"anlyond/internal/auth"
	"anlyond/internal/db"
)

// A Use is how much of a limit one period used. With Per, it is that of the subject that used most.
type Use struct {
	Start time.Time
	Used  int64
}

// History returns a limit's use in its last so many periods, oldest first. One over all time has none.
func (s Service) History(ctx context.Context, caller auth.Caller, limit Limit, count int) ([]Use, error) {
	if err := caller.Require(auth.LimitsRead); err != nil || limit.Period == Total {
		return nil, err
	}
	zone, err := loadZone(limit.Timezone)
	if err != nil {
		return nil, err
	}
	history, keys := make([]Use, count), make([]string, count)
	for i, now := 0, time.Now().In(zone); i < count; i++ {
		history[i].Start = limit.Period.back(now, count-1-i)
		keys[i] = limit.Period.key(history[i].Start)
	}
	used, err := db.All[Use](ctx, s.Pool, `
		SELECT (SELECT coalesce(max(consumed + in_flight + in_doubt), 0) FROM limit_counters
		        WHERE environment_id = $1 AND limit_id = $2 AND period = wanted.key) AS used
		FROM unnest($3::text[]) WITH ORDINALITY AS wanted (key, n) ORDER BY n`, caller.EnvironmentID, limit.ID, keys)
	for i := range used {
		history[i].Used = used[i].Used
	}
	return history, err
}

// back returns a time in the period so many before that of now. It goes by noon, which no change of clocks skips.
func (p Period) back(now time.Time, periods int) time.Time {
	noon := time.Date(now.Year(), now.Month(), now.Day(), 12, 0, 0, 0, now.Location())
	switch p {
	case Hour:
		return now.Add(-time.Duration(periods) * time.Hour)
	case Day:
		return noon.AddDate(0, 0, -periods)
	case Week:
		return noon.AddDate(0, 0, -7*periods-(int(now.Weekday())+6)%7)
	default:
		return noon.AddDate(0, -periods, 1-now.Day())
	}
}
