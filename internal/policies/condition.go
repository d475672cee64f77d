package policies

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/ext"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"anlyond/internal/problem"
	"anlyond/internal/text"
)

// Conditions may run under their environment's lock, so they are bounded. Cost
// comes first, since it gives the same verdict on a busy machine.
const (
	// This allows a regular expression over the largest email.
	conditionCost = 500_000
	requestCost   = 10 * conditionCost
	requestTime   = time.Second
)

const maxExactInteger = 1 << 53

// newLanguage declares what a condition can see. It types the variables whose shape is known, and so catches a misspelt member.
func newLanguage(known map[string]shape) (*cel.Env, error) {
	registry, err := types.NewRegistry()
	if err != nil {
		return nil, err
	}
	options := []cel.EnvOption{
		cel.CustomTypeProvider(shapes{registry, known}), cel.CrossTypeNumericComparisons(true), cel.ASTValidators(cel.ValidateRegexLiterals()), ext.Strings(),
		cel.Variable("kind", cel.StringType), cel.Variable("tags", cel.ListType(cel.StringType)),
		cel.Variable("recipients", cel.ListType(cel.StringType)), cel.Variable("impact", cel.MapType(cel.StringType, cel.IntType)),
	}
	for _, name := range append(slices.Collect(maps.Keys(fixedShapes)), "input", "verbatim") {
		kind := cel.MapType(cel.StringType, cel.DynType)
		if _, typed := known[name]; typed {
			kind = cel.ObjectType(shapePrefix + name)
		}
		options = append(options, cel.Variable(name, kind))
	}
	return cel.NewEnv(options...)
}

// untyped runs conditions, since the values are plain maps.
var untyped = sync.OnceValues(func() (*cel.Env, error) { return newLanguage(nil) })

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
		return language.Program(checked, cel.CostLimit(conditionCost), cel.CostTracking(searchCost{}),
			cel.InterruptCheckFrequency(1), cel.EvalOptions(cel.OptOptimize))
	})
}

// searchCost charges "in" by the list's length, which CEL does only where it knows the type beforehand.
type searchCost struct{}

func (searchCost) CallCost(function, _ string, args []ref.Val, _ ref.Val) *uint64 {
	if function == operators.In {
		if list, ok := args[1].(traits.Lister); ok {
			return new(uint64(list.Size().(types.Int)))
		}
	}
	return nil
}

func (c condition) holds(f *facts) (bool, error) {
	program, err := c()
	if err != nil {
		return false, err
	}
	if f.spent > requestCost || f.took > requestTime {
		return false, errors.New("the conditions before it cost too much")
	}
	ctx, cancel := context.WithTimeout(context.Background(), requestTime-f.took)
	defer cancel()
	began := time.Now()
	value, details, err := program.ContextEval(ctx, f.variables)
	if f.took += time.Since(began); details.ActualCost() != nil {
		f.spent += *details.ActualCost()
	}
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
