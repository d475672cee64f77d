package standin

import (
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"
)

// A Limiter allows so many calls in any second, and says so in Resend's headers.
type Limiter struct {
	PerSecond int
	// FixedWindows counts within each second of the clock instead. Resend does not say which it does.
	FixedWindows bool

	mu      sync.Mutex
	calls   []time.Time
	refused int
}

// Refused is how many calls were turned away.
func (l *Limiter) Refused() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.refused
}

func (l *Limiter) admit(header http.Header) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	start := now.Add(-time.Second)
	if l.FixedWindows {
		start = now.Truncate(time.Second)
	}
	l.calls = slices.DeleteFunc(l.calls, start.After)
	admitted := len(l.calls) < l.PerSecond
	if admitted {
		l.calls = append(l.calls, now)
	} else {
		l.refused++
		header.Set("Retry-After", "1")
	}
	header.Set("Ratelimit-Limit", strconv.Itoa(l.PerSecond))
	header.Set("Ratelimit-Remaining", strconv.Itoa(l.PerSecond-len(l.calls)))
	header.Set("Ratelimit-Reset", "1")
	return admitted
}
