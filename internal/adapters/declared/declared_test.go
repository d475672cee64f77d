package declared

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"anlyond/internal/problem"
)

const api = "https://api.example.com"

// define takes a declaration's members, in which "~" begins a URL.
func define(members string) (*operation, error) {
	if !strings.Contains(members, "urlTemplate") {
		members = strings.TrimSuffix(`"urlTemplate": "~/x", `+members, ", ")
	}
	made, err := New(nil).Configure(jsontext.Value("{"+strings.ReplaceAll(members, `"~`, `"`+api)+"}"), "")
	if err != nil {
		return nil, err
	}
	return made.(*operation), made.(*operation).Vet()
}

func defined(t testing.TB, members string) *operation {
	t.Helper()
	o, err := define(members)
	if err != nil {
		t.Fatal(members, err)
	}
	return o
}

func blamed(err error) string {
	if known, ok := errors.AsType[*problem.Error](err); ok {
		return fmt.Sprint(known.Details["field"])
	}
	return fmt.Sprint(err)
}

const asForm = `"headers": {"content-type": "application/x-www-form-urlencoded"}`

func TestInputFillsItsPlaceholderAndNothingElse(t *testing.T) {
	for _, c := range [][3]string{
		{`"method": "get", "urlTemplate": "~/a/{{ input.a }}?q={{input.q}}&n=1"`, `{"a": "x/y?z#é @", "q": "1&admin=1 +"}`, "/a/x%2Fy%3Fz%23%C3%A9%20%40?q=1%26admin%3D1%20%2B&n=1"},
		{`"method": "DELETE", "urlTemplate": "~/f/{{input.a.b:path}}.txt"`, `{"a": {"b": "x/y z/..a"}}`, "/f/x/y%20z/..a.txt"},
		{`"method": "GET", "urlTemplate": "~?a={{input.a}}&b={{input.b}}&c={{input.c}}&d=x{{input.a}}"`, `{"b": null, "c": ""}`, "/?d=x"},
		{`"method": "GET", "urlTemplate": "~/?a={{input.a}}&b={{input.a:each}}&c={{input.c:nested}}"`, `{"a": [1.50, true], "c": {"gt": [1]}}`, "/?a=1.50,true&b=1.50&b=true&c%5Bgt%5D%5B0%5D=1"},
		{``, `{"b": 12345678901234567890123.10, "a": "\u00e9"}`, `/x {"a":"é","b":12345678901234567890123.10}`},
		{`"bodyTemplate": {"a": "{{input.gone}}", "n": "{{input.n}}", "s": "#{{input.n}} {{input.s}}{{input.gone}}", "l": ["{{input.gone}}", 1e2, "{{input.z}}"], "{{input.s}}": "{{name}}"}`,
			`{"n": 9007199254740993, "s": "\",\"x\":\"{{input.n}}", "z": null}`,
			`/x {"n":9007199254740993,"s":"#9007199254740993 \",\"x\":\"{{input.n}}","l":[1e2,null],"{{input.s}}":"{{name}}"}`},
		{`"bodyTemplate": {"a": "{{input.s.a}}"}`, `{"s": "{\"a\": 1}"}`, `/x {}`},
		{`"method": "DELETE", "bodyTemplate": "{{input.body}}"`, `{"body": [1]}`, `/x [1]`},
		{asForm + `, "bodyTemplate": {"meta[id]": "{{input.s}}", "o": "{{input.o}}"}`, `{"s": "a&b=c", "o": {"l": [1.0, {"k": true}], "z": null}}`,
			"/x meta%5Bid%5D=a%26b%3Dc&o%5Bl%5D%5B0%5D=1.0&o%5Bl%5D%5B1%5D%5Bk%5D=true"},
	} {
		o := defined(t, c[0])
		request, err := o.Prepare(jsontext.Value(c[1]))
		out, _ := o.render(request.Input, masked(request.Input))
		if got := strings.TrimSpace(strings.TrimPrefix(out.url, api) + " " + string(out.body)); err != nil || got != c[2] {
			t.Errorf("%s\n got %s, %v\nwant %s", c[0], got, err, c[2])
		}
	}
}

