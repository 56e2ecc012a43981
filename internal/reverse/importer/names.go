package importer

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"starloom/internal/reverse/naming"
)

var (
	nameLetters = regexp.MustCompile(`^[\pL_][\pL\pM\pN_]*$`)

	dimensionName = regexp.MustCompile(`^(dim|d)_|_(dim|dimension)$`)
	factName      = regexp.MustCompile(`^(fact|fct|f|bridge)_|_(fact|facts|fct)$`)
	surrogateName = regexp.MustCompile(`(^|_)(sk|key|skey|sid|wid)$|^sk_`)
	keyName       = regexp.MustCompile(`(^|_)(id|identifier|key|nk|bk|code|cd|number|num|nbr|no|sku)$`)
)

func words(name string) string { return naming.Words(name) }

// stem is what a table is about: customer, for dim_customer.
func stem(table string) string {
	return factName.ReplaceAllString(dimensionName.ReplaceAllString(naming.Table(table), ""), "")
}

// usable makes a valid name of any text.
func usable(name string) string {
	const longest = 100
	name = words(norm.NFC.String(name))
	if len(name) > longest {
		name = strings.TrimRight(strings.ToValidUTF8(name[:longest], ""), "_")
	}
	if !isValidName(name) || name == "rowid" {
		name = strings.TrimSuffix("column_"+name, "_")
	}
	return name
}

// businessName is Order Line for order_line.
func businessName(physical string) string {
	parts := strings.Split(words(physical), "_")
	for i, part := range parts {
		if letters := []rune(part); len(letters) > 0 && unicode.ToLower(unicode.ToUpper(letters[0])) == letters[0] {
			parts[i] = string(unicode.ToUpper(letters[0])) + string(letters[1:])
		}
	}
	return strings.Join(parts, " ")
}

// nameSet holds names in lower case, as engines tell none apart by case.
type nameSet map[string]bool

func (s nameSet) has(name string) bool { return s[strings.ToLower(name)] }

// claim numbers a name that is taken.
func (s nameSet) claim(name string) string { return naming.Claim(s, name) }

// isValidName checks the length outside the pattern, as compiling a counted repeat
// would add milliseconds to every command's start.
func isValidName(name string) bool {
	const longest = 128
	return nameLetters.MatchString(name) && utf8.RuneCountInString(name) <= longest
}
