package declared

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"anlyond/internal/egress"
	"anlyond/internal/problem"
	"anlyond/internal/text"
)

const (
	maxURLTemplateBytes = 8 << 10
	maxQueryBytes       = 8 << 10
	// A limit counts by the path, which must fit in an index.
	maxPathBytes = 1000
)

var (
	originPattern = regexp.MustCompile(`^(?i)https?://([a-z0-9_.-]+|\[[0-9a-f:.]+\])(?::(\d{1,5}))?([/?]|$)`)
	paddedNumber  = regexp.MustCompile(`\.\d*0$|^-0$`)
	// What may stand in a URL as it is, so that Go sends what a reviewer saw.
	pathLiteral  = regexp.MustCompile(`^(?:[\w.~!$&'()*+,;=:@/\[\]-]|%[0-9A-Fa-f]{2})*$`)
	queryLiteral = regexp.MustCompile(`^(?:[\w.~!$&'()*+,;=:@/?\[\]|-]|%[0-9A-Fa-f]{2})*$`)
)

// A urlTemplate has a fixed origin.
type urlTemplate struct {
	origin, host string
	segments     []template
	pairs        []pair
}

// A pair is one of a query's. If it is just key={{…}}, value is that placeholder.
type pair struct {
	template
	key   string
	value *piece
}

func (o *operation) parseURL(field, written string) (*urlTemplate, error) {
	origin := originPattern.FindStringSubmatch(written)
	if origin == nil || len(written) > maxURLTemplateBytes || !validPort(origin[2]) {
		return nil, problem.Invalid(field, "is missing, too long, or not an http or https URL with a fixed host",
			"Write it as https://api.example.com/items/{{input.id}}, with no placeholder, user or password before the path.")
	}
	u := &urlTemplate{origin: strings.ToLower(strings.TrimSuffix(origin[0], origin[3])), host: strings.ToLower(strings.Trim(origin[1], "[]"))}
	path, query, _ := strings.Cut(written[len(u.origin):], "?")
	for segment := range strings.SplitSeq(strings.TrimPrefix(path, "/"), "/") {
		t, err := o.parseURLPart(field, segment, pathLiteral)
		if err != nil {
			return nil, err
		}
		if climbs(segment) || slices.ContainsFunc(t, func(p piece) bool { return p.spread != "" && p.spread != asPath }) {
			return nil, problem.Invalid(field, "has a dot segment, or :each or :nested in its path", "Write the path in full, and use those two only in the query.")
		}
		u.segments = append(u.segments, t)
	}
	for _, written := range strings.FieldsFunc(query, func(r rune) bool { return r == '&' }) {
		next, err := o.parsePair(field, written)
		if err != nil {
			return nil, err
		}
		u.pairs = append(u.pairs, next)
	}
	return u, nil
}

func validPort(port string) bool {
	number, err := strconv.ParseUint(port, 10, 16)
	return port == "" || err == nil && number > 0
}

func (o *operation) parseURLPart(field, written string, literal *regexp.Regexp) (template, error) {
	t, err := o.parse(place{field, egress.InURL}, written)
	if slices.ContainsFunc(t, func(p piece) bool { return !literal.MatchString(p.literal) }) {
		return nil, problem.Invalid(field, "has a character that cannot stand in a URL, such as a space, a # or a single brace",
			"Percent-encode it, or write a placeholder as {{input.name}}.")
	}
	return t, err
}

func (o *operation) parsePair(field, written string) (pair, error) {
	t, err := o.parseURLPart(field, written, queryLiteral)
	key, _, _ := strings.Cut(written, "=")
	switch {
	case err != nil:
		return pair{}, err
	case len(t) == 2 && t[0].literal == key+"=" && t[1].isData() && t[1].spread != asPath:
		return pair{key: key, value: &t[1]}, nil
	case slices.ContainsFunc(t, func(p piece) bool { return p.spread != "" || p.isData() && strings.Contains(key, "{{") }):
		return pair{}, problem.Invalid(field, "has input in the name of a query's parameter, or a modifier that cannot stand there",
			"Write name={{input.x}}, name={{input.x:each}} or name={{input.x:nested}}.")
	}
	return pair{template: t}, nil
}

