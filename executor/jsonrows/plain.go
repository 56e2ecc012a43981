package jsonrows

import (
	"time"

	"starloom/internal/dialect"
	"starloom/spec"
)

// Most files spell every value in the one way that the engine's own cast reads exactly. Seeing that here, where each
// value passes anyway, costs far less than the patterns with which the engine would otherwise test them.

// plainness says which values of a column are plain. The zero value takes none for that.
type plainness struct {
	kind spec.Kind
	// places is how many a number may have.
	places int
}

func plainnessOf(source *spec.Source, column *spec.SourceColumn) plainness {
	if spelling := dialect.SpellingOf(source, column); spelling.Format != "" || spelling.DependsOnZone(column.Type) {
		return plainness{}
	}
	return plainness{column.Type.Kind, column.Type.Scale}
}

// holds is given a field of a flat row that is not empty.
func (p plainness) holds(field []byte) bool {
	switch p.kind {
	case spec.String:
		return field[0] != '"'
	case spec.Int, spec.BigInt, spec.Decimal:
		return isPlainNumber(field, p.places)
	case spec.Boolean:
		return string(field) == "true" || string(field) == "false"
	case spec.Date:
		return len(field) == len(time.DateOnly) && startsWithDate(field)
	case spec.Timestamp:
		return isPlainTimestamp(field)
	default:
		return false
	}
}

func countDigits(text []byte) int {
	for i, letter := range text {
		if letter-'0' > 9 {
			return i
		}
	}
	return len(text)
}

// isPlainNumber leaves it to the cast to refuse one that is too large.
func isPlainNumber(text []byte, places int) bool {
	const mostDigits = 38
	if text[0] == '-' {
		text = text[1:]
	}
	whole := countDigits(text)
	if whole == 0 || whole > mostDigits {
		return false
	}
	rest := text[whole:]
	return len(rest) == 0 || rest[0] == '.' && len(rest) > 1 && len(rest)-1 <= places && countDigits(rest[1:]) == len(rest)-1
}

// startsWithPairs reports whether a text starts with three pairs of digits that have a sign between them.
func startsWithPairs(text []byte, sign byte) bool {
	return len(text) >= len(time.TimeOnly) && text[2] == sign && text[5] == sign &&
		max(text[0]-'0', text[1]-'0', text[3]-'0', text[4]-'0', text[6]-'0', text[7]-'0') <= 9
}

// startsWithDate leaves it to the cast to refuse a day that the month lacks.
func startsWithDate(text []byte) bool {
	return len(text) >= len(time.DateOnly) && countDigits(text[:2]) == 2 && startsWithPairs(text[2:], '-') && string(text[:4]) != "0000"
}

func isPlainTimestamp(text []byte) bool {
	const clockAt = len(time.DateOnly) + 1
	if len(text) < clockAt || !startsWithDate(text) || text[clockAt-1] != ' ' && text[clockAt-1] != 'T' || !startsWithPairs(text[clockAt:], ':') {
		return false
	}
	rest := text[clockAt+len(time.TimeOnly):]
	if len(rest) > 1 && rest[0] == '.' && countDigits(rest[1:]) > 0 {
		rest = rest[1+countDigits(rest[1:]):]
	}
	return len(rest) == 0 || string(rest) == "Z"
}
