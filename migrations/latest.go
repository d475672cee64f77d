package migrations

import "github.com/pressly/goose/v3"

// Latest is the number of the last SQL migration.
func Latest() int64 {
	sorted, _ := files.ReadDir(".") // the files are embedded, and goose checks their names
	number, _ := goose.NumericComponent(sorted[len(sorted)-1].Name())
	return number
}
