package declared

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"github.com/tidwall/gjson"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"anlyond/internal/adapters"
	"anlyond/internal/problem"
	"anlyond/internal/strictjson"
	"anlyond/internal/text"
)

const (
	schemaField = "inputSchema"
	draft       = "https://json-schema.org/draft/2020-12/schema"
)

var english = message.NewPrinter(language.English)

// An inputSchema is compiled when it is first used, since an environment may have thousands.
type inputSchema struct {
	written gjson.Result
	// members and required are those that it names at its top.
	members  []string
	required map[string]bool
	idle     chan *validator
}

func (o *operation) parseSchema() error {
	if o.InputSchema == nil || o.InputSchema.Kind() == 'n' {
		o.InputSchema = jsontext.Value("{}")
	}
	if o.InputSchema.Kind() != '{' {
		return problem.Invalid(schemaField, "has the wrong type", "Give a JSON Schema, as an object.")
	}
	s := &inputSchema{written: gjson.ParseBytes(o.InputSchema), required: map[string]bool{}, idle: make(chan *validator, runtime.GOMAXPROCS(0)+2)}
	s.members, o.schema = slices.Collect(maps.Keys(s.written.Get("properties").Map())), s
	for _, name := range s.written.Get("required").Array() {
		s.required[name.Str] = true
	}
	return nil
}

// use lends out a validator, and compiles one if none is idle.
func (s *inputSchema) use(work func(*validator) error) (err error) {
	var v *validator
	select {
	case v = <-s.idle:
	default:
		if v, err = newValidator([]byte(s.written.Raw)); err != nil {
			return explainSchema(err)
		}
	}
	err = work(v)
	select {
	case s.idle <- v:
	default:
	}
	return err
}

// JSON Schema ignores a keyword that it does not know, so a misspelt "maximum" would drop a safeguard.
var knownKeywords = sync.OnceValues(func() (*jsonschema.Schema, error) {
	return compile([]byte(`{"$dynamicAnchor": "meta", "$ref": "` + draft + `", "unevaluatedProperties": false,
		"patternProperties": {"^x-": true}, "properties": {"example": true, "discriminator": true}}`))
})

// Vet refuses a schema that does not mean what it seems to, and a placeholder that it leaves no value for.
func (o *operation) Vet() error {
	if err := checkNumbers(schemaField, o.InputSchema); err != nil {
		return err
	}
	if _, err := compile(o.InputSchema); err != nil {
		return explainSchema(err)
	}
	if declared := o.schema.written.Map()["$schema"].Str; declared == "" || declared == draft {
		keywords, err := knownKeywords()
		if err != nil {
			return err
		}
		if faults := leaves(keywords.Validate(decode(o.InputSchema))); len(faults) > 0 {
			deepest := slices.MaxFunc(faults, func(a, b *jsonschema.ValidationError) int { return len(a.InstanceLocation) - len(b.InstanceLocation) })
			return problem.Invalid(fieldAt(schemaField, deepest.InstanceLocation), "is not a keyword of JSON Schema 2020-12", "Check its spelling, or begin it with x-.")
		}
	}
	return o.checkMembersExist()
}

func explainSchema(err error) error {
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		return explain(schemaField, invalid.Err, "Correct the schema.")
	}
	if _, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return problem.Invalid(schemaField, "refers to another document, and none is ever fetched", "Copy that schema into $defs.")
	}
	return problem.Invalid(schemaField, "cannot be used: "+text.Excerpt(err.Error()), "Correct the schema.")
}

func (o *operation) checkMembersExist() error {
	schema := o.schema.written
	if schema.Get("additionalProperties").Type != gjson.False || schema.Get("patternProperties").Exists() {
		return nil
	}
	members := schema.Get("properties").Map()
	for _, u := range o.uses {
		if member, _, _ := strings.Cut(u.name, "."); u.source == fromInput && !members[member].Exists() {
			return problem.Invalid(u.field, "uses input."+member+", which inputSchema does not allow", "Check the spelling of both.")
		}
	}
	return nil
}

func (s *inputSchema) validate(input []byte) error {
	if s.written.Raw == "{}" {
		return nil
	}
	return s.use(func(v *validator) error {
		switch err := v.validate(input); {
		case errors.Is(err, errTooCostly):
			return problem.Invalid("input", fmt.Sprintf("takes over %d steps to check against the action's inputSchema", maxSteps), "Make it smaller, or nest it less.")
		case err != nil:
			return explain("input", err, "Give what the action's inputSchema describes.")
		default:
			return nil
		}
	})
}

// explain names the first fault and, of a choice between schemas, how each of them fails.
func explain(at string, err error, fix string) error {
	faults := leaves(err)
	if len(faults) == 0 {
		return problem.Invalid(at, "is not valid", fix)
	}
	// The library finds them in no fixed order.
	slices.SortStableFunc(faults, func(a, b *jsonschema.ValidationError) int {
		return slices.Compare(a.InstanceLocation, b.InstanceLocation)
	})
	location := slices.Clip(faults[0].InstanceLocation)
	var complaints []string
	for _, fault := range faults[:min(len(faults), 4)] {
		if slices.Equal(fault.InstanceLocation, location) {
			complaints = append(complaints, text.Excerpt(fault.ErrorKind.LocalizedString(english)))
		}
	}
	switch fault := faults[0].ErrorKind.(type) {
	case *kind.Required:
		location = append(location, fault.Missing[0])
	case *kind.AdditionalProperties:
		location = append(location, slices.Min(fault.Properties))
	}
	return problem.Invalid(fieldAt(at, location), "is not valid: "+strings.Join(slices.Compact(complaints), "; "), fix)
}

func leaves(err error) (all []*jsonschema.ValidationError) {
	fault, ok := errors.AsType[*jsonschema.ValidationError](err)
	if ok && len(fault.Causes) == 0 {
		return append(all, fault)
	}
	for i := 0; ok && i < len(fault.Causes); i++ {
		all = append(all, leaves(fault.Causes[i])...)
	}
	return all
}

func fieldAt(at string, location []string) string {
	var pointer jsontext.Pointer
	for _, token := range location {
		pointer = pointer.AppendToken(token)
	}
	return strictjson.Field(at, pointer)
}

// fields returns the members that the schema names.
func (s *inputSchema) fields() (all []adapters.Field) {
	s.written.Get("properties").ForEach(func(name, member gjson.Result) bool {
		field := adapters.Field{Name: name.Str, Label: name.Str, Hint: text.Excerpt(cmp.Or(member.Get("description").Str, member.Get("title").Str))}
		if member.Get("type").Str == "string" {
			field.Kind = adapters.Line
		}
		all = append(all, field)
		return true
	})
	return all
}
