package declared

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"anlyond/internal/adapters"
	"anlyond/internal/text"
)

const (
	longestTitle = 200
	// Past this a body stays on one line, since laying it out would multiply its size.
	longestIndented = 16 << 10
)

// An outgoing is a request with its placeholders filled.
type outgoing struct {
	path, url string
	header    http.Header
	body      []byte
	// form is set if the body is one.
	form *form
}

func (o *operation) render(input []byte, v *values) (out outgoing, err error) {
	if out.path, out.url, err = o.url.render(v); err != nil {
		return out, err
	}
	if out.header, err = o.headers.render(v); err != nil || o.body == nil {
		return out, err
	}
	if out.body = input; !o.body.wholeInput {
		if out.body, err = o.body.appendJSON(nil, v); err != nil {
			return out, err
		}
	}
	if o.headers.isForm() {
		fields, err := o.body.formOf(out.body)
		if err != nil {
			return out, err
		}
		out.form, out.body = &fields, fields.encode()
	} else if out.header.Get(contentType) == "" && len(out.body) > 0 {
		out.header.Set(contentType, "application/json")
	}
	if len(out.body) > maxRenderedBytes {
		return out, errTooLarge
	}
	return out, nil
}

func (o *operation) Prepare(input jsontext.Value) (adapters.Request, error) {
	input, err := normalise(input)
	if err != nil {
		return adapters.Request{}, err
	}
	if err := o.schema.validate(input); err != nil {
		return adapters.Request{}, err
	}
	v := masked(input)
	out, err := o.render(input, v)
	if err := cmp.Or(o.checkMeaning(input, v), err, o.Verify.checkInput(v)); err != nil {
		return adapters.Request{}, err
	}
	impact, err := o.Impact.of(v)
	return adapters.Request{Input: input, Impact: impact, Target: adapters.Target{
		Account: o.url.host, ResourceType: "http.resource", ResourceID: o.Method + " " + out.path, ResourceKey: "http:" + o.url.host + out.path,
		Title: text.Clip(o.Method+" "+out.path, longestTitle), Audience: o.url.host, Pin: o.pin,
	}}, err
}

// Describe shows the request as it will be sent, with its secrets masked.
func (o *operation) Describe(input jsontext.Value) []adapters.Fact {
	v := masked(input)
	out, _ := o.render(input, v) // Prepare has rendered it
	facts := []adapters.Fact{{Label: "Request", Value: o.Method + " " + out.url}}
	add := func(label, value string) {
		if value != "" {
			facts = append(facts, adapters.Fact{Label: label, Value: value})
		}
	}
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(out.header)) {
		lines = append(lines, name+": "+out.header.Get(name))
	}
	add("Headers", strings.Join(lines, "\n"))
	if out.form != nil {
		add("Form", out.form.String())
	} else if body := jsontext.Value(out.body).Clone(); len(body) > longestIndented || body.Indent(jsontext.WithIndent("  ")) == nil {
		add("Body", string(body))
	}
	return facts
}
