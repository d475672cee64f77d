package configfile

import (
	"errors"
	"fmt"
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
	complaint := parts[2]
	if strings.HasPrefix(complaint, "unknown anchor") { // it would repeat a secret that begins with a star
		complaint = "a * refers to nothing"
	}
	return f.at(line+1, "This is not YAML: %s. %s", text.Excerpt(complaint), likelyFix(lines[:line+1]))
}

var openQuote = regexp.MustCompile(`[:-] +("[^"]*|'[^']*)$`)

// likelyFix takes the lines up to the one at fault.
func likelyFix(lines []string) string {
	line, before := lines[len(lines)-1], lines[max(len(lines)-2, 0)]
	switch opened := slices.IndexFunc(lines, openQuote.MatchString); {
	case strings.HasPrefix(line, "%"):
		return "Remove this line."
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		return "Indent with spaces, and not with tabs."
	case strings.ContainsFunc(before+line, func(r rune) bool { return r > unicode.MaxASCII && unicode.IsSpace(r) }):
		return "This line or the one before has a no-break space, as copied text may. Type it again."
	case strings.HasPrefix(line, "```"):
		return "Remove the lines of backticks."
	case opened >= 0:
		return fmt.Sprintf("See that the quote on line %d is closed.", opened+1)
	default:
		return `Check its indentation, and put quotes round text that has ": " or begins with a sign such as * or {.`
	}
}
