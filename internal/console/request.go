package console

import (
	"encoding/hex"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"anlyond/internal/adapters"
	"anlyond/internal/invocations"
)

// Past these a value stays plain JSON, since laying it out would multiply its size.
const (
	longestIndented = 16 << 10
	mostListed      = 100
)

// A shownRequest is every member of an input: first those of one line, and then the bodies.
type shownRequest struct{ Lines, Bodies []shownField }

type shownField struct {
	adapters.Field
	// Value is the whole member as text. A list has one item to a line.
	Value string
	// For HTML, Frame is the address of its sandbox, if it has one.
	Frame    string
	Document document
}

// Items returns those of a list.
func (f shownField) Items() []string { return strings.Split(f.Value, "\n") }

func (v *visit) showRequest(inv *invocations.Invocation, profile *adapters.Profile) shownRequest {
	shown := showMembers(inv.Request, profile.Fields)
	for i, body := range shown.Bodies {
		if body.Kind == adapters.HTML {
			shown.Bodies[i].Document = readHTML(body.Value)
			shown.Bodies[i].Frame = v.Base + "/receipts/" + inv.ID + "/html/" + body.Name + "?digest=" + hex.EncodeToString(inv.RequestDigest)
		}
	}
	return shown
}

func showMembers(object jsontext.Value, fields []adapters.Field) (shown shownRequest) {
	for _, member := range members(object, fields) {
		if member.Kind == adapters.Text || member.Kind == adapters.HTML {
			shown.Bodies = append(shown.Bodies, member)
		} else {
			shown.Lines = append(shown.Lines, member)
		}
	}
	return shown
}

// members returns those that fields describes, in its order, and then all the others: nothing may go unseen.
func members(object jsontext.Value, fields []adapters.Field) []shownField {
	described, others := make([]shownField, len(fields)), []shownField{}
	gjson.ParseBytes(object).ForEach(func(name, value gjson.Result) bool {
		if i := slices.IndexFunc(fields, func(f adapters.Field) bool { return f.Name == name.Str }); i >= 0 {
			described[i] = shownField{Field: fields[i], Value: asText(value, fields[i].Kind)}
		} else {
			others = append(others, shownField{Field: adapters.Field{Name: name.Str, Label: name.Str}, Value: asText(value, "")})
		}
		return true
	})
	if len(others) > mostListed {
		others = []shownField{{Field: adapters.Field{Label: "All of it", Kind: adapters.Text}, Value: string(object)}}
	}
	return append(slices.DeleteFunc(described, func(f shownField) bool { return f.Name == "" }), others...)
}

func asText(value gjson.Result, kind adapters.FieldKind) string {
	switch raw := jsontext.Value(value.Raw); {
	// Where nothing says what type it has, "100" keeps its quotes, so as not to pass for 100.
	case value.Type == gjson.String && (kind != "" || value.Str != "" && !gjson.Valid(value.Str)):
		return value.Str
	case kind == adapters.List:
		var items []string
		for _, item := range value.Array() {
			items = append(items, item.String())
		}
		return strings.Join(items, "\n")
	case len(raw) <= longestIndented && raw.Indent(jsontext.WithIndent("  "), jsontext.PreserveRawStrings(false)) == nil:
		return string(raw)
	default:
		return value.Raw
	}
}

// textOf returns each member's text by its name.
func textOf(object jsontext.Value, fields []adapters.Field) map[string]string {
	texts := map[string]string{}
	for _, member := range members(object, fields) {
		texts[member.Name] = member.Value
	}
	return texts
}
