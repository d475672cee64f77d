package api

import (
	"time"

	"anlyond/internal/api/wire"
	"anlyond/internal/db"
	"anlyond/internal/problem"
)

const (
	defaultPageSize = 20
	maxPageSize     = 100
	maxOffset       = 1_000_000_000
	maxWaitSeconds  = 55
)

func pageOf(limit, offset *int) (db.Page, error) {
	page := db.Page{Limit: valueOr(limit, defaultPageSize), Offset: valueOr(offset, 0)}
	if page.Limit < 1 || page.Limit > maxPageSize {
		return page, problem.Invalid("limit", "is out of range", "Give 1 to 100.")
	}
	if page.Offset < 0 || page.Offset > maxOffset {
		return page, problem.Invalid("offset", "is out of range", "Give 0 to 1000000000.")
	}
	return page, nil
}

func waitOf(seconds *int) time.Duration {
	return time.Duration(min(max(valueOr(seconds, 0), 0), maxWaitSeconds)) * time.Second
}

func pagination(page db.Page, total int) wire.Pagination {
	return wire.Pagination{
		Total:      total,
		Limit:      page.Limit,
		Page:       page.Offset/page.Limit + 1,
		TotalPages: (total + page.Limit - 1) / page.Limit,
		HasMore:    page.Offset+page.Limit < total,
	}
}

// checkWord refuses a filter outside the contract's list, which would otherwise just match nothing.
func checkWord[T interface{ Valid() bool }](field string, word *T) error {
	if word != nil && !(*word).Valid() {
		return problem.Invalid(field, "is not known", "Use a value that /openapi.yaml lists for it.")
	}
	return nil
}

// present turns each of rows into its wire form.
func present[T, W any](rows []T, one func(*T) W) []W {
	all := make([]W, len(rows))
	for i := range rows {
		all[i] = one(&rows[i])
	}
	return all
}

func valueOr[T any](value *T, absent T) T {
	if value == nil {
		return absent
	}
	return *value
}

// orNull is how the wire writes an empty string.
func orNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
