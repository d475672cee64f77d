package db

import (
	"errors"

	"github.com/jackc/pgx/v5/pgconn"
)

// WrongGuess is an SQL expression that undoes its transaction.
const WrongGuess = `wrong_guess()`

// GuessedWrong reports whether err came from WrongGuess.
func GuessedWrong(err error) bool {
	server, ok := errors.AsType[*pgconn.PgError](err)
	return ok && server.Code == "40001"
}

// GuessAbsent takes the wanted keys to have no rows. In place of their fetch,
// which is a ByKeys, it queues a check that undoes the transaction if one has.
func GuessAbsent[V any](tx *Tx, l *Lookup[string, V], fetch string, scope any) {
	if keys := l.Wanted(); len(keys) > 0 {
		tx.Queue(`SELECT `+WrongGuess+` FROM (`+fetch+`) AS unexpected`, scope, keys)
	}
}
