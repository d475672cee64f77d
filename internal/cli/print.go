package cli

import (
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
)

// printLine prints a command's one result, alone, so that a script can capture it.
func printLine(result string, err error) error {
	if err == nil {
		_, err = fmt.Println(result)
	}
	return err
}

func printTable(header []string, rows [][]string) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, row := range append([][]string{header}, rows...) {
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	return table.Flush()
}
