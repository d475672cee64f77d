package policies

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/ext"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"anlyond/internal/problem"
	"anlyond/internal/text"
)

const (
	// A condition may run under its environment's lock. This allows a regular expression over the largest email.
	costLimit       = 500_000
	maxExactInteger = 1 << 53
)

// The members of the variables that are objects.
var objects = map[string]map[string]*cel.Type{
	"agent":       {"id": cel.StringType, "name": cel.StringType},
	"user":        {"id": cel.StringType},
	"action":      {"name": cel.StringType},
	"environment": {"id": cel.StringType},
}

// newLanguage declares what a condition can see. It types the variables whose members are known, and so catches a misspelt one.
func newLanguage(known map[string]map[string]*cel.Type) (*cel.Env, error) {
	registry, err := types.NewRegistry()
	if err != nil {
		return nil, err
	}
	options := []cel.EnvOption{
		cel.CustomTypeProvider(shapes{registry, known}), cel.CrossTypeNumericComparisons(true), cel.ASTValidators(cel.ValidateRegexLiterals()), ext.Strings(),
		cel.Variable("kind", cel.StringType), cel.Variable("tags", cel.ListType(cel.StringType)),
		cel.Variable("recipients", cel.ListType(cel.StringType)), cel.Variable("impact", cel.MapType(cel.StringType, cel.IntType)),
	}
	for _, name := range append(slices.Collect(maps.Keys(objects)), "input") {
		kind := cel.MapType(cel.StringType, cel.DynType)
		if known[name] != nil {
			kind = cel.ObjectType(shapePrefix + name)
		}
		options = append(options, cel.Variable(name, kind))
	}
	return cel.NewEnv(options...)
}

// untyped runs conditions, since the values are plain maps.
var untyped = sync.OnceValues(func() (*cel.Env, error) { return newLanguage(nil) })

const shapePrefix = "request."

// shapes tells CEL's type checker the members of our objects.
type shapes struct {
	types.Provider
	known map[string]map[string]*cel.Type
}

func (s shapes) FindStructType(name string) (*types.Type, bool) {
	if strings.HasPrefix(name, shapePrefix) {
		return types.NewTypeTypeWithParam(cel.ObjectType(name)), true
	}
	return s.Provider.FindStructType(name)
}

func (s shapes) FindStructFieldType(name, field string) (*types.FieldType, bool) {
	kind, found := s.known[strings.TrimPrefix(name, shapePrefix)][field]
	return &types.FieldType{Type: kind}, found
}

// A schema is as much of an action's JSON Schema as a condition is checked against.
type schema struct {
	Type                 any               `json:"type"`
	Items                *schema           `json:"items"`
	Properties           map[string]schema `json:"properties"`
	AdditionalProperties any               `json:"additionalProperties"`
}

func (s *schema) celType() *cel.Type {
	switch {
	case s == nil:
	case s.Type == "string":
		return cel.StringType
	case s.Type == "boolean":
		return cel.BoolType
	case s.Type == "array":
		return cel.ListType(s.Items.celType())
	}
	return cel.DynType
}

// checkAgainst refuses a condition that does not compile, and matchers that no
// input of the schema could meet. The schema is nil if no one action is named.
func (r *Rule) checkAgainst(inputSchema jsontext.Value) error {
	known := maps.Clone(objects)
	var input schema
	if inputSchema != nil && json.Unmarshal(inputSchema, &input) == nil && input.AdditionalProperties == false {
		known["input"] = map[string]*cel.Type{}
		for name, member := range input.Properties {
			known["input"][name] = member.celType()
		}
	}
	equals, err := members(r.Equals)
	if err != nil {
		return problem.Invalid("conditions", "has a number that is out of range", "Write it as a string.")
	}
	for name, value := range equals {
		if kind := known["input"][name]; known["input"] != nil && (kind == nil || !kind.IsAssignableRuntimeType(types.DefaultTypeAdapter.NativeToValue(value))) {
			return problem.Invalid("conditions", "could never match on "+problem.Quote(name), "Use a member of the action's inputSchema, with a value of its type.")
		}
	}
	if r.Condition == nil {
		return nil
	}
	language, err := newLanguage(known)
	if err == nil {
		_, err = compile(language, *r.Condition)
	}
	return err
}

func compile(language *cel.Env, condition string) (*cel.Ast, error) {
	const fix = `Write CEL that gives true or false, such as size(recipients) > 5 or input.subject.contains("refund").`
	checked, issues := language.Compile(condition)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, problem.Invalid("condition", fmt.Sprintf("is wrong at line %d, column %d: %s",
			max(first.Location.Line(), 1), max(first.Location.Column(), 0)+1, text.Excerpt(first.Message)), fix)
	}
	if !checked.OutputType().IsAssignableType(cel.BoolType) {
		return nil, problem.Invalid("condition", "gives "+checked.OutputType().String(), fix)
	}
	return checked, nil
}

// A condition is compiled when it is first needed.
type condition func() (cel.Program, error)

func newCondition(source string) condition {
	return sync.OnceValues(func() (cel.Program, error) {
		language, err := untyped()
		if err != nil {
			return nil, err
		}
		checked, err := compile(language, source)
		if err != nil {
			return nil, err
		}
		return language.Program(checked, cel.CostLimit(costLimit), cel.EvalOptions(cel.OptOptimize))
	})
}

func (c condition) holds(variables map[string]any) (bool, error) {
	program, err := c()
	if err != nil {
		return false, err
	}
	value, _, err := program.Eval(variables)
	if err != nil {
		return false, err
	}
	holds, ok := value.Value().(bool)
	if !ok {
		return false, errors.New("it gave neither true nor false")
	}
	return holds, nil
}

// Numbers are doubles, as on the wire, but for integers that a double would change.
var exactIntegers = json.WithUnmarshalers(json.UnmarshalFromFunc(func(decoder *jsontext.Decoder, into *any) error {
	if decoder.PeekKind() != '0' {
		return errors.ErrUnsupported
	}
	digits, err := decoder.ReadValue()
	if err != nil {
		return err
	}
	if whole, err := strconv.ParseInt(string(digits), 10, 64); err == nil && (whole > maxExactInteger || whole < -maxExactInteger) {
		*into = whole
		return nil
	}
	*into, err = strconv.ParseFloat(string(digits), 64)
	return err
}))

func members(object jsontext.Value) (all map[string]any, err error) {
	if object != nil {
		err = json.Unmarshal(object, &all, exactIntegers)
	}
	return all, err
}