func TestInputThatCannotBeSentAsItIsNamesItsField(t *testing.T) {
	const inPath, asPath, counted = `"urlTemplate": "~/a/{{input.a}}/b"`, `"urlTemplate": "~/a/{{input.a:path}}"`, `"impact": {"dimension": "n", "bound": "exact", "amount": `
	const schema = `"inputSchema": {"$defs": {"n": {"type": "integer", "maximum": 9007199254740992}}, "required": ["a"], "unevaluatedProperties": false,
		"properties": {"a": {"oneOf": [{"type": "string"}, {"type": "array", "items": {"$ref": "#/$defs/n"}}]}}}`
	const filtered = `"method": "DELETE", "urlTemplate": "~/all?ids={{input.a:each}}", "inputSchema": {"required": ["a"]}`
	const recursive = `"inputSchema": {"properties": {"a": {"$ref": "#/$defs/n"}}, "$defs": {"n": {"anyOf": [
		{"type": "array", "items": {"$ref": "#/$defs/n"}}, {"type": "array", "minItems": 1, "items": {"$ref": "#/$defs/n"}}]}}}`
	cases := [][3]string{
		{inPath, `{}`, "input.a"}, {inPath, `{"a": {}}`, "input.a"}, {inPath, `{"a": "` + strings.Repeat("x", 1000) + `"}`, "input"},
		{asPath, `{"a": "/x"}`, "input.a"}, {asPath, `{"a": "x//y"}`, "input.a"},
		{`"urlTemplate": "~/.{{input.a}}x/{{input.b}}{{input.c}}"`, `{"a": "a", "b": "%2", "c": "e"}`, "input"},
		{`"headers": {"X-A": "{{input.a}}"}`, `{"a": "x\r\nHost: evil"}`, "input.a"},
		{asForm, `{"amount[]": 1}`, "input"}, {asForm + `, "bodyTemplate": {"o": "{{input.o}}"}`, `{"o": {"a][b": 1}}`, "input"},
		{asForm, `{"` + strings.Repeat("k", 1<<19) + `": [1, 2, 3, 4, 5]}`, "input"},
		{``, `{"amount": 1, "Amount": 9999}`, "input"}, {``, `{"a": [1e999999999]}`, "input.a[0]"},
		{counted + `"input.o.n"}, "bodyTemplate": {"o": "{{input.o}}"}`, `{"o": {"n": 1, "N": 99}}`, "input.o"},
		{counted + `"input.a"}`, `{"a": "5"}`, "input.a"}, {counted + `"input.a"}`, `{"a": -1}`, "input.a"}, {counted + `"input.a * 100"}`, `{"a": 0.001}`, "input.a"},
		{counted + `"input.a * 100"}`, `{"a": 1e300}`, "input.a"}, {counted + `"count(input.a)"}`, `{"a": "x,y"}`, "input.a"},
		{`"verify": {"url": "~/{{response.id}}", "status": 200, "match": [{"path": "a", "equals": "{{input.a}}"}]}`, `{}`, "input.a"},
		{inPath, `{"a": 7.0}`, "input.a"}, {inPath, `{"a": -0}`, "input.a"}, {`"urlTemplate": "~/?n={{input.a}}"`, `{"a": 5000000e-5}`, "input.a"},
		{asForm, `{"a": {"b": 5E1}}`, "input.a.b"}, {asForm, `{"a": []}`, "input.a"}, {asForm + `, "bodyTemplate": {"o": "{{input.o}}"}`, `{"o": {"p": {}}}`, "input.o.p"},
		{asForm, `{"a": "` + strings.Repeat("/", 1<<20) + `"}`, "input"}, {asForm, `{"a_b": 1, " a.b": 2}`, "input"},
		{`"urlTemplate": "~/?to={{input.a}}"`, `{"a": ["x,y"]}`, "input.a"}, {`"bodyTemplate": "{{input.b}}"`, `{"b": {"n": 1, "N": 2}}`, "input.b"},
		{`"inputSchema": {"properties": {"role": {}}}`, `{"Role": "admin"}`, "input"},
		{filtered, `{"a": []}`, "input.a"}, {filtered, `{"a": [""]}`, "input.a"}, {filtered, `{"a": ""}`, "input.a"}, {filtered, `{"a": null}`, "input.a"},
		{recursive, `{"a": ` + strings.Repeat("[", 30) + `"x"` + strings.Repeat("]", 30) + `}`, "input"},
		{schema, `{}`, "input.a"}, {schema, `{"a": "", "b": 1}`, "input.b"}, {schema, `{"a": [1, 9007199254740993]}`, "input.a"},
	}
	for _, climb := range []string{".", "..", "../x", "x/..", `..\\x`, "%2e%2E", "x%2f..", "%252e%252e", "..;x", ".. ", "", "/"} {
		cases = append(cases, [3]string{inPath, `{"a": "` + climb + `"}`, "input.a"}, [3]string{asPath, `{"a": "` + climb + `"}`, "input.a"})
	}
	for _, c := range cases {
		if _, err := defined(t, c[0]).Prepare(jsontext.Value(c[1])); blamed(err) != c[2] {
			t.Errorf("%s with %.60s: want %s blamed, got %v", c[0], c[1], c[2], err)
		}
	}
}

