package api

import (
	"context"
	"errors"
	"net/http"

	"anlyond/internal/api/wire"
	"anlyond/internal/db"
	"anlyond/internal/problem"
)

const (
	internalError problem.Code = "INTERNAL_SERVER_ERROR"
	// The status that proxies log for a caller who hung up. Nobody receives it.
	statusCallerGone = 499
)

var statuses = map[problem.Code]int{
	problem.Validation:           http.StatusBadRequest,
	problem.Unauthenticated:      http.StatusUnauthorized,
	problem.Forbidden:            http.StatusForbidden,
	problem.SelfApproval:         http.StatusForbidden,
	problem.NotFound:             http.StatusNotFound,
	problem.Conflict:             http.StatusConflict,
	problem.ActionDisabled:       http.StatusConflict,
	problem.AlreadyDecided:       http.StatusConflict,
	problem.Halted:               http.StatusConflict,
	problem.OperationKeyReuse:    http.StatusConflict,
	problem.IdempotencyKeyReuse:  http.StatusConflict,
	problem.DependencyUnresolved: http.StatusConflict,
	problem.PreviewMismatch:      http.StatusConflict,
	problem.PreviewExpired:       http.StatusConflict,
	problem.PreviewUsed:          http.StatusConflict,
	problem.ReplayRefused:        http.StatusConflict,
	problem.ReservedTopic:        http.StatusForbidden,
	problem.TooLarge:             http.StatusRequestEntityTooLarge,
	problem.TooMany:              http.StatusTooManyRequests,
	problem.Unavailable:          http.StatusServiceUnavailable,
	internalError:                http.StatusInternalServerError,
}

// Explain returns what a caller may be told of an error. One that is not a
// problem is logged with the request, and never shown.
func Explain(ctx context.Context, err error) (known *problem.Error, status int) {
	known, ok := errors.AsType[*problem.Error](err)
	if !ok {
		known = explainFault(err)
	}
	if statuses[known.Code] >= http.StatusInternalServerError && known != errBusy {
		exchangeOf(ctx).fault = err
	}
	return known, statuses[known.Code]
}

// WriteError answers in the wire's envelope.
func WriteError(w http.ResponseWriter, r *http.Request, err error) {
	if errors.Is(err, context.Canceled) && r.Context().Err() != nil {
		w.WriteHeader(statusCallerGone)
		return
	}
	known, status := Explain(r.Context(), err)
	switch known.Code {
	case problem.Unavailable:
		w.Header().Set("Retry-After", "1")
	case problem.Unauthenticated:
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	body, _ := codec{}.Marshal(wire.Failure{RequestID: exchangeOf(r.Context()).id, Error: wire.Problem{ // problems hold only valid text
		Code: string(known.Code), Message: known.Error(), Details: known.Details, Fix: wire.Fix{Summary: known.Fix},
	}})
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(body) // fails only if the caller has gone
}

func explainFault(err error) *problem.Error {
	const repeat = "Repeat it with the same operation key or Idempotency-Key, which is safe."
	switch {
	case errors.Is(err, db.ErrInDoubt):
		return problem.New(problem.Unavailable, "The database stopped answering, and may or may not have recorded this request.", repeat)
	case db.Unavailable(err):
		return problem.New(problem.Unavailable, "The database cannot be reached.", repeat)
	default:
		return problem.New(internalError, "anlyond failed on this request.", "Give an operator the request id, which finds the cause in the log.")
	}
}

// badParameter explains what the generated router could not bind.
func badParameter(err error) error {
	if bad, ok := errors.AsType[*wire.InvalidParamFormatError](err); ok {
		return problem.Invalid(bad.ParamName, "is not valid", "Give it once, with the type that /openapi.yaml states.")
	}
	if bad, ok := errors.AsType[*wire.TooManyValuesForParamError](err); ok {
		return problem.Invalid(bad.ParamName, "appears more than once", "Give it once.")
	}
	return err
}
