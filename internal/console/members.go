package console

import (
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"anlyond/internal/adapters"
	"anlyond/internal/money"
	"anlyond/internal/problem"
	"anlyond/internal/strictjson"
)

// A memberForm asks for the members of a JSON object: an action's config, or a request's input.
type memberForm struct {
	prefix   string
	original map[string]gjson.Result
	members  []adapters.Field
}

// newMemberForm also asks for the members that fields does not describe, unless there are very many.
func newMemberForm(prefix string, object jsontext.Value, fields []adapters.Field) memberForm {
	f := memberForm{prefix, gjson.ParseBytes(object).Map(), slices.Clone(fields)}
	for _, member := range members(object, fields) {
		if _, exists := f.original[member.Name]; exists && !slices.ContainsFunc(fields, func(d adapters.Field) bool { return d.Name == member.Name }) {
			f.members = append(f.members, adapters.Field{Name: member.Name, Label: member.Label, Hint: "As JSON, so a string is in double quotes."})
		}
	}
	return f
}

func (f memberForm) fields() (all []field) {
	for _, member := range f.members {
		all = append(all, f.fieldsOf(member)...)
	}
	return all
}

// fieldsOf returns one, but for files, which each have a box to keep them by.
func (f memberForm) fieldsOf(member adapters.Field) (all []field) {
	value := f.original[member.Name]
	next := field{Name: f.prefix + member.Name, Label: member.Label, Hint: member.Hint}
	if value.Exists() {
		next.Value = asText(value, member)
	}
	switch member.Kind {
	case adapters.Files:
		for i, file := range filesIn(value) {
			all = append(all, field{Name: next.Name + "." + strconv.Itoa(i), Label: "Attach " + file.Name, Kind: checkbox, Value: ticked(true)})
		}
		return all
	case adapters.List:
		next.Value = strings.ReplaceAll(next.Value, "\n", ", ")
	case adapters.Money:
		next.Value, next.Hint = money.Plain(value.Int(), member.Currency), "In "+strings.ToUpper(member.Currency)+"."
	case adapters.JSON:
		if next.Value = indented(value.Raw); value.Type == gjson.JSON || strings.Contains(member.Hint, "{") {
			next.Kind = code
		}
	case adapters.HTML:
		next.Kind = code
	case adapters.Text, adapters.Line:
		if member.Kind == adapters.Text || strings.ContainsAny(next.Value, "\r\n") {
			next.Kind = area
		}
	}
	return []field{next}
}

// read returns the object as it was typed. A member that was left alone keeps its
// very bytes, which a browser does not: it rewrites every line break.
func (f memberForm) read(a *answers) (jsontext.Value, error) {
	all := map[string]any{}
	for name, value := range f.original {
		all[name] = jsontext.Value(value.Raw)
	}
	for _, member := range f.members {
		shown := f.fieldsOf(member)
		if member.Kind == adapters.Files {
			if len(shown) > 0 {
				all[member.Name] = keptFiles(a, shown, f.original[member.Name])
			}
			continue
		}
		var err error
		switch typed := unixLines(a.r.PostForm.Get(shown[0].Name)); {
		case typed == unixLines(shown[0].Value):
		case strings.TrimSpace(typed) == "":
			delete(all, member.Name)
		default:
			all[member.Name], err = f.parse(a, member, typed)
		}
		if err != nil {
			return nil, err
		}
	}
	return json.Marshal(all, json.Deterministic(true))
}

func keptFiles(a *answers, boxes []field, files gjson.Result) (kept []jsontext.Value) {
	for i, file := range files.Array() {
		if a.on(boxes[i].Name) {
			kept = append(kept, jsontext.Value(file.Raw))
		}
	}
	return kept
}

func (f memberForm) parse(a *answers, member adapters.Field, typed string) (any, error) {
	switch name := f.prefix + member.Name; member.Kind {
	case adapters.List:
		return splitList(typed), nil
	case adapters.Money:
		amount := a.amount(name, member.Currency)
		return amount, a.err
	case adapters.JSON:
		if value := jsontext.Value(typed); value.IsValid() && strictjson.Check([]byte(`{"":`+typed+`}`)) == nil {
			return value, nil
		}
		return nil, problem.Invalid(name, "is not JSON", "Use straight double quotes, give each key once, and end with no comma.")
	default:
		return typed, nil
	}
}

func splitList(typed string) (items []string) {
	for item := range strings.SplitSeq(typed, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}
