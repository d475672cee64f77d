package tests

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/tidwall/gjson"
)

type object = map[string]any

// raw is a body that is sent as it is written.
type raw string

var httpClient = &http.Client{Timeout: patience, Transport: &http.Transport{MaxIdleConnsPerHost: 10_000}}

// A client calls one server with one key.
type client struct {
	t        testing.TB
	url, key string
	header   http.Header
}

func (c client) with(name, value string) client {
	c.header = http.Header{name: {value}}
	return c
}

func (c client) at(p *process) client {
	c.url = p.url
	return c
}

func (c client) in(t testing.TB) client {
	c.t = t
	return c
}

func (c client) get(path string) answer {
	c.t.Helper()
	return c.call(http.MethodGet, path, nil)
}

func (c client) post(path string, body any) answer {
	c.t.Helper()
	return c.call(http.MethodPost, path, body)
}

func (c client) call(method, path string, body any) answer {
	c.t.Helper()
	a, err := c.try(context.Background(), method, path, body)
	if err != nil {
		c.t.Errorf("%s %s: %v", method, path, err)
	}
	return a
}

// try is call for a request that may get no answer.
func (c client) try(ctx context.Context, method, path string, body any) (answer, error) {
	c.t.Helper()
	var encoded []byte
	if text, ok := body.(raw); ok {
		encoded = []byte(text)
	} else if body != nil {
		encoded, _ = json.Marshal(body)
	}
	request, err := http.NewRequestWithContext(ctx, method, c.url+"/api/v2"+path, bytes.NewReader(encoded))
	if err != nil {
		return answer{t: c.t}, err
	}
	for name, values := range c.header {
		request.Header[name] = values
	}
	request.Header.Set("Authorization", "Bearer "+c.key)
	response, err := httpClient.Do(request)
	if err != nil {
		return answer{t: c.t}, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	a := answer{t: c.t, status: response.StatusCode, header: response.Header, body: string(text)}
	if broken := a.checkContract(request); broken != nil {
		c.t.Errorf("%s %s breaks the contract: %v", method, path, broken)
	}
	return a, err
}

// An answer is read by gjson paths.
type answer struct {
	t      testing.TB
	status int
	header http.Header
	body   string
}

func (a answer) checkContract(request *http.Request) error {
	route, params, err := specRouter.FindRoute(request)
	if err != nil {
		if a.status == http.StatusNotFound || a.problem("code") == "RESERVED_TOPIC" || strings.HasSuffix(request.URL.Path, "/") {
			return nil
		}
		return err
	}
	if a.status < 300 && route.Operation.Responses.Status(a.status) == nil {
		return fmt.Errorf("status %d is not listed", a.status)
	}
	return openapi3filter.ValidateResponse(context.Background(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, PathParams: params, Route: route},
		Status:                 a.status, Header: a.header, Body: io.NopCloser(strings.NewReader(a.body)),
	})
}

// text returns the value at a path under data.
func (a answer) text(path string) string { return gjson.Get(a.body, "data."+path).String() }

// is checks the status, and then pairs of a path under data and its value.
func (a answer) is(status int, pairs ...any) answer {
	a.t.Helper()
	if a.status != status {
		a.t.Errorf("status %d, want %d: %.600s", a.status, status, a.body)
		return a
	}
	for i := 0; i < len(pairs); i += 2 {
		got := gjson.Get(a.body, "data."+pairs[i].(string))
		want, _ := json.Marshal(pairs[i+1])
		if have, _ := json.Marshal(got.Value()); !got.Exists() || !bytes.Equal(have, want) {
			a.t.Errorf("%s is %.300s, want %.300s", pairs[i], got.Raw, want)
		}
	}
	return a
}

func (a answer) says(path, fragment string) answer {
	a.t.Helper()
	if !strings.Contains(a.text(path), fragment) {
		a.t.Errorf("%s is %q, want it to contain %q", path, a.text(path), fragment)
	}
	return a
}

func (a answer) fails(status int, code string) answer {
	a.t.Helper()
	if a.status != status || a.problem("code") != code || a.problem("fix.summary") == "" {
		a.t.Errorf("want %d %s with a fix, got %d: %.600s", status, code, a.status, a.body)
	}
	return a
}

// blames checks for a 400 whose message and details both name the field.
func (a answer) blames(field string) answer {
	a.t.Helper()
	a.fails(http.StatusBadRequest, "VALIDATION_ERROR")
	if a.problem("details.field") != field || !strings.Contains(a.problem("message"), field) {
		a.t.Errorf("want %s blamed, got %.600s", field, a.body)
	}
	return a
}

func (a answer) problem(path string) string { return gjson.Get(a.body, "error."+path).String() }

func (a answer) total() int { return int(gjson.Get(a.body, "pagination.total").Int()) }

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// fetch gets a page outside the API, and returns its status line and body.
func fetch(t testing.TB, address string) string {
	t.Helper()
	response, err := httpClient.Get(address)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return response.Status + "\n" + string(body)
}
