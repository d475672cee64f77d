package openapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"anlyond/internal/problem"
	"anlyond/internal/text"
)

// A builder makes one operation's declaration. Its parameters and its body's members become one flat input.
type builder struct {
	*Operation
	translation
	item, source node

	members  node
	needed   []string
	inPath   map[string]string // placeholders, by parameter
	query    []string
	compared []string // the members that a read-back could compare
}

// OpenAPI says that a parameter with one of these names is ignored.
var ignoredHeader = regexp.MustCompile(`^(Accept|Content-Type|Authorization)$`)

func (b *builder) build(options Options) error {
	server := b.server(options.BaseURL)
	switch {
	case b.source == nil:
		return nil
	case b.Method == http.MethodHead || b.Method == http.MethodOptions || b.Method == http.MethodTrace:
		return errors.New("an action cannot use " + b.Method)
	case server == "":
		return errors.New("it has a server of its own, which is not a whole URL or which baseUrl may not stand for")
	}
	b.members, b.inPath = node{}, map[string]string{}
	b.Declaration = Declaration{Method: b.Method, Headers: map[string]string{}}
	maps.Copy(b.Declaration.Headers, options.Headers)
	if err := b.addParameters(); err != nil {
		return err
	}
	path, err := b.fill(b.Path)
	if err := cmp.Or(err, b.addBody()); err != nil {
		return err
	}
	b.Declaration.URL = strings.TrimSuffix(server+path+"?"+strings.Join(b.query, "&"), "?")
	if err := b.writeSchema(); err != nil {
		return err
	}
	b.describe(len(options.Headers) > 0)
	b.ProposedVerify = b.proposeVerify(server + path)
	return nil
}

func (b *builder) describe(authorised bool) {
	b.Name = unsafeInName.ReplaceAllString(cmp.Or(b.ID, strings.ToLower(b.Method)+"_"+strings.Trim(b.Path, "/{}")), "-")
	b.Name = strings.Trim(b.Name[:min(len(b.Name), 100)], "-")
	b.Description = text.Clip(strings.TrimSpace(cmp.Or(b.source.text("summary"), b.source.text("description"))), 1000)
	if b.source["deprecated"] == true {
		b.warnings = append(b.warnings, "The document marks it as deprecated.")
	}
	security, own := b.source["security"].([]any)
	if !own {
		security = b.root.list("security")
	}
	if !authorised && len(security) > 0 && !slices.ContainsFunc(security, func(way any) bool { return len(asNode(way)) == 0 }) {
		b.warnings = append(b.warnings, "It needs a credential, and the import has no auth.")
	}
	slices.Sort(b.warnings)
	b.Warnings = slices.Compact(b.warnings)
}

// add makes a member of the input, and returns its name there.
func (b *builder) add(place, name string, schema any, description string, required bool) string {
	member := cmp.Or(strings.Trim(unsafeInName.ReplaceAllString(name, "_"), "_"), "value")
	if !unsafeInName.MatchString(name) {
		member = cmp.Or(name, member)
	}
	for b.members[member] != nil {
		member = place + "_" + member
	}
	translated := b.schema(schema)
	if described, ok := translated.(node); ok && description != "" {
		described["description"] = description
	}
	if b.members[member] = translated; required {
		b.needed = append(b.needed, member)
	}
	return member
}

// leaveOut drops what cannot be sent, or fails if the call needs it.
func (b *builder) leaveOut(what string, required bool) error {
	if required {
		return errors.New("it needs " + what)
	}
	b.warnings = append(b.warnings, "It is imported without "+what+".")
	return nil
}

func (b *builder) addParameters() error {
	var all []node
	for _, listed := range slices.Concat(b.item.list("parameters"), b.source.list("parameters")) {
		parameter, err := b.resolve(listed)
		if err != nil {
			return err
		}
		all = slices.DeleteFunc(all, func(p node) bool {
			return p.text("name") == parameter.text("name") && p.text("in") == parameter.text("in")
		})
		all = append(all, parameter)
	}
	// The path's come first, so that they keep their names.
	for _, inPath := range []bool{true, false} {
		for _, parameter := range all {
			if (parameter.text("in") == "path") != inPath {
				continue
			}
			if err := b.addParameter(parameter); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *builder) addParameter(p node) error {
	name, place := p.text("name"), p.text("in")
	header, required := http.CanonicalHeaderKey(name), p["required"] == true || place == "path"
	spread, expressible := b.spreadOf(p)
	switch {
	case place == "header" && (ignoredHeader.MatchString(header) || b.Declaration.Headers[header] != ""):
		return nil
	// An agent must not choose it, and the document does not say how long the provider remembers one.
	case place == "header" && strings.HasSuffix(strings.ToLower(name), "idempotency-key"):
		b.Declaration.Headers[header] = "{{idempotencyKey:0s}}"
		b.warnings = append(b.warnings, "To allow a replay, put the time for which the provider remembers a key in its "+header+" header.")
		return nil
	case !expressible:
		return b.leaveOut(fmt.Sprintf("the %s parameter %s, whose style an action cannot write", place, problem.Quote(name)), required)
	}
	placeholder := "{{input." + b.add(place, name, p["schema"], p.text("description"), required) + spread + "}}"
	switch place {
	case "path":
		b.inPath[name] = placeholder
	case "query":
		b.query = append(b.query, url.QueryEscape(name)+"="+placeholder)
	default:
		b.Declaration.Headers[header] = placeholder
	}
	return nil
}

// spreadOf returns the modifier that writes a parameter in its style.
func (b *builder) spreadOf(p node) (spread string, expressible bool) {
	place, style, isArray := p.text("in"), p.text("style"), b.mayBe(p["schema"], "array")
	switch {
	case p["content"] != nil || p.text("name") == "":
		return "", false
	case place == "query" && style == "deepObject":
		return ":nested", true
	case b.mayBe(p["schema"], "object"):
		return "", false
	case place == "query" && isArray && p["explode"] != false:
		return ":each", cmp.Or(style, "form") == "form" || p["explode"] == true
	case place == "query":
		return "", !isArray || cmp.Or(style, "form") == "form"
	case place == "path" && p["x-multi-segment"] == true:
		return ":path", true
	default:
		return "", (place == "path" || place == "header") && cmp.Or(style, "simple") == "simple"
	}
}

// fill leaves no brace of the document's own, which could name a secret.
func (b *builder) fill(path string) (filled string, err error) {
	if !strings.HasPrefix(path, "/") || strings.ContainsAny(variable.ReplaceAllString(path, ""), "{}?#") {
		return "", errors.New("its path is not a plain one")
	}
	return variable.ReplaceAllStringFunc(path, func(braced string) string {
		name := strings.Trim(braced, "{}")
		if b.inPath[name] == "" { // documents often leave one undescribed
			b.inPath[name] = "{{input." + b.add("path", name, map[string]any{"type": []any{"string", "integer"}}, "", true) + "}}"
		}
		return b.inPath[name]
	}), nil
}

func (b *builder) writeSchema() error {
	schema := node{"type": "object", "properties": b.members, "additionalProperties": false}
	if len(b.needed) > 0 {
		schema["required"] = b.needed
	}
	definitions, err := b.gather()
	if err != nil {
		return err
	}
	if len(definitions) > 0 {
		schema["$defs"] = definitions
	}
	b.Declaration.InputSchema, err = json.Marshal(schema)
	return err
}
