package reference

import (
	"fmt"
	"path"
	"slices"

	"go.yaml.in/yaml/v3"
)

// These are as much of OpenAPI as the reference shows.
type (
	contract struct {
		Info       struct{ Description Prose }
		Servers    []struct{ URL string }
		Paths      ordered[ordered[operation]]
		Components struct {
			Schemas             map[string]*schema
			Parameters, Headers map[string]parameter
			Responses           map[string]body
		}
	}
	operation struct {
		OperationID string `yaml:"operationId"`
		Tags        []string
		Summary     string
		Description Prose
		Parameters  []parameter
		RequestBody body `yaml:"requestBody"`
		Responses   ordered[body]
	}
	parameter struct {
		Ref         string `yaml:"$ref"`
		Name, In    string
		Required    bool
		Description Prose
		Schema      *schema
	}
	body struct {
		Ref         string `yaml:"$ref"`
		Description Prose
		Headers     ordered[parameter]
		Content     ordered[struct{ Schema *schema }]
	}
	schema struct {
		Ref         string `yaml:"$ref"`
		Type        string
		Description Prose
		Nullable    bool
		Required    []string
		Enum        []any
		Example     yaml.Node
		Items       *schema
		Properties  ordered[*schema]
		AllOf       []*schema  `yaml:"allOf"`
		Additional  additional `yaml:"additionalProperties"`
		// Keywords is all the rest, so that a new one is shown too.
		Keywords map[string]any `yaml:",inline"`
	}
)

// additional is what an object's other fields may be.
type additional struct {
	refused bool
	schema  *schema
}

func (a *additional) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		a.refused = node.Value == "false"
		return nil
	}
	return node.Decode(&a.schema)
}

// ordered is a mapping as it was written, since the contract puts first what matters most.
type ordered[T any] []entry[T]

type entry[T any] struct {
	key   string
	value T
}

func (o *ordered[T]) UnmarshalYAML(node *yaml.Node) error {
	for i := 0; i+1 < len(node.Content); i += 2 {
		next := entry[T]{key: node.Content[i].Value}
		if err := node.Content[i+1].Decode(&next.value); err != nil {
			return fmt.Errorf("%s: %w", next.key, err)
		}
		*o = append(*o, next)
	}
	return nil
}

// resolve returns the component that ref names, or own if there is no ref.
func resolve[T any](components map[string]T, ref string, own T) T {
	if ref == "" {
		return own
	}
	return components[path.Base(ref)]
}

// whole returns the schema that s stands for, with the parts of an allOf as one.
func (c *contract) whole(s *schema) *schema {
	merged := *resolve(c.Components.Schemas, s.Ref, s)
	for _, part := range merged.AllOf {
		part = c.whole(part)
		merged.Type, merged.Properties, merged.Required = part.Type, slices.Concat(merged.Properties, part.Properties), slices.Concat(merged.Required, part.Required)
	}
	return &merged
}
