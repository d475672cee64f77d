package egress

import (
	"bytes"
	"encoding/base64"
	"html"
	"net/http"
	"net/url"
	"slices"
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

// disguiser returns what hides the ways in which a provider may echo value.
func disguiser(value string) func(string) string {
	spellings := []string{value, base64.RawStdEncoding.EncodeToString([]byte(value)), html.EscapeString(value), url.QueryEscape(value), url.PathEscape(value), inPath(value)}
	// An echo of a JSON body is JSON within JSON.
	spellings = append(spellings, inJSON(value), inJSON(inJSON(value)))
	// Within a longer text, such as a whole header, its base64 depends on where it begins.
	for skip := 0; skip < 3 && len(value) >= 12; skip++ {
		whole := []byte(value[skip:][:(len(value)-skip)/3*3])
		spellings = append(spellings, base64.StdEncoding.EncodeToString(whole), base64.URLEncoding.EncodeToString(whole))
	}
	slices.SortFunc(spellings, func(a, b string) int { return strings.Compare(b, a) }) // each before its own beginning
	spellings = slices.Compact(spellings)
	return func(foreign string) string {
		for _, spelling := range spellings {
			foreign = strings.ReplaceAll(foreign, spelling, "[redacted]")
		}
		return foreign
	}
}

// redact hides the secret where a provider echoes it, plain or encoded.
func (c *Credential) redact(foreign string) string {
	redacted := c.disguise(foreign)
	if !strings.Contains(redacted, `\u`) && !strings.Contains(redacted, `\/`) {
		return redacted
	}
	// JSON can escape any character, so look again at its plainest spelling.
	plain, err := jsontext.AppendFormat(nil, redacted, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if hidden := c.disguise(string(plain)); err == nil && hidden != string(plain) {
		return hidden
	}
	return redacted
}
