package databases

import (
	"bytes"

	"starloom/planner/reader"
)

// noteShape rules out the plain shapes that a value does not have. Seeing that here takes a
// fraction of the time that the engine's patterns would, which are then left out.
func noteShape(field *reader.SpooledField, value []byte) {
	if !field.HasOtherThanNumbers {
		whole, fraction, _ := bytes.Cut(bytes.TrimPrefix(value, []byte("-")), []byte("."))
		const mostDigits = 38
		field.HasOtherThanNumbers = len(whole) == 0 || len(whole) > mostDigits || !areDigits(whole) || !areDigits(fraction)
		field.Places = max(field.Places, len(fraction))
	}
	if !field.HasOtherThanTimes {
		field.HasOtherThanTimes = !isPlainTime(value)
	}
}

func areDigits(text []byte) bool {
	for _, b := range text {
		if b < '0' || b > '9' {
			return false
		}
	}
	return true
}

func isPlainTime(value []byte) bool {
	const shape = "0000-00-00 00:00:00"
	if len(value) < len(shape) || value[0] == '0' {
		return false
	}
	for i := range len(shape) {
		if value[i] != shape[i] && (shape[i] != '0' || !areDigits(value[i:i+1])) {
			return false
		}
	}
	rest := bytes.TrimSuffix(value[len(shape):], []byte("+00"))
	return len(rest) == 0 || len(rest) > 1 && rest[0] == '.' && areDigits(rest[1:])
}
