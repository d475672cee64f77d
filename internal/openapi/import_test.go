package openapi

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/stripe/stripe-mock/embedded"
	"github.com/stripe/stripe-mock/server"
	"github.com/tidwall/gjson"

	"anlyond/internal/adapters"
	"anlyond/internal/adapters/declared"
	"anlyond/internal/egress"
	"anlyond/internal/problem"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const head = `
openapi: 3.0.3
servers: [{url: 'https://{region}.example.com/v1/', variables: {region: {default: eu}}}]
components:
  schemas:
    Tree: {type: object, properties: {kids: {type: array, items: {$ref: '#/components/schemas/Tree'}}}}
    Named: {required: [id, name], properties: {id: {readOnly: true}, name: {type: string}}}
    Loop: {$ref: '#/components/schemas/Loop'}
  responses:
    Named: {content: {application/json: {schema: {$ref: '#/components/schemas/Named'}}}}
paths:
`

func readPaths(paths string) ([]*Operation, error) {
	return Read(must(json.Marshal(head+"  "+paths)), Options{})
}

func configure(client *egress.Client, operation *Operation) adapters.Operation {
	made := must(declared.New(client).Configure(must(json.Marshal(operation.Declaration, json.Deterministic(true))), ""))
	return must(made, made.(adapters.Vetter).Vet())
}

func withBody(schema string) string {
	return `/a: {post: {requestBody: {required: true, content: {application/json: {schema: ` + schema + `}}}}}`
}

func TestAnOperationSendsWhatItsDocumentDescribes(t *testing.T) {
	for _, c := range [][3]string{
		{`'/a/{a.id}/{rest}': {get: {parameters: [{name: a.id, in: path}, {name: 'page[size]', in: query}, {name: a.id, in: query}, {name: x-v, in: header}]}}`,
			`{"a_id": 1, "rest": "r", "page_size": 2, "query_a_id": 3, "x-v": "4"}`, "GET /a/1/r?page%5Bsize%5D=2&a.id=3 X-V: 4"},
		{`/a: {get: {parameters: [{name: e, in: query, schema: {type: array}}, {name: c, in: query, explode: false, schema: {type: array}}, {name: d, in: query, style: deepObject}]}}`,
			`{"e": [1, 2], "c": [1, 2], "d": {"k": 1}}`, "GET /a?e=1&e=2&c=1,2&d%5Bk%5D=1"},
		{`'/v1/{+name}:go#other': {delete: {parameters: [{name: name, in: path}, {name: Range, in: header}]}}`, `{"name": "a/b"}`, "DELETE /v1/a/b:go"},
		{withBody(`{required: [a], properties: {b: {}}}`), `{"a": 1}`, `POST /a Content-Type: application/json { "a": 1 }`},
		{`/a: {post: {requestBody: {content: {application/x-www-form-urlencoded: {schema: {additionalProperties: false}}}}}}`, `{}`, "POST /a Content-Type: application/x-www-form-urlencoded"},
		{`'/a/{id}': {put: {}}`, `{"id": 1}`, "PUT /a/1 Content-Type: application/json {}"},
		{`'/a/{name}': {patch: {requestBody: {content: {application/json: {schema: {allOf: [{$ref: '#/components/schemas/Named'}, {properties: {t: {$ref: '#/components/schemas/Tree'}}}]}}}}}}`,
			`{"name": "old", "body_name": "new", "t": {"kids": [{}]}}`, `PATCH /a/old Content-Type: application/json { "name": "new", "t": { "kids": [ {} ] } }`},
		{withBody(`{oneOf: [{type: array}, {type: array, items: {}}]}`), `{"body": [1]}`, "POST /a Content-Type: application/json [ 1 ]"},
		{withBody(`{properties: {n: {type: integer, nullable: true, example: 1}, e: {enum: [a], nullable: true}}}`), `{"n": null, "e": null}`, `POST /a Content-Type: application/json { "e": null, "n": null }`},
		{withBody(`{properties: {d: {enum: [2020-08-27]}, b: {enum: [no]}, n: {const: 12345678901234567891}}}`), `{"d": "2020-08-27", "b": "no", "n": 12345678901234567891}`,
			`POST /a Content-Type: application/json { "b": "no", "d": "2020-08-27", "n": 12345678901234567891 }`},
		{withBody(`{properties: {n: {minimum: 0, exclusiveMinimum: true}}}`), `{"n": 0}`, "input.n is not valid"},
		{withBody(`{properties: {t: {$ref: '#/components/schemas/Tree'}}}`), `{"t": {"kids": [{"kids": 1}]}}`, "input.t.kids[0].kids is not valid"},
		{withBody(`{$ref: '#/components/schemas/Named'}`), `{"name": "", "other": ""}`, "input.other is not valid"},
		{withBody(`{properties: {a: &x {type: string}, b: {<<: *x, maxLength: 1}}}`), `{"b": 1}`, "input.b is not valid"},
	} {
		imported := must(readPaths(c[0]))[0]
		if imported.Skipped != "" {
			t.Fatal(c[0], imported.Skipped)
		}
		operation, got := configure(nil, imported), ""
		if request, err := operation.Prepare(jsontext.Value(c[1])); err != nil {
			got, _, _ = strings.Cut(err.Error(), ":")
		} else {
			for _, fact := range operation.Describe(request.Input) {
				got += " " + strings.Replace(fact.Value, "https://eu.example.com/v1", "", 1)
			}
		}
		if got = strings.Join(strings.Fields(got), " "); got != c[2] {
			t.Errorf("%s\n got %s\nwant %s", c[0], got, c[2])
		}
	}
}

