// Package money turns minor units, in which every amount is kept, into what people write, and back.
package money

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/currency"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

const (
	// Dimension is what limits call it.
	Dimension = "money"
	// MaxAmount is the largest integer that every JSON reader keeps exactly.
	MaxAmount = 1<<53 - 1
)

// These follow Stripe, which departs from ISO 4217 for a few: ISK and UGX have two decimals, and MGA none.
var (
	noDecimals    = strings.Fields("bif clp djf gnf jpy kmf krw mga pyg rwf vnd vuv xaf xof xpf")
	threeDecimals = strings.Fields("bhd iqd jod kwd lyd omr tnd")

	codePattern = regexp.MustCompile(`^[a-z]{3}$`)
	// A comma is refused: 1,200 is a thousand times as much in London as in Berlin.
	typedPattern = regexp.MustCompile(`^(\d+)(?:\.(\d+))?$`)
	english      = message.NewPrinter(language.English)
)

// IsCurrency reports whether code has the form of one, such as "eur".
func IsCurrency(code string) bool { return codePattern.MatchString(code) }

// Decimals is how many digits of an amount follow the point.
func Decimals(code string) int {
	switch {
	case slices.Contains(noDecimals, code):
		return 0
	case slices.Contains(threeDecimals, code):
		return 3
	default:
		return 2
	}
}

// Plain writes an amount as Parse reads it: 1200.50.
func Plain(amount int64, code string) string {
	decimals := Decimals(code)
	digits := fmt.Sprintf("%0*d", decimals+1, amount)
	point := len(digits) - decimals
	return strings.TrimSuffix(digits[:point]+"."+digits[point:], ".")
}

// Format writes an amount for a reader: €1,200.50 EUR.
func Format(amount int64, code string) string {
	plain := Plain(amount, code)
	whole, _, _ := strings.Cut(plain, ".")
	units, _ := strconv.ParseInt(whole, 10, 64) // Plain wrote it
	return symbol(code) + english.Sprint(units) + plain[len(whole):] + " " + strings.ToUpper(code)
}

func symbol(code string) string {
	unit, err := currency.ParseISO(code)
	if sign := english.Sprint(currency.NarrowSymbol(unit)); err == nil && !strings.ContainsFunc(sign, unicode.IsLetter) {
		return sign
	}
	return ""
}

// Parse reads an amount as people type it, in whole units, and returns it in minor ones.
func Parse(typed, code string) (amount int64, ok bool) {
	typed = strings.TrimSuffix(strings.ToLower(strings.TrimSpace(typed)), code)
	parts := typedPattern.FindStringSubmatch(strings.TrimSpace(strings.Trim(strings.TrimSpace(typed), symbol(code))))
	if parts == nil || len(parts[2]) > Decimals(code) {
		return 0, false
	}
	amount, err := strconv.ParseInt(parts[1]+parts[2]+strings.Repeat("0", Decimals(code)-len(parts[2])), 10, 64)
	return amount, err == nil && amount <= MaxAmount
}

// Describe writes so much of a limit's unit: money if that has a currency, and otherwise the number.
func Describe(amount int64, code string) string {
	if code == "" {
		return english.Sprint(amount)
	}
	return Format(amount, code)
}
