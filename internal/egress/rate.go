package egress

import (
	"net/http"
	"strconv"
	"time"
)

// A Rate is what an answer's headers say of how fast calls may come. Whatever
// they leave out is zero.
type Rate struct {
	PerSecond, Remaining int
	RetryAfter           time.Duration
}

// Spent reports whether one more call now would be turned away.
func (r Rate) Spent() bool { return r.PerSecond > 0 && r.Remaining == 0 }

func readRate(header http.Header, perSecond bool) Rate {
	number := func(name string, absent int) int {
		n, err := strconv.ParseUint(header.Get(name), 10, 24)
		if err != nil {
			return absent
		}
		return int(n)
	}
	rate := Rate{RetryAfter: time.Duration(number("Retry-After", 0)) * time.Second}
	if perSecond {
		rate.PerSecond = number("Ratelimit-Limit", 0)
		rate.Remaining = number("Ratelimit-Remaining", rate.PerSecond)
	}
	return rate
}
