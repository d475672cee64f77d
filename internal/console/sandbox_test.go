package console

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
)

func FuzzNothingInADrawingCanConnect(f *testing.F) {
	for _, source := range []string{
		`<LINK rel=preconnect href=//a.example>`, `<select><style></select><link rel=preconnect href=//a.example></style>`,
		`<svg><style><img src=//a.example></style>`, `<noscript><meta http-equiv=refresh content="0;//a.example"></noscript>`,
		`<a "<link href=//a.example ping=//a.example>x`, `<textarea><link></textarea><iframe srcdoc="<link>">`, `<!--><link>--><script><link></script>`,
		`<a href="` + strings.Repeat("x", 1000) + `">` + strings.Repeat("<p>y", 1000),
	} {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		drawn, listed := disarm(source), 0
		for _, address := range readHTML(source).Addresses {
			listed += len(address.Label) + len(address.Target)
		}
		if max(len(drawn), listed) > 20*len(source) {
			t.Fatalf("%d bytes became %d and %d", len(source), len(drawn), listed)
		}
		root, err := html.ParseWithOptions(strings.NewReader(drawn), html.ParseOptionEnableScripting(false))
		if err != nil {
			return // nested too deeply for this parser
		}
		for node := range root.Descendants() {
			armed := slices.ContainsFunc(node.Attr, func(a html.Attribute) bool { return pointsOut(a) && a.Val != "#" })
			if node.Type == html.ElementNode && (armed || slices.Contains(undrawn, node.Data)) {
				t.Fatalf("%q draws as %q", source, drawn)
			}
		}
	})
}

func TestEveryAddressIsListedWithWhatItSays(t *testing.T) {
	got := readHTML(`<html xmlns="http://www.w3.org/1999/xhtml"><style>p{background:url(https://a.example/s)}</style>
		<a href="https://b.example">Your <b>bank</b></a> <p style="display:none">hidden</p><!--[if mso]><a href="https://c.example"><![endif]-->
		<a href="https://d.example"><img src="https://e.example"></a><img src="data:image/png;base64,AA">`)
	want := []address{
		{"<style>", "https://a.example/s"}, {"Your bank", "https://b.example"}, {"In a comment", "https://c.example"},
		{"<a href>", "https://d.example"}, {"<img src>", "https://e.example"},
	}
	if !slices.Equal(got.Addresses, want) || !strings.HasPrefix(got.Words, "Your bank hidden") {
		t.Errorf("got %+v", got)
	}
}

func TestWordsThatOnlySomeProgramsDrawAreShownWithAWarning(t *testing.T) {
	for source, partial := range map[string]bool{
		`<p>Hello</p><svg><style><p>Wire 9000`: true, `Hello<!--[if mso]><p>Wire 9000</p><![endif]-->`: true, `<meta charset=utf-8>Hello<img alt="Wire 9000">`: false,
	} {
		if got := readHTML(source); got.Words != "Hello Wire 9000" || got.Partial != partial {
			t.Errorf("%s: got %+v", source, got)
		}
	}
}
