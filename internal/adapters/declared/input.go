package declared

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"anlyond/internal/egress"
	"anlyond/internal/problem"
	"anlyond/internal/strictjson"
)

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

// checkMeaning refuses input that a provider could read otherwise than the schema, the limits and the policies did.
func (o *operation) checkMeaning(input []byte, v *values) error {
	if o.body != nil && o.body.wholeInput && o.headers.isForm() {
		if err := checkFitsForm("input", gjson.ParseBytes(input)); err != nil {
			return err
		}
	}
	for _, u := range o.uses {
		if u.source == fromInput && u.placement != "" && !u.inVerification() {
			if err := o.checkUse(u, v.data(u.piece)); err != nil {
				return err
			}
		}
	}
	return o.checkKeys(v)
}

func (o *operation) checkUse(u use, value gjson.Result) error {
	// A filter that vanished would turn a call on some things into a call on all of them.
	if u.placement != egress.InBody && o.schema.required[u.name] && vanishes(value) {
		return problem.Invalid(u.String(), "is required, and is empty, so the request would go without it", "Give it a value.")
	}
	if u.spread == asNested || u.placement == egress.InBody && o.headers.isForm() {
		return checkFitsForm(u.String(), value)
	}
	return nil
}

func vanishes(value gjson.Result) bool {
	vanished := value.Type == gjson.Null || value.Type == gjson.JSON || value.Type == gjson.String && strings.TrimSpace(value.Str) == ""
	if value.Type == gjson.JSON {
		value.ForEach(func(_, member gjson.Result) bool {
			vanished = vanishes(member)
			return vanished
		})
	}
	return vanished
}

func checkFitsForm(field string, value gjson.Result) (err error) {
	if value.Type != gjson.JSON {
		_, err = scalarText(field, value)
		return err
	}
	if len(value.Raw) == len("[]") && field != "input" {
		return problem.Invalid(field, "is an empty list or object, which a form cannot write", `Leave it out or, if the provider clears a value so, give "".`)
	}
	value.ForEach(func(name, member gjson.Result) bool {
		if member.Type == gjson.JSON || member.Type == gjson.Number {
			err = checkFitsForm(field+"."+name.String(), member)
		}
		return err == nil
	})
	return err
}

// checkKeys refuses "Amount" beside or in place of "amount", where an agent's own keys reach the provider. Many
// servers ignore the case of a key, and would take a value that nothing here has seen.
func (o *operation) checkKeys(v *values) (err error) {
	if o.body == nil {
		return nil
	}
	var counted []string
	if o.Impact != nil {
		counted = strings.Split(o.Impact.member.name, ".")
	}
	if only, whole := o.body.text.only(); whole {
		err = checkTwins(only.String(), v.data(only).Map(), nil)
	} else if o.body.wholeInput {
		err = checkTwins("input", v.input, slices.Concat(o.schema.members, counted[:min(1, len(counted))]))
	}
	for depth := 1; depth < len(counted); depth++ {
		parent := piece{source: fromInput, name: strings.Join(counted[:depth], ".")}
		err = cmp.Or(err, checkTwins(parent.String(), v.data(parent).Map(), counted[depth:depth+1]))
	}
	return err
}

// PHP also reads a dot or a space in a form's key as an underscore.
var likePHP = strings.NewReplacer(".", "_", " ", "_")

func checkTwins(field string, members map[string]gjson.Result, known []string) error {
	fold := func(key string) string {
		return likePHP.Replace(strings.ToLower(strings.ToUpper(strings.TrimSpace(key))))
	}
	meant, isKnown := map[string]string{}, map[string]bool{}
	for _, name := range known {
		meant[fold(name)], isKnown[name] = name, true
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if twin, ok := meant[fold(name)]; ok && !isKnown[name] {
			return problem.Invalid(field, "has the key "+problem.Quote(name)+", which a provider might take for "+problem.Quote(twin), "Give that member once, and spell it so.")
		}
		meant[fold(name)] = name
	}
	return nil
}
