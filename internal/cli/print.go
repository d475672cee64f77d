package cli

import (
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"anlyond/internal/api"
	"anlyond/internal/text"
)

// printLine prints a command's one result, alone, so that a script can capture it.
func printLine(result string, err error) error {
	if err == nil {
		_, err = fmt.Println(result)
	}
	return err
}

// say tells the person something that is not part of the result.
func say(format string, args ...any) {
	fmt.Fprintln(os.Stderr, text.Reveal(fmt.Sprintf(format, args...), "\n"))
}

func printTable(header []string, rows [][]string) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, row := range append([][]string{header}, rows...) {
		for i := range row {
			row[i] = text.Reveal(row[i], "")
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	return table.Flush()
}

func printJSON(value any) error {
	encoded, err := api.Encode(value)
	if err == nil {
		encoded, err = jsontext.AppendFormat(nil, encoded, jsontext.WithIndent("  "), jsontext.PreserveRawStrings(true))
	}
	return printLine(string(encoded), err)
}

// cell fits foreign text into a table.
func cell(foreign string) string {
	const longest = 48
	if runes := []rune(foreign); len(runes) > longest {
		return string(runes[:longest-1]) + "…"
	}
	return foreign
}

func moment(t time.Time) string { return t.Local().Format("2006-01-02 15:04 MST") }

func orEmpty(optional *string) string {
	if optional == nil {
		return ""
	}
	return *optional
}
