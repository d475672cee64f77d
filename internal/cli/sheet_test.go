package cli

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"golang.org/x/text/width"
	"pgregory.net/rapid"
)

func TestNoTextReachesTheEdgeOfASheetAndNoneIsLost(t *testing.T) {
	words := rapid.Custom(func(t *rapid.T) string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"§", "§§§ ", " ", "\n", "\u3000\u3000\u3000\u3000", "漢", "\r", strings.Repeat(" ", 40)}), 0, 60).Draw(t, "words"), "")
	})
	rapid.Check(t, func(t *rapid.T) {
		name, value := words.Draw(t, "name"), words.Draw(t, "value")
		var document any = map[string]string{name: value}
		for range rapid.IntRange(0, 31).Draw(t, "depth") {
			document = []any{document}
		}
		encoded, _ := json.Marshal(document)
		var s sheet
		s.addJSON("Input", encoded)
		for _, line := range strings.Split(strings.TrimSuffix(s.String(), "\n"), "\n")[1:] {
			columns := 0
			for _, r := range line {
				if columns++; width.LookupRune(r).Kind() == width.EastAsianWide || width.LookupRune(r).Kind() == width.EastAsianFullwidth {
					columns++
				}
			}
			if columns > 80 || !strings.HasPrefix(line, "  ") || strings.Contains(line, "\r") {
				t.Fatalf("%q", line)
			}
		}
		if strings.Count(s.String(), "§") != strings.Count(name+value, "§") {
			t.Fatal(s.String())
		}
	})
}
