package text

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// ParseSpan reads a duration that is not negative, and may also be given in days.
func ParseSpan(typed string) (time.Duration, error) {
	span, err := time.ParseDuration(typed)
	if count, inDays := strings.CutSuffix(typed, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(count, 10, 16)
		span = time.Duration(days) * day
	}
	if err != nil || span < 0 {
		return 0, fmt.Errorf("%q is not a span of time: write it as 30m, 12h or 90d", typed)
	}
	return span, nil
}

// FormatSpan writes whole seconds in the largest unit that is exact.
func FormatSpan(span time.Duration) string {
	for i, unit := range []time.Duration{day, time.Hour, time.Minute} {
		if span >= unit && span%unit == 0 {
			return fmt.Sprintf("%d%c", span/unit, "dhm"[i])
		}
	}
	return fmt.Sprintf("%ds", span/time.Second)
}
