package cli

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/sergi/go-diff/diffmatchpatch"

	"anlyond/internal/api/wire"
	"anlyond/internal/configfile"
)

const contextLines = 2

func printChanges(applied *wire.Applied) error {
	var out strings.Builder
	counts := map[string]int{}
	for _, change := range applied.Changes {
		verb := "change"
		if change.Before.Kind() != '{' {
			verb = "create"
		} else if change.After.Kind() != '{' {
			verb = "delete"
		}
		counts[verb]++
		fmt.Fprintf(&out, "%s %s %s\n", verb, change.Kind, strconv.Quote(change.Name))
		if err := writeDiff(&out, change.Before, change.After); err != nil {
			return err
		}
		for _, field := range change.Hidden {
			fmt.Fprintf(&out, "  ~ %s: changes, and is not shown\n", field)
		}
		out.WriteString("\n")
	}
	for _, note := range applied.Notes {
		out.WriteString(note + "\n")
	}
	summary := "Applied to %s: %d created, %d changed, %d deleted."
	if applied.DryRun {
		summary = "Plan for %s: %d to create, %d to change, %d to delete."
	}
	if len(applied.Changes) == 0 {
		return printLine(out.String()+"Nothing to change in "+applied.Environment+".", nil)
	}
	return printLine(out.String()+fmt.Sprintf(summary, applied.Environment, counts["create"], counts["change"], counts["delete"]), nil)
}

// writeDiff compares two entries as the file would have them.
func writeDiff(out *strings.Builder, before, after jsontext.Value) (err error) {
	var sides [2]string
	for i, entry := range []jsontext.Value{before, after} {
		if entry.Kind() == '{' {
			if sides[i], err = configfile.Write(entry); err != nil {
				return err
			}
		}
	}
	differ := diffmatchpatch.New()
	old, current, lines := differ.DiffLinesToChars(sides[0], sides[1])
	runs := differ.DiffCharsToLines(differ.DiffMain(old, current, false), lines)
	for i, run := range runs {
		sign := map[diffmatchpatch.Operation]string{diffmatchpatch.DiffDelete: "-", diffmatchpatch.DiffInsert: "+", diffmatchpatch.DiffEqual: " "}[run.Type]
		all := strings.Split(strings.TrimSuffix(run.Text, "\n"), "\n")
		for j, line := range all {
			switch {
			case sign != " " || i > 0 && j < contextLines || i < len(runs)-1 && j >= len(all)-contextLines:
				fmt.Fprintf(out, "  %s %s\n", sign, line)
			case i > 0 && i < len(runs)-1 && j == contextLines:
				out.WriteString("    …\n")
			}
		}
	}
	return nil
}
