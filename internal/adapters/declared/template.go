package declared

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"anlyond/internal/egress"
	"anlyond/internal/problem"
	"anlyond/internal/text"
)

// A source is where a placeholder's value comes from.
type source string

const (
	fromInput    source = "input"
	fromResponse source = "response"
	fromSecret   source = "secret"
	fromKey      source = "idempotencyKey"
	fromTag      source = "tag"
)

// How a value is spread over a URL.
const (
	asPath   = "path"   // a/b
	asEach   = "each"   // k=a&k=b
	asNested = "nested" // k[0]=a&k[1]=b
)

const pathPattern = `[\w-]+(?:\.[\w-]+)*`

var (
	braces       = regexp.MustCompile(`\{\{\s*([^{}]*?)\s*\}\}`)
	valueName    = regexp.MustCompile(`^(input|response)\.(` + pathPattern + `)(?::(path|each|nested))?$`)
	secretName   = regexp.MustCompile(`^secret:([A-Z0-9_]{1,100})$`)
	meantForUs   = regexp.MustCompile(`(?i)^(input|response|secret|idempotency_?Key|connection)\b`)
	placeholders = "Use {{input.name}}, {{secret:NAME}}, {{idempotencyKey:24h}} or {{tag}}; and in verify, {{response.name}}."
)

// A template is text with placeholders.
type template []piece

// A piece is a placeholder, or literal text if it has no source.
type piece struct {
	literal string
	source  source
	// name is a secret's, or a dotted path.
	name, spread string
	retention    time.Duration
}

// isData reports whether the value is someone else's, and so cannot be trusted.
func (p piece) isData() bool { return p.source == fromInput || p.source == fromResponse }

func (p piece) String() string { return string(p.source) + "." + p.name }

// only returns the template's placeholder if it is nothing but one of data.
func (t template) only() (piece, bool) {
	if len(t) == 1 && t[0].isData() {
		return t[0], true
	}
	return piece{}, false
}

// A place is where in a declaration a template stands.
type place struct {
	field     string
	placement egress.Placement
}

func (p place) inVerification() bool { return strings.HasPrefix(p.field, "verify.") }

// A use is a placeholder in its place.
type use struct {
	piece
	place
}

// parse notes each placeholder in o.uses.
func (o *operation) parse(at place, written string) (t template, err error) {
	end := 0
	for _, match := range braces.FindAllStringSubmatchIndex(written, -1) {
		p, err := parsePlaceholder(at, written[match[2]:match[3]])
		if err != nil {
			return nil, err
		}
		if p.source == "" {
			continue
		}
		if match[0] > end {
			t = append(t, piece{literal: written[end:match[0]]})
		}
		t, end, o.uses = append(t, p), match[1], append(o.uses, use{p, at})
	}
	if end < len(written) {
		t = append(t, piece{literal: written[end:]})
	}
	return t, nil
}

// parsePlaceholder returns no source for braces in a body that are the provider's own, such as a mail template's.
func parsePlaceholder(at place, inside string) (p piece, err error) {
	span, isKey := strings.CutPrefix(inside, string(fromKey))
	switch value, secret := valueName.FindStringSubmatch(inside), secretName.FindStringSubmatch(inside); {
	case value != nil && (value[1] == string(fromInput) || at.inVerification()) && (value[3] == "" || at.placement == egress.InURL):
		return piece{source: source(value[1]), name: value[2], spread: value[3]}, nil
	case secret != nil && at.placement != "":
		return piece{source: fromSecret, name: secret[1]}, nil
	case inside == string(fromTag):
		return piece{source: fromTag}, nil
	case isKey && (span == "" || span[0] == ':'):
		if p.retention, err = text.ParseSpan(strings.TrimPrefix(span, ":")); err != nil && !at.inVerification() {
			return p, problem.Invalid(at.field, "does not say how long the provider remembers an idempotency key",
				"Write {{idempotencyKey:24h}}, with the time from its documentation. A replay after that would act twice.")
		}
		// A time that is not known sends the key, and allows no replay.
		return piece{source: fromKey, retention: cmp.Or(p.retention, time.Second)}, nil
	case at.placement == egress.InBody && !meantForUs.MatchString(inside):
		return piece{}, nil
	default:
		// It is not repeated, since a common slip is to give a secret's value.
		return p, problem.Invalid(at.field, "has a placeholder that is not known, or cannot stand there", placeholders)
	}
}
