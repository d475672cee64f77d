package db

import (
	"iter"
	"maps"
)

// A Lookup gathers the keys that a transaction wants, so that one query can
// fetch them all, and then holds the rows. Its zero value is ready.
type Lookup[K comparable, V any] struct {
	rows, known map[K]*V
	wanted      []K
}

// Want asks for a row. It returns nil until the row is fetched, and if there is none.
func (l *Lookup[K, V]) Want(key K) *V {
	row, asked := l.rows[key]
	if !asked {
		var known bool
		if row, known = l.known[key]; !known {
			l.wanted = append(l.wanted, key)
		}
		l.Put(key, row)
	}
	return row
}

// Recall has Want look in known before it asks for a fetch. The rows are shared, not copied.
func (l *Lookup[K, V]) Recall(known map[K]*V) { l.known = known }

// All yields what is held, with nil for a key that has no row.
func (l *Lookup[K, V]) All() iter.Seq2[K, *V] { return maps.All(l.rows) }

// Get returns a row that was wanted and fetched, or nil if there is none. It
// panics on any other key: to take "not fetched" for "absent" could send twice.
func (l *Lookup[K, V]) Get(key K) *V {
	row, asked := l.rows[key]
	if !asked || len(l.wanted) > 0 {
		panic("db: a row was used without being fetched")
	}
	return row
}

// Put records a row, and returns it. A row that is already held stays, so that
// everyone changes the same copy.
func (l *Lookup[K, V]) Put(key K, row *V) *V {
	if l.rows == nil {
		l.rows = map[K]*V{}
	}
	if l.rows[key] == nil {
		l.rows[key] = row
	}
	return l.rows[key]
}

// Replace gives a fetched key to another row.
func (l *Lookup[K, V]) Replace(key K, row *V) { l.rows[key] = row }

// Wanted returns the keys to fetch now, and forgets them.
func (l *Lookup[K, V]) Wanted() []K {
	wanted := l.wanted
	l.wanted = nil
	return wanted
}

// ByIndex is settings, for a SELECT that begins a transaction, under which each
// statement keeps one plan, on an index, even if it is made while its table is
// tiny. A bitmap scan would pass over dead index entries until the next vacuum, where a plain one clears them.
// Compiling is off because the plans that they discourage look costly.
const ByIndex = `set_config('plan_cache_mode', 'force_generic_plan', true), set_config('enable_seqscan', 'off', true),
	set_config('enable_bitmapscan', 'off', true), set_config('enable_sort', 'off', true), set_config('jit', 'off', true)`

// ByKeys returns the query that fetches a Lookup: the rows of the environment $1
// whose unique key is in the array $2.
//
// Under ByIndex, asking for the key's order leaves the planner one index
// to choose. With plain equality, a plan made while the table is small may read
// the whole environment through another, and go on doing so as the table grows.
func ByKeys(table, columns, key string) string {
	return `SELECT found.* FROM unnest($2::text[]) AS wanted, LATERAL (
		SELECT ` + columns + ` FROM ` + table + `
		WHERE environment_id = $1 AND ` + key + ` BETWEEN wanted AND wanted ORDER BY ` + key + ` LIMIT 1) AS found`
}
