// Package openapi turns the operations of an OpenAPI 3 document into declared
// actions. It fetches nothing, and says why of each that it cannot express.
//
// The document is read as plain JSON and not through an OpenAPI library, since
// those refuse a whole document for one flaw, and most large ones have some.
package openapi

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"anlyond/internal/problem"
	"anlyond/internal/strictjson"
	"anlyond/internal/strictyaml"
	"anlyond/internal/text"
)

// The bounds of a document. Stripe's and GitHub's are under half of each.
const (
	MaxBytes = 32 << 20
	MaxDepth = 100
)

const (
	specField = "spec"
	maxHops   = 20
)

// A node is a JSON object whose numbers are json.Number, so that they keep their digits.
type node map[string]any

func asNode(value any) node {
	found, _ := value.(map[string]any)
	return found
}

func (n node) node(key string) node { return asNode(n[key]) }

func (n node) text(key string) string {
	found, _ := n[key].(string)
	return found
}

func (n node) list(key string) []any {
	found, _ := n[key].([]any)
	return found
}

// A document is one spec, with the schemas that have been translated so far.
type document struct {
	root        node
	definitions map[string]*definition
}

// read takes an object, or a string of JSON or YAML.
func read(spec jsontext.Value) (*document, error) {
	var value any
	var source string
	if spec.Kind() != '"' {
		value = decode(spec)
	} else if err := json.Unmarshal(spec, &source); err != nil {
		return nil, err
	} else if value, err = readText(strings.TrimPrefix(source, "\uFEFF")); err != nil {
		return nil, err
	}
	switch root := asNode(value); {
	case root["swagger"] != nil:
		return nil, problem.Invalid(specField, "is Swagger 2.0", "Convert it to OpenAPI 3 first.")
	case !strings.HasPrefix(fmt.Sprint(root["openapi"]), "3.") || root.node("paths") == nil:
		return nil, problem.Invalid(specField, "is not an OpenAPI 3 document with paths", "Give the document itself, as an object or as a string of JSON or YAML, and not its address.")
	default:
		return &document{root: root, definitions: map[string]*definition{}}, nil
	}
}

func readText(source string) (any, error) {
	if !strings.HasPrefix(strings.TrimSpace(source), "{") {
		return readYAML(source)
	}
	err := strictjson.CheckAt(specField, []byte(source), MaxDepth)
	return decode([]byte(source)), err
}

func readYAML(source string) (any, error) {
	var tree yaml.Node
	if err := yaml.Unmarshal([]byte(source), &tree); err != nil {
		return nil, problem.Invalid(specField, "is neither JSON nor YAML: "+text.Excerpt(strings.TrimPrefix(err.Error(), "yaml: ")), "Correct it there.")
	}
	value, mistake := strictyaml.Value(&tree, min(MaxBytes, 10*len(source)+100_000), MaxDepth)
	if mistake != nil {
		return nil, problem.Invalid(specField, fmt.Sprintf("%s, on line %d", mistake.Complaint, mistake.Line), mistake.Fix)
	}
	return value, nil
}

func decode(checked []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(checked))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // what is not JSON is then not a document
	return value
}

// lookUp returns what a reference points at.
func (d *document) lookUp(reference string) (any, error) {
	fragment, local := strings.CutPrefix(reference, "#/")
	if !local {
		return nil, fmt.Errorf("it refers to %s, outside the document", problem.Quote(reference))
	}
	var at any = map[string]any(d.root)
	fragment, err := url.PathUnescape(fragment)
	for token := range jsontext.Pointer("/" + fragment).Tokens() {
		var index int
		if items, isList := at.([]any); !isList {
			at = asNode(at)[token]
		} else if _, err := fmt.Sscan(token, &index); err == nil && index >= 0 && index < len(items) {
			at = items[index]
		} else {
			at = nil
		}
	}
	if err != nil || at == nil {
		return nil, fmt.Errorf("it refers to %s, which the document does not have", problem.Quote(reference))
	}
	return at, nil
}

// resolve follows references until it reaches something else.
func (d *document) resolve(value any) (_ node, err error) {
	for range maxHops {
		reference := asNode(value).text("$ref")
		if reference == "" {
			return asNode(value), nil
		}
		if value, err = d.lookUp(reference); err != nil {
			return nil, err
		}
	}
	return nil, fmt.Errorf("it has a reference that leads to itself, or through more than %d others", maxHops)
}
