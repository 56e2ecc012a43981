// Package fault tells an error that the model, the data or a threshold caused from an
// operational failure. Running again does not help with a fault until one of them changes.
package fault

import (
	"errors"
	"fmt"
)

type marked struct{ error }

func (m marked) Unwrap() error { return m.error }

// Mark makes an error a fault.
func Mark(err error) error { return marked{err} }

// Errorf formats a fault.
func Errorf(format string, args ...any) error { return Mark(fmt.Errorf(format, args...)) }

// Is reports whether an error is a fault, or wraps one.
func Is(err error) bool {
	_, ok := errors.AsType[marked](err)
	return ok
}
