package configfile

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"anlyond/internal/text"
)

// What YAML counts as the end of a line.
var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u0085", "\n", "\u2028", "\n", "\u2029", "\n")

var parserMessage = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)

func (f *File) parse(source string) (*yaml.Node, error) {
	var trees []*yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(source)); ; {
		tree := new(yaml.Node)
		switch err := decoder.Decode(tree); {
		case errors.Is(err, io.EOF) && trees == nil:
			return nil, f.at(0, "The file is empty. `anlyond export` writes one to begin from.")
		case errors.Is(err, io.EOF):
			return trees[0], nil
		case err != nil:
			return nil, f.syntaxMistake(source, err)
		case tree.Content[0].ShortTag() == "!!null":
		case trees != nil:
			return nil, f.at(tree.Line, "A second document begins here. Remove the ---, and give each section once.")
		default:
			trees = append(trees, tree)
		}
	}
}

// syntaxMistake finds the line itself, since the parser names the one where the enclosing block began, or none.
func (f *File) syntaxMistake(source string, err error) error {
	lines, parts := strings.SplitAfter(lineBreaks.Replace(source), "\n"), parserMessage.FindStringSubmatch(err.Error())
	if i := slices.IndexFunc(lines, func(line string) bool { return !text.Storable(line) }); i >= 0 {
		return f.at(i+1, "This is not UTF-8 text. Save the file as UTF-8.")
	}
	if parts == nil {
		return f.at(0, "%v", err)
	}
	// The first line with which the file's start fails in the same way.
	from, _ := strconv.Atoi(parts[1])
	from = min(max(from-1, 0), len(lines)-1)
	line := from + sort.Search(len(lines)-from-1, func(i int) bool {
		failure := yaml.Unmarshal([]byte(strings.Join(lines[:from+i+1], "")), new(yaml.Node))
		return failure != nil && failure.Error() == err.Error()
	})
	return f.at(line+1, "This is not YAML: %s. %s", text.Excerpt(parts[2]), likelyFix(lines[line], lines[max(line-1, 0)]))
}

func likelyFix(line, before string) string {
	switch {
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		return "Indent with spaces, and not with tabs."
	case strings.ContainsFunc(before+line, func(r rune) bool { return r > unicode.MaxASCII && unicode.IsSpace(r) }):
		return "This line or the one before has a no-break space, as copied text may. Type it again."
	case strings.HasPrefix(line, "```"):
		return "Remove the lines of backticks."
	default:
		return `Check its indentation, and put quotes round text that has ": " or begins with a sign such as * or {.`
	}
}

// refuseSlips refuses what YAML reads without complaint, and as something other than what was meant.
func (f *File) refuseSlips(n *yaml.Node, lines []string) error {
	const quote = "Put straight quotes round it."
	plain := n.Kind == yaml.ScalarNode && n.Style == 0
	switch {
	case n.Style&yaml.TaggedStyle != 0 || n.Kind == yaml.ScalarNode && beginsWith(lines, n, '!'):
		return f.at(n.Line, "This text begins with !, which YAML takes for a tag and drops. %s", quote)
	case plain && curlyQuoted.MatchString(n.Value):
		return f.at(n.Line, "This text is in curly quotes, which would become part of it. %s", quote)
	case plain && strings.TrimSpace(n.Value) != n.Value:
		return f.at(n.Line, "This line has a space that is not a plain one, such as a no-break space. Type it again.")
	}
	for i, child := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 0 && child.Kind == yaml.MappingNode {
			return f.at(child.Line, "This text begins with {{, which YAML takes for an object. %s", quote)
		}
		if err := f.refuseSlips(child, lines); err != nil {
			return err
		}
	}
	return nil
}

var curlyQuoted = regexp.MustCompile(`^[“„‘][^“”‘]*[”“’]$`)

// beginsWith looks at the source, since the tree keeps no trace of a lone "!".
func beginsWith(lines []string, n *yaml.Node, sign rune) bool {
	if n.Line > len(lines) || !strings.ContainsRune(lines[n.Line-1], sign) {
		return false
	}
	column := 0
	for _, r := range lines[n.Line-1] {
		if column++; column == n.Column {
			return r == sign
		}
	}
	return false
}
