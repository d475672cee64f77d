package tests

import (
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"
)

const (
	password   = "correct horse battery"
	production = "/console/default/production"
)

// A visitor uses the console over plain HTTP, and follows no redirect. tests/browser has those that need a browser.
type visitor struct {
	t      testing.TB
	url    string
	http   *http.Client
	header http.Header
}

func (w *world) visitor() visitor {
	jar, _ := cookiejar.New(nil)
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return visitor{t: w.t, url: w.server.url, http: &http.Client{Jar: jar, Timeout: patience, CheckRedirect: stay}}
}

func (w *world) invite(email, role string, flags ...string) (link string) {
	w.t.Helper()
	return w.run(append([]string{"users", "create", email, "--role", role, "--public-url", w.server.url}, flags...)...).succeeded(w.t)
}

func (w *world) signedIn(email, role string, flags ...string) visitor {
	w.t.Helper()
	return w.accept(w.invite(email, role, flags...))
}

func (w *world) accept(link string) visitor {
	w.t.Helper()
	v := w.visitor()
	v.post(link, "password", password).shows(303)
	return v
}

func (v visitor) with(name, value string) visitor {
	v.header = http.Header{name: {value}}
	return v
}

func (v visitor) get(path string) page { return v.call("GET", path) }

func (v visitor) post(path string, pairs ...string) page { return v.call("POST", path, pairs...) }

// call takes a link, a path under /console, or one within production.
func (v visitor) call(method, path string, pairs ...string) page {
	v.t.Helper()
	form := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		form.Add(pairs[i], pairs[i+1])
	}
	if path = strings.TrimPrefix(path, v.url); !strings.HasPrefix(path, "/console") && !strings.HasPrefix(path, "/invitations") {
		path = production + path
	}
	request, _ := http.NewRequest(method, v.url+path, strings.NewReader(form.Encode()))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for name, values := range v.header {
		request.Header[name] = values
	}
	response, err := v.http.Do(request)
	if err != nil {
		v.t.Errorf("%s %s: %v", method, path, err)
		return page{t: v.t}
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return page{v.t, method + " " + path, response.StatusCode, response.Header, string(body)}
}

type page struct {
	t      testing.TB
	asked  string
	status int
	header http.Header
	body   string
}

var tags = regexp.MustCompile(`<[^>]*>`)

// words returns what the page's main part says.
func (p page) words() string {
	_, main, _ := strings.Cut(p.body, "<main")
	return strings.Join(strings.Fields(html.UnescapeString(tags.ReplaceAllString("<"+main, ""))), " ")
}

func (p page) shows(status int, fragments ...string) page {
	p.t.Helper()
	missing := p.status != status
	for _, fragment := range fragments {
		missing = missing || !strings.Contains(p.words(), fragment)
	}
	if missing {
		p.t.Errorf("%s: want %d with %q, got %d: %.700s", p.asked, status, fragments, p.status, p.words())
	}
	return p
}

func (p page) find(pattern string) string {
	p.t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(p.body)
	if match == nil {
		p.t.Fatalf("%s has no %s: %.700s", p.asked, pattern, p.words())
	}
	return html.UnescapeString(match[1])
}

func (p page) shownOnce() string { return p.find(`id="once"[^>]*>([^<]+)`) }
