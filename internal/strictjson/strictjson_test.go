package strictjson

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"anlyond/internal/problem"
)

// Whatever passes is an object to Go's older parser too, and one that Postgres can store.
func FuzzCheck(f *testing.F) {
	for _, seed := range []string{`{"a":[1,{"b":"\u00e9"}]}`, `{"a":"\u0000"}`, `{"a":1,"a":2}`, `{} {}`, `{"a":"\ud800"}`, `[`, ``} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, document []byte) {
		if err := Check(document); err != nil {
			if _, ok := errors.AsType[*problem.Error](err); !ok || !utf8.ValidString(err.Error()) {
				t.Fatalf("not a problem that can be shown: %q", err)
			}
			return
		}
		var members map[string]json.RawMessage
		if err := json.Unmarshal(document, &members); err != nil || members == nil || !utf8.Valid(document) {
			t.Fatalf("%q passed: %v", document, err)
		}
		for name, value := range members {
			var text string
			if _ = json.Unmarshal(value, &text); strings.ContainsRune(name+text, 0) {
				t.Fatalf("%q passed with a NUL", document)
			}
		}
	})
}
