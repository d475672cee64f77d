package declared

import (
	"bytes"
	"errors"
	"reflect"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// A step is one value checked against one part of a schema. This many take about a third of a second.
const maxSteps = 200_000

var errTooCostly = errors.New("it takes too many steps")

// A validator is a compiled schema that counts its work, since a recursive choice costs
// exponentially more with each level of an agent's input. It serves one goroutine at a time.
type validator struct {
	schema *jsonschema.Schema
	steps  int
}

func newValidator(schema []byte) (v *validator, err error) {
	v = &validator{}
	if v.schema, err = compile(schema); err == nil {
		v.meter(reflect.ValueOf(v.schema), map[*jsonschema.Schema]bool{})
	}
	return v, err
}

func compile(schema []byte) (*jsonschema.Schema, error) {
	const address = "anlyond:///input"
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // its own would read this machine's files
	if err := compiler.AddResource(address, decode(schema)); err != nil {
		return nil, err
	}
	return compiler.Compile(address)
}

func decode(document []byte) any {
	value, _ := jsonschema.UnmarshalJSON(bytes.NewReader(document)) // it has been read as JSON before
	return value
}

// meter gives each schema under value a format that counts. That is the one
// hook which the library calls before it descends, and which can stop it.
func (v *validator) meter(value reflect.Value, seen map[*jsonschema.Schema]bool) {
	switch value.Kind() {
	case reflect.Pointer, reflect.Interface:
		schema, isSchema := reflect.TypeAssert[*jsonschema.Schema](value)
		if value.IsNil() || seen[schema] {
			return
		}
		if isSchema && value.Kind() == reflect.Pointer {
			seen[schema], schema.Format = true, v.counting(schema.Format)
		}
		v.meter(value.Elem(), seen)
	case reflect.Struct:
		for field, member := range value.Fields() {
			if field.IsExported() {
				v.meter(member, seen)
			}
		}
	case reflect.Slice, reflect.Map:
		for _, item := range value.Seq2() {
			v.meter(item, seen)
		}
	}
}

func (v *validator) counting(own *jsonschema.Format) *jsonschema.Format {
	format := jsonschema.Format{Validate: func(any) error { return nil }}
	if own != nil { // the drafts before 2019 check formats
		format = *own
	}
	return &jsonschema.Format{Name: format.Name, Validate: func(value any) error {
		switch v.steps++; value := value.(type) {
		case string:
			v.steps += len(value) / 64
		case []any:
			v.steps += len(value) / 2
		case map[string]any:
			v.steps += len(value) / 2
		}
		if v.steps > maxSteps {
			return errTooCostly
		}
		return format.Validate(value)
	}}
}

func (v *validator) validate(input []byte) error {
	v.steps = 0
	if err := v.schema.Validate(decode(input)); v.steps <= maxSteps {
		return err
	}
	return errTooCostly
}
