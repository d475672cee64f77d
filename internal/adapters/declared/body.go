package declared

import (
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"anlyond/internal/egress"
	"anlyond/internal/problem"
	"anlyond/internal/text"
)

// A bodyTemplate is JSON whose strings are templates. Its keys are not.
type bodyTemplate struct {
	// wholeInput stands for a body that was not declared.
	wholeInput bool
	kind       jsontext.Kind
	raw        string
	text       template
	// keys is an object's, in the order of its members. An array has members alone.
	keys    []string
	members []*bodyTemplate
}

func (o *operation) parseBody() (*bodyTemplate, error) {
	const field = "bodyTemplate"
	if o.Body.Kind() == 'n' {
		o.Body = nil
	}
	switch {
	case o.Body != nil && o.Method == http.MethodGet:
		return nil, problem.Invalid(field, "is given, and a GET has no body", "Leave it out, and put the input in the URL.")
	case o.Body == nil && (o.Method == http.MethodGet || o.Method == http.MethodDelete):
		return nil, nil
	case o.Body == nil:
		return &bodyTemplate{wholeInput: true}, nil
	}
	body, err := o.parseJSON(place{field, egress.InBody}, gjson.ParseBytes(o.Body))
	if err != nil {
		return nil, err
	}
	if _, whole := body.text.only(); body.kind != '{' && !whole && (body.kind != '[' || o.headers.isForm()) {
		return nil, problem.Invalid(field, "has the wrong type", `Give an object, or one placeholder such as "{{input.body}}".`)
	}
	return body, nil
}

func (o *operation) parseJSON(at place, written gjson.Result) (b *bodyTemplate, err error) {
	b = &bodyTemplate{kind: jsontext.Value(written.Raw).Kind(), raw: written.Raw}
	switch written.Type {
	case gjson.String:
		b.text, err = o.parse(at, written.Str)
	case gjson.JSON:
		written.ForEach(func(key, value gjson.Result) bool {
			var member *bodyTemplate
			member, err = o.parseJSON(at, value)
			b.keys, b.members = append(b.keys, key.Str), append(b.members, member)
			return err == nil
		})
	}
	return b, err
}

// appendJSON appends nothing for a string that is one placeholder whose value is missing.
func (b *bodyTemplate) appendJSON(out []byte, v *values) (_ []byte, err error) {
	switch only, whole := b.text.only(); {
	case len(out) > maxRenderedBytes:
		return nil, errTooLarge
	case whole:
		return append(out, v.data(only).Raw...), nil
	case b.kind == '"':
		filled, err := v.fill(b.text, v.text)
		if err != nil {
			return nil, err
		}
		return jsontext.AppendQuote(out, filled)
	case b.kind != '{' && b.kind != '[':
		return append(out, b.raw...), nil
	}
	out = append(out, byte(b.kind))
	first := len(out)
	for i, member := range b.members {
		before := len(out)
		if before > first {
			out = append(out, ',')
		}
		if b.kind == '{' {
			out, _ = jsontext.AppendQuote(out, b.keys[i]) // it was valid as it was read
			out = append(out, ':')
		}
		opened := len(out)
		if out, err = member.appendJSON(out, v); err != nil {
			return nil, err
		}
		if len(out) == opened {
			out = out[:before]
		}
	}
	return append(out, b.raw[len(b.raw)-1]), nil
}

// A form is JSON spread out as a[b][0]=c, as Stripe, Rails and PHP read it.
type form struct {
	fields []formField
	size   int
}

type formField struct{ key, value string }

func (b *bodyTemplate) formOf(body []byte) (f form, err error) {
	if len(body) > 0 && body[0] != '{' {
		return f, problem.Invalid("input", "makes a body that is not an object, and the action sends a form", "Give an object.")
	}
	gjson.ParseBytes(body).ForEach(func(key, value gjson.Result) bool {
		// An operator may write metadata[id] as a key. From input, it could pass for another member.
		if b.kind != '{' {
			err = checkFormKey(key.Str)
		}
		if err == nil {
			err = f.add(key.Str, value)
		}
		return err == nil
	})
	return f, err
}

func (f *form) add(key string, value gjson.Result) (err error) {
	if f.size += len(key); f.size > maxRenderedBytes {
		return errTooLarge
	}
	if value.Type != gjson.JSON {
		spelt, err := scalarText("input", value)
		if value.Type != gjson.Null {
			f.fields = append(f.fields, formField{key, spelt})
		}
		return err
	}
	value.ForEach(func(name, member gjson.Result) bool {
		if value.IsArray() {
			name.Str = strconv.Itoa(int(name.Num))
		}
		if err = checkFormKey(name.Str); err == nil {
			err = f.add(key+"["+name.Str+"]", member)
		}
		return err == nil
	})
	return err
}

func checkFormKey(key string) error {
	if key == "" || strings.ContainsAny(key, "[]") || strings.ContainsFunc(key, text.BreaksLine) {
		return problem.Invalid("input", "has the key "+problem.Quote(key)+", which a form cannot hold", "Use keys that are not empty, with no square bracket or line break.")
	}
	return nil
}

func (f *form) encode() []byte {
	var pairs []string
	for _, field := range f.fields {
		pairs = append(pairs, url.QueryEscape(field.key)+"="+url.QueryEscape(field.value))
	}
	return []byte(strings.Join(pairs, "&"))
}

// String is the form for a reader, with one field to a line.
func (f *form) String() string {
	var lines []string
	for _, field := range f.fields {
		lines = append(lines, fmt.Sprintf("%s = %q", field.key, field.value))
	}
	return strings.Join(lines, "\n")
}
