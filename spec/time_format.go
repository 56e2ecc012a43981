package spec

import (
	"regexp"
	"slices"
	"strings"
)

// The formats of a time that is written as a count since 1970 began in UTC.
const (
	EpochSeconds      = "epoch_s"
	EpochMilliseconds = "epoch_ms"
	EpochMicroseconds = "epoch_us"
	EpochNanoseconds  = "epoch_ns"
	EpochDays         = "epoch_days"
)

var epochFormats = []string{EpochSeconds, EpochMilliseconds, EpochMicroseconds, EpochNanoseconds, EpochDays}

// IsEpoch reports whether a column's format is one of those.
func IsEpoch(format string) bool { return slices.Contains(epochFormats, format) }

// AmbiguousTimes says which is meant by a local time that came twice. If it is empty, such a time is a bad value.
type AmbiguousTimes string

// The two readings of such a time.
const (
	EarlierTime AmbiguousTimes = "earlier"
	LaterTime   AmbiguousTimes = "later"
)

var (
	anyTimeCode   = regexp.MustCompile(`(?s)%-?.?`)
	knownTimeCode = regexp.MustCompile(`^%(-?[dHIjmMSy]|[aAbBcfgGhnpTuUVwWxXYzZ%])$`)
)

func (r *resolver) checkTimeFormat(n *node) {
	const useCodes = `use % codes, such as "%d/%m/%Y %H:%M:%S"`
	useEpoch := "use one of: " + strings.Join(epochFormats, ", ")
	codes := anyTimeCode.FindAllString(n.value, -1)
	unknown := slices.IndexFunc(codes, func(code string) bool { return !knownTimeCode.MatchString(code) })
	switch {
	case IsEpoch(n.value):
	case n.value == "%s" || strings.HasPrefix(strings.ToLower(n.value), "epoch") || strings.HasPrefix(strings.ToLower(n.value), "unix"):
		r.problems.Add(n.pos, CodeBadValue, useEpoch, "%q is not a date format", n.value)
	case len(codes) == 0:
		r.problems.Add(n.pos, CodeBadValue, useCodes, "%q is not a date format", n.value)
	case unknown >= 0:
		r.problems.Add(n.pos, CodeBadValue, "use the codes in docs/values.md", "a date format has no code %q", codes[unknown])
	}
}
