package cli

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"anlyond/internal/text"
)

// A terminal would fold a wider line itself, and its rest could then pass for a line of ours.
const sheetWidth = 79

var plainName = regexp.MustCompile(`^\w[\w-]{0,39}$`)

// A sheet shows one thing whole, as named values. Only our own names stand at its left edge.
type sheet struct{ strings.Builder }

// add leaves out a value that is empty.
func (s *sheet) add(name, value string) {
	if value != "" {
		s.text("", name, value)
	}
}

// addJSON leaves out a document that is absent or null.
func (s *sheet) addJSON(name string, document jsontext.Value) {
	if value := gjson.ParseBytes(document); value.Type != gjson.Null {
		s.value("", name, value)
	}
}

func (s *sheet) value(indent, name string, value gjson.Result) {
	switch {
	case value.Type == gjson.String && (value.Str == "" || value.Str != strings.TrimSpace(value.Str) || gjson.Valid(value.Str)) && !strings.Contains(value.Str, "\n"):
		s.text(indent, name, `"`+value.Str+`"`) // or "5" would look like 5
	case value.Type == gjson.String:
		s.text(indent, name, value.Str)
	case value.Type != gjson.JSON || value.Raw == "{}" || value.Raw == "[]":
		s.text(indent, name, value.Raw)
	default:
		s.line(indent, "", name+":")
		value.ForEach(func(key, member gjson.Result) bool {
			label := fmt.Sprintf("[%d]", int(key.Num)+1)
			if value.IsObject() {
				if label = key.Str; !plainName.MatchString(label) {
					label = strconv.Quote(label)
				}
			}
			s.value(indent+"  ", label, member)
			return true
		})
	}
}

// text puts a bar before each line of a long value, so that none can pass for a name.
func (s *sheet) text(indent, name, value string) {
	if whole := name + ": " + value; !strings.Contains(value, "\n") && len(fold(reveal(whole), sheetWidth-len(indent))) == 1 {
		s.line(indent, "", whole)
		return
	}
	s.line(indent, "", name+":")
	for line := range strings.SplitSeq(value, "\n") {
		s.line(indent, "  │ ", line)
	}
}

func (s *sheet) line(indent, bar, content string) {
	const goesOn = "  ┆ "
	parts := fold(reveal(content), sheetWidth-len(indent)-len([]rune(bar)))
	s.WriteString(indent + bar + parts[0] + "\n")
	if len(parts) > 1 {
		for _, part := range fold(strings.Join(parts[1:], ""), sheetWidth-len(indent)-len([]rune(goesOn))) {
			s.WriteString(indent + goesOn + part + "\n")
		}
	}
}

func reveal(foreign string) string { return text.Reveal(foreign, "") }

// fold breaks a line into parts of at most width columns, after a space where it can. It drops nothing.
func fold(line string, width int) (parts []string) {
	start, afterSpace, used, usedToSpace := 0, 0, 0, 0
	for i, r := range line {
		columns := 1
		if r >= '\u1100' { // the first that a terminal may draw double
			columns = 2
		}
		if used+columns > width && i > start {
			if usedToSpace < width/2 {
				afterSpace, usedToSpace = i, used
			}
			parts, start, used, usedToSpace = append(parts, line[start:afterSpace]), afterSpace, used-usedToSpace, 0
		}
		if used += columns; unicode.IsSpace(r) {
			afterSpace, usedToSpace = i+len(string(r)), used
		}
	}
	return append(parts, line[start:])
}

func (s *sheet) print() error {
	_, err := fmt.Print(s.String())
	return err
}
