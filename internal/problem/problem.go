// Package problem holds the failures that a caller can expect and act on.
// Any other error is internal: doors log it and show only a request id.
package problem

import (
	"errors"
	"fmt"
	"strings"
)

// A Code is stable across releases. The SDK picks its exception by it.
type Code string

// The codes, spelled as the SDK expects them.
const (
	Validation           Code = "VALIDATION_ERROR"
	Unauthenticated      Code = "AUTHENTICATION_FAILED"
	Forbidden            Code = "AUTHORIZATION_ERROR"
	SelfApproval         Code = "SELF_APPROVAL_NOT_ALLOWED"
	NotFound             Code = "NOT_FOUND"
	Conflict             Code = "CONFLICT"
	ActionDisabled       Code = "ACTION_DISABLED"
	AlreadyDecided       Code = "APPROVAL_ALREADY_DECIDED"
	Halted               Code = "ENVIRONMENT_HALTED"
	OperationKeyReuse    Code = "OPERATION_KEY_REUSE"
	IdempotencyKeyReuse  Code = "idempotency_key_reuse"
	DependencyUnresolved Code = "DEPENDENCY_UNRESOLVED"
	PreviewMismatch      Code = "PREVIEW_MISMATCH"
	PreviewExpired       Code = "PREVIEW_EXPIRED"
	PreviewUsed          Code = "PREVIEW_ALREADY_USED"
	ReplayRefused        Code = "REPLAY_REFUSED"
	ReservedTopic        Code = "RESERVED_TOPIC"
	TooLarge             Code = "PAYLOAD_TOO_LARGE"
	TooMany              Code = "RATE_LIMIT_EXCEEDED"
	Unavailable          Code = "SERVICE_UNAVAILABLE"
)

// An Error says what is wrong and what to do about it. It never holds a secret.
type Error struct {
	Code    Code
	Cause   string
	Fix     string
	Details map[string]any
}

// New returns a problem. The cause and the fix are each a whole sentence.
func New(code Code, cause, fix string) *Error {
	return &Error{Code: code, Cause: cause, Fix: fix}
}

// Invalid returns a problem with one field. The complaint continues a sentence
// that begins with the field's name.
func Invalid(field, complaint, fix string) *Error {
	return New(Validation, field+" "+complaint+".", fix).With("field", field)
}

// Missing reports that the caller's environment has no such thing.
func Missing(kind, ref string) *Error {
	return New(NotFound,
		fmt.Sprintf("There is no %s %s in this environment.", kind, Quote(ref)),
		"Check the spelling, and that this is the right environment.")
}

// Is reports whether err is a problem with this code.
func Is(err error, code Code) bool {
	known, ok := errors.AsType[*Error](err)
	return ok && known.Code == code
}

// With adds a detail that programs can read.
func (e *Error) With(name string, value any) *Error {
	if e.Details == nil {
		e.Details = map[string]any{}
	}
	e.Details[name] = value
	return e
}

// Error includes the fix, since many callers show nothing but the message.
func (e *Error) Error() string { return e.Cause + " " + e.Fix }

// Quote renders a caller's text for a message: short, on one line, and with
// invisible characters spelled out.
func Quote(text string) string {
	const longest = 100
	if runes := []rune(text); len(runes) > longest {
		text = string(runes[:longest]) + "…"
	}
	return fmt.Sprintf("%q", text)
}

// OneOf is the fix for a value outside a fixed set.
func OneOf[T ~string](choices ...T) string {
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	return "Use one of: " + strings.Join(names, ", ") + "."
}