func TestWhatCannotBeExpressedIsSkippedOrWarnedOf(t *testing.T) {
	for paths, want := range map[string]string{
		`/a: {head: {}}`:                                                   "cannot use HEAD",
		`'/a/{{secret:KEY}}': {get: {}}`:                                   "path is not a plain one",
		`/a: {$ref: 'other.yaml#/a'}`:                                      "outside the document",
		withBody(`{$ref: 'file:///etc'}`):                                  "outside the document",
		withBody(`{$ref: '#/none'}`):                                       "does not have",
		`/a: {get: {parameters: [{$ref: '#/components/schemas/Loop'}]}}`:   "leads to itself",
		`/a: {get: {parameters: [{name: c, in: cookie, required: true}]}}`: "needs the cookie parameter",
		`/a: {get: {parameters: [{name: c, in: cookie}]}}`:                 "imported without the cookie parameter",
		`/a: {get: {servers: [{url: 'https://{{secret:KEY}}'}]}}`:          "server of its own",
		withBody(`{properties: {a: {pattern: '(?!x)'}}}`):                  "is not checked",
		`/a: {post: {requestBody: {content: {application/x-www-form-urlencoded: {schema: {properties: {l: {type: array}}}}}}}}`: `without the form field "l"`,
	} {
		if got := must(readPaths(paths))[0]; !strings.Contains(fmt.Sprint(got.Skipped, got.Warnings), want) {
			t.Errorf("%s: %+v", paths, got)
		}
	}
}

func TestAGetThatActsIsAWriteAndACredentialIsNotInput(t *testing.T) {
	const paths = `  /auth.revoke: {get: {operationId: 取消, parameters: [{name: token, in: query, description: Authentication token}, {name: access_token, in: query}, {name: key, in: query}]}}`
	got := must(Read(must(json.Marshal(head+paths)), Options{Headers: map[string]string{"Authorization": "{{secret:K}}"}}))[0]
	if !got.Writes || got.Name != "get_auth-revoke" || got.Declaration.URL != "https://eu.example.com/v1/auth.revoke?key={{input.key}}" || len(got.Warnings) != 3 {
		t.Errorf("%+v", got)
	}
}

