package configfile

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	curlyQuoted  = regexp.MustCompile(`^[“„‘][^“”‘]*[”“’]$`)
	tightComment = regexp.MustCompile(`^#[^\s#]`)
)

type position struct{ line, column int }

// refuseSlips refuses what YAML reads without complaint, and as something other than what was meant.
func (f *File) refuseSlips(source string) (err error) {
	const quote = "Put straight quotes round it."
	bangs, aliased := bangsIn(source), map[*yaml.Node]bool{}
	walk(f.root, nil, func(n, _ *yaml.Node) { aliased[n.Alias] = true })
	walk(f.root, nil, func(n, parent *yaml.Node) {
		plain := n.Kind == yaml.ScalarNode && n.Style == 0
		switch {
		case err != nil:
		case n.Style&yaml.TaggedStyle != 0 || n.Kind == yaml.ScalarNode && bangs[position{n.Line, n.Column}]:
			err = f.at(n.Line, "This text begins with !, which YAML takes for a tag and drops. %s", quote)
		case n.Kind == yaml.MappingNode && len(n.Content) > 0 && n.Content[0].Kind == yaml.MappingNode:
			err = f.at(n.Line, "This text begins with {{, which YAML takes for an object. %s", quote)
		case !plain:
		case n.Anchor != "" && !aliased[n]:
			err = f.at(n.Line, "This text begins with &, which YAML takes for an anchor and drops. %s", quote)
		case n.Value == "" && parent != f.root:
			err = f.at(n.Line, "A field or an item here has no value. Give it one or remove it, and put quotes round text that has a # or, within braces, a comma.")
		case tightComment.MatchString(n.LineComment) && !isKey(n, parent):
			err = f.at(n.Line, "YAML drops this text from its # on. %s If that is a comment, put a space after the #.", quote)
		case curlyQuoted.MatchString(n.Value):
			err = f.at(n.Line, "This text is in curly quotes, which would become part of it. %s", quote)
		case strings.TrimSpace(n.Value) != n.Value:
			err = f.at(n.Line, "This line has a space that is not a plain one, such as a no-break space. Type it again.")
		}
	})
	return err
}

func isKey(n, parent *yaml.Node) bool {
	return parent != nil && parent.Kind == yaml.MappingNode && slices.Index(parent.Content, n)%2 == 0
}

func walk(n, parent *yaml.Node, visit func(n, parent *yaml.Node)) {
	visit(n, parent)
	for _, child := range n.Content {
		walk(child, n, visit)
	}
}

// bangsIn looks at the source, since the tree keeps no trace of a lone "!".
func bangsIn(source string) map[position]bool {
	bangs, at := map[position]bool{}, position{1, 0}
	for _, r := range lineBreaks.Replace(source) {
		if at.column++; r == '!' {
			bangs[at] = true
		} else if r == '\n' {
			at = position{at.line + 1, 0}
		}
	}
	return bangs
}
