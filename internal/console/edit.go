package console

import (
	"bytes"
	"encoding/hex"
	"html/template"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/sergi/go-diff/diffmatchpatch"
	"github.com/tidwall/gjson"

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
	case before.Status != approvals.Pending || !before.Editable():
		return v.redirect(v.Base + "/approvals/" + v.id())
	case before.Barred != nil:
		return before.Barred
	}
	fields, request := before.Fields(), before.Input()
	typed := newMemberForm("input.", request, fields)
	if before.FreeStanding() {
		typed = newMemberForm("input.", request, textFields(request))
	}
	f := form{
		Title: "Edit the request", Intro: "You will see what has changed before anything is approved.",
		Submit: "Review the changes", Back: "/approvals/" + v.id(), Fields: typed.fields(),
	}
	return v.ask(f, func(a *answers) error {
		if f.refill(v); a.on("again") {
			return v.render("form", f.Title, f)
		}
		input, err := typed.read(a)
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
		c := v.newCard(after, false)
		c.Digest, c.Changes = hex.EncodeToString(before.RequestDigest), changes(fields, request, after.Input())
		var untouched []string
		for _, body := range c.Request.Bodies {
			if !slices.ContainsFunc(c.Changes, func(changed change) bool { return changed.Name == body.Name }) {
				untouched = append(untouched, body.Label)
			}
		}
		// A reader sees only one of an email's bodies, so a correction to one alone may reach nobody.
		if !slices.ContainsFunc(c.Changes, func(changed change) bool { return changed.Kind == adapters.Text || changed.Kind == adapters.HTML }) {
			untouched = nil
		}
		if err := v.learnNames(c.actors()...); err != nil {
			return err
		}
		return v.render("edited", "Review your edit", data{"Card": c, "Input": string(after.Input()), "Typed": f.Fields, "Untouched": untouched})
	})
}

// textFields describes the strings of an input that has no schema, so that they are typed as text and not as JSON.
func textFields(input jsontext.Value) (fields []adapters.Field) {
	values := gjson.ParseBytes(input).Map()
	for _, member := range members(input, nil) {
		if value := values[member.Name]; value.Type == gjson.String {
			fields = append(fields, adapters.Field{Name: member.Name, Label: member.Label, Kind: adapters.Line})
		}
	}
	return fields
}

// A change is one member, whole, before and after an edit.
type change struct {
	adapters.Field
	Before, After template.HTML
}

func changes(fields []adapters.Field, from, to jsontext.Value) (all []change) {
	before, after, present := map[string]string{}, map[string]string{}, members(from, fields)
	for _, member := range present {
		before[member.Name] = member.Value
	}
	for _, member := range members(to, fields) {
		if _, was := before[member.Name]; !was {
			present = append(present, member)
		}
		after[member.Name] = member.Value
	}
	differ := diffmatchpatch.New()
	differ.DiffTimeout = 20 * time.Millisecond // it then marks more than it must
	for _, f := range present {
		if before[f.Name] == after[f.Name] {
			continue
		}
		var old, now strings.Builder
		parts := []diffmatchpatch.Diff{{Type: diffmatchpatch.DiffDelete, Text: before[f.Name]}, {Type: diffmatchpatch.DiffInsert, Text: after[f.Name]}}
		if f.Kind != adapters.Money { // an amount is read whole
			parts = differ.DiffCleanupSemantic(differ.DiffMain(before[f.Name], after[f.Name], false))
		}
		for _, part := range parts {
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
		all = append(all, change{f.Field, template.HTML(old.String()), template.HTML(now.String())})
	}
	return all
}
