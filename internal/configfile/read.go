// Package configfile reads and writes anlyon.yaml. It knows the file's syntax and
// where its secrets come from; what the entries may say is the server's to judge.
package configfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"anlyond/internal/strictjson"
	"anlyond/internal/strictyaml"
)

// The bounds are the server's.
const (
	MaxBytes = 32 << 20
	maxDepth = 100
)

var sections = []string{"secrets", "actions", "limits", "policies", "subscriptions"}

// A File is a configuration as someone wrote it.
type File struct {
	// Body is its JSON, with the secrets filled in.
	Body []byte
	name string
	root *yaml.Node
}

// A Mistake is a fault in a file. Its line is 0 if that is not known.
type Mistake struct {
	File    string
	Line    int
	Message string
}

func (m *Mistake) Error() string {
	if m.Line == 0 {
		return m.File + ": " + m.Message
	}
	return fmt.Sprintf("%s:%d: %s", m.File, m.Line, m.Message)
}

// Read parses a file's text. Files that it names for secrets are found from dir. Any error is a *Mistake.
func Read(name, source, dir string) (*File, error) {
	f := &File{name: name}
	tree, err := f.parse(source)
	if err != nil {
		return nil, err
	}
	f.root = tree.Content[0]
	if err := f.refuseSlips(source); err != nil {
		return nil, err
	}
	value, mistake := strictyaml.Value(tree, MaxBytes, maxDepth)
	if mistake != nil {
		return nil, f.at(mistake.Line, "The file %s. %s", mistake.Complaint, mistake.Fix)
	}
	members, ok := value.(map[string]any)
	if !ok {
		return nil, f.at(f.root.Line, "The file has no sections. Begin one with a line such as actions:")
	}
	for _, section := range sections {
		if entries, listed := members[section]; listed && entries == nil {
			members[section] = []any{} // its entries are all commented out
		}
	}
	if err := f.fillSecrets(members, dir); err != nil {
		return nil, err
	}
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(members)
	f.Body = body.Bytes()
	return f, err
}

func (f *File) at(line int, format string, args ...any) error {
	return &Mistake{File: f.name, Line: line, Message: fmt.Sprintf(format, args...)}
}

// Blame puts a message at the line of a field, as in actions[2].holdSeconds, or of the nearest one round it that the file has.
func (f *File) Blame(field, message string) error {
	return f.at(lineOf(f.root, "", field), "%s", message)
}

func lineOf(n *yaml.Node, pointer jsontext.Pointer, field string) int {
	step := 1
	if n.Kind == yaml.MappingNode {
		step = 2
	}
	for i := 0; i < len(n.Content); i += step {
		token := strconv.Itoa(i)
		if n.Kind == yaml.MappingNode {
			token = n.Content[i].Value
		}
		inner := pointer.AppendToken(token)
		if rest, within := strings.CutPrefix(field, strictjson.Field("", inner)); within && (rest == "" || rest[0] == '.' || rest[0] == '[') {
			return cmp.Or(lineOf(n.Content[i+step-1], inner, field), n.Content[i].Line)
		}
	}
	return 0
}
