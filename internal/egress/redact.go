package egress

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	mark = "[redacted]"
	// Any escape of one character, in a URL, HTML or JSON, and each of those within itself.
	anyEscape = `(?:%(?:25)*[[:xdigit:]]{2}){1,4}|&(?:amp;)*#?\w{1,8};|(?:\\+u[[:xdigit:]]{4}){1,2}|\\+[bfnrt]|\+`
)

// Encoders leave letters and digits alone, and differ in what else they escape.
var (
	plainRun  = regexp.MustCompile(`[[:alnum:]]+`)
	escapable = regexp.MustCompile(`[^[:alnum:]]`)
)

// disguiser returns what hides the ways in which a provider may echo value.
func disguiser(value string) func(string) string {
	inBase64 := []string{base64.RawStdEncoding.EncodeToString([]byte(value))}
	// Within a longer text, such as a whole header, its base64 depends on where it begins.
	for skip := 0; skip < 3 && len(value) >= 12; skip++ {
		whole := []byte(value[skip:][:(len(value)-skip)/3*3])
		inBase64 = append(inBase64, base64.StdEncoding.EncodeToString(whole), base64.URLEncoding.EncodeToString(whole))
	}
	var hiders []func(string) string
	for _, spelling := range append([]string{value}, slices.Compact(inBase64)...) {
		hiders = append(hiders, hider(spelling))
	}
	return func(foreign string) string {
		for _, hide := range hiders {
			foreign = hide(foreign)
		}
		return foreign
	}
}

// hider looks for the longest plain run first, since nearly no answer has it and a pattern is slow.
func hider(spelling string) func(string) string {
	longest := slices.MaxFunc(append(plainRun.FindAllString(spelling, -1), ""), func(a, b string) int { return len(a) - len(b) })
	pattern := sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(escapable.ReplaceAllStringFunc(spelling, func(character string) string {
			return `(?:` + anyEscape + `|\\*` + regexp.QuoteMeta(character) + `)`
		}))
	})
	return func(foreign string) string {
		if !strings.Contains(foreign, longest) {
			return foreign
		}
		return pattern().ReplaceAllLiteralString(foreign, mark)
	}
}

// redact hides the secret where a provider echoes it, plain or encoded.
func (c *Credential) redact(foreign string) string {
	redacted := c.disguise(foreign)
	if !strings.Contains(redacted, `\u`) {
		return redacted
	}
	// JSON can escape even a letter, so look again at its plainest spelling.
	plain, err := jsontext.AppendFormat(nil, redacted, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if hidden := c.disguise(string(plain)); err == nil && hidden != string(plain) {
		return hidden
	}
	return redacted
}
