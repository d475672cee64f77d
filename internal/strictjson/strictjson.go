// Package strictjson reads callers' JSON so that a value either survives
// exactly or is refused with a problem that names its field.
package strictjson

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"anlyond/internal/problem"
	"anlyond/internal/text"
)

// MaxDepth bounds how deeply objects and arrays may nest.
const MaxDepth = 32

// Check refuses a document that is not one JSON object, repeats a key, nests
// too deeply, or holds text that could not be stored unchanged.
func Check(document []byte) error { return CheckAt("", document, MaxDepth) }

// CheckAt is Check for a document at a field of a request, with its own bound on nesting.
func CheckAt(at string, document []byte, deepest int) error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(document))
	if kind := decoder.PeekKind(); kind != '{' && kind != jsontext.KindInvalid {
		return problem.Invalid(Field(at, ""), "is not a JSON object", "Send one object, in braces.")
	}
	mayHoldNUL := bytes.Contains(document, []byte(`\u0000`))
	for {
		token, err := decoder.ReadToken()
		switch {
		case err != nil:
			return explain(at, err)
		case mayHoldNUL && token.Kind() == '"' && strings.ContainsRune(token.String(), 0):
			return problem.Invalid(Field(at, decoder.StackPointer()), "contains the character U+0000", "Remove it.")
		case decoder.StackDepth() > deepest:
			return problem.Invalid(Field(at, decoder.StackPointer()), "is nested too deeply", fmt.Sprintf("Use at most %d levels.", deepest))
		case decoder.StackDepth() > 0:
			continue
		}
		if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
			return problem.Invalid(Field(at, ""), "goes on after its object ends", "Send exactly one JSON object.")
		}
		return nil
	}
}

// Decode fills into from value, which stands at the given field of a request
// ("" for the whole body). An unknown member is refused: a misspelt safeguard
// must not pass as an absent one.
func Decode(at string, value []byte, into any) error {
	if err := json.Unmarshal(value, into, json.RejectUnknownMembers(true)); err != nil {
		return explain(at, err)
	}
	return nil
}

// explain never repeats a value, which may be a secret.
func explain(at string, err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		name := Field(at, syntax.JSONPointer)
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return problem.Invalid(name, "appears twice", "Give each key once.")
		}
		return problem.Invalid(name, fmt.Sprintf("is not valid JSON at byte %d", syntax.ByteOffset),
			"Send complete JSON in UTF-8, with straight double quotes, escaped line breaks and no trailing comma.")
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return problem.Invalid(Field(at, ""), "is not valid JSON", "Send one JSON object.")
	}
	name := Field(at, semantic.JSONPointer)
	if errors.Is(err, json.ErrUnknownName) {
		return problem.Invalid(name, "is not a field that anlyond accepts here", acceptedMembers(semantic.GoType))
	}
	return problem.Invalid(name, "has the wrong type", "Give "+describe(semantic.GoType)+".")
}

// Field spells a place as callers would write it: input.to[2].
func Field(at string, pointer jsontext.Pointer) string {
	var name strings.Builder
	name.WriteString(at)
	for token := range pointer.Tokens() {
		switch _, err := strconv.Atoi(token); {
		case err == nil:
			name.WriteString("[" + token + "]")
		case token == "" || len(token) > 100 || strings.ContainsFunc(token, text.Invisible):
			name.WriteString("[" + problem.Quote(token) + "]")
		default:
			name.WriteString("." + token)
		}
	}
	if name.Len() == 0 {
		return "body"
	}
	return strings.TrimPrefix(name.String(), ".")
}

func acceptedMembers(t reflect.Type) string {
	var names []string
	for member := range t.Fields() {
		if name, _, _ := strings.Cut(member.Tag.Get("json"), ","); name != "" {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return "Send an empty object."
	}
	return problem.OneOf(names...)
}

// A Shape is a type that can say which JSON it takes, such as "a string or an array".
type Shape interface{ JSONShape() string }

func describe(t reflect.Type) string {
	if shape, ok := reflect.TypeAssert[Shape](reflect.New(t)); ok {
		return shape.JSONShape()
	}
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Int, reflect.Int64:
		return "a whole number within the field's range, with no quotes, point or exponent"
	case reflect.Float64:
		return "a number"
	case reflect.Slice:
		return "an array"
	default:
		return "an object"
	}
}

// Strings is a list in which null means empty, so that it is nil only when absent.
type Strings []string

// UnmarshalJSONFrom never leaves the list nil.
func (s *Strings) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	var values []string
	err := json.UnmarshalDecode(decoder, &values)
	*s = append(Strings{}, values...)
	return err
}

// A Clearable tells a member that is null from one that is absent.
type Clearable[T any] struct {
	given bool
	value *T
}

// UnmarshalJSONFrom is called for null too.
func (c *Clearable[T]) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	c.given = true
	return json.UnmarshalDecode(decoder, &c.value)
}

// ApplyTo sets or clears field, unless the member was absent.
func (c Clearable[T]) ApplyTo(field **T) {
	if c.given {
		*field = c.value
	}
}
