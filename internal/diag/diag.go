// Package diag holds errors that name a cause and a next step, and the exit code that each deserves.
package diag

import (
	"errors"
	"fmt"

	"github.com/agnivade/levenshtein"
)

// Kind says whose problem an error is. Its value is the exit code.
type Kind int

const (
	Check Kind = 1 // outputs differ, over budget, does not fit
	Input Kind = 2 // bad usage or a bad file
	Tool  Kind = 3 // an outside program or a device failed
	Bug   Kind = 4 // our own mistake
)

// Error is a diagnostic: one sentence, the details behind it, and what to do.
type Error struct {
	Kind    Kind
	Message string
	Notes   []string
	Hint    string
	cause   error
}

// Errorf makes a diagnostic. As with fmt.Errorf, %w keeps a cause for errors.Is.
func Errorf(kind Kind, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Kind: kind, Message: err.Error(), cause: errors.Unwrap(err)}
}

// Notef adds a line of detail.
func (e *Error) Notef(format string, args ...any) *Error {
	e.Notes = append(e.Notes, fmt.Sprintf(format, args...))
	return e
}

// Hintf sets the next step.
func (e *Error) Hintf(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

func (e *Error) Error() string { return e.Message }
func (e *Error) Unwrap() error { return e.cause }

// From returns err as a diagnostic, with any context that fmt.Errorf wrapped around it in its message.
// An error that holds no diagnostic came from the operating system, and counts as a failed tool.
func From(err error) *Error {
	out := Error{Kind: Tool}
	if found, ok := errors.AsType[*Error](err); ok {
		out = *found
	}
	out.Message, out.cause = err.Error(), err
	return &out
}

// Closest returns the candidate that word is most likely a misspelling of, or "".
func Closest(word string, candidates []string) string {
	best, limit := "", max(2, len(word)/3)+1
	for _, candidate := range candidates {
		if d := levenshtein.ComputeDistance(word, candidate); d < limit && 2*d <= min(len(word), len(candidate)) {
			best, limit = candidate, d
		}
	}
	return best
}
