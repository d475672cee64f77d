package console

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"anlyond/internal/problem"
	"anlyond/internal/text"
)

// A form is a page that asks, and then does one thing. With no fields, it asks for confirmation.
type form struct {
	Title, Intro, Submit string
	// Back is where cancelling leads, within the environment.
	Back   string
	Danger bool
	Fields []field
	// Result is the answer of a form that only asks a question.
	Result []string
}

// A field has the name that problems call it, so that they can be shown beside it.
type field struct {
	Name, Label, Hint, Value string
	Kind                     fieldKind
	Options                  []option
	Required, Fixed, Wrong   bool
}

type fieldKind string

// Any other field is one line.
const (
	area     fieldKind = "area"
	code     fieldKind = "code"
	checkbox fieldKind = "checkbox"
	password fieldKind = "password"
)

type option struct{ Value, Label string }

func options[T ~string](values ...T) (all []option) {
	for _, value := range values {
		all = append(all, option{string(value), strings.TrimSuffix(sentence(strings.ReplaceAll(string(value), "_", " ")), ".")})
	}
	return all
}

func ticked(on bool) string { return map[bool]string{true: "on"}[on] }

// ask shows a form until submit takes it. After a problem, all that was typed is still there, but for a secret.
func (v *visit) ask(f form, submit func(*answers) error) error {
	if v.posted() {
		err := submit(&answers{visit: v})
		if err == nil {
			return nil
		}
		v.complain(err)
		f.refill(v)
	}
	return v.render("form", f.Title, f)
}

func (f *form) refill(v *visit) {
	var blamed string
	if v.Problem != nil {
		blamed, _, _ = strings.Cut(fmt.Sprint(v.Problem.Details["field"]), "[")
	}
	for i := range f.Fields {
		field := &f.Fields[i]
		if field.Kind != password && !field.Fixed {
			field.Value = v.r.PostForm.Get(field.Name)
		}
		if field.Wrong = field.Name == blamed; field.Wrong {
			// People know it by its label.
			if rest, named := strings.CutPrefix(v.Problem.Cause, fmt.Sprint(v.Problem.Details["field"])); named {
				v.Problem = problem.New(v.Problem.Code, "“"+field.Label+"”"+rest, v.Problem.Fix)
			}
		}
	}
}

// answers reads a posted form, and keeps the first value that it could not read in err.
type answers struct {
	*visit
	err error
}

func (a *answers) text(name string) string { return unixLines(a.value(name)) }
func (a *answers) on(name string) bool     { return a.value(name) != "" }

// optional is nil if the field is empty.
func (a *answers) optional(name string) *string {
	if !a.on(name) {
		return nil
	}
	return new(a.text(name))
}

// words splits on commas and white space.
func (a *answers) words(name string) []string {
	return strings.FieldsFunc(a.value(name), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

func (a *answers) integer(name string) int {
	n, err := strconv.Atoi(a.value(name))
	a.check(name, err, "is not a whole number", "Use digits alone, with no comma or point.")
	return n
}

func (a *answers) span(name string) time.Duration {
	span, err := text.ParseSpan(cmp.Or(a.value(name), "0"))
	a.check(name, err, "is not a span of time", "Write it as 30s, 15m, 12h or 7d.")
	return span
}

func (a *answers) seconds(name string) *int {
	return new(int((a.span(name) + time.Second - 1) / time.Second))
}

func (a *answers) check(name string, err error, complaint, fix string) {
	if err != nil && a.err == nil {
		a.err = problem.Invalid(name, complaint, fix)
	}
}

// unixLines undoes what a browser does to every line break that it submits.
var unixLines = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace

func orEmpty(s *string) string { return *cmp.Or(s, new("")) }

// named finds the thing that the address names in a list that a service has returned.
func named[T any](v *visit, kind string, all []T, err error, id func(T) string) (*T, error) {
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(all, func(one T) bool { return id(one) == v.id() }); i >= 0 {
		return &all[i], nil
	}
	return nil, problem.Missing(kind, v.id())
}

// showOnce shows something that is not stored, and so cannot follow a redirect.
func (v *visit) showOnce(title, intro, value, back string, err error) error {
	if err != nil {
		return err
	}
	return v.render("once", title, data{"Intro": intro, "Value": value, "Back": back})
}
