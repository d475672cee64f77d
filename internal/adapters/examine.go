package adapters

import (
	"context"
	"fmt"

	"anlyond/internal/egress"
)

// An Examiner is an operation that can try its credential at the provider, with reads alone.
type Examiner interface {
	Examine(ctx context.Context, credentials Credentials) Checkup
}

// Health says whether something works.
type Health string

// Weak works with less than it could, or could not be checked. Broken does not work.
const (
	Sound  Health = "ok"
	Weak   Health = "warning"
	Broken Health = "fault"
)

// A Checkup is what an examination found.
type Checkup struct {
	Health      Health
	Explanation string
	// ProviderDate is the Date header of the provider's answer, if there was one.
	ProviderDate string
}

// Found returns a checkup that rests on a response, which is nil if there was none.
func Found(response *egress.Response, health Health, format string, args ...any) Checkup {
	checkup := Checkup{Health: health, Explanation: fmt.Sprintf(format, args...)}
	if response != nil {
		checkup.ProviderDate = response.Date
	}
	return checkup
}
