package api

import (
	"bytes"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"anlyond/internal/problem"
	"anlyond/internal/strictjson"
	"anlyond/internal/text"
)

var wireTimes = json.WithMarshalers(json.MarshalToFunc(func(encoder *jsontext.Encoder, t time.Time) error {
	return encoder.WriteToken(jsontext.String(t.UTC().Format(text.TimeLayout)))
}))

// codec is the JSON of requests and answers.
type codec struct{}

func (codec) Unmarshal(body []byte, into any) error {
	if err := strictjson.Decode("", body, into); err != nil {
		return err
	}
	return refuseNulls(body, reflect.TypeOf(into).Elem())
}

// refuseNulls keeps a script's unset variable from passing as a safeguard left
// at its default. The generator marks the optional fields that are not nullable with omitempty.
func refuseNulls(body []byte, t reflect.Type) error {
	if !bytes.Contains(body, []byte("null")) {
		return nil
	}
	var members map[string]jsontext.Value
	if err := json.Unmarshal(body, &members); err != nil {
		return err
	}
	for field := range t.Fields() {
		if name, optional := strings.CutSuffix(field.Tag.Get("json"), ",omitempty"); optional && members[name].Kind() == 'n' {
			return problem.Invalid(name, "is null", "Give it a value, or leave it out.")
		}
	}
	return nil
}

func (codec) Marshal(v any) ([]byte, error) { return Encode(v) }

// Encode writes the JSON of an answer, as one line.
func Encode(v any) ([]byte, error) {
	encoded, err := json.Marshal(v, wireTimes)
	return append(revealInvisible(encoded), '\n'), err
}

// laidOut honours ?pretty.
func laidOut(w http.ResponseWriter, r *http.Request) http.ResponseWriter {
	if r.URL.RawQuery != "" && r.URL.Query().Has("pretty") {
		return indenting{w}
	}
	return w
}

// indenting lays an answer out for a person. Each answer comes in one write.
type indenting struct{ http.ResponseWriter }

func (w indenting) Write(answer []byte) (int, error) {
	indented, err := jsontext.AppendFormat(nil, answer, jsontext.WithIndent("  "), jsontext.PreserveRawStrings(true))
	if err != nil {
		return 0, err
	}
	_, err = w.ResponseWriter.Write(append(indented, '\n'))
	return len(answer), err
}

// revealInvisible writes invisible characters as escapes. The JSON means the
// same, and someone who reviews it in a terminal sees all that is there.
func revealInvisible(encoded []byte) []byte {
	if !bytes.ContainsFunc(encoded, text.Invisible) {
		return encoded
	}
	revealed := make([]byte, 0, len(encoded))
	for _, r := range string(encoded) {
		if !text.Invisible(r) {
			revealed = utf8.AppendRune(revealed, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			revealed = fmt.Appendf(revealed, `\u%04x`, unit)
		}
	}
	return revealed
}
