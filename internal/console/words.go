package console

import (
	"fmt"
	"html/template"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"anlyond/internal/auth"
	"anlyond/internal/invocations"
	"anlyond/internal/money"
	"anlyond/internal/text"
)

var templateFuncs = template.FuncMap{
	"show":     show,
	"when":     when,
	"number":   number,
	"much":     money.Describe,
	"orEmpty":  orEmpty,
	"counted":  counted,
	"span":     text.FormatSpan,
	"seconds":  seconds,
	"sentence": sentence,
	"spaced":   func(word any) string { return strings.ReplaceAll(fmt.Sprint(word), "_", " ") },
	"join":     func(words []string) string { return strings.Join(words, ", ") },
	"asset":    func(name string) string { return assetPath() + name },
	"key":      auth.KeyActor,
	"pathOf":   pathOf,
	"verdict":  verdict,
	"amount":   func(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) },
	"gauge":    newGauge,
}

// unseen is text.Invisible but for the white space that a page draws as it is.
func unseen(r rune) bool { return r != '\n' && r != '\t' && text.Invisible(r) }

// reveal passes on the stretches of s in order, each with whether it was invisible and is now spelt out.
func reveal(s string, write func(stretch string, spelt bool)) {
	for s = strings.ReplaceAll(s, "\r\n", "\n"); s != ""; {
		rest := strings.TrimLeftFunc(s, func(r rune) bool { return !unseen(r) })
		write(s[:len(s)-len(rest)], false)
		s = strings.TrimLeftFunc(rest, unseen)
		var codes []string
		for _, r := range rest[:len(rest)-len(s)] {
			codes = append(codes, fmt.Sprintf("%U", r))
		}
		if codes != nil {
			write(strings.Join(codes, " "), true)
		}
	}
}

// show is how anyone else's text goes on a page: as text, with nothing hidden, and unable to reorder its neighbours.
func show(s string) template.HTML { return "<bdi>" + marked(s) + "</bdi>" }

func marked(s string) template.HTML {
	var html strings.Builder
	marksLeft := 200 // a browser would take minutes over tens of thousands
	reveal(s, func(stretch string, spelt bool) {
		switch {
		case !spelt:
			html.WriteString(template.HTMLEscapeString(stretch))
		case marksLeft > 0:
			marksLeft--
			html.WriteString(`<mark title="Invisible character">` + stretch + `</mark>`)
		default:
			html.WriteString(" [" + stretch + "] ")
		}
	})
	return template.HTML(html.String())
}

// when is in UTC, which the script turns into the visitor's own time.
func when(t time.Time) template.HTML {
	return template.HTML(t.UTC().Format(`<time datetime="` + text.TimeLayout + `">2 Jan 2006, 15:04 UTC</time>`))
}

var english = message.NewPrinter(language.English)

func number(n any) string { return english.Sprint(n) }

func seconds(n int) string { return text.FormatSpan(time.Duration(n) * time.Second) }

// counted takes a noun whose plural ends in s.
func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
}

// sentence makes one of a clause.
func sentence(clause string) string {
	if clause == "" {
		return ""
	}
	return capitalised(strings.TrimSuffix(clause, ".")) + "."
}

func capitalised(words string) string {
	first, size := utf8.DecodeRuneInString(words)
	return string(unicode.ToUpper(first)) + words[size:]
}

// verdict is a receipt's guidance without the advice, which is for the model.
func verdict(inv *invocations.Invocation) string {
	account, _ := inv.Account()
	return account + "."
}

func verb(approve bool) string {
	if approve {
		return "approved"
	}
	return "denied"
}
