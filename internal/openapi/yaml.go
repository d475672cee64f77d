package openapi

import (
	"encoding/json"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"anlyond/internal/problem"
	"anlyond/internal/text"
)

// readYAML goes by the parser's tree. Its own decoding would round long numbers, and rewrite a date.
func readYAML(source string) (any, error) {
	var tree yaml.Node
	if err := yaml.Unmarshal([]byte(source), &tree); err != nil {
		return nil, problem.Invalid(specField, "is neither JSON nor YAML: "+text.Excerpt(strings.TrimPrefix(err.Error(), "yaml: ")), "Correct it there.")
	}
	if len(tree.Content) == 0 {
		return nil, nil
	}
	reader := yamlReader{budget: min(MaxBytes, 10*len(source)+100_000)}
	value := reader.value(tree.Content[0], 0)
	return value, reader.err
}

type yamlReader struct {
	// budget is how many more bytes it may come to, since aliases can multiply a document.
	budget int
	err    error
}

func (r *yamlReader) fail(at *yaml.Node, complaint, fix string) {
	if r.err == nil {
		r.err = problem.Invalid(specField, fmt.Sprintf("%s, on line %d", complaint, at.Line), fix)
	}
}

func (r *yamlReader) value(n *yaml.Node, depth int) any {
	if r.budget -= len(n.Value) + 4; r.budget < 0 || depth > MaxDepth {
		r.fail(n, "is too large or too deep once its aliases are written out", "Use $ref in their place.")
	}
	switch {
	case r.err != nil:
		return nil
	case n.Kind == yaml.AliasNode:
		return r.value(n.Alias, depth+1)
	case n.Kind == yaml.MappingNode:
		return r.mapping(n, depth)
	case n.Kind == yaml.SequenceNode:
		items := make([]any, len(n.Content))
		for i, item := range n.Content {
			items[i] = r.value(item, depth+1)
		}
		return items
	default:
		return r.scalar(n)
	}
}

func (r *yamlReader) mapping(n *yaml.Node, depth int) map[string]any {
	members := make(map[string]any, len(n.Content)/2)
	var merged []any
	for i := 0; i+1 < len(n.Content); i += 2 {
		key, value := n.Content[i], r.value(n.Content[i+1], depth+1)
		if key.Alias != nil {
			key = key.Alias
		}
		r.budget -= len(key.Value)
		if _, repeated := members[key.Value]; repeated || !text.Storable(key.Value) {
			r.fail(key, "has the key "+problem.Quote(key.Value)+" twice, or one that is not text", "Give each key once.")
		} else if key.Tag != "!!merge" {
			members[key.Value] = value
		} else if several, ok := value.([]any); ok {
			merged = append(merged, several...)
		} else {
			merged = append(merged, value)
		}
	}
	for _, other := range merged {
		for key, value := range asNode(other) {
			if _, given := members[key]; !given {
				members[key] = value
			}
		}
	}
	return members
}

func (r *yamlReader) scalar(n *yaml.Node) any {
	switch tag := n.ShortTag(); {
	case tag == "!!null":
		return nil
	case tag == "!!bool":
		return strings.EqualFold(n.Value, "true")
	case (tag == "!!int" || tag == "!!float") && json.Valid([]byte(n.Value)):
		return json.Number(n.Value)
	case tag == "!!int" || tag == "!!float":
		var number float64
		if n.Decode(&number) == nil && json.Valid(fmt.Append(nil, number)) && !strings.HasPrefix(n.Value, "0") { // 007 is a name
			return json.Number(fmt.Sprint(number))
		}
	case !text.Storable(n.Value):
		r.fail(n, "contains the character U+0000", "Remove it.")
	}
	return n.Value
}
