package validate

import (
	"regexp"
	"slices"
	"strings"

	"starloom/internal/sqltext"
	"starloom/spec"
)

// The embedded engine cannot judge a remote engine's functions, types or syntax.
// So SQL that is written for a remote engine is refused only for a column that does not exist.

// bareWord matches what a remote engine takes without quotes, and the embedded one takes for a column:
// units of time, as in datediff(day, a, b); functions without parentheses; and the columns that an engine adds.
var bareWord = regexp.MustCompile(`(?i)^((year|quarter|month|week|day|hour|minute|second|(milli|micro|nano)sec(ond)?|[mun]sec(ond)?)s?` +
	`|y{1,4}|yrs?|q|qtrs?|mm|mons?|w|wk|woy|wy|dd?|dw|dow|doy|dy|hh?|hrs?|m|mi|mins?|s|secs?|ms|us|ns|tz[hm]|decade|century` +
	`|\w+of(year|month|week)\w*|week_?iso|weekday\w*|(dow|dw)_iso|yearday|(epoch|timezone|current)(_\w+)?|session_user|sysdate|systimestamp|user|localtime\w*|col(umn)?\d+|_\w+|metadata\$\w+)$`)

// isMissingEverywhere reports whether a name that the embedded engine does not find is a column on a remote engine too.
func isMissingEverywhere(e *spec.Expr, name string) bool {
	isQualified := slices.ContainsFunc(sqltext.References(e.SQL), func(r sqltext.Reference) bool {
		return len(r.Qualifiers) == 1 && strings.EqualFold(r.Name, name)
	})
	if !e.Mentions(name) && !isQualified || bareWord.MatchString(name) {
		return false
	}
	// After a colon it is a field of a semi-structured value. After AS it is an alias, which some engines see in more clauses.
	previous := ""
	for token := range sqltext.Tokens(e.SQL) {
		if written, _ := token.Name(); strings.EqualFold(written, name) && (previous == ":" || strings.EqualFold(previous, "as")) {
			return false
		}
		if token.Kind != sqltext.Space {
			previous = token.Text
		}
	}
	return true
}

var plainName, numberedName = regexp.MustCompile(`^\w+$`), regexp.MustCompile(`^col\d+$`)

// isNamedAlike reports whether every engine would give a result's column this name. Each makes up its own for one without an alias.
func isNamedAlike(name string) bool {
	return plainName.MatchString(name) && !numberedName.MatchString(name)
}
