// Package text checks and tames text that people must be able to read as it is.
package text

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"anlyond/internal/problem"
)

// TimeLayout is how the wire writes a time in UTC.
const TimeLayout = "2006-01-02T15:04:05.000Z"

// Invisible reports whether r draws nothing, or changes how its neighbours are
// drawn: controls, zero-width and direction marks, fillers and line separators.
func Invisible(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r)
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp,
		unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}

// BreaksLine reports whether r could end a line or drive a terminal.
func BreaksLine(r rune) bool {
	return unicode.IsControl(r) || r == '\u2028' || r == '\u2029'
}

// Storable reports whether Postgres can hold s as text.
func Storable(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsRune(s, 0)
}

// CheckLength refuses a value of more than longest characters.
func CheckLength(field, value string, longest int) error {
	if n := utf8.RuneCountInString(value); n > longest {
		return problem.Invalid(field, fmt.Sprintf("has %d characters", n), fmt.Sprintf("Use at most %d.", longest))
	}
	return nil
}

// CheckLine refuses anything but one line of 1 to longest characters.
func CheckLine(field, value string, longest int) error {
	if strings.TrimSpace(value) == "" {
		return problem.Invalid(field, "is missing or empty", fmt.Sprintf("Give 1 to %d characters.", longest))
	}
	if !utf8.ValidString(value) {
		return problem.Invalid(field, "is not UTF-8", "Encode it as UTF-8.")
	}
	if err := Forbid(field, value, BreaksLine, "Keep it to one line, without control characters."); err != nil {
		return err
	}
	return CheckLength(field, value, longest)
}

// CheckKey refuses a key that is not printable text. Two keys that looked alike
// and differed in an invisible character would act twice.
func CheckKey(field, key string, longest int) error {
	if err := CheckLine(field, key, longest); err != nil {
		return err
	}
	return Forbid(field, key, Invisible, "Use printable characters only.")
}

// Forbid refuses a value that holds a forbidden character, and names it.
func Forbid(field, value string, forbidden func(rune) bool, fix string) error {
	for _, r := range value {
		if forbidden(r) {
			return problem.Invalid(field, fmt.Sprintf("contains the character %U", r), fix)
		}
	}
	return nil
}

// Clip makes foreign bytes storable and cuts them to at most size bytes.
func Clip(foreign string, size int) string {
	clean := strings.ReplaceAll(strings.ToValidUTF8(foreign[:min(len(foreign), size+utf8.UTFMax)], "\uFFFD"), "\x00", "\uFFFD")
	if len(clean) <= size {
		return clean
	}
	return strings.ToValidUTF8(clean[:size], "")
}

// Excerpt makes foreign bytes fit inside one of our sentences.
func Excerpt(foreign string) string {
	const size = 300
	words := strings.FieldsFunc(Clip(foreign, size), func(r rune) bool { return unicode.IsSpace(r) || Invisible(r) })
	return strings.TrimRight(strings.Join(words, " "), ".")
}

// Reveal spells out each invisible character but those kept, so that foreign text cannot drive a terminal or hide in it.
func Reveal(foreign, kept string) string {
	var shown strings.Builder
	for _, r := range foreign {
		switch {
		case !Invisible(r) || strings.ContainsRune(kept, r):
			shown.WriteRune(r)
		case r > 0xFFFF:
			fmt.Fprintf(&shown, `\U%08x`, r)
		default:
			fmt.Fprintf(&shown, `\u%04x`, r)
		}
	}
	return shown.String()
}
