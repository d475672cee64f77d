package reference

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

var pathParameter = regexp.MustCompile(`\{\w+\}`)

// curl takes a request that is nil if the operation has no body.
func (c *contract) curl(op Operation, request *schema) string {
	command := "curl -sS"
	if op.Method != http.MethodGet {
		command += " -X " + op.Method
	}
	if slices.ContainsFunc(op.Responses, func(r Response) bool { return r.MediaType == "text/event-stream" }) {
		command += " -N"
	}
	// The shell stops at a variable that is not set. Otherwise a line that deletes one dead letter would delete them all.
	path := pathParameter.ReplaceAllStringFunc(op.Path, func(name string) string { return "${" + strings.ToUpper(strings.Trim(name, "{}")) + ":?}" })
	lines := []string{command + ` "$ANLYON_BASE_URL` + path + `"`, `-H "Authorization: Bearer $ANLYON_API_KEY"`}
	if request != nil {
		body, _ := json.Marshal(c.sample("", request), json.Deterministic(true), jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true)) // it came from YAML
		lines = append(lines, `-H "Content-Type: application/json"`, "-d '"+strings.ReplaceAll(string(body), "'", `'\''`)+"'")
	}
	return strings.Join(lines, " \\\n  ")
}

// sample is the schema's example, or else the least that shows its shape: an object's required fields, or its first.
func (c *contract) sample(name string, s *schema) (value any) {
	switch s = c.whole(s); {
	case !s.Example.IsZero() && s.Example.Decode(&value) == nil:
		return value
	case len(s.Enum) > 0:
		return s.Enum[0]
	case s.Type == "string":
		return "YOUR_" + strings.ToUpper(name)
	case s.Type == "integer" || s.Type == "number":
		return cmp.Or[any](s.Keywords["minimum"], 1)
	case s.Type == "boolean":
		return true
	case s.Type == "array":
		return []any{c.sample(name, s.Items)}
	}
	object := map[string]any{}
	for i, property := range s.Properties {
		if slices.Contains(s.Required, property.key) || len(s.Required) == 0 && i == 0 {
			object[property.key] = c.sample(property.key, property.value)
		}
	}
	return object
}
