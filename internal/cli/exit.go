package cli

import (
	"errors"
	"net/http"

	"anlyond/internal/api/wire"
	"anlyond/internal/configfile"
	"anlyond/internal/remote"
)

// An exit is a command's exit code. As an error, it ends a command that has already said why.
type exit int

// Scripts rely on these numbers.
const (
	exitFailure     exit = 1
	exitMistake     exit = 2
	exitNotYet      exit = 3
	exitNotDone     exit = 4
	exitInDoubt     exit = 5
	exitNotAllowed  exit = 6
	exitNotPossible exit = 7
	exitUnavailable exit = 8
)

func (exit) Error() string { return "" }

// A mistake is bad usage that the parser cannot see.
type mistake struct{ error }

func exitFor(err error) exit {
	if code, ok := errors.AsType[exit](err); ok {
		return code
	}
	if refusal, ok := errors.AsType[*remote.Refusal](err); ok {
		switch refusal.Status {
		case http.StatusBadRequest, http.StatusRequestEntityTooLarge:
			return exitMistake
		case http.StatusUnauthorized, http.StatusForbidden:
			return exitNotAllowed
		case http.StatusNotFound, http.StatusConflict:
			return exitNotPossible
		}
	}
	_, inFile := errors.AsType[*configfile.Mistake](err)
	switch _, inUsage := errors.AsType[mistake](err); {
	case inFile || inUsage:
		return exitMistake
	case errors.Is(err, remote.ErrUnavailable):
		return exitUnavailable
	default:
		return exitFailure
	}
}

// exitByGrade is nil only for what is known to have happened.
func exitByGrade(grade wire.Grade) error {
	switch grade {
	case wire.GradeConfirmed, wire.GradeAcknowledged:
		return nil
	case wire.GradePending:
		return exitNotYet
	case wire.GradeFailed, wire.GradeRefused, wire.GradeDenied:
		return exitNotDone
	default:
		return exitInDoubt
	}
}
