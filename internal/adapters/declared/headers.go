package declared

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"anlyond/internal/egress"
	"anlyond/internal/problem"
	"anlyond/internal/text"
)

const contentType = "Content-Type"

var (
	// Under the first two, an answer could hold a secret in a form that is not redacted.
	reservedHeader   = regexp.MustCompile(`^(Accept-Encoding|Range|Content-Encoding)$`)
	credentialHeader = regexp.MustCompile(`(?i)^(authorization|cookie|.*api[-_]?key|(.*-)?(auth|access|private|api|secret)-(token|key)|.*-(secret|password))$`)
	jsonType         = regexp.MustCompile(`(?i)^\s*application/([\w.-]+\+)?json\s*(;|$)`)
)

// headerTemplates is by canonical name.
type headerTemplates map[string]template

func (o *operation) parseHeaders() (headerTemplates, error) {
	if err := egress.CheckHeaders(o.Headers, reservedHeader); err != nil {
		return nil, err
	}
	parsed := headerTemplates{}
	for _, name := range slices.Sorted(maps.Keys(o.Headers)) {
		field, value, canonical := "headers."+name, o.Headers[name], http.CanonicalHeaderKey(name)
		t, err := o.parse(place{field, egress.InHeader}, value)
		switch fixed := !slices.ContainsFunc(t, func(p piece) bool { return p.source != "" }); {
		case err != nil:
			return nil, err
		case slices.ContainsFunc(t, func(p piece) bool { return strings.Contains(p.literal, "{{") }):
			return nil, problem.Invalid(field, "has braces that do not close", placeholders)
		// Every agent can read a definition.
		case fixed && credentialHeader.MatchString(name):
			return nil, problem.Invalid(field, "must take its credential from a stored secret", "Store it with PUT /secrets/NAME, and write {{secret:NAME}} here.")
		case canonical == contentType && (!fixed || !jsonType.MatchString(value) && !egress.IsForm(value)):
			return nil, problem.Invalid(field, "is neither JSON nor a form", "Use application/json or "+egress.FormType+".")
		}
		parsed[canonical] = t
	}
	return parsed, nil
}

func (h headerTemplates) isForm() bool {
	return len(h[contentType]) > 0 && egress.IsForm(h[contentType][0].literal)
}

// render leaves out a header that comes to nothing.
func (h headerTemplates) render(v *values) (http.Header, error) {
	header := http.Header{}
	for _, name := range slices.Sorted(maps.Keys(h)) {
		value, err := v.fill(h[name], v.inHeader)
		if err != nil {
			return nil, err
		}
		if value = strings.Trim(value, " \t"); value != "" {
			header[name] = []string{value}
		}
	}
	return header, nil
}

func (v *values) inHeader(p piece) (string, error) {
	value, err := v.text(p)
	if err != nil {
		return "", err
	}
	if len(value) > egress.MaxHeaderLength {
		return "", problem.Invalid(p.String(), "is too long for a header", fmt.Sprintf("Use at most %d bytes.", egress.MaxHeaderLength))
	}
	return value, text.Forbid(p.String(), value, text.BreaksLine, "It goes in a header, so keep it to one line, without control characters.")
}
