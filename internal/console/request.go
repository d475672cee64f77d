package console

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"anlyond/internal/adapters"
	"anlyond/internal/invocations"
	"anlyond/internal/money"
)

// Past these a value stays plain JSON, since laying it out would multiply its size.
const (
	longestIndented = 16 << 10
	mostListed      = 100
)

// A shownRequest is every member of an input, first those of one line and then the bodies; and what its action adds.
type shownRequest struct {
	Lines, Bodies []shownField
	Facts         []adapters.Fact
}

type shownField struct {
	adapters.Field
	// Value is the whole member as text. A list has one item to a line.
	Value string
	Files []shownFile
	// For HTML, Frame is the address of its sandbox, if it has one.
	Frame    string
	Document document
}

// Items returns those of a list.
func (f shownField) Items() []string { return strings.Split(f.Value, "\n") }

// showRequest links to frames and files only if the request is the one that is stored.
func (v *visit) showRequest(inv *invocations.Invocation, outline invocations.Outline, stored bool) shownRequest {
	shown := showMembers(inv.Request, outline.Profile.Fields)
	shown.Facts = outline.Facts
	address := func(kind string, member shownField) string {
		return v.Base + "/receipts/" + inv.ID + "/" + kind + "/" + member.Name + "?digest=" + hex.EncodeToString(inv.RequestDigest)
	}
	for i, body := range shown.Bodies {
		if body.Kind == adapters.HTML {
			if shown.Bodies[i].Document = readHTML(body.Value); stored {
				shown.Bodies[i].Frame = address("html", body)
			}
		}
	}
	for _, line := range shown.Lines {
		for i := 0; stored && i < len(line.Files); i++ {
			line.Files[i].Address = address("files", line) + "&file=" + strconv.Itoa(i)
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

func without(object jsontext.Value, names ...string) jsontext.Value {
	for _, name := range names {
		if rest, err := sjson.DeleteBytes(object, name); err == nil {
			object = rest
		}
	}
	return object
}

// members returns those that fields describes, in its order, and then all the others: nothing may go unseen.
func members(object jsontext.Value, fields []adapters.Field) (all []shownField) {
	described, others := make([]*shownField, len(fields)), []shownField{}
	gjson.ParseBytes(object).ForEach(func(name, value gjson.Result) bool {
		if i := slices.IndexFunc(fields, func(f adapters.Field) bool { return f.Name == name.Str }); i < 0 {
			others = append(others, shownField{Field: adapters.Field{Name: name.Str, Label: name.Str}, Value: asText(value, adapters.Field{})})
		} else if described[i] = (&shownField{Field: fields[i], Value: asText(value, fields[i])}); fields[i].Kind == adapters.Files {
			described[i].Files = filesIn(value)
		}
		return true
	})
	if len(others) > mostListed {
		others = []shownField{{Field: adapters.Field{Label: "All of it", Kind: adapters.Text}, Value: string(object)}}
	}
	for _, member := range described {
		if member != nil {
			all = append(all, *member)
		}
	}
	return append(all, others...)
}

func asText(value gjson.Result, field adapters.Field) string {
	var items []string
	switch {
	// Where nothing says what type it has, "100" keeps its quotes, so as not to pass for 100.
	case value.Type == gjson.String && (field.Kind != adapters.JSON || value.Str != "" && !gjson.Valid(value.Str)):
		return value.Str
	case field.Kind == adapters.Money:
		return money.Format(value.Int(), field.Currency)
	case field.Kind == adapters.List:
		for _, item := range value.Array() {
			items = append(items, item.String())
		}
	case field.Kind == adapters.Files:
		for _, file := range filesIn(value) {
			items = append(items, fmt.Sprintf("%s (%s, SHA-256 %.8x…)", file.Name, file.Details(), sha256.Sum256(file.Content)))
		}
	default:
		return indented(value.Raw)
	}
	return strings.Join(items, "\n")
}

func indented(raw string) string {
	if value := jsontext.Value(raw); len(raw) <= longestIndented && value.Indent(jsontext.WithIndent("  "), jsontext.PreserveRawStrings(false)) == nil {
		return string(value)
	}
	return raw
}