func TestAReadBackIsProposedWhereTheDocumentHasOne(t *testing.T) {
	const body, answer = `requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Named'}}}}`, `responses: {200: {$ref: '#/components/responses/Named'}}`
	var got []string
	for _, operation := range must(readPaths(`{/a: {post: {` + body + `, ` + answer + `}}, '/a/{id}': {get: {` + answer + `}, put: {` + body + `}, delete: {}}}`)) {
		got = append(got, gjson.GetBytes(operation.ProposedVerify, "[url,status,match.#.equals]").Raw)
	}
	if want := []string{
		`["https://eu.example.com/v1/a/{{response.id}}",200,["{{response.id}}","{{input.name}}"]]`, ``,
		`["https://eu.example.com/v1/a/{{input.id}}",200,["{{input.name}}"]]`, `["https://eu.example.com/v1/a/{{input.id}}",404]`,
	}; !slices.Equal(got, want) {
		t.Error(got)
	}
}

func TestADocumentThatCannotBeReadNamesTheCause(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for source, want := range map[string]string{
		bomb: "once its aliases", "a: &a [*a]": "once its aliases", "a: 1\na: 2": "twice, or one that is not text, on line 2", "a:\n\tb: 1": "line 2",
		`{"a": 1,}`: "not valid JSON", "": "not an OpenAPI 3", "swagger: '2.0'": "Swagger",
	} {
		if _, err := Read(must(json.Marshal(source)), Options{}); !problem.Is(err, problem.Validation) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: %v", source, err)
		}
	}
}

// stripe-mock has Stripe's own document, and checks each request against it.
func TestStripesDocumentImportsAndItsActionsAreUnderstood(t *testing.T) {
	mock := must(server.NewStubServer(must(server.LoadFixtures(embedded.OpenAPIFixtures, "")), must(server.LoadSpec(embedded.OpenAPISpec, "")), false, false))
	own := httptest.NewServer(http.HandlerFunc(mock.HandleRequest))
	defer own.Close()
	client := egress.New([]egress.Route{must(egress.ParseRoute("api.stripe.com=" + own.URL))}, nil, prometheus.NewRegistry())
	call := adapters.Call{Credentials: adapters.Credentials{"K": egress.NewCredential("sk_test_123", []string{"api.stripe.com"}, []egress.Placement{egress.InHeader})}}
	inputs := map[string]string{
		"PostCustomers":           `{"email": "a+b@example.com", "metadata": {"k": "v&w"}, "address": {"city": "Köln"}, "preferred_locales": ["de", "en"]}`,
		"PostCheckoutSessions":    `{"mode": "payment", "line_items": [{"price": "price_1", "quantity": 2}]}`,
		"GetCharges":              `{"limit": 3, "created": {"gte": 1}, "expand": ["data.customer"]}`,
		"DeleteCustomersCustomer": `{"customer": "cus_1"}`, "PostRefundsRefundCancel": `{"refund": "re_1"}`,
	}
	var skipped []string
	for _, operation := range must(Read(embedded.OpenAPISpec, Options{Headers: map[string]string{"Authorization": "Bearer {{secret:K}}"}})) {
		if operation.Skipped != "" {
			skipped = append(skipped, operation.ID)
		} else if input, tried := inputs[operation.ID]; tried {
			action := configure(client, operation)
			call.Input = must(action.Prepare(jsontext.Value(input))).Input
			if answer := action.Send(t.Context(), call); answer.Outcome == adapters.Accepted {
				delete(inputs, operation.ID)
			}
		}
	}
	if len(inputs) > 0 || !slices.Equal(skipped, []string{"PostFiles"}) {
		t.Errorf("not accepted: %v; skipped: %v", inputs, skipped)
	}
}

func FuzzNoDocumentNamesASecret(f *testing.F) {
	f.Add(withBody(`{properties: {'{{secret:K}}': {default: '{{secret:K}}'}}}`))
	f.Add(`'/{{{secret:K}}}': {get: {parameters: [{name: '{{secret:K}}', in: query}, {name: '{secret:K}', in: path}]}}`)
	f.Fuzz(func(t *testing.T, paths string) {
		operations, _ := readPaths(strings.ToValidUTF8(paths, ""))
		for _, operation := range operations {
			config, _ := json.Marshal(operation.Declaration)
			if made, err := declared.New(nil).Configure(config, ""); err == nil && operation.Skipped == "" && len(made.Profile().Secrets) > 0 {
				t.Fatal(string(config))
			}
		}
	})
}
