package console

import (
	"cmp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"anlyond/internal/money"
	"anlyond/internal/problem"
	"anlyond/internal/text"
)

// answers reads a posted form, and keeps the first value that it could not read in err.
type answers struct {
	*visit
	err error
}

func (a *answers) text(name string) string { return unixLines(a.value(name)) }
func (a *answers) on(name string) bool     { return a.value(name) != "" }

// optional is nil if the field is empty.
func (a *answers) optional(name string) *string {
	if !a.on(name) {
		return nil
	}
	return new(a.text(name))
}

// words splits on commas and white space.
func (a *answers) words(name string) []string {
	return strings.FieldsFunc(a.value(name), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

func (a *answers) integer(name string) int {
	n, err := strconv.Atoi(a.value(name))
	a.check(name, err, "is not a whole number", "Use digits alone, with no comma or point.")
	return n
}

// amount is money, in minor units, if there is a currency.
func (a *answers) amount(name, currency string) int64 {
	if currency == "" {
		return int64(a.integer(name))
	}
	amount, ok := money.Parse(a.value(name), currency)
	if !ok && a.err == nil {
		a.err = problem.Invalid(name, "is not an amount of "+strings.ToUpper(currency), "Write it as "+money.Plain(123450, currency)+", with no comma.")
	}
	return amount
}

func (a *answers) span(name string) time.Duration {
	span, err := text.ParseSpan(cmp.Or(a.value(name), "0"))
	a.check(name, err, "is not a span of time", "Write it as 30s, 15m, 12h or 7d.")
	return span
}

func (a *answers) seconds(name string) *int {
	return new(int((a.span(name) + time.Second - 1) / time.Second))
}

func (a *answers) check(name string, err error, complaint, fix string) {
	if err != nil && a.err == nil {
		a.err = problem.Invalid(name, complaint, fix)
	}
}

// unixLines undoes what a browser does to every line break that it submits.
var unixLines = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace

func orEmpty(s *string) string { return *cmp.Or(s, new("")) }
