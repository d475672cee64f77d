// Package strictyaml reads YAML into JSON's values. It goes by the parser's
// tree, since the parser's own decoding would round long numbers and rewrite a date.
package strictyaml

import (
	"encoding/json"
	"math/big"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"anlyond/internal/problem"
	"anlyond/internal/text"
)

// A Mistake is what is wrong on one line. Its complaint continues a sentence about the document.
type Mistake struct {
	Line           int
	Complaint, Fix string
}

// Value returns what a tree holds, if that is within a size and a depth once its aliases are written out.
func Value(tree *yaml.Node, maxBytes, maxDepth int) (any, *Mistake) {
	if len(tree.Content) == 0 {
		return nil, nil
	}
	r := reader{budget: maxBytes, maxDepth: maxDepth}
	value := r.value(tree.Content[0], 0)
	return value, r.err
}

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)

// As in 1_000, +5 or .5. With a leading zero, as in 007, it is a name.
var looseNumber = regexp.MustCompile(`^[-+]?([1-9][\d_]{0,99}|0)?(\.\d{0,100})?([eE][-+]?\d{1,3})?$`)

type reader struct {
	// budget is how many more bytes it may come to, since aliases can multiply a document.
	budget, maxDepth int
	err              *Mistake
}

func (r *reader) fail(at *yaml.Node, complaint, fix string) {
	if r.err == nil {
		r.err = &Mistake{at.Line, complaint, fix}
	}
}

func (r *reader) value(n *yaml.Node, depth int) any {
	if r.budget -= len(n.Value) + 4; r.budget < 0 || depth > r.maxDepth {
		r.fail(n, "is too large or too deep once its aliases are written out", "Use fewer aliases.")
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

func (r *reader) mapping(n *yaml.Node, depth int) map[string]any {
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
		others, ok := other.(map[string]any)
		if !ok {
			r.fail(n, "has a << that is not followed by an object", "Write it as <<: *name.")
		}
		for key, value := range others {
			if _, given := members[key]; !given {
				members[key] = value
			}
		}
	}
	return members
}

func (r *reader) scalar(n *yaml.Node) any {
	switch tag := n.ShortTag(); {
	case tag == "!!null":
		return nil
	case tag == "!!bool":
		return strings.EqualFold(n.Value, "true")
	case n.Style == 0 && jsonNumber.MatchString(n.Value): // even past the range of a float
		return json.Number(n.Value)
	case (tag == "!!int" || tag == "!!float") && looseNumber.MatchString(n.Value):
		if number, ok := new(big.Rat).SetString(strings.ReplaceAll(n.Value, "_", "")); ok {
			digits, _ := number.FloatPrec()
			return json.Number(number.FloatString(digits))
		}
	case !text.Storable(n.Value):
		r.fail(n, "contains the character U+0000", "Remove it.")
	}
	return n.Value
}
