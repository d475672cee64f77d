package configfile

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"anlyond/internal/text"
)

// WriteFile spells a whole configuration, with each section after those that it may refer to.
func WriteFile(configuration jsontext.Value) (string, error) {
	var members map[string]jsontext.Value
	if err := json.Unmarshal(configuration, &members); err != nil {
		return "", err
	}
	var file strings.Builder
	for _, name := range append([]string{"environment"}, sections...) {
		section, err := Write(fmt.Appendf(nil, "{%q:%s}", name, members[name]))
		if err != nil {
			return "", err
		}
		file.WriteString("\n" + section)
	}
	return file.String(), nil
}

// Write spells JSON as YAML that Read turns back into it, with its members in their order.
func Write(document jsontext.Value) (string, error) {
	tree, err := treeOf(jsontext.NewDecoder(bytes.NewReader(document)))
	if err != nil {
		return "", err
	}
	var written strings.Builder
	encoder := yaml.NewEncoder(&written)
	encoder.SetIndent(2)
	if err := encoder.Encode(tree); err != nil {
		return "", err
	}
	err = encoder.Close()
	// The encoder leaves some invisible characters as they are. Each is in double quotes, where an escape means the same.
	return text.Reveal(written.String(), "\n"), err
}

func treeOf(decoder *jsontext.Decoder) (*yaml.Node, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	n := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	switch token.Kind() {
	case '"':
		return stringNode(token.String()), nil
	case '{':
		n.Kind, n.Style = yaml.MappingNode, 0
	case '[':
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: token.String()}, nil
	}
	for width := 0; decoder.PeekKind() != '}' && decoder.PeekKind() != ']'; {
		child, err := treeOf(decoder)
		if err != nil {
			return nil, err
		}
		// Only a short list of plain values stays on one line.
		if width += len(child.Value) + 2; child.Kind != yaml.ScalarNode || width > 60 {
			n.Style = 0
		}
		n.Content = append(n.Content, child)
	}
	_, err = decoder.ReadToken()
	return n, err
}

var (
	// Such text means itself without quotes, once the encoder has checked it for words such as true.
	safelyPlain = regexp.MustCompile(`^[\pL/#$][^\pC]*$`)
	// Other programs may read the file by YAML 1.1.
	oldBoolean = regexp.MustCompile(`(?i)^(y|n|yes|no|on|off)$`)
)

func stringNode(value string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
	if !safelyPlain.MatchString(value) || oldBoolean.MatchString(value) || strings.ContainsFunc(value, text.Invisible) || strings.TrimSpace(value) != value {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}
