package declared

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"anlyond/internal/adapters"
	"anlyond/internal/problem"
)

// A template may repeat a value, and a form repeats its keys, so a request can be far larger than its input.
const maxRenderedBytes = 2 << 20

var errTooLarge = problem.Invalid("input", "makes a request that is too large", fmt.Sprintf("Keep it to %d bytes.", maxRenderedBytes))

// values is what fills placeholders.
type values struct {
	// input is by member, and response by a placeholder's whole path.
	input, response map[string]gjson.Result
	// credentials is nil for a request that is only shown.
	credentials adapters.Credentials
	key, tag    string
}

// masked returns the values of a request that people read.
func masked(input []byte) *values {
	return &values{input: gjson.ParseBytes(input).Map(), key: "[idempotency key]", tag: "[tag]"}
}

// valuesOf gives the key as a UUID, the one form that every provider takes.
func valuesOf(call adapters.Call) *values {
	return &values{
		input: gjson.ParseBytes(call.Input).Map(), response: gjson.Parse(call.Memo).Map(),
		credentials: call.Credentials, key: uuid.NewSHA1(uuid.Nil, []byte(call.Key)).String(), tag: uuid.NewSHA1(uuid.Nil, []byte(call.Tag)).String(),
	}
}

// data returns the value of a placeholder of the input or the response.
func (v *values) data(p piece) gjson.Result {
	if p.source == fromResponse {
		return v.response[p.name]
	}
	member, rest, nested := strings.Cut(p.name, ".")
	switch value := v.input[member]; {
	case !nested:
		return value
	case value.Type == gjson.JSON: // gjson would look inside a string too
		return value.Get(rest)
	default:
		return gjson.Result{}
	}
}

// fill writes a template, with spell for each piece of data.
func (v *values) fill(t template, spell func(piece) (string, error)) (string, error) {
	var out strings.Builder
	for _, p := range t {
		switch {
		case p.isData():
			spelt, err := spell(p)
			if err != nil {
				return "", err
			}
			out.WriteString(spelt)
		case p.source == fromSecret && v.credentials != nil:
			out.WriteString(v.credentials[p.name].Stub())
		case p.source == fromSecret:
			out.WriteString("[secret " + p.name + "]")
		default:
			out.WriteString(map[source]string{"": p.literal, fromKey: v.key, fromTag: v.tag}[p.source])
		}
		if out.Len() > maxRenderedBytes {
			return "", errTooLarge
		}
	}
	return out.String(), nil
}

// text writes a value within text: a missing one as nothing, and an array with commas.
func (v *values) text(p piece) (string, error) {
	items, err := v.items(p)
	return strings.Join(items, ","), err
}

// items returns one for a single value, and none for a missing one.
func (v *values) items(p piece) (items []string, err error) {
	value := v.data(p)
	for _, item := range value.Array() {
		switch spelt, err := scalarText(p.String(), item); {
		case err != nil:
			return nil, err
		case value.IsArray() && p.spread != asEach && strings.Contains(spelt, ","):
			return nil, problem.Invalid(p.String(), "has an item with a comma, and the action joins its items with commas", "Give each as an item of its own.")
		default:
			items = append(items, spelt)
		}
	}
	return items, nil
}

// scalarText keeps a number's very digits.
func scalarText(field string, value gjson.Result) (string, error) {
	switch {
	case value.Type == gjson.JSON:
		return "", problem.Invalid(field, "is an object or holds one, and the action writes it as text", "Give a string, a number or a list of them.")
	// 5000000e-5 counts as 50, and many servers stop reading at the e.
	case value.Type == gjson.Number && strings.ContainsAny(value.Raw, "eE"):
		return "", problem.Invalid(field, "has an exponent, and the action writes it as text", "Write the number out.")
	case value.Type == gjson.Number:
		return value.Raw, nil
	default:
		return value.String(), nil
	}
}

// exact returns nil for a number so long or so large that arithmetic on it would take minutes.
func exact(number string) *big.Rat {
	const longest, largestExponent = 400, 400
	_, exponent, scaled := strings.Cut(strings.ToLower(number), "e")
	if power, err := strconv.Atoi(exponent); len(number) > longest || scaled && (err != nil || max(power, -power) > largestExponent) {
		return nil
	}
	value, _ := new(big.Rat).SetString(number)
	return value
}
