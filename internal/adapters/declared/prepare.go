package declared

import (
	"bytes"
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"anlyond/internal/adapters"
	"anlyond/internal/problem"
	"anlyond/internal/strictjson"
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
	// body is JSON, which form replaces if it is set.
	body []byte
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
		out.form = &fields
		return out, err
	}
	if out.header.Get(contentType) == "" && len(out.body) > 0 {
		out.header.Set(contentType, "application/json")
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
	if err := cmp.Or(err, o.checkTwins(v), o.Verify.checkInput(v)); err != nil {
		return adapters.Request{}, err
	}
	impact, err := o.Impact.of(v)
	return adapters.Request{Input: input, Impact: impact, Target: adapters.Target{
		Account: o.url.host, ResourceType: "http.resource", ResourceID: o.Method + " " + out.path, ResourceKey: "http:" + o.url.host + out.path,
		Title: text.Clip(o.Method+" "+out.path, longestTitle), Audience: o.url.host, Pin: o.pin,
	}}, err
}

// checkTwins refuses "Amount" beside "amount" where the provider would get both.
// Many servers ignore the case of a key, and might take the one that no limit or policy saw.
func (o *operation) checkTwins(v *values) error {
	if o.body == nil {
		return nil
	}
	if o.body.wholeInput {
		if err := checkTwins("input", v.input); err != nil {
			return err
		}
	}
	if o.Impact == nil {
		return nil
	}
	path := strings.Split(o.Impact.member.name, ".")
	for depth := 1; depth < len(path); depth++ {
		parent := piece{source: fromInput, name: strings.Join(path[:depth], ".")}
		if err := checkTwins(parent.String(), v.data(parent).Map()); err != nil {
			return err
		}
	}
	return nil
}

func checkTwins(field string, members map[string]gjson.Result) error {
	seen := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		folded := strings.ToLower(strings.ToUpper(name))
		if twin, ok := seen[folded]; ok {
			return problem.Invalid(field, "has both "+problem.Quote(twin)+" and "+problem.Quote(name)+", which differ only in case", "Give one of them.")
		}
		seen[folded] = name
	}
	return nil
}

// normalise gives input one spelling, in which numbers keep their digits.
func normalise(input jsontext.Value) (jsontext.Value, error) {
	normalised, err := jsontext.AppendFormat(nil, input, jsontext.ReorderRawObjects(true))
	if err != nil || input.Kind() != '{' {
		return nil, problem.Invalid("input", "is not an object", "Give the action's input as one.")
	}
	return normalised, checkNumbers("input", normalised)
}

func checkNumbers(field string, document []byte) error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(document))
	for token, err := decoder.ReadToken(); err == nil; token, err = decoder.ReadToken() {
		if token.Kind() != '0' {
			continue
		}
		if digits := token.String(); (len(digits) > 20 || strings.ContainsAny(digits, "eE")) && exact(digits) == nil {
			return problem.Invalid(strictjson.Field(field, decoder.StackPointer()), "is a number that is out of range", "Use at most 400 digits, and an exponent of at most 400.")
		}
	}
	return nil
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
