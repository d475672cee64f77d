package console

import (
	"encoding/hex"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/go-chi/chi/v5"
	"golang.org/x/net/html"

	"anlyond/internal/adapters"
	"anlyond/internal/text"
)

// sandboxPolicy is what keeps an agent's HTML from running or fetching anything.
const sandboxPolicy = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'none'; base-uri 'none'; frame-ancestors 'self'"

var (
	// Left out of the drawing: a browser may open a connection for some, which no policy governs, and others change how it parses.
	undrawn = []string{
		"link", "meta", "base", "iframe", "frame", "frameset", "object", "embed", "script",
		"template", "noscript", "noembed", "noframes", "xmp", "plaintext", "math", "svg",
	}
	// Attributes that name an address.
	addressing = []string{"href", "xlink:href", "src", "srcset", "action", "formaction", "background", "poster", "ping", "data"}
	// Attributes whose value a reader may be shown.
	worded     = []string{"alt", "title", "value", "placeholder", "aria-label"}
	anyTag     = regexp.MustCompile(`<[^<>]*>|^\[if[^<>]*>|<!\[endif\]`)
	plainName  = regexp.MustCompile(`^[a-z][a-z0-9-]*$`)
	webAddress = regexp.MustCompile(`(?i)https?://[^\s"'<>)]+`)
)

// A document is what a reviewer should know of some HTML, besides how it looks.
type document struct {
	Addresses []address
	// Words is all its text, also any that its styles would hide.
	Words string
	// Partial says that it has parts which the drawing leaves out, and which a mail program might show.
	Partial bool
}

// An address is one that the HTML links to or would load.
type address struct{ Label, Target string }

// tokens yields each with the name of the start tag just before it, if any. It
// builds no tree, since a parser's repairs can make that far larger than its source.
func tokens(source string) iter.Seq2[html.Token, string] {
	return func(yield func(html.Token, string) bool) {
		tokenizer, after, foreign := html.NewTokenizer(strings.NewReader(source)), "", false
		for tokenizer.Next() != html.ErrorToken {
			token := tokenizer.Token()
			if !yield(token, after) {
				return
			}
			if after = ""; token.Type == html.StartTagToken || token.Type == html.SelfClosingTagToken {
				after = token.Data
			}
			if token.Type != html.TextToken && (token.Data == "svg" || token.Data == "math") {
				foreign = token.Type == html.StartTagToken
			}
			// Mail is read without scripts, and in SVG even a <style> holds markup.
			if after == "noscript" || foreign {
				tokenizer.NextIsNotRawText()
				after = ""
			}
		}
	}
}

func pointsOut(attribute html.Attribute) bool {
	return slices.Contains(addressing, attribute.Key) && (attribute.Key != "src" || !strings.HasPrefix(attribute.Val, "data:image/"))
}

func readHTML(source string) (d document) {
	var words []string
	link, linkWords := -1, 0
	endLink := func() {
		if link >= 0 && len(words) > linkWords {
			d.Addresses[link].Label = strings.Join(words[linkWords:], " ")
		}
		link = -1
	}
	for token, after := range tokens(source) {
		switch {
		case token.Type == html.CommentToken: // some mail programs draw what a comment holds
			d.findAddresses("In a comment", token.Data)
			words = append(words, strings.Fields(anyTag.ReplaceAllString(token.Data, " "))...)
			d.Partial = d.Partial || strings.HasPrefix(token.Data, "[if")
		case token.Type == html.TextToken && (after == "style" || after == "script"):
			d.findAddresses("<"+after+">", token.Data)
		case token.Type == html.TextToken:
			words = append(words, strings.Fields(token.Data)...)
		case token.Data == "a":
			endLink()
		case token.Data == "select" || slices.Contains(undrawn, token.Data) && token.Data != "meta":
			d.Partial = true
		}
		for _, attribute := range token.Attr {
			if slices.Contains(worded, attribute.Key) {
				words = append(words, strings.Fields(attribute.Val)...)
			}
			label := "<" + text.Clip(token.Data, 20) + " " + text.Clip(attribute.Key, 20) + ">"
			if pointsOut(attribute) {
				d.Addresses = append(d.Addresses, address{label, attribute.Val})
			} else if !strings.HasPrefix(attribute.Key, "xmlns") {
				d.findAddresses(label, attribute.Val)
			}
			if token.Data == "a" && attribute.Key == "href" && link < 0 {
				link, linkWords = len(d.Addresses)-1, len(words)
			}
		}
	}
	endLink()
	d.Words = strings.Join(words, " ")
	return d
}

func (d *document) findAddresses(label, within string) {
	for _, target := range webAddress.FindAllString(within, -1) {
		d.Addresses = append(d.Addresses, address{label, target})
	}
}

// disarm leaves only what draws, and spells out invisible characters. Every < that it writes begins a tag that it has checked.
func disarm(source string) string {
	var page strings.Builder
	for token, after := range tokens(source) {
		switch {
		case token.Type == html.TextToken && after == "style":
			page.WriteString(strings.ReplaceAll(token.Data, "<", `\3c `))
		case token.Type == html.TextToken && after != "script":
			reveal(token.Data, func(stretch string, spelt bool) {
				if spelt {
					stretch = "[" + stretch + "]"
				}
				page.WriteString(html.EscapeString(stretch))
			})
		case token.Type == html.DoctypeToken:
			page.WriteString("<!doctype html>")
		case token.Type != html.TextToken && token.Type != html.CommentToken && plainName.MatchString(token.Data) && !slices.Contains(undrawn, token.Data):
			token.Attr = slices.DeleteFunc(token.Attr, func(a html.Attribute) bool { return !plainName.MatchString(a.Key) })
			for i := range token.Attr {
				if pointsOut(token.Attr[i]) {
					token.Attr[i].Val = "#" // and not removed, so that a link still looks like one
				}
			}
			page.WriteString(token.String())
		}
	}
	return page.String()
}

// showHTML serves the frame of one body. The digest ties it to the page around it.
func showHTML(v *visit) error {
	effect, err := v.console.Invocations.Effect(v.ctx, v.caller, v.id())
	if err != nil {
		return err
	}
	bodies := showMembers(effect.Request, effect.Profile.Fields).Bodies
	i := slices.IndexFunc(bodies, func(body shownField) bool {
		return body.Kind == adapters.HTML && body.Name == chi.URLParam(v.r, "field")
	})
	source := "<p>This request has been edited. Load the page again.</p>"
	if v.value("digest") == hex.EncodeToString(effect.RequestDigest) {
		if i < 0 {
			return errNoPage
		}
		source = bodies[i].Value
	}
	v.w.Header().Set("Content-Security-Policy", sandboxPolicy)
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = io.WriteString(v.w, disarm(source)) // fails only if the visitor has gone
	return nil
}
