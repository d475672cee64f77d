package openapi

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"anlyond/internal/problem"
)

const maxSchemaBytes = 400 << 10

// The keywords that mean the same in JSON Schema 2020-12, by what they hold. Any other only documents, and is dropped.
var (
	plainKeywords = strings.Fields(`type enum const title description format default deprecated minimum maximum exclusiveMinimum exclusiveMaximum
		multipleOf minLength maxLength minItems maxItems uniqueItems minContains maxContains minProperties maxProperties dependentRequired`)
	schemaKeywords = strings.Fields(`items additionalProperties unevaluatedProperties unevaluatedItems propertyNames contains not if then else`)
	listKeywords   = strings.Fields(`allOf anyOf oneOf prefixItems`)
	mapKeywords    = strings.Fields(`properties patternProperties dependentSchemas`)
)

// A translation is the work on one schema, and what it has come upon.
type translation struct {
	*document
	references, warnings []string
	err                  error
}

// A definition is a schema that others refer to. It is translated once, for all operations.
type definition struct {
	translation
	name    string
	written json.RawMessage
}

func (t *translation) schema(value any) any {
	from := asNode(value)
	if from == nil {
		return value != false
	}
	to := node{}
	for _, keyword := range slices.Sorted(maps.Keys(from)) {
		switch value := from[keyword]; {
		case slices.Contains(plainKeywords, keyword) && (value != nil || keyword == "const"):
			to[keyword] = value
		case slices.Contains(schemaKeywords, keyword):
			to[keyword] = t.schema(value)
		case slices.Contains(listKeywords, keyword):
			var all []any
			for _, one := range from.list(keyword) {
				all = append(all, t.schema(one))
			}
			to[keyword] = all
		case slices.Contains(mapKeywords, keyword):
			all := node{}
			for name, one := range from.node(keyword) {
				if !t.readOnly(one) {
					all[name] = t.schema(one)
				}
			}
			to[keyword] = all
		}
	}
	if required := t.required(from); len(required) > 0 {
		to["required"] = required
	}
	if reference := from.text("$ref"); reference != "" {
		to["$ref"], t.references = "#/$defs/"+t.definition(reference).name, append(t.references, reference)
	}
	t.pattern(from, to)
	return modernise(from, to)
}

// readOnly reports whether a property belongs to answers alone.
func (d *document) readOnly(property any) bool {
	resolved, _ := d.resolve(property)
	return asNode(property)["readOnly"] == true || resolved["readOnly"] == true
}

func (d *document) required(schema node) (names []string) {
	for _, value := range schema.list("required") {
		if name, ok := value.(string); ok && !d.readOnly(schema.node("properties")[name]) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (t *translation) pattern(from, to node) {
	pattern := from.text("pattern")
	if _, err := regexp.Compile(pattern); err != nil {
		t.warnings = append(t.warnings, "The pattern "+problem.Quote(pattern)+" is not checked, since RE2 cannot read it.")
	} else if pattern != "" {
		to["pattern"] = pattern
	}
}

// modernise rewrites what OpenAPI 3.0 says in its own way.
func modernise(from, to node) node {
	for exclusive, bound := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		if flag, isFlag := to[exclusive].(bool); isFlag {
			if delete(to, exclusive); flag && to[bound] != nil {
				to[exclusive] = to[bound]
				delete(to, bound)
			}
		}
	}
	// The choices of a published oneOf often overlap, and would then refuse what the provider takes.
	if to["oneOf"] != nil && to["anyOf"] == nil {
		to["anyOf"] = to["oneOf"]
		delete(to, "oneOf")
	}
	switch kind := from.text("type"); {
	case from["nullable"] != true:
		return to
	case kind != "" && to["enum"] == nil && to["anyOf"] == nil && to["allOf"] == nil && to["$ref"] == nil:
		to["type"] = []string{kind, "null"}
		return to
	default:
		return node{"anyOf": []any{to, node{"type": "null"}}}
	}
}

var unsafeInName = regexp.MustCompile(`[^\w-]+`)

// definition names a schema, and leaves translating it for when it is needed: a chain of them may be of any length.
func (d *document) definition(reference string) *definition {
	if d.definitions[reference] == nil {
		name, isComponent := strings.CutPrefix(reference, "#/components/schemas/")
		if !isComponent || unsafeInName.MatchString(name) {
			name = fmt.Sprint(unsafeInName.ReplaceAllString(name, "_"), ".", len(d.definitions))
		}
		d.definitions[reference] = &definition{translation: translation{document: d}, name: name}
	}
	return d.definitions[reference]
}

// gather returns every definition that the translated schemas lead to.
func (t *translation) gather() (map[string]json.RawMessage, error) {
	all, size := map[string]json.RawMessage{}, 0
	for next := slices.Clone(t.references); len(next) > 0; next = next[1:] {
		found := t.definition(next[0])
		if all[found.name] != nil {
			continue
		}
		if found.written == nil && found.err == nil {
			var source any
			if source, found.err = t.lookUp(next[0]); found.err == nil {
				found.written, found.err = json.Marshal(found.schema(source))
			}
		}
		if found.err != nil {
			return nil, found.err
		}
		if size += len(found.written); size > maxSchemaBytes {
			return nil, fmt.Errorf("the schemas of its input come to more than %d bytes", maxSchemaBytes)
		}
		all[found.name], next, t.warnings = found.written, append(next, found.references...), append(t.warnings, found.warnings...)
	}
	return all, nil
}

// mayBe reports whether a schema, or one of its choices, has the type.
func (d *document) mayBe(schema any, kind string) bool {
	for next, seen := []any{schema}, 0; len(next) > 0 && seen < 100; next, seen = next[1:], seen+1 {
		resolved, _ := d.resolve(next[0])
		if resolved["type"] == kind || slices.Contains(resolved.list("type"), any(kind)) {
			return true
		}
		next = slices.Concat(next, resolved.list("anyOf"), resolved.list("oneOf"), resolved.list("allOf"))
	}
	return false
}
