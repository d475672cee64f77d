package console

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"anlyond/internal/problem"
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
	// Was is a hash of the stored value that the visitor began from.
	Was string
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
		all = append(all, option{string(value), capitalised(string(value))})
	}
	return all
}

func ticked(on bool) string {
	if on {
		return "on"
	}
	return ""
}

// ask shows a form until submit takes it. After a problem, all that was typed is still there, but for a secret.
func (v *visit) ask(f form, submit func(*answers) error) error {
	for i := range f.Fields {
		f.Fields[i].Was = hashOf(f.Fields[i].Value)
	}
	if v.posted() {
		err := f.merge(v)
		if err == nil {
			err = submit(&answers{visit: v})
		}
		if err == nil {
			return nil
		}
		v.complain(err)
		f.refill(v)
	}
	return v.render("form", f.Title, f)
}

// merge keeps a form that was open for a while from undoing what someone else has done meanwhile.
// A field that the visitor left alone takes the stored value, and one that both have changed is a problem, once.
func (f *form) merge(v *visit) (conflict error) {
	for _, field := range f.Fields {
		switch was, typed := v.r.PostForm.Get("was."+field.Name), hashOf(v.r.PostForm.Get(field.Name)); {
		case was == "" || was == field.Was || typed == field.Was:
		case typed == was:
			v.r.PostForm.Set(field.Name, field.Value)
			v.r.Form.Set(field.Name, field.Value)
		default:
			conflict = problem.New(problem.Conflict, "Someone else has changed “"+field.Label+"” to "+problem.Quote(field.Value)+" since you opened this.",
				"Send the form again to put yours in its place.").With("field", field.Name)
		}
	}
	return conflict
}

func hashOf(value string) string {
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(unixLines(value))))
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
		if field.Wrong = field.Name == blamed || field.Kind == code && strings.HasPrefix(blamed, field.Name+"."); field.Name == blamed {
			// People know it by its label.
			if rest, named := strings.CutPrefix(v.Problem.Cause, fmt.Sprint(v.Problem.Details["field"])); named {
				v.Problem = problem.New(v.Problem.Code, "“"+field.Label+"”"+rest, v.Problem.Fix)
			}
		}
	}
}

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
