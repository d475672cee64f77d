package openapi

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"anlyond/internal/egress"
	"anlyond/internal/problem"
	"anlyond/internal/text"
)

var jsonType = regexp.MustCompile(`^application/([\w.-]+\+)?json\s*(;[^{}]*)?$`)

func (b *builder) addBody() error {
	body, err := b.resolve(b.source["requestBody"])
	if err != nil {
		return err
	}
	if b.Method != http.MethodGet && b.Method != http.MethodDelete {
		b.Declaration.Body = node{} // or the whole input would be sent
	}
	content, required := body.node("content"), body["required"] == true
	mediaType := chooseType(content)
	if mediaType == "" && len(content) > 0 {
		return b.leaveOut("a body of "+text.Excerpt(strings.Join(slices.Sorted(maps.Keys(content)), " or "))+", and an action sends only JSON or a form", required || b.Method != http.MethodGet)
	}
	media := content.node(mediaType)
	flat := flattened{properties: node{}, readOnly: map[string]bool{}}
	isFlat := b.flatten(media["schema"], &flat)
	for _, name := range flat.required {
		if flat.properties[name] == nil && !flat.readOnly[name] {
			flat.properties[name] = true
		}
	}
	empty := mediaType == "" || isFlat && len(flat.properties) == 0 && flat.closed
	switch {
	case empty && (b.Declaration.Body == nil || mediaType == ""):
		return nil
	case b.Method == http.MethodGet:
		return b.leaveOut("a body, which a GET cannot have", required)
	case mediaType != "application/json" && mediaType != "*/*":
		b.Declaration.Headers["Content-Type"] = mediaType
	}
	switch {
	case empty:
		return nil
	case isFlat && len(flat.properties) > 0:
		return b.addMembers(flat, media, mediaType == egress.FormType)
	case mediaType == egress.FormType:
		return b.leaveOut("a form that is not a plain list of fields", true)
	default:
		b.Declaration.Body = "{{input." + b.add("request", "body", media["schema"], body.text("description"), required) + "}}"
		return nil
	}
}

func chooseType(content node) string {
	offered := slices.Sorted(maps.Keys(content))
	for _, suits := range []func(string) bool{
		func(t string) bool { return t == "application/json" }, jsonType.MatchString,
		func(t string) bool { return t == egress.FormType || t == "*/*" },
	} {
		if i := slices.IndexFunc(offered, suits); i >= 0 {
			return offered[i]
		}
	}
	return ""
}

// flattened is the members of an object, and of all that it is made of.
type flattened struct {
	properties node
	readOnly   map[string]bool
	required   []string
	closed     bool
	parts      int
}

// flatten reports whether a schema is nothing but a list of members.
func (b *builder) flatten(value any, into *flattened) bool {
	schema, err := b.resolve(value)
	if into.parts++; err != nil || into.parts > maxHops || schema == nil || schema["type"] != nil && schema["type"] != "object" {
		return false
	}
	for _, keyword := range strings.Fields("oneOf anyOf not if patternProperties dependentRequired dependentSchemas") {
		if schema[keyword] != nil {
			return false
		}
	}
	if more := schema["additionalProperties"]; more != nil && more != false {
		return false
	}
	if schema["minProperties"] != nil || schema["maxProperties"] != nil {
		b.warnings = append(b.warnings, "The number of its body's members is not checked.")
	}
	for name, property := range schema.node("properties") {
		if into.properties[name] != nil {
			return false
		}
		if into.readOnly[name] = b.readOnly(property); !into.readOnly[name] {
			into.properties[name] = property
		}
	}
	into.required, into.closed = append(into.required, b.required(schema)...), into.closed || schema["additionalProperties"] == false
	return !slices.ContainsFunc(schema.list("allOf"), func(part any) bool { return !b.flatten(part, into) })
}

func (b *builder) addMembers(flat flattened, media node, isForm bool) error {
	template := node{}
	for _, name := range slices.Sorted(maps.Keys(flat.properties)) {
		schema, required := flat.properties[name], slices.Contains(flat.required, name)
		composite := b.mayBe(schema, "array") || b.mayBe(schema, "object")
		if isForm && composite && media.node("encoding").node(name).text("style") != "deepObject" {
			if err := b.leaveOut("the form field "+problem.Quote(name)+", whose style an action cannot write", required); err != nil {
				return err
			}
			continue
		}
		if isForm && b.dropsCredential("body", name, asNode(schema).text("description")) {
			continue
		}
		member := b.add("body", name, schema, "", required)
		if template[name] = "{{input." + member + "}}"; required && !composite && member == name {
			b.compared = append(b.compared, name)
		}
	}
	b.Declaration.Body = template
	return nil
}
