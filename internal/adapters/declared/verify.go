package declared

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"anlyond/internal/egress"
	"anlyond/internal/problem"
)

const maxChecks = 10

var (
	checkPath = regexp.MustCompile(`^[^.]+(?:\.[^.]+)*$`)
	// Lookups are repeated freely, so they must not write.
	writingQuery = regexp.MustCompile(`\b(mutation|subscription)\b\s*\w*\s*[({@#,]`)
	readingQuery = regexp.MustCompile(`^\s*(query\b|\{)`)
)

// A verification is a read that confirms a write.
type verification struct {
	URL     string   `json:"url"`
	Status  int      `json:"status"`
	Match   []check  `json:"match"`
	GraphQL *graphQL `json:"graphql,omitempty"`

	url *urlTemplate
	// data is its placeholders of the input and the response.
	data []piece
}

// A check holds if some value at its path equals another or, if it is Absent, if none does.
type check struct {
	Path   string         `json:"path"`
	Equals jsontext.Value `json:"equals"`
	Absent bool           `json:"absent,omitzero"`

	equals *bodyTemplate
}

// A graphQL makes the read a POST of a query.
type graphQL struct {
	Query     string         `json:"query"`
	Variables jsontext.Value `json:"variables,omitzero"`

	variables *bodyTemplate
}

func (o *operation) parseVerification() (err error) {
	v, before := o.Verify, len(o.uses)
	if v == nil {
		return nil
	}
	if v.url, err = o.parseURL("verify.url", strings.TrimSpace(v.URL)); err != nil {
		return err
	}
	switch {
	case v.url.origin != o.url.origin:
		return problem.Invalid("verify.url", "is not on the action's own host", "Begin it with "+o.url.origin+".")
	case v.Status < 200 || v.Status > 499 || slices.Contains([]int{401, 403, 408, 429}, v.Status):
		return problem.Invalid("verify.status", "is missing, or says nothing of a write", "Give the status that shows it was made, such as 200, or 404 after a deletion.")
	case len(v.Match) > maxChecks:
		return problem.Invalid("verify.match", fmt.Sprintf("has %d checks", len(v.Match)), fmt.Sprintf("Use at most %d.", maxChecks))
	}
	for i := range v.Match {
		if err := o.parseCheck(fmt.Sprintf("verify.match[%d].", i), &v.Match[i]); err != nil {
			return err
		}
	}
	if err := o.parseGraphQL(v.GraphQL); err != nil {
		return err
	}
	for _, u := range o.uses[before:] {
		if u.isData() {
			v.data = append(v.data, u.piece)
		}
	}
	return nil
}

func (o *operation) parseCheck(at string, c *check) (err error) {
	equals := gjson.ParseBytes(c.Equals)
	switch {
	case !checkPath.MatchString(c.Path) || len(c.Path) > 200:
		return problem.Invalid(at+"path", "is missing or not a dotted path", "Write it as data.status, items.0.id or labels.*.name.")
	case !equals.Exists() || equals.Type == gjson.JSON:
		return problem.Invalid(at+"equals", "is missing, or is an object or an array", "Give a string, a number, true, false, null or a placeholder.")
	}
	c.equals, err = o.parseJSON(place{field: at + "equals"}, equals)
	return err
}

func (o *operation) parseGraphQL(g *graphQL) (err error) {
	switch {
	case g == nil:
		return nil
	case !readingQuery.MatchString(g.Query) || writingQuery.MatchString(g.Query) || braces.MatchString(g.Query):
		return problem.Invalid("verify.graphql.query", "is not a query alone", "Give one that only reads, and put its placeholders in variables.")
	case g.Variables == nil:
		g.Variables = jsontext.Value("{}")
	case g.Variables.Kind() != '{':
		return problem.Invalid("verify.graphql.variables", "has the wrong type", "Give an object.")
	}
	g.variables, err = o.parseJSON(place{"verify.graphql.variables", egress.InBody}, gjson.ParseBytes(g.Variables))
	return err
}

// checkInput refuses input that could not be read back, while nothing has been sent.
func (v *verification) checkInput(given *values) error {
	if v == nil {
		return nil
	}
	assumed := *given
	assumed.response = map[string]gjson.Result{}
	for _, p := range v.data {
		if p.source == fromResponse {
			assumed.response[p.name] = gjson.Parse("0")
		} else if value := given.data(p); !value.Exists() || value.Type == gjson.JSON {
			return problem.Invalid(p.String(), "is missing or not a single value, and the action's read-back needs it", "Give a string, a number, true or false.")
		}
	}
	_, _, err := v.url.render(&assumed)
	return err
}

// findsLostWrites reports whether it needs nothing of an answer, and shows more than that some record exists.
func (v *verification) findsLostWrites() bool {
	return len(v.Match) > 0 && !slices.ContainsFunc(v.data, func(p piece) bool { return p.source == fromResponse })
}

func (v *verification) summary() string {
	if v.findsLostWrites() {
		return "A write is read back as the action declares, even if its answer is lost."
	}
	return "A write is read back as the action declares, once its answer has come."
}
