package egress

import (
	"fmt"
	"maps"
	"net/textproto"
	"regexp"
	"slices"

	"golang.org/x/net/http/httpguts"

	"anlyond/internal/problem"
)

const (
	maxHeaders = 20
	// MaxHeaderLength bounds one header's value.
	MaxHeaderLength = 4096
)

// A user who set these could make one request pass for two, or for another host's.
var framingHeader = regexp.MustCompile(`^(Host|Connection|Keep-Alive|Transfer-Encoding|Te|Trailer|Upgrade|Expect|Content-Length|Proxy-.*)$`)

// CheckHeaders refuses headers that a user may not have us send. Reserved, if set, matches further canonical names.
func CheckHeaders(headers map[string]string, reserved *regexp.Regexp) error {
	if len(headers) > maxHeaders {
		return problem.Invalid("headers", fmt.Sprintf("has %d headers", len(headers)), fmt.Sprintf("Use at most %d.", maxHeaders))
	}
	seen := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		value, canonical, field := headers[name], textproto.CanonicalMIMEHeaderKey(name), "headers."+name
		switch {
		case !httpguts.ValidHeaderFieldName(name) || len(name) > 100:
			return problem.Invalid("headers", "has the name "+problem.Quote(name), "Use up to 100 letters, digits and hyphens.")
		case seen[canonical]:
			return problem.Invalid(field, "appears more than once", "Give it once.")
		case framingHeader.MatchString(canonical) || reserved != nil && reserved.MatchString(canonical):
			return problem.Invalid(field, "is set by anlyond itself", "Leave it out.")
		case !httpguts.ValidHeaderFieldValue(value) || len(value) > MaxHeaderLength:
			return problem.Invalid(field, "is not a header's value", fmt.Sprintf("Use one line of at most %d bytes.", MaxHeaderLength))
		}
		seen[canonical] = true
	}
	return nil
}
