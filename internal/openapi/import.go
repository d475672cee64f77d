package openapi

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"anlyond/internal/problem"
)

const maxOperations = 2000

var methods = strings.Fields("get post put patch delete head options trace")

// Options is what a document does not say.
type Options struct {
	// BaseURL, if set, takes the place of the document's first server.
	BaseURL string
	// Headers go with every call, and are templates.
	Headers map[string]string
	// Only, if set, names the operations to take.
	Only []string
}

// An Operation is one of a document's, as a declared action or with the reason why it cannot be one.
type Operation struct {
	// ID is its operationId, if it has one.
	ID, Method, Path string
	Skipped          string

	Name, Description string
	// Writes is also set for a GET that seems to.
	Writes      bool
	Declaration Declaration
	Warnings    []string
	// ProposedVerify is a read-back for an operator to check and then declare.
	ProposedVerify jsontext.Value
}

// A Declaration is the fields of a declared action.
type Declaration struct {
	Method      string            `json:"method"`
	URL         string            `json:"urlTemplate"`
	Headers     map[string]string `json:"headers,omitempty"`
	Body        any               `json:"bodyTemplate,omitzero"`
	InputSchema jsontext.Value    `json:"inputSchema"`
	Impact      jsontext.Value    `json:"impact,omitzero"`
}

// Keys returns what a caller may call it: its method and path, and its id.
func (o *Operation) Keys() []string { return []string{o.Method + " " + o.Path, o.ID} }

// FoldKey lets a key's method be written in any case.
func FoldKey(key string) string {
	if method, path, ok := strings.Cut(key, " /"); ok {
		return strings.ToUpper(strings.TrimSpace(method)) + " /" + path
	}
	return key
}

// Read returns a document's operations, in the order of their paths. Spec is an object, or a string of JSON or YAML.
func Read(spec jsontext.Value, options Options) ([]*Operation, error) {
	d, err := read(spec)
	if err != nil {
		return nil, err
	}
	if options.BaseURL != "" && !isServer(options.BaseURL) {
		return nil, problem.Invalid("baseUrl", "is not a plain http or https URL", "Write it as https://api.example.com/v1.")
	}
	found := d.operations()
	if found, err = narrow(found, options.Only); err != nil {
		return nil, err
	}
	all, size := make([]*Operation, len(found)), 0
	for i, b := range found {
		b.authorised = len(options.Headers) > 0
		if b.server(options.BaseURL) == "" && b.Skipped == "" && b.ownServers() == nil {
			return nil, problem.Invalid("baseUrl", "is needed, since the document's first server is missing or not a whole URL", "Give one such as https://api.example.com/v1.")
		}
		if err := b.build(options); err != nil {
			b.Skipped = cmp.Or(b.Skipped, "It cannot be expressed, because "+err.Error()+".")
		}
		if all[i], size = b.Operation, size+len(b.Declaration.InputSchema); size > MaxBytes {
			return nil, problem.Invalid(specField, "makes actions whose schemas come to more than 32 MiB", "Name those that you need in only.")
		}
	}
	return all, nil
}

func (d *document) operations() (all []*builder) {
	paths := d.root.node("paths")
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		item, err := d.resolve(paths[path])
		if err != nil {
			all = append(all, &builder{Operation: &Operation{Method: "*", Path: path, Skipped: "It cannot be read, because " + err.Error() + "."}, translation: translation{document: d}})
		}
		for _, method := range methods {
			if source := item.node(method); source != nil && !strings.HasPrefix(path, "x-") {
				operation := &Operation{ID: source.text("operationId"), Method: strings.ToUpper(method), Path: path}
				all = append(all, &builder{Operation: operation, translation: translation{document: d}, item: item, source: source})
			}
		}
	}
	return all
}

func narrow(all []*builder, only []string) ([]*builder, error) {
	if only != nil {
		unmatched := map[string]bool{}
		for _, key := range only {
			unmatched[FoldKey(key)] = true
		}
		wanted := maps.Clone(unmatched)
		all = slices.DeleteFunc(all, func(b *builder) (unwanted bool) {
			unwanted = true
			for _, key := range b.Keys() {
				if key != "" && wanted[key] {
					unwanted = false
					delete(unmatched, key)
				}
			}
			return unwanted
		})
		if len(unmatched) > 0 {
			return nil, NoSuchOperation("only", slices.Min(slices.Collect(maps.Keys(unmatched))))
		}
	}
	if len(all) > maxOperations {
		return nil, problem.Invalid(specField, fmt.Sprintf("has %d operations", len(all)), fmt.Sprintf("Name at most %d in only.", maxOperations))
	}
	return all, nil
}

// NoSuchOperation is the problem with a field that names one.
func NoSuchOperation(field, key string) error {
	return problem.Invalid(field, "names "+problem.Quote(key)+", which is not among the operations", `Give an operationId, or a method and a path as in "POST /v1/refunds".`)
}

func (b *builder) ownServers() []any {
	if servers := b.source.list("servers"); len(servers) > 0 {
		return servers
	} else if servers = b.item.list("servers"); len(servers) > 0 {
		return servers
	}
	return nil
}

// server is empty if none can be used. A base URL stands only for the document's own server.
func (b *builder) server(baseURL string) string {
	usual := firstServer(b.root.list("servers"))
	if own := firstServer(b.ownServers()); b.ownServers() != nil && own != usual {
		if baseURL != "" {
			return ""
		}
		return own
	}
	return strings.TrimRight(cmp.Or(baseURL, usual), "/")
}

var variable = regexp.MustCompile(`\{([^{}]*)\}`)

func firstServer(servers []any) string {
	if len(servers) == 0 {
		return ""
	}
	server := asNode(servers[0])
	address := variable.ReplaceAllStringFunc(server.text("url"), func(name string) string {
		if value := server.node("variables").node(strings.Trim(name, "{}"))["default"]; value != nil {
			return fmt.Sprint(value)
		}
		return name
	})
	if !isServer(address) {
		return ""
	}
	return strings.TrimRight(address, "/")
}

// isServer refuses braces too: a document is a stranger's, and must not name a secret.
func isServer(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && (parsed.Scheme == "https" || parsed.Scheme == "http") && parsed.Hostname() != "" && parsed.User == nil && !strings.ContainsAny(address, "{}?# ")
}
