package declared

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"anlyond/internal/adapters"
	"anlyond/internal/egress"
	"anlyond/internal/text"
)

var headerOfAWrite = regexp.MustCompile(`^(Content-Type|If-.*|X-(Http-)?Method(-Override)?)$`)

var unverifiable = adapters.Finding{Verdict: adapters.Unreadable, Explanation: "its action declares no read-back that could confirm it"}

// memoOf keeps the values of an answer that the read-back needs.
func (v *verification) memoOf(response *egress.Response) string {
	answer, kept := answerOf(response), map[string]jsontext.Value{}
	for _, p := range v.data {
		if p.source != fromResponse || answer.Type != gjson.JSON {
			continue
		}
		if value := answer.Get(p.name); value.Type != gjson.Null && value.Type != gjson.JSON && len(value.Raw) <= longestReference && text.Storable(value.Str) {
			kept[p.name] = jsontext.Value(value.Raw)
		}
	}
	memo, _ := json.Marshal(kept) // the answer was valid
	return string(memo)
}

// reference is the read-back's URL, with its secrets masked.
func (v *verification) reference(call adapters.Call) string {
	shown := valuesOf(call)
	shown.credentials = nil
	_, address, _ := v.url.render(shown) // without one, ReadBack says why
	return text.Clip(address, longestReference)
}

// Search can only make the read-back, which may show what someone else has done as well as what we have.
func (o *operation) Search(ctx context.Context, call adapters.Call, _ adapters.Span, _ string) adapters.Finding {
	if o.Verify == nil || !o.Verify.findsLostWrites() {
		return unverifiable
	}
	return o.ReadBack(ctx, call, o.Verify.reference(call))
}

// ReadBack takes a read that does not agree for one that may later: many APIs show a write only after a while.
func (o *operation) ReadBack(ctx context.Context, call adapters.Call, reference string) adapters.Finding {
	if o.Verify == nil {
		return unverifiable
	}
	v := valuesOf(call)
	if i := slices.IndexFunc(o.Verify.data, func(p piece) bool { return !v.data(p).Exists() }); i >= 0 {
		return adapters.Finding{Verdict: adapters.Unreadable, Explanation: fmt.Sprintf("its read-back needs %s, and there is no such value", o.Verify.data[i])}
	}
	request, err := o.lookupRequest(v)
	if err != nil {
		return adapters.Finding{Verdict: adapters.Unreadable, Explanation: "its read-back cannot be made from the answer (" + text.Excerpt(err.Error()) + ")"}
	}
	response, err := o.client.Do(ctx, request)
	if err != nil {
		return adapters.NotReadBack(err.Error())
	}
	if fault := o.Verify.faultIn(response, v); fault != "" {
		finding := adapters.NotReadBackFrom(response, "")
		finding.Explanation = "its read-back " + fault
		return finding
	}
	return adapters.Finding{Verdict: adapters.Agrees, Reference: reference, Explanation: "its read-back shows all that the action asks"}
}

func (o *operation) lookupRequest(v *values) (request egress.Request, err error) {
	request = egress.Request{Method: http.MethodGet, Credentials: v.credentials.All(), Label: metricsLabel}
	if _, request.URL, err = o.Verify.url.render(v); err != nil {
		return request, err
	}
	if request.Header, err = o.headers.render(v); err != nil {
		return request, err
	}
	for name, t := range o.headers {
		// These belong to the write. Under its key, a provider might repeat the write's answer.
		if headerOfAWrite.MatchString(name) || slices.ContainsFunc(t, func(p piece) bool { return p.source == fromKey }) {
			request.Header.Del(name)
		}
	}
	if g := o.Verify.GraphQL; g != nil {
		query, _ := jsontext.AppendQuote([]byte(`{"query":`), g.Query) // it was valid as it was read
		request.Method, request.Header[contentType] = http.MethodPost, []string{"application/json"}
		request.Body, err = g.variables.appendJSON(append(query, `,"variables":`...), v)
		request.Body = append(request.Body, '}')
	}
	return request, err
}

// faultIn returns what follows "its read-back", or nothing if all holds.
func (v *verification) faultIn(response *egress.Response, given *values) string {
	answer := answerOf(response)
	switch {
	case response.Status != v.Status:
		return fmt.Sprintf("answered %d and not %d", response.Status, v.Status)
	// In such an answer everything is absent.
	case answer.Type != gjson.JSON && (len(v.Match) > 0 || v.GraphQL != nil):
		return "is not a JSON object or array"
	case v.GraphQL != nil && (answer.Get("errors.0").Exists() || !answer.Get("data").IsObject()):
		return "answered with errors"
	}
	for _, c := range v.Match {
		wanted, _ := c.equals.appendJSON(nil, given) // its values are scalars, and exist
		found, reached := search(answer, strings.Split(c.Path, "."), gjson.ParseBytes(wanted))
		if found == c.Absent || !reached {
			return "does not agree at " + c.Path
		}
	}
	return ""
}

// search reports whether a value at path equals wanted. Reached is false if neither
// such a value nor a list that could hold it is there, as in an error that came with a 200.
func search(value gjson.Result, path []string, wanted gjson.Result) (found, reached bool) {
	if len(path) == 0 {
		return equal(value, wanted), value.Exists()
	}
	switch index, err := strconv.Atoi(path[0]); {
	case value.IsArray() && path[0] == "*":
		return slices.ContainsFunc(value.Array(), func(item gjson.Result) bool {
			found, _ := search(item, path[1:], wanted)
			return found
		}), true
	case value.IsArray() && err == nil:
		found, _ := search(value.Get(strconv.Itoa(index)), path[1:], wanted)
		return found, true
	case value.IsObject() && path[0] != "*":
		return search(value.Get(gjson.Escape(path[0])), path[1:], wanted)
	default:
		return false, value.Raw == "null"
	}
}

// equal is strict about types, and takes 1.0 for 1.
func equal(a, b gjson.Result) bool {
	if a.Type != gjson.Number || b.Type != gjson.Number {
		return a.Exists() && a.Type == b.Type && a.Str == b.Str
	}
	x, y := exact(a.Raw), exact(b.Raw)
	return x != nil && y != nil && x.Cmp(y) == 0
}
