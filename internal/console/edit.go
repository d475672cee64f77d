package console

import (
	"bytes"
	"encoding/hex"
	"html/template"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/sergi/go-diff/diffmatchpatch"

	"anlyond/internal/adapters"
	"anlyond/internal/approvals"
	"anlyond/internal/problem"
)

// editRequest has two pages, the form and its result. Only the second can approve.
func editRequest(v *visit) error {
	before, err := v.console.Invocations.Review(v.ctx, v.caller, v.id(), nil)
	switch {
	case err != nil:
		return err
	case before.Status != approvals.Pending || before.FreeStanding():
		return v.redirect(v.Base + "/approvals/" + v.id())
	case before.Barred != nil:
		return before.Barred
	}
	fields, request := before.Profile.Fields, before.Invocation.Request
	f := form{
		Title: "Edit the request", Intro: "You will see what has changed before anything is approved.",
		Submit: "Review the changes", Back: "/approvals/" + v.id(), Fields: memberFields("input.", request, fields),
	}
	return v.ask(f, func(a *answers) error {
		if f.refill(v); a.on("again") {
			return v.render("form", f.Title, f)
		}
		input, err := a.object("input.", request, fields)
		if err != nil {
			return err
		}
		after, err := v.console.Invocations.Review(v.ctx, v.caller, v.id(), input)
		if err != nil {
			return err
		}
		if bytes.Equal(after.RequestDigest, before.RequestDigest) {
			return problem.New(problem.Validation, "Nothing has changed.", "Change something, or go back and approve it as it is.")
		}
		c := v.newCard(after)
		c.Digest, c.Changes = hex.EncodeToString(before.RequestDigest), changes(fields, request, after.Invocation.Request)
		var untouched []string
		for i, body := range c.Request.Bodies {
			if !slices.ContainsFunc(c.Changes, func(changed change) bool { return changed.Name == body.Name }) {
				untouched = append(untouched, body.Label)
			}
			c.Request.Bodies[i].Frame = "" // a frame draws only what is stored
		}
		// A reader sees only one of an email's bodies, so a correction to one alone may reach nobody.
		if !slices.ContainsFunc(c.Changes, func(changed change) bool { return changed.Kind == adapters.Text || changed.Kind == adapters.HTML }) {
			untouched = nil
		}
		if err := v.learnNames(c.actors()...); err != nil {
			return err
		}
		return v.render("edited", "Review your edit", data{"Card": c, "Input": string(after.Invocation.Request), "Typed": f.Fields, "Untouched": untouched})
	})
}

// memberFields returns the form of an object's members, each named with prefix.
func memberFields(prefix string, object jsontext.Value, fields []adapters.Field) (all []field) {
	texts := textOf(object, fields)
	for _, f := range fields {
		next := field{Name: prefix + f.Name, Label: f.Label, Hint: f.Hint, Value: texts[f.Name]}
		switch f.Kind {
		case adapters.List:
			next.Value = strings.ReplaceAll(next.Value, "\n", ", ")
		case adapters.Text:
			next.Kind = area
		case adapters.HTML:
			next.Kind = code
		case adapters.Line:
		}
		all = append(all, next)
	}
	return all
}

// object reads what memberFields asked. A member that was left alone keeps its
// very bytes, which a browser does not: it rewrites every line break.
func (a *answers) object(prefix string, original jsontext.Value, fields []adapters.Field) (jsontext.Value, error) {
	var kept map[string]jsontext.Value
	if err := json.Unmarshal(original, &kept); err != nil {
		return nil, err
	}
	all := map[string]any{}
	for name, value := range kept {
		all[name] = value
	}
	for i, shown := range memberFields(prefix, original, fields) {
		switch name, typed := fields[i].Name, unixLines(a.r.PostForm.Get(shown.Name)); {
		case typed == unixLines(shown.Value):
		case strings.TrimSpace(typed) == "":
			delete(all, name)
		case fields[i].Kind == adapters.List:
			all[name] = splitList(typed)
		default:
			all[name] = typed
		}
	}
	return json.Marshal(all, json.Deterministic(true))
}

func splitList(typed string) (items []string) {
	for item := range strings.SplitSeq(typed, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// A change is one member, whole, before and after an edit.
type change struct {
	adapters.Field
	Before, After template.HTML
}

func changes(fields []adapters.Field, from, to jsontext.Value) (all []change) {
	before, after := textOf(from, fields), textOf(to, fields)
	differ := diffmatchpatch.New()
	differ.DiffTimeout = 20 * time.Millisecond // it then marks more than it must
	for _, f := range fields {
		if before[f.Name] == after[f.Name] {
			continue
		}
		var old, now strings.Builder
		for _, part := range differ.DiffCleanupSemantic(differ.DiffMain(before[f.Name], after[f.Name], false)) {
			switch html := string(marked(part.Text)); part.Type {
			case diffmatchpatch.DiffDelete:
				old.WriteString("<del>" + html + "</del>")
			case diffmatchpatch.DiffInsert:
				now.WriteString("<ins>" + html + "</ins>")
			case diffmatchpatch.DiffEqual:
				old.WriteString(html)
				now.WriteString(html)
			}
		}
		all = append(all, change{f, template.HTML(old.String()), template.HTML(now.String())})
	}
	return all
}
