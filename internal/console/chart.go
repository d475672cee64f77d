package console

import (
	"fmt"

	"anlyond/internal/money"
)

// Charts and gauges are SVG, whose sizes are attributes: the content policy allows no inline style.

// A chart is columns of stacked bars, in a space 100 wide and 100 high.
type chart struct {
	Label, First, Last, Top string
	Bars                    []bar
}

type bar struct {
	Class, Title        string
	X, Y, Width, Height float64
}

type column struct {
	label string
	parts []part
}

type part struct {
	class  string
	amount int64
}

// newChart is at least as high as top. With a currency, its amounts are money.
func newChart(label string, columns []column, top int64, currency string) chart {
	for _, c := range columns {
		var sum int64
		for _, p := range c.parts {
			sum += p.amount
		}
		top = max(top, sum)
	}
	drawn := chart{Label: label, First: columns[0].label, Last: columns[len(columns)-1].label, Top: money.Describe(top, currency)}
	slot := 100 / float64(len(columns))
	for i, c := range columns {
		y := 100.0
		for _, p := range c.parts {
			if p.amount > 0 {
				height := 100 * float64(p.amount) / float64(top)
				y -= height
				drawn.Bars = append(drawn.Bars, bar{p.class, fmt.Sprintf("%s: %s %s", c.label, money.Describe(p.amount, currency), p.class), (float64(i) + 0.15) * slot, y, 0.7 * slot, height})
			}
		}
	}
	return drawn
}

// A gauge shows, in per cent of a limit, what is used and what more would be.
type gauge struct {
	Used, More float64
	Class      string
}

func newGauge(amount, available, more int64) gauge {
	if amount == 0 {
		return gauge{Used: 100, Class: "spent"}
	}
	g := gauge{Used: 100 * float64(amount-available) / float64(amount), More: 100 * float64(min(more, available)) / float64(amount)}
	if available == 0 || more > available {
		g.Class = "spent"
	} else if g.Used+g.More >= 80 {
		g.Class = "near"
	}
	return g
}
