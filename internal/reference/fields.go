package reference

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// An Object is a schema with fields.
type Object struct {
	Name        string
	Description Prose
	Fields      []Field
	// Closed says that any other field is refused.
	Closed bool
}

// A Field is a member of an object, a parameter or a header.
type Field struct {
	Name string
	// In is where a parameter or a header goes.
	In          string
	Type        Type
	Required    bool
	Nullable    bool
	Description Prose
	Rules       Prose
}

// A Type is in words, such as "list of ", and then the name of one of the topic's objects if there is one.
type Type struct{ Words, Object string }

func (w *writer) object(s *schema) *Object {
	whole := w.whole(s)
	return &Object{Description: whole.Description, Fields: w.fields("", whole), Closed: whole.Additional.refused}
}

// fields puts those of an object with no name of its own after the field that holds it.
func (w *writer) fields(prefix string, object *schema) (all []Field) {
	for _, property := range object.Properties {
		name, s := prefix+property.key, property.value
		all = append(all, w.field(name, s, slices.Contains(object.Required, property.key)))
		for ; s.Items != nil; s = s.Items {
			name += "[]"
		}
		if s.Ref == "" {
			all = append(all, w.fields(name+".", w.whole(s))...)
		}
	}
	return all
}

func (w *writer) field(name string, s *schema, required bool) Field {
	whole := w.whole(s)
	field := Field{Name: name, Type: w.typeOf(s), Required: required, Nullable: whole.Nullable, Description: whole.Description}
	rules := rulesOf(whole)
	if whole.Items != nil {
		for _, rule := range rulesOf(w.whole(whole.Items)) {
			rules = append(rules, "each: "+rule)
		}
	}
	field.Rules = Prose(strings.Join(rules, " · "))
	return field
}

func (w *writer) typeOf(s *schema) Type {
	within := func(words string, inner *schema) Type {
		t := w.typeOf(inner)
		return Type{words + t.Words, t.Object}
	}
	switch whole := w.whole(s); {
	case s.Ref != "" && len(whole.Properties) > 0:
		return Type{Object: w.include(s)}
	case whole.Items != nil:
		return within("list of ", whole.Items)
	case whole.Additional.schema != nil:
		return within("map of ", whole.Additional.schema)
	default:
		return Type{Words: cmp.Or(whole.Type, "any JSON")}
	}
}

// include adds the object that s refers to to the topic, and returns its name.
func (w *writer) include(s *schema) string {
	name := path.Base(s.Ref)
	if !slices.ContainsFunc(w.topic.Objects, func(o *Object) bool { return o.Name == name }) {
		listed := &Object{Name: name} // before its fields, which may lead back to it
		w.topic.Objects = append(w.topic.Objects, listed)
		*listed = *w.object(s)
		listed.Name = name
	}
	return name
}

type wording struct{ keyword, format string }

// In the order in which they are shown.
var wordings = []wording{
	{"format", "%v"}, {"minimum", "at least %v"}, {"maximum", "at most %v"},
	{"minLength", "length at least %v"}, {"maxLength", "length at most %v"}, {"pattern", "matches `%v`"},
	{"minItems", "count at least %v"}, {"maxItems", "count at most %v"}, {"maxProperties", "at most %v fields"}, {"default", "`%v` by default"},
}

func rulesOf(s *schema) (rules []string) {
	if len(s.Enum) > 0 {
		var choices []string
		for _, choice := range s.Enum {
			choices = append(choices, fmt.Sprintf("`%v`", cmp.Or[any](choice, "null")))
		}
		rules = append(rules, "one of "+strings.Join(choices, ", "))
	}
	rest := maps.Clone(s.Keywords)
	for _, w := range wordings {
		if value, ok := rest[w.keyword]; ok {
			rules = append(rules, fmt.Sprintf(w.format, value))
			delete(rest, w.keyword)
		}
	}
	for _, keyword := range slices.Sorted(maps.Keys(rest)) {
		if !strings.HasPrefix(keyword, "x-") {
			rules = append(rules, fmt.Sprintf("%s `%v`", keyword, rest[keyword]))
		}
	}
	if s.Example.Value != "" {
		rules = append(rules, "such as `"+s.Example.Value+"`")
	}
	return rules
}