// render returns the path, and the whole URL.
func (u *urlTemplate) render(v *values) (path, whole string, err error) {
	for _, segment := range u.segments {
		spelt, err := v.fill(segment, v.inPath)
		if err != nil {
			return "", "", err
		}
		// Each value was sound alone, and two can still add up to "..".
		if path += "/" + spelt; climbs(spelt) || len(path) > maxPathBytes {
			return "", "", problem.Invalid("input", "makes a path that climbs, or is too long", fmt.Sprintf("Keep it to %d bytes, with no . or .. between slashes.", maxPathBytes))
		}
	}
	var pairs []string
	for _, p := range u.pairs {
		spelt, err := p.render(v)
		if err != nil {
			return "", "", err
		}
		pairs = append(pairs, spelt...)
	}
	query := strings.Join(pairs, "&")
	if len(query) > maxQueryBytes {
		return "", "", problem.Invalid("input", "makes a query that is too long", fmt.Sprintf("Keep it to %d bytes.", maxQueryBytes))
	}
	return path, strings.TrimSuffix(u.origin+path+"?"+query, "?"), nil
}

// inPath refuses an empty value, which would turn a call on one thing into a call on all of them.
func (v *values) inPath(p piece) (string, error) {
	value, err := v.text(p)
	parts := []string{value}
	if p.spread == asPath {
		parts = strings.Split(value, "/")
	}
	switch {
	case err != nil:
		return "", err
	case value == "":
		return "", problem.Invalid(p.String(), "is missing or empty, and is part of the path", "Give it a value.")
	// A limit on each resource must not see 7, 7.0 and 7.00 as three.
	case v.data(p).Type == gjson.Number && paddedNumber.MatchString(value):
		return "", problem.Invalid(p.String(), "is a number with needless digits, and is part of the path", "Write it as 7, and not as 7.0.")
	case climbs(value) || slices.ContainsFunc(parts, func(part string) bool { return strings.Trim(part, `/\ `) == "" }):
		return "", problem.Invalid(p.String(), "would lead to another path", "Give a value with no empty, . or .. part between slashes.")
	}
	for i, part := range parts {
		parts[i] = escape(part)
	}
	return strings.Join(parts, "/"), text.Forbid(p.String(), value, text.BreaksLine, "Keep it to one line, without control characters.")
}

var dotSegment = regexp.MustCompile(`(?i)(?:^|[/\\]|%(?:25)*(?:2f|5c))(?:\.|%(?:25)*2e){1,2}(?:$|[/\\;?#\s]|%(?:25)*(?:2f|5c|3b|3f|23|20|00))`)

// climbs reports whether any server could read a dot segment in s: some decode a path first, or twice, and some take a backslash for a slash.
func climbs(s string) bool { return dotSegment.MatchString(s) }

func escape(value string) string { return strings.ReplaceAll(url.QueryEscape(value), "+", "%20") }

// render returns none for a value that is missing.
func (p pair) render(v *values) (spelt []string, err error) {
	if p.value == nil {
		whole, err := v.fill(p.template, func(p piece) (string, error) {
			value, err := v.text(p)
			return escape(value), err
		})
		return []string{whole}, err
	}
	if p.value.spread == asNested {
		var nested form
		err = nested.add("", v.data(*p.value))
		for _, field := range nested.fields {
			spelt = append(spelt, p.key+escape(field.key)+"="+escape(field.value))
		}
		return spelt, err
	}
	items, err := v.items(*p.value)
	for i, item := range items {
		items[i] = escape(item)
	}
	if p.value.spread != asEach {
		items = []string{strings.Join(items, ",")}
	}
	for _, item := range items {
		if item != "" {
			spelt = append(spelt, p.key+"="+item)
		}
	}
	return spelt, err
}
