package openapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"anlyond/internal/text"
)

// A builder makes one operation's declaration. Its parameters and its body's members become one flat input.
type builder struct {
	*Operation
	translation
	item, source node
	// authorised says that the import gives a credential.
	authorised bool

	members  node
	needed   []string
	inPath   map[string]string // placeholders, by parameter
	query    []string
	compared []string // the members that a read-back could compare
}

var endsInAVerb = regexp.MustCompile(`(?i)[./:_-](add|approve|cancel|clear|close|create|delete|destroy|disable|enable|invite|log_?out|open|publish|purge|push|` +
	`remove|reset|restart|revoke|send|set|share|start|stop|subscribe|trigger|uninstall|unsubscribe|update)/?$`)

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
	b.describe()
	b.ProposedVerify = b.proposeVerify(server + path)
	return nil
}

func (b *builder) describe() {
	b.Name = cmp.Or(nameOf(b.ID), nameOf(strings.ToLower(b.Method)+"_"+strings.Trim(b.Path, "/{}")))
	if b.Writes = b.Method != http.MethodGet; !b.Writes && endsInAVerb.MatchString(b.Path) {
		b.Writes, b.warnings = true, append(b.warnings, "It is a GET whose path suggests an effect, so it is taken for a write.")
	}
	b.Description = text.Clip(strings.TrimSpace(cmp.Or(b.source.text("summary"), b.source.text("description"))), 1000)
	if b.source["deprecated"] == true {
		b.warnings = append(b.warnings, "The document marks it as deprecated.")
	}
	security, own := b.source["security"].([]any)
	if !own {
		security = b.root.list("security")
	}
	if !b.authorised && len(security) > 0 && !slices.ContainsFunc(security, func(way any) bool { return len(asNode(way)) == 0 }) {
		b.warnings = append(b.warnings, "It needs a credential, and the import has no auth.")
	}
	slices.Sort(b.warnings)
	b.Warnings = slices.Compact(b.warnings)
}

func nameOf(words string) string {
	name := strings.Trim(unsafeInName.ReplaceAllString(words, "-"), "-")
	return name[:min(len(name), 100)]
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

// fill leaves no brace of the document's own, which could name a secret.
func (b *builder) fill(path string) (filled string, err error) {
	path, _, _ = strings.Cut(path, "#") // which only tells two operations on one path apart
	if !strings.HasPrefix(path, "/") || strings.ContainsAny(variable.ReplaceAllString(path, ""), "{}?#") {
		return "", errors.New("its path is not a plain one")
	}
	return variable.ReplaceAllStringFunc(path, func(braced string) string {
		name := strings.Trim(braced, "{+}")
		if b.inPath[name] == "" { // documents often leave one undescribed
			b.inPath[name] = "{{input." + b.add("path", name, map[string]any{"type": []any{"string", "integer"}}, "", true) + "}}"
		}
		if strings.HasPrefix(braced, "{+") && !strings.HasSuffix(b.inPath[name], ":path}}") {
			return strings.TrimSuffix(b.inPath[name], "}}") + ":path}}"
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
