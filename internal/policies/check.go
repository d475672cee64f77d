package policies

import (
	"bytes"
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"github.com/go-json-experiment/json"

	"anlyond/internal/adapters"
	"anlyond/internal/problem"
)

// A shape is what the type checker knows of one object.
type shape struct {
	members map[string]*cel.Type
	// open says that it may have other members too.
	open bool
}

var fixedShapes = map[string]shape{
	"agent":       {members: map[string]*cel.Type{"id": cel.StringType, "name": cel.StringType}},
	"user":        {members: map[string]*cel.Type{"id": cel.StringType}},
	"action":      {members: map[string]*cel.Type{"name": cel.StringType}},
	"environment": {members: map[string]*cel.Type{"id": cel.StringType}},
}

func (s shape) typeOf(member string) *cel.Type {
	if s.members[member] == nil && s.open {
		return cel.DynType
	}
	return s.members[member]
}

const shapePrefix = "request."

// shapes gives CEL's type checker the shapes of variables.
type shapes struct {
	types.Provider
	known map[string]shape
}

func (s shapes) FindStructType(name string) (*types.Type, bool) {
	if strings.HasPrefix(name, shapePrefix) {
		return types.NewTypeTypeWithParam(cel.ObjectType(name)), true
	}
	return s.Provider.FindStructType(name)
}

func (s shapes) FindStructFieldType(name, field string) (*types.FieldType, bool) {
	kind := s.known[strings.TrimPrefix(name, shapePrefix)].typeOf(field)
	return &types.FieldType{Type: kind}, kind != nil
}

// A schema is as much of an action's JSON Schema as a rule is checked against.
type schema struct {
	Type                 any                `json:"type"`
	Items                *schema            `json:"items"`
	Properties           map[string]*schema `json:"properties"`
	AdditionalProperties any                `json:"additionalProperties"`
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

// CheckAgainst refuses a condition that does not compile, and matchers that no
// input of an action could meet. Without a schema, the input may be anything.
func (r *Rule) CheckAgainst(action *adapters.Profile) error {
	// A declared action's input stays as it was given. A rule for every action may meet an email.
	normalised := r.ActionName == nil || slices.ContainsFunc(action.Fields, func(f adapters.Field) bool { return f.Fold != nil })
	known, input := maps.Clone(fixedShapes), shape{members: map[string]*cel.Type{}, open: true}
	if described := (schema{}); action.InputSchema != nil && json.Unmarshal(action.InputSchema, &described) == nil {
		// A rule for every action may be meant for the members of one that does not exist yet.
		input.open = r.ActionName == nil || described.AdditionalProperties != false
		for name, member := range described.Properties {
			input.members[name] = member.celType()
		}
		known["input"], known["verbatim"] = input, input
	}
	if err := r.checkEquals(input, normalised); err != nil || r.Condition == nil {
		return err
	}
	language, err := newLanguage(known)
	if err != nil {
		return err
	}
	checked, err := compile(language, *r.Condition)
	if err != nil || r.Kind != Action {
		return err
	}
	for _, part := range ast.MatchDescendants(ast.NavigateAST(checked.NativeRep()), ast.AllMatcher()) {
		if part.AsIdent() == "tags" {
			return problem.Invalid("condition", "uses tags, which only free-standing requests have", "Set matchKind to custom.")
		}
		if literal, _ := part.AsLiteral().(types.String); normalised && unfoldedAddress(string(literal)) && !strings.Contains(*r.Condition, "verbatim") {
			return problem.Invalid("condition", "has "+problem.Quote(string(literal))+", and a condition sees an email's addresses bare and in lower case",
				"Write it so. Other actions' input keeps its case, so compare that after lowerAscii().")
		}
	}
	return nil
}

var inputMember = regexp.MustCompile(`(?:input|verbatim)\.(\w+)`)

// likeliestFirst begins with the actions whose schema mentions each member that the rule
// does. Sends wait while a rule is checked, and each action that is tried costs a compilation.
func (r *Rule) likeliestFirst(operations map[string]adapters.Operation) []*adapters.Profile {
	equals, _ := members(r.Equals) // it has been checked
	var quoted [][]byte
	for name := range equals {
		quoted = append(quoted, []byte(`"`+name+`"`))
	}
	for _, mention := range inputMember.FindAllStringSubmatch(*cmp.Or(r.Condition, new("")), -1) {
		quoted = append(quoted, []byte(`"`+mention[1]+`"`))
	}
	var likely, others []*adapters.Profile
	for _, operation := range operations {
		action := operation.Profile()
		if slices.ContainsFunc(quoted, func(name []byte) bool { return !bytes.Contains(action.InputSchema, name) }) {
			others = append(others, action)
		} else {
			likely = append(likely, action)
		}
	}
	return append(likely, others...)
}

var addressLike = regexp.MustCompile(`^(?:[^<>]*<)?[\w.+-]*@[\w-]+\.[\w.-]+>?$`)

func unfoldedAddress(literal string) bool {
	return addressLike.MatchString(literal) && (literal != strings.ToLower(literal) || strings.Contains(literal, "<"))
}

func (r *Rule) checkEquals(input shape, normalised bool) error {
	equals, err := members(r.Equals)
	if err != nil {
		return problem.Invalid("conditions", "has a number that is out of range", "Write it as a string.")
	}
	for name, value := range equals {
		list, isList := value.([]any)
		dropped := normalised && !input.open && (value == "" || isList && len(list) == 0)
		if kind := input.typeOf(name); kind == nil || dropped || !kind.IsAssignableRuntimeType(types.DefaultTypeAdapter.NativeToValue(value)) {
			return problem.Invalid("conditions", "could never match on "+problem.Quote(name),
				"Use a member of the action's inputSchema, with a value of its type. To match an empty one, write the condition !has(input.name).")
		}
	}
	return nil
}
