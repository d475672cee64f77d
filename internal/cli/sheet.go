package cli

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"anlyond/internal/text"
)

// A longer line would be folded by the terminal, where its rest could pass for a line of ours.
const lineWidth = 70

var plainName = regexp.MustCompile(`^\w[\w -]{0,39}$`)

// A sheet shows one thing whole, as named values.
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
		fmt.Fprintf(s, "%s%s:\n", indent, name)
		value.ForEach(func(key, member gjson.Result) bool {
			label := strconv.Itoa(int(key.Num) + 1)
			if value.IsObject() {
				if label = key.Str; !plainName.MatchString(label) {
					label = strconv.QuoteToASCII(label)
				}
			}
			s.value(indent+"  ", label, member)
			return true
		})
	}
}

// text puts a bar before each line of a long value, so that none can pass for a name.
func (s *sheet) text(indent, name, value string) {
	value = text.Reveal(value, "\n")
	if !strings.Contains(value, "\n") && len(indent+name+value) <= lineWidth+8 {
		fmt.Fprintf(s, "%s%s: %s\n", indent, name, value)
		return
	}
	fmt.Fprintf(s, "%s%s:\n", indent, name)
	for line := range strings.SplitSeq(value, "\n") {
		bar := "│"
		for _, part := range fold([]rune(line)) {
			fmt.Fprintf(s, "%s  %s %s\n", indent, bar, string(part))
			bar = "┆"
		}
	}
}

// fold breaks a line after a space where it can, and drops nothing.
func fold(line []rune) (parts [][]rune) {
	for len(line) > lineWidth {
		end := lineWidth
		for i, r := range slices.Backward(line[:lineWidth]) {
			if r == ' ' && i > lineWidth/2 {
				end = i + 1
				break
			}
		}
		parts, line = append(parts, line[:end]), line[end:]
	}
	return append(parts, line)
}

func (s *sheet) print() error {
	_, err := fmt.Print(s.String())
	return err
}
