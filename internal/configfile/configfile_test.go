package configfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"anlyond/internal/text"
)

const sample = `secrets:
  - name: KEY
    value: {file: key.txt}
actions:
  - name: café
    description: |
      Two
      lines
    bodyTemplate: {id: 12345678901234567890123, day: 2027-01-31, zip: 01234, big: 1_000_000, half: .5, country: no}
limits:
#  - name: commented out
`

const sampleJSON = `{"actions":[{"bodyTemplate":{"big":1000000,"country":"no","day":"2027-01-31","half":0.5,"id":12345678901234567890123,"zip":"01234"},` +
	`"description":"Two\nlines\n","name":"café"}],"limits":[],"secrets":[{"name":"KEY","value":"re_secret"}]}` + "\n"

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	crlf := func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }
	for name, save := range map[string]func(string) string{
		"clean":   func(s string) string { return s },
		"Notepad": func(s string) string { return "\uFEFF" + crlf(s) },
		"PowerShell": func(s string) string {
			encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf(s))
			return encoded
		},
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "key.txt"), []byte(save("re_secret\n")), 0o600); err != nil {
			t.Fatal(err)
		}
		for _, typed := range []string{sample, "---\n" + sample + "---\n", strings.TrimSpace(sample)} {
			source, _ := text.Read("f", strings.NewReader(save(typed)), MaxBytes)
			if file, err := Read("f", source, dir); err != nil || string(file.Body) != sampleJSON {
				t.Errorf("%s: %+v, %v", name, file, err)
			}
		}
	}
}

func TestAMistakeNamesItsLineAndCause(t *testing.T) {
	t.Setenv("EMPTY", "")
	const start = "actions:\n  - name: a\n    description: b\n"
	for typed, want := range map[string]string{
		"# nothing":                 "f: The file is empty",
		"- name: a":                 "f:1: The file has no sections",
		"```yaml\n" + start:         "f:1: *backticks",
		start + "\tenabled: true\n": "f:4: *tabs",
		start + "   enabled: true\n  - name: c\n":         "f:4: *indentation",
		start + "    a: b: c\n  - name: c\n":              "f:4: *quotes",
		start + "    eventTypes: [*]\n":                   "f:4: *quotes",
		start + "    a: *nowhere\n    b: c\n":             "f:4: *quotes",
		start + "    a: caf\xe9\n    b: c\n":              "f:4: *UTF-8",
		start + "    a:\u00a0b\n    c: d\n":               "*no-break space",
		"actions:\n\u00a0\u00a0name: a\n":                 "f:2: *no-break space",
		start + "    name: b\n":                           `f:4: *"name" twice`,
		start + "actions: []\n":                           `f:4: *"actions" twice`,
		start + "---\nlimits: []\n":                       "f:4: A second document",
		start + "    body: {{input.text}}\n":              "f:4: *{{",
		start + "    condition: !has(input.cc)\n":         "f:4: *begins with !",
		start + "    condition: ! has(input.cc)\n":        "f:4: *begins with !",
		start + "    conditions: {status: “paid”}\n":      "f:4: *curly quotes",
		"secrets:\n  - name: A\n    value: re_literal\n":  "f:3: value must not stand in this file",
		"secrets:\n  - name: A\n    value:\n":             "f:3: *no value",
		start + "    channel: #general\n":                 "f:4: *no value",
		start + "    body: {text: Hello, world}\n":        "f:4: *no value",
		start + "    text: Adds ticket #1 notes\n":        "f:4: *from its # on",
		start + "    text: &foo bar\n":                    "f:4: *begins with &",
		start + "    <<: safe\n":                          "f:2: *<<: ",
		start + "    a: \"open\n    b: c\n    d: \"e\"\n": "*quote on line 4",
		"%YAML 1.2\n---\n" + start:                        "f:1: *Remove this line",
		"secrets:\n  - value: *re_literal\n":              "f:2: *refers to nothing",
		"secrets:\n  - value: {file: re_literal}\n":       "f:2: value cannot be read: no such file",
		"secrets:\n  - value: {env: EMPTY}\n":             "f:2: *EMPTY, which is not set",
		"secrets:\n  - value: {env: re_literal}\n":        "f:2: *not set",
		"subscriptions:\n  - secret: {file: gone}\n":      "f:2: secret cannot be read",
		"a: &a [x, x, x, x, x, x, x, x]\n" + bomb():       "*too large",
	} {
		_, err := Read("f", typed, t.TempDir())
		begins, has, _ := strings.Cut(want, "*")
		if err == nil || !strings.HasPrefix(err.Error(), begins) || !strings.Contains(err.Error(), has) || strings.Contains(err.Error(), "re_literal") {
			t.Errorf("%q: got %v, want %s", typed, err, want)
		}
	}
}

func bomb() (yaml string) {
	for name := 'b'; name < 'z'; name++ {
		yaml += string(name) + ": &" + string(name) + " [" + strings.Repeat("*"+string(name-1)+", ", 8) + "]\n"
	}
	return yaml
}

func TestBlameFindsTheNearestLine(t *testing.T) {
	file, err := Read("f", "actions:\n  - name: a\n  - name: b\n    names: c\n    headers:\n      X.Y: z\n    list:\n      - p\n      - q\n", "")
	if err != nil {
		t.Fatal(err)
	}
	for field, want := range map[string]string{
		"actions": "f:1", "actions[0]": "f:2", "actions[1].names": "f:4", "actions[1].headers.X.Y": "f:6", "actions[1].list[1]": "f:9", "actions[1].absent": "f:3", "body": "f",
	} {
		if got := file.Blame(field, "!").Error(); got != want+": !" {
			t.Errorf("%s: %s", field, got)
		}
	}
}

func TestWhatIsWrittenReadsBackTheSame(t *testing.T) {
	tricky := rapid.SampledFrom([]string{
		"", " ", "true", "no", "null", "~", "1", "01", "1e3", "1_000", "0x1f", "2027-01-31", "<<", "{{input.a}}", "!x", "! x", "“a”", "a: b", "a #b", "#a", "a\n", "a\r\nb",
		"a\u00a0", "a\u202eb", "a\u2028b", "a\u0085b", "\ufeffa", "👨‍💻", "a\\u202e", "*", "-", "?", strings.Repeat("long ", 40),
	})
	words := rapid.OneOf(tricky, rapid.String().Filter(text.Storable))
	var values *rapid.Generator[any]
	values = rapid.Deferred(func() *rapid.Generator[any] {
		return rapid.OneOf(words.AsAny(), words.AsAny(), rapid.SliceOfN(values, 0, 2).AsAny(), rapid.MapOfN(words, values, 0, 2).AsAny(),
			rapid.SampledFrom([]jsontext.Value{[]byte("null"), []byte("true"), []byte("-0"), []byte("1.50"), []byte("1E5"), []byte("1e400"), []byte("123456789012345678901234567890")}).AsAny())
	})
	rapid.Check(t, func(t *rapid.T) {
		document, _ := json.Marshal(map[string]any{"a": values.Draw(t, "value")}, json.Deterministic(true))
		written, err := Write(document)
		if err != nil || text.Reveal(written, "\n") != written {
			t.Fatal(written, err)
		}
		file, err := Read("f", written, "")
		if err != nil {
			t.Fatal(written, err)
		}
		if read, _ := jsontext.AppendFormat(nil, file.Body); string(read) != string(document) {
			t.Fatalf("%s came back as %s, from\n%s", document, read, written)
		}
	})
}
