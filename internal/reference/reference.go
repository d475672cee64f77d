// Package reference arranges the API's contract for people to read.
package reference

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A Reference is the whole contract.
type Reference struct {
	Introduction Prose
	Topics       []*Topic
}

// A Topic is the operations with one tag, and every object that they name.
type Topic struct {
	Name, Slug string
	Operations []Operation
	Objects    []*Object
}

// An Operation is one method on one path.
type Operation struct {
	ID, Method, Path, Summary string
	Description               Prose
	// Access says which scopes a key needs.
	Access     Prose
	Parameters []Field
	Body       *Object
	Responses  []Response
	Curl       string
}

// A Response is one status of an operation.
type Response struct {
	Status, MediaType string
	Description       Prose
	Headers           []Field
	// Body is nil unless it is an object. Where all operations share the response, only Type is set.
	Body *Object
	Type *Type
}

// The contract ends each operation's description with its scopes.
var needs = regexp.MustCompile(`Needs .+\s*$|Any key may call this\.\s*$`)

// Read takes an OpenAPI document whose references are sound.
func Read(document []byte) (*Reference, error) {
	var c contract
	if err := yaml.Unmarshal(document, &c); err != nil {
		return nil, err
	}
	r, writers := &Reference{Introduction: c.Info.Description}, map[string]*writer{}
	for _, path := range c.Paths {
		for _, method := range path.value {
			tag := method.value.Tags[0]
			if writers[tag] == nil {
				writers[tag] = &writer{&c, &Topic{Name: tag, Slug: strings.ReplaceAll(strings.ToLower(tag), " ", "-")}}
				r.Topics = append(r.Topics, writers[tag].topic)
			}
			writers[tag].add(strings.ToUpper(method.key), c.Servers[0].URL+path.key, method.value)
		}
	}
	for _, topic := range r.Topics {
		slices.SortFunc(topic.Objects, func(a, b *Object) int { return cmp.Compare(a.Name, b.Name) })
	}
	return r, nil
}

// A writer fills one topic.
type writer struct {
	*contract
	topic *Topic
}

func (w *writer) add(method, path string, op operation) {
	shown := Operation{ID: op.OperationID, Method: method, Path: path, Summary: op.Summary, Description: Prose(needs.ReplaceAllString(string(op.Description), ""))}
	shown.Access = Prose(needs.FindString(string(op.Description)))
	for _, p := range op.Parameters {
		p = resolve(w.Components.Parameters, p.Ref, p)
		shown.Parameters = append(shown.Parameters, w.parameter(p.Name, p.In, p))
	}
	var request *schema
	for _, content := range op.RequestBody.Content {
		request = content.value.Schema
		shown.Body = w.object(request)
	}
	for _, response := range op.Responses {
		shown.Responses = append(shown.Responses, w.response(response.key, response.value))
	}
	shown.Curl = w.curl(shown, request)
	w.topic.Operations = append(w.topic.Operations, shown)
}

func (w *writer) parameter(name, in string, p parameter) Field {
	field := w.field(name, p.Schema, p.Required)
	field.In, field.Description = in, cmp.Or(p.Description, field.Description)
	return field
}

func (w *writer) response(status string, own body) Response {
	response := resolve(w.Components.Responses, own.Ref, own)
	shown := Response{Status: strings.Replace(status, "default", "Any other", 1), Description: response.Description}
	for _, header := range response.Headers {
		shown.Headers = append(shown.Headers, w.parameter(header.key, "header", resolve(w.Components.Headers, header.value.Ref, header.value)))
	}
	for _, content := range response.Content {
		if shown.MediaType = content.key; own.Ref == "" && w.whole(content.value.Schema).Type == "object" {
			shown.Body = w.object(content.value.Schema)
		} else {
			shown.Type = new(w.typeOf(content.value.Schema))
		}
	}
	return shown
}

// Prose is the contract's Markdown, which has only paragraphs and `code`.
type Prose string

// A Run is a stretch of a paragraph.
type Run struct {
	Text string
	Code bool
}

// Paragraphs splits it.
func (p Prose) Paragraphs() (all [][]Run) {
	for paragraph := range strings.SplitSeq(strings.TrimSpace(string(p)), "\n\n") {
		var runs []Run
		for i, text := range strings.Split(paragraph, "`") {
			runs = append(runs, Run{text, i%2 == 1})
		}
		if paragraph != "" {
			all = append(all, runs)
		}
	}
	return all
}
