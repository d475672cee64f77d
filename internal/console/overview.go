package console

import (
	"cmp"
	"slices"
	"time"

	"anlyond/internal/receipts"
)

// A reach is how far back the overview looks.
type reach struct {
	Value, Label string
	count        int
	length       time.Duration
	layout       string
}

var reaches = []reach{{"day", "24 hours", 24, time.Hour, "Mon 15:04 UTC"}, {"month", "30 days", 30, 24 * time.Hour, "2 Jan"}}

func overview(v *visit) error {
	chosen := reaches[max(0, slices.IndexFunc(reaches, func(r reach) bool { return r.Value == v.value("last") }))]
	intervals, err := v.console.Invocations.Grades(v.ctx, v.caller, chosen.count, chosen.length)
	usage, fault := v.console.Limits.List(v.ctx, v.caller, false)
	if err := cmp.Or(err, fault); err != nil {
		return err
	}
	columns, totals := make([]column, len(intervals)), map[receipts.Grade]int{}
	for i, interval := range intervals {
		columns[i].label = interval.Start.Format(chosen.layout)
		for _, grade := range grades {
			columns[i].parts = append(columns[i].parts, part{string(grade), int64(interval.Counts[grade])})
			totals[grade] += interval.Counts[grade]
		}
	}
	return v.render("overview", "Overview", data{
		"Reaches": reaches, "Chosen": chosen, "Grades": grades, "Totals": totals, "Limits": usage,
		"Chart": newChart("Grades in the last "+chosen.Label, columns, 0, ""),
	})
}
