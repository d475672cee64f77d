package tests

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"golang.org/x/net/html"
)

// A docsPage is the elements that have an id, and where the links lead.
type docsPage struct {
	byID  map[string]*html.Node
	links []string
}

func readDocs(t *testing.T, url string) docsPage {
	t.Helper()
	status, body, _ := strings.Cut(fetch(t, url), "\n")
	equal(t, url, status, "200 OK")
	page := docsPage{byID: map[string]*html.Node{}}
	for node := range must(html.Parse(strings.NewReader(body))).Descendants() {
		for _, attribute := range node.Attr {
			switch attribute.Key {
			case "href", "src":
				page.links = append(page.links, attribute.Val)
			case "id":
				equal(t, "another element with the id "+attribute.Val, page.byID[attribute.Val], nil)
				page.byID[attribute.Val] = node
			}
		}
	}
	return page
}

// textsOf returns the text of each element with a tag, at or below node.
func textsOf(node *html.Node, tag string) (texts []string) {
	for _, element := range append(slices.Collect(node.Descendants()), node) {
		if element.Type != html.ElementNode || element.Data != tag {
			continue
		}
		var text strings.Builder
		for part := range element.Descendants() {
			if part.Type == html.TextNode {
				text.WriteString(part.Data)
			}
		}
		texts = append(texts, text.String())
	}
	return texts
}

// showsField looks for a row with the name and all the rules that another reader of OpenAPI finds.
func (p docsPage) showsField(t *testing.T, section *html.Node, name string, schema *openapi3.Schema, required bool) {
	t.Helper()
	want := []string{schema.Pattern}
	for _, choice := range schema.Enum {
		want = append(want, fmt.Sprint(choice))
	}
	for _, bound := range []*uint64{schema.MaxLength, schema.MaxItems} {
		if bound != nil {
			want = append(want, fmt.Sprint("at most ", *bound))
		}
	}
	if schema.Max != nil {
		want = append(want, fmt.Sprintf("at most %.0f", *schema.Max))
	}
	if schema.Nullable {
		want = append(want, "may be null")
	}
	if required {
		name += " required"
	}
	if !slices.ContainsFunc(textsOf(section, "div"), func(row string) bool {
		return strings.HasPrefix(row, name+"\n") && !slices.ContainsFunc(want, func(rule string) bool { return !strings.Contains(row, rule) })
	}) {
		t.Errorf("%v lacks %q with %q", section.Attr, name, want)
	}
}

// showsSchema follows each object with a name to its own section.
func (p docsPage) showsSchema(t *testing.T, section *html.Node, prefix string, schema *openapi3.Schema) {
	t.Helper()
	for _, part := range schema.AllOf {
		p.showsSchema(t, section, prefix, part.Value)
	}
	for name, property := range schema.Properties {
		p.showsField(t, section, prefix+name, property.Value, slices.Contains(schema.Required, name))
		if items := property.Value.Items; items != nil {
			name, property = name+"[]", items
		}
		if property.Ref == "" {
			p.showsSchema(t, section, prefix+name+".", property.Value)
		} else if len(property.Value.Properties)+len(property.Value.AllOf) > 0 {
			own := p.byID["object-"+strings.TrimPrefix(property.Ref, "#/components/schemas/")]
			if own == nil {
				t.Fatalf("the page lacks %s", property.Ref)
			}
			p.showsSchema(t, own, "", property.Value)
		}
	}
}

func TestTheDocsShowTheWholeContract(t *testing.T) {
	server := emptyWorld(t, "migrated").serve()
	pages := map[string]docsPage{"/docs": readDocs(t, server.url+"/docs")}
	curls := map[*openapi3.Operation]string{}
	for path, item := range spec.Paths.Map() {
		for method, op := range item.Operations() {
			address := "/docs/" + strings.ToLower(op.Tags[0])
			if pages[address].byID == nil {
				pages[address] = readDocs(t, server.url+address)
			}
			page, section := pages[address], pages[address].byID[op.OperationID]
			if section == nil || !slices.Contains(pages["/docs"].links, address+"#"+op.OperationID) {
				t.Fatalf("%s is not on %s, or not in the index", op.OperationID, address)
			}
			scope := "Any key may call this."
			if _, needs, ok := strings.Cut(op.Description, "Needs "); ok {
				scope = "Needs " + strings.TrimSpace(strings.ReplaceAll(needs, "`", ""))
			} else if !strings.Contains(op.Description, scope) {
				t.Errorf("the contract gives %s no scope", op.OperationID)
			}
			for _, line := range []string{method + " /api/v2" + path, scope} {
				if !slices.Contains(textsOf(section, "p"), line) {
					t.Errorf("%s lacks %q", op.OperationID, line)
				}
			}
			for _, parameter := range op.Parameters {
				page.showsField(t, section, parameter.Value.Name, parameter.Value.Schema.Value, parameter.Value.Required)
			}
			if op.RequestBody != nil {
				page.showsSchema(t, section, "", op.RequestBody.Value.Content["application/json"].Schema.Value)
			}
			for status, response := range op.Responses.Map() {
				if status == "default" {
					page.showsSchema(t, page.byID["object-Failure"], "", response.Value.Content["application/json"].Schema.Value)
					continue
				}
				equal(t, op.OperationID+" shows "+status, slices.Contains(textsOf(section, "span"), status), true)
				for _, content := range response.Value.Content {
					page.showsSchema(t, section, "", content.Schema.Value)
				}
			}
			curls[op] = textsOf(section, "pre")[0]
		}
	}

	t.Run("every link leads somewhere on this server", func(t *testing.T) {
		fetched := map[string]bool{}
		for address, page := range pages {
			for _, link := range page.links {
				path, anchor, anchored := strings.Cut(link, "#")
				if path == "" {
					path = address
				}
				if anchored && pages[path].byID[anchor] == nil || !fetched[path] && !strings.HasPrefix(fetch(t, server.url+path), "200") {
					t.Errorf("%s links to %s", address, link)
				}
				fetched[path] = true
			}
		}
		equal(t, "a page that is not there", fetch(t, server.url+"/docs/nothing")[:3], "404")
	})

	t.Run("every curl line makes its operation's request", func(t *testing.T) {
		echo := newEndpoint(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			route, parameters, err := specRouter.FindRoute(r)
			if err != nil || r.Header.Get("Authorization") != "Bearer key" {
				fmt.Fprint(w, err, r.Header)
				return
			}
			fmt.Fprint(w, route.Operation.OperationID)
			if err := openapi3filter.ValidateRequest(r.Context(), &openapi3filter.RequestValidationInput{
				Request: r, PathParams: parameters, Route: route, Options: &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc},
			}); err != nil {
				fmt.Fprint(w, ": ", err)
			}
		}))
		run := func(line string, variables ...string) (string, error) {
			shell := exec.CommandContext(t.Context(), "sh", "-c", line)
			shell.Env = append([]string{"PATH=" + os.Getenv("PATH"), "ANLYON_BASE_URL=" + echo, "ANLYON_API_KEY=key"}, variables...)
			output, err := shell.CombinedOutput()
			return string(output), err
		}
		for op, line := range curls {
			equal(t, line, must(run(line, "ID=x", "REF=x", "NAME=X", "TOPIC=x", "VERSION=1")), op.OperationID)
			if op.Parameters.GetByInAndName("path", "id") == nil {
				continue
			}
			if output, err := run(line); err == nil {
				t.Errorf("with no ID, %s ran: %s", op.OperationID, output)
			}
		}
	})
}
