package dialect

import (
	"regexp"
	"slices"
	"strings"
)

// layout is a column's `format`, in parts. Engines parse times loosely: they take 26 for a year, 130 for
// 13:00 and +99 for an offset. So a value must first match the pattern that the parts make.
type layout []layoutPart

type layoutPart struct {
	// code is the letter after the %, and empty for text that stands for itself.
	code string
	// written is the part as strptime takes it.
	written string
	pattern string
	// isPacked is set for a number that touches another, and so needs its leading zeros.
	isPacked bool
}

const (
	// offsetPattern allows no offset beyond 14 hours, which is the furthest that any place is from UTC.
	offsetPattern = `[+-]((0\d|1[0-3])(:?[0-5]\d)?|14(:?00)?)`
	// yearPattern leaves out 0000, which stands for no date, but which engines take for 1 BC.
	yearPattern = `([1-9]\d{3}|0[1-9]\d\d|00[1-9]\d|000[1-9])`
)

var (
	layoutToken = regexp.MustCompile(`(?s)%-?.|\s+|[^%\s]+`)
	shorthands  = strings.NewReplacer("%%", "%%", "%c", "%Y-%m-%d %H:%M:%S", "%x", "%Y-%m-%d", "%X", "%H:%M:%S", "%T", "%H:%M:%S",
		"%g", "%f", "%n", "%f", "%h", "%b")
	// digitsOf has the pattern of each number when it stands alone, and when it is packed.
	digitsOf = map[string]struct{ alone, packed string }{
		"YG": {`\d{4}`, `\d{4}`}, "y": {`\d\d`, `\d\d`}, "mdHIMSUWV": {`\d\d?`, `\d\d`}, "j": {`\d{1,3}`, `\d{3}`}, "uw": {`\d`, `\d`}, "f": {`\d+`, `\d+`},
	}
)

func parseLayout(format string) layout {
	var parts layout
	for _, token := range layoutToken.FindAllString(shorthands.Replace(format), -1) {
		part := layoutPart{written: token}
		if token[0] == '%' && token != "%%" {
			part.code = token[len(token)-1:]
		}
		parts = append(parts, part)
	}
	isNumber := func(i int) bool { return i >= 0 && i < len(parts) && parts[i].is("YGymdHIMSUWVjuwf") }
	for i := range parts {
		parts[i].isPacked = isNumber(i) && (isNumber(i-1) || isNumber(i+1))
		parts[i].pattern = parts[i].findPattern()
	}
	return parts
}

// is reports whether the part has one of some codes.
func (p layoutPart) is(codes string) bool { return p.code != "" && strings.Contains(codes, p.code) }

// findPattern uses no groups, so that the embedded engine can add its own and count them.
func (p layoutPart) findPattern() string {
	for codes, digits := range digitsOf {
		if p.is(codes) && p.isPacked {
			return digits.packed
		} else if p.is(codes) {
			return digits.alone
		}
	}
	switch {
	case p.is("z"):
		return `[Z+-][\d:]*`
	case p.is("Z"):
		return `[\w/:+-]+`
	case p.code != "":
		return `[A-Za-z]+`
	case strings.TrimSpace(p.written) == "":
		return `\s+`
	default:
		return regexp.QuoteMeta(strings.ReplaceAll(p.written, "%%", "%"))
	}
}

func (l layout) has(codes string) bool { return l.index(codes) >= 0 }

func (l layout) index(codes string) int {
	return slices.IndexFunc(l, func(p layoutPart) bool { return p.is(codes) })
}

// join spells each part, and puts them together.
func (l layout) join(spell func(layoutPart) string) string {
	var text strings.Builder
	for _, part := range l {
		text.WriteString(spell(part))
	}
	return text.String()
}

func (l layout) pattern() string { return l.join(func(p layoutPart) string { return p.pattern }) }
