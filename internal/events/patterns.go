package events

import (
	"slices"
	"strings"

	"anlyond/internal/problem"
)

// The protocol has these types too, and programs written for it may ask for them.
var neverRaised = []string{"budget.alert", "secret.needs_reauth", "secret.disconnected"}

// MatchSQL is the SQL of matches, for the columns type and pattern.
const MatchSQL = `(pattern = type OR right(pattern, 1) = '*' AND starts_with(type, left(pattern, -1)))`

func matches(pattern, eventType string) bool {
	prefix, wild := strings.CutSuffix(pattern, "*")
	return pattern == eventType || wild && (prefix == "" || strings.HasSuffix(prefix, ".")) && strings.HasPrefix(eventType, prefix)
}

// CheckPattern refuses a pattern that could never match, since its subscriber would wait in silence.
func CheckPattern(field, pattern string) error {
	if slices.ContainsFunc(slices.Concat(Types, neverRaised), func(eventType string) bool { return matches(pattern, eventType) }) {
		return nil
	}
	return problem.Invalid(field, problem.Quote(pattern)+" matches no event", `Use "*", a prefix such as "action.*", or one of: `+strings.Join(Types, ", ")+".")
}