func TestADeclarationThatWouldMisleadIsRefused(t *testing.T) {
	local := filepath.Join(t.TempDir(), "schema.json")
	if err := os.WriteFile(local, []byte("{}"), 0o600); err != nil {
		t.Fatal(err)
	}
	for members, field := range map[string]string{
		`"urlTemplate": "https://{{input.host}}/x"`:                                       "urlTemplate",
		`"urlTemplate": "~{{input.a}}"`:                                                   "urlTemplate",
		`"urlTemplate": "~:99999/"`:                                                       "urlTemplate",
		`"urlTemplate": "https://user:pass@api.example.com/"`:                             "urlTemplate",
		`"urlTemplate": "~/a/../b"`:                                                       "urlTemplate",
		`"urlTemplate": "~/{id}"`:                                                         "urlTemplate",
		`"urlTemplate": "~/{{id}}"`:                                                       "urlTemplate",
		`"urlTemplate": "~/{{response.id}}"`:                                              "urlTemplate",
		`"urlTemplate": "~/?{{input.k}}=1"`:                                               "urlTemplate",
		`"urlTemplate": "http://api.example.com/{{secret:K}}"`:                            "urlTemplate",
		`"method": "HEAD"`:                                                                "method",
		`"method": "GET", "bodyTemplate": {}`:                                             "bodyTemplate",
		`"bodyTemplate": {"a": "{{input amount}}"}`:                                       "bodyTemplate",
		`"headers": {"host": "other"}`:                                                    "headers.host",
		`"headers": {"Accept-Encoding": "gzip"}`:                                          "headers.Accept-Encoding",
		`"headers": {"Authorization": "Bearer abc"}`:                                      "headers.Authorization",
		`"headers": {"Content-Type": "text/xml"}`:                                         "headers.Content-Type",
		`"headers": {"Idempotency-Key": "{{idempotencyKey}}"}`:                            "headers.Idempotency-Key",
		`"inputSchema": {"type": "strnig"}`:                                               "inputSchema.type",
		`"inputSchema": {"properties": {"a": {"maximun": 5}}}`:                            "inputSchema.properties.a.maximun",
		`"inputSchema": {"$ref": "file://` + local + `"}`:                                 "inputSchema",
		`"inputSchema": {"maximum": 1e999999999}`:                                         "inputSchema.maximum",
		`"inputSchema": {"additionalProperties": false}, "bodyTemplate": ["{{input.a}}"]`: "bodyTemplate",
		`"impact": {"dimension": "money", "amount": "1", "bound": "exact"}`:               "impact.unit",
		`"impact": {"dimension": "n", "amount": "input.a + 1", "bound": "exact"}`:         "impact.amount",
		`"verify": {"url": "https://other.example.com/", "status": 200}`:                  "verify.url",
		`"verify": {"url": "~/", "status": 500}`:                                          "verify.status",
		`"verify": {"url": "~/", "status": 200, "match": [{"path": "a"}]}`:                "verify.match[0].equals",
		`"verify": {"url": "~/", "status": 200, "graphql": {"query": "{a} mutation{b}"}}`: "verify.graphql.query",
	} {
		if _, err := define(members); blamed(err) != field {
			t.Errorf("%s: want %s blamed, got %v", members, field, err)
		}
	}
}

func FuzzInputStaysInItsPlace(f *testing.F) {
	o := defined(f, `"urlTemplate": "~/a/{{input.x}}/b/{{input.x:path}}?q={{input.x}}&n=1", "bodyTemplate": {"s": "<{{input.x}}>"}`)
	f.Add("a/b?c#d&e=%2F\"")
	f.Fuzz(func(t *testing.T, x string) {
		input, _ := json.Marshal(map[string]string{"x": x})
		request, err := o.Prepare(input)
		if err != nil {
			return
		}
		out, _ := o.render(request.Input, masked(request.Input))
		parsed, err := url.Parse(out.url)
		var body map[string]string
		if err != nil || parsed.Host != "api.example.com" || parsed.String() != out.url || parsed.Path != "/a/"+x+"/b/"+x || !strings.HasPrefix(path.Clean(parsed.Path), "/a/") ||
			parsed.Query().Encode() != (url.Values{"q": {x}, "n": {"1"}}).Encode() || json.Unmarshal(out.body, &body) != nil || len(body) != 1 || body["s"] != "<"+x+">" {
			t.Fatal(out.url, string(out.body))
		}
	})
}
