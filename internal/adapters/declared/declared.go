// Package declared is the adapter for any HTTP API: an operator's templates say
// what is sent, what it counts as, and how it is read back.
//
// Templates are parsed once, before any input is seen. Input only ever fills a
// placeholder, and is spelt so that it cannot leave it.
package declared

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"anlyond/internal/adapters"
	"anlyond/internal/egress"
	"anlyond/internal/problem"
	"anlyond/internal/strictjson"
)

const maxConfigBytes = 512 << 10

var methods = []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}

var configFields = []adapters.Field{
	{Name: "method", Label: "Method", Kind: adapters.Line, Hint: "GET, POST, PUT, PATCH or DELETE. POST if empty."},
	{Name: "urlTemplate", Label: "URL", Kind: adapters.Line, Hint: "Such as https://api.example.com/tickets/{{input.id}}/notes."},
	{Name: "headers", Label: "Headers", Hint: `JSON, such as {"Authorization": "Bearer {{secret:HELPDESK_KEY}}"}.`},
	{Name: "bodyTemplate", Label: "Body", Hint: `JSON, such as {"note": "{{input.text}}"}. If empty, the whole input is sent.`},
	{Name: "inputSchema", Label: "Input schema", Hint: "JSON Schema. If empty, any object will do."},
	{Name: "impact", Label: "Impact", Hint: `What limits count, such as {"dimension": "notes", "amount": "1", "bound": "exact"}.`},
	{Name: "verify", Label: "Read-back", Hint: `Such as {"url": "https://api.example.com/notes/{{response.id}}", "status": 200}.`},
}

// A config is a declaration as it is stored.
type config struct {
	request
	InputSchema jsontext.Value `json:"inputSchema"`
	Impact      *impact        `json:"impact"`
	Verify      *verification  `json:"verify"`
}

// A request is the part of a declaration that shapes what is sent.
type request struct {
	Method  string            `json:"method"`
	URL     string            `json:"urlTemplate"`
	Headers map[string]string `json:"headers"`
	Body    jsontext.Value    `json:"bodyTemplate"`
}

type operation struct {
	config
	client  *egress.Client
	profile adapters.Profile
	pin     string

	url     *urlTemplate
	headers headerTemplates
	body    *bodyTemplate // nil if there is no body
	schema  *inputSchema
	// uses is every placeholder of every template.
	uses []use
}

// New returns the adapter.
func New(client *egress.Client) adapters.Adapter {
	return adapters.Adapter{Type: adapters.Declared, Title: "HTTP action", Config: configFields,
		Configure: func(raw jsontext.Value, _ string) (adapters.Operation, error) {
			if len(raw) > maxConfigBytes {
				return nil, problem.New(problem.Validation, fmt.Sprintf("The declaration has %d bytes, and may have %d.", len(raw), maxConfigBytes), "Shorten its inputSchema.").With("field", schemaField)
			}
			o := &operation{client: client}
			if err := strictjson.Decode("", raw, &o.config); err != nil {
				return nil, err
			}
			for _, step := range []func() error{o.parseRequest, o.parseSchema, o.parseImpact, o.parseVerification, o.describeItself} {
				if err := step(); err != nil {
					return nil, err
				}
			}
			return o, nil
		},
	}
}

func (o *operation) Profile() *adapters.Profile { return &o.profile }

func (o *operation) parseRequest() (err error) {
	if o.Method = strings.ToUpper(cmp.Or(strings.TrimSpace(o.Method), http.MethodPost)); !slices.Contains(methods, o.Method) {
		return problem.Invalid("method", "is not known", problem.OneOf(methods...))
	}
	o.URL = strings.TrimSpace(o.URL)
	if o.url, err = o.parseURL("urlTemplate", o.URL); err != nil {
		return err
	}
	if o.headers, err = o.parseHeaders(); err != nil {
		return err
	}
	if o.body, err = o.parseBody(); err != nil {
		return err
	}
	spelt, err := json.Marshal(o.request, json.Deterministic(true), jsontext.ReorderRawObjects(true))
	o.pin = fmt.Sprintf("%.16x", sha256.Sum256(spelt))
	return err
}

// onlyReads reports whether the action is a GET that declares no sign of an effect.
func (o *operation) onlyReads() bool {
	return o.Method == http.MethodGet && o.Impact == nil && o.Verify == nil && !slices.ContainsFunc(o.uses, func(u use) bool { return u.source == fromKey })
}

func (o *operation) describeItself() (err error) {
	p := &o.profile
	*p = adapters.Profile{
		Method: o.Method, URL: o.URL, Host: o.url.host, InputSchema: o.InputSchema, Fields: o.schema.fields(),
		Template: adapters.Template{Headers: o.Headers, Body: o.Body}, OnlyReads: o.onlyReads(),
	}
	for _, u := range o.uses {
		switch {
		case u.source == fromSecret && !strings.HasPrefix(o.url.origin, "https:"):
			return problem.Invalid("urlTemplate", "is not https, and the request holds a secret", "Use https.")
		case u.source == fromSecret:
			p.Secrets = append(p.Secrets, adapters.Secret{Name: u.name, Placement: u.placement, Field: u.field})
		case u.source == fromKey && !u.inVerification():
			p.KeyRetention = min(cmp.Or(p.KeyRetention, u.retention), u.retention)
		}
	}
	if o.Impact != nil {
		p.Dimensions, p.Currency = []string{o.Impact.Dimension}, o.Impact.currency()
		p.Template.Impact, err = json.Marshal(o.Impact)
	}
	if o.Verify != nil && err == nil {
		p.Lookup = o.Verify.summary()
		p.Template.Verify, err = json.Marshal(o.Verify)
	}
	return err
}
