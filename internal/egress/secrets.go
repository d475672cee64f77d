package egress

import (
	"bytes"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// FormType is the media type of a form.
const FormType = "application/x-www-form-urlencoded"

// IsForm reports whether a Content-Type is that of a form.
func IsForm(contentType string) bool {
	return strings.HasPrefix(strings.ToLower(strings.TrimSpace(contentType)), FormType)
}

// reveal puts the secret in the place of its stub, wherever it may stand, spelt as each place needs.
func (c *Credential) reveal(call *Request) {
	if c.MayStand(InURL) {
		path, query, hasQuery := strings.Cut(call.URL, "?")
		if call.URL = strings.ReplaceAll(path, c.stub, inPath(c.value())); hasQuery {
			call.URL += "?" + strings.ReplaceAll(query, c.stub, url.QueryEscape(c.value()))
		}
	}
	if c.MayStand(InBody) {
		spell := inJSON
		if IsForm(call.Header.Get("Content-Type")) {
			spell = url.QueryEscape
		}
		call.Body = bytes.ReplaceAll(call.Body, []byte(c.stub), []byte(spell(c.value())))
	}
	if c.MayStand(InHeader) {
		c.revealInHeader(call.Header)
	}
}

func (c *Credential) revealInHeader(header http.Header) {
	for _, values := range header {
		for i, value := range values {
			values[i] = strings.ReplaceAll(value, c.stub, c.value())
		}
	}
}

// inPath keeps slashes, since some providers' secret is a whole path.
func inPath(value string) string { return (&url.URL{Path: value}).EscapedPath() }

func inJSON(value string) string {
	quoted, _ := jsontext.AppendQuote(nil, value) // invalid UTF-8 is still quoted
	return string(quoted[1 : len(quoted)-1])
}
