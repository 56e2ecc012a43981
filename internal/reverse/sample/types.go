package sample

import (
	"regexp"
	"slices"
	"strings"

	"starloom/internal/dialect"
	"starloom/internal/reverse/naming"
	"starloom/spec"
)

var (
	looksLikeValue = regexp.MustCompile(`^-?\d[\d.:T -]*$`)

	identifierName = regexp.MustCompile(`(^|_)(id|key|code|number|no|sku|uuid)$`)
	// These are written in digits, but the next file may have a leading zero or a letter.
	labelName = regexp.MustCompile(`(^|_)(zip|zipcode|postcode|postal|phone|mobile|fax|ssn|iban|ean|upc|gtin|isbn|barcode|code|sku)(_|$)`)
	moneyName = regexp.MustCompile(`(^|_)(amount|amt|price|cost|revenue|fee|fare|tax|salary|balance|discount|payment|profit|usd|eur|gbp)$|^(amount|amt|price|cost)_`)
	dateName  = regexp.MustCompile(`(^|_)(date|day|dt)$`)
	timeName  = regexp.MustCompile(`(^|_)(date|at|on|time|timestamp|ts|created|updated)(_ms)?$`)
)

func named(pattern *regexp.Regexp, header string) bool {
	return pattern.MatchString(naming.Words(header)) || pattern.MatchString(naming.Column(header))
}

func isIdentifier(header string) bool { return named(identifierName, header) }

// notation is a way to write numbers.
type notation struct{ decimal, thousands string }

func (n notation) pattern() string {
	whole := `0|[1-9]\d*`
	if n.thousands != "" {
		whole += `|[1-9]\d{0,2}(` + regexp.QuoteMeta(n.thousands) + `\d{3})+`
	}
	return `-?((` + whole + `)(` + regexp.QuoteMeta(n.decimal) + `\d+)?|` + regexp.QuoteMeta(n.decimal) + `\d+)`
}

// values is a query for a column's values, less those that are blank or stand for NULL.
func (p *profiler) values(c *Column) string {
	return "(SELECT trim(v) AS v FROM " + c.field + " WHERE NOT list_contains(" + p.list(c.markers) + ", v))"
}

func (p *profiler) all(c *Column, condition string) bool {
	return len(p.rows("SELECT 1 FROM %s WHERE (%s) IS NOT TRUE LIMIT 1", p.values(c), condition)) == 0
}

func (p *profiler) allMatch(c *Column, pattern string) bool {
	whole := p.compiled(pattern)
	return !slices.ContainsFunc(c.few, func(v string) bool { return !whole.MatchString(v) }) && (c.isFew || p.all(c, "regexp_full_match(v, "+p.Text(pattern)+")"))
}

func (p *profiler) anyMatches(c *Column, pattern string) bool {
	return slices.ContainsFunc(c.few, p.compiled(pattern).MatchString) || !c.isFew && !p.all(c, "NOT regexp_full_match(v, "+p.Text(pattern)+")")
}

// compiled matches whole values. Go's patterns are the engine's too.
func (s *Store) compiled(pattern string) *regexp.Regexp {
	if s.patterns[pattern] == nil {
		s.patterns[pattern] = regexp.MustCompile("^(?:" + pattern + ")$")
	}
	return s.patterns[pattern]
}

// readValues gathers a column's different values, and sets apart those that look like NULL.
func (p *profiler) readValues(c *Column) {
	const few = 500
	markers := p.list(nil)
	if p.source.Format.HasHeader() {
		markers = p.list([]string{"NULL", "null", `\N`, "NA", "N/A", "n/a", notAvailable, "None", "-"})
	}
	p.rows("CREATE OR REPLACE TEMP TABLE %s AS SELECT DISTINCT %[1]s AS v FROM sample WHERE trim(%[1]s) <> ''", c.field)
	rows := p.rows("SELECT trim(v), list_contains(%s, v) AS is_marker FROM %s ORDER BY is_marker DESC LIMIT %d", markers, c.field, few)
	for _, row := range rows {
		if row[1] == true {
			c.markers = append(c.markers, row.Text(0))
		} else {
			c.few = append(c.few, row.Text(0))
		}
	}
	slices.Sort(c.markers)
	c.isFew = len(rows) < few
}

// converts reports whether every value passes the conversion that a load would use.
func (p *profiler) converts(c *Column, to spec.Type, format string) bool {
	spelling := dialect.Spelling{Files: p.source.Format, Format: format, DecimalSeparator: p.DecimalSeparator, ThousandsSeparator: p.ThousandsSeparator}
	return p.all(c, p.Convert("v", "VARCHAR", to, spelling)+" IS NOT NULL")
}

func (p *profiler) findTypes() {
	var open []*Column
	for _, c := range p.Columns {
		c.Type = nearest(c.stored)
		if outer := p.outer(c.Header); outer != nil {
			c.Type, c.Format = outer.Type, outer.Format
			continue
		}
		if c.isList || c.stored != "" && c.stored != "VARCHAR" && (c.Type.Kind != spec.Double || !named(moneyName, c.Header) && !isIdentifier(c.Header)) {
			continue
		}
		if p.readValues(c); len(c.few) > 0 {
			open = append(open, c)
		} else if c.stored == "" {
			p.note("%q has no values; guessed string", c.Header)
		}
	}
	n := p.findNotation(open)
	for _, c := range open {
		if !p.isEpoch(c) && !p.isNumber(c, n) && !p.isBoolean(c) {
			if p.findTime(c); c.Type.Kind == spec.String {
				p.explainText(c, n)
			}
		}
	}
	p.findNullValues()
}

// findNotation takes the one under which most columns are numbers.
func (p *profiler) findNotation(columns []*Column) notation {
	notations := []notation{{".", ""}, {".", ","}, {",", "."}, {",", " "}, {".", " "}, {".", "'"}}
	counts := make([]int, len(notations))
	if !p.source.Format.HasHeader() {
		return notations[0]
	}
	if p.isSemicolon {
		slices.Reverse(notations[1:3])
	}
	for _, c := range columns {
		if named(labelName, c.Header) || isIdentifier(c.Header) || !p.allMatch(c, `[-\d.,' ]+`) {
			continue
		}
		for i, n := range notations {
			if p.allMatch(c, n.pattern()) {
				counts[i]++
			}
		}
	}
	n := notations[slices.Index(counts, slices.Max(counts))]
	if n.thousands != "" {
		p.DecimalSeparator, p.ThousandsSeparator = strings.Trim(n.decimal, "."), n.thousands
		p.note("guessed that numbers are written like 1%s234%s56", n.thousands, n.decimal)
	}
	return n
}

func (p *profiler) isNumber(c *Column, n notation) bool {
	const mostPlaces, exactDigits, usualDigits, mostDigits = 9, 16, 18, 38
	isMoney := named(moneyName, c.Header)
	switch {
	case c.stored == "VARCHAR" && !isMoney, named(labelName, c.Header):
		return false
	case !p.allMatch(c, n.pattern()):
		if !isIdentifier(c.Header) && p.allMatch(c, n.pattern()+`([eE][+-]?\d+)?`) {
			for _, t := range []spec.Type{{Kind: spec.Double}, {Kind: spec.Decimal, Precision: mostDigits, Scale: mostPlaces}, {Kind: spec.Decimal, Precision: usualDigits, Scale: 2}} {
				if (isMoney || t.Kind == spec.Double) && p.converts(c, t, "") {
					c.Type = t
				}
			}
		}
		return c.Type.IsNumber()
	case named(dateName, c.Header) && p.allMatch(c, `(19|20)\d{6}`) && p.converts(c, spec.Type{Kind: spec.Date}, "%Y%m%d"):
		c.Type, c.Format = spec.Type{Kind: spec.Date}, "%Y%m%d"
		return true
	}
	var whole, places int
	for _, row := range p.rows(`SELECT max(length(regexp_replace(split_part(v, %s, 1), '\D', '', 'g'))), max(length(split_part(v, %[1]s, 2))) FROM %s`, p.Text(n.decimal), p.values(c)) {
		whole, places = int(row.Int(0)), int(row.Int(1))
	}
	// The type leaves digits to spare, as later files may hold larger numbers.
	scale := max(places, 2)
	decimal := spec.Type{Kind: spec.Decimal, Precision: usualDigits, Scale: scale}
	if whole+scale+2 > usualDigits {
		decimal.Precision = mostDigits
	}
	switch {
	case places == 1 && whole < exactDigits && isIdentifier(c.Header) && p.allMatch(c, `\d+\.0`):
		// This is how pandas writes whole numbers among which some are missing.
		c.Type = spec.Type{Kind: spec.BigInt}
	case places == 0 && whole > usualDigits, places > 0 && isIdentifier(c.Header):
	case places == 0 && !isMoney:
		c.Type = spec.Type{Kind: spec.BigInt}
	case whole+scale <= mostDigits && (places <= mostPlaces || isMoney && c.stored == ""):
		c.Type = decimal
	default:
		c.Type = spec.Type{Kind: spec.Double}
	}
	return true
}

// isEpoch takes a number for a time if its name says so, and it falls in the years 2001 to 2065 as seconds or as milliseconds.
func (p *profiler) isEpoch(c *Column) bool {
	switch {
	case !named(timeName, c.Header):
		return false
	case p.allMatch(c, `[12]\d{9}`):
		c.Format = spec.EpochSeconds
	case p.allMatch(c, `[12]\d{12}`):
		c.Format = spec.EpochMilliseconds
	default:
		if p.allMatch(c, `[2-5]\d{4}(\.\d+)?`) {
			p.note("%q stays a number, but may be a spreadsheet's count of days; if so, give it a date format there", c.Header)
		}
		return false
	}
	c.Type = spec.Type{Kind: spec.Timestamp}
	p.note("guessed that %q counts from 1970", c.Header)
	return true
}

// explainText says why a column that looks numeric stays a string. It quotes no values, as they may be personal.
func (p *profiler) explainText(c *Column, n notation) {
	if c.stored != "" && !named(moneyName, c.Header) || named(labelName, c.Header) || !p.anyMatches(c, `\W*\d[\d\W]*`) {
		return
	}
	if p.allMatch(c, `\d+`) {
		p.note("%q stays a string, to keep its leading zeros", c.Header)
		return
	}
	for _, row := range p.rows("SELECT count(*), count(*) FILTER (NOT regexp_full_match(v, %s)) FROM %s", p.Text(n.pattern()), p.values(c)) {
		if 2*row.Int(1) <= row.Int(0) || named(moneyName, c.Header) {
			p.note("%q stays a string, as %d of its %d different values are no plain numbers", c.Header, row.Int(1), row.Int(0))
		}
	}
}

// isBoolean takes Y and N only if both occur, as one letter alone may stand for anything.
func (p *profiler) isBoolean(c *Column) bool {
	if c.stored == "" && (p.allMatch(c, `(?i)true|false|yes|no`) && p.anyMatches(c, `(?i)true|false|yes`) ||
		p.allMatch(c, `(?i)y|n`) && p.anyMatches(c, `(?i)y`) && p.anyMatches(c, `(?i)n`)) {
		c.Type = spec.Type{Kind: spec.Boolean}
	}
	return c.Type.Kind == spec.Boolean
}

func (p *profiler) findTime(c *Column) {
	if !p.allMatch(c, `.*\d{4}.*`) || p.anyMatches(c, `\d+`) {
		return
	}
	to, clocks := spec.Type{Kind: spec.Date}, []string{""}
	if p.anyMatches(c, `.*\d:\d.*`) {
		to, clocks = spec.Type{Kind: spec.Timestamp}, []string{" %H:%M:%S", " %H:%M", " %I:%M:%S %p", " %I:%M %p"}
	}
	if p.converts(c, to, "") {
		c.Type = to
		return
	}
	var fitting []string
	for _, day := range []string{"%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y"} {
		for _, clock := range clocks {
			if p.allMatch(c, `\d\d?`+regexp.QuoteMeta(day[2:3])+`\d\d?.\d{4}.*`) && p.converts(c, to, day+clock) {
				fitting = append(fitting, day+clock)
				break
			}
		}
	}
	if len(fitting) == 1 {
		c.Type, c.Format = to, fitting[0]
	} else if len(fitting) > 1 {
		p.note("%q stays a string, as its days and months cannot be told apart; make it a %s with the format %q or %q", c.Header, to, fitting[0], fitting[1])
	}
}

// findNullValues lists the markers that stand for NULL. A source has one list for all its columns, so a marker
// that may be real text in any of them, as NA is for Namibia, is left out.
func (p *profiler) findNullValues() {
	for isSettled := false; !isSettled; {
		isSettled, p.NullValues = true, nil
		for _, c := range p.Columns {
			for _, marker := range c.markers {
				isText := marker != "NULL" && marker != `\N` && !p.isErrorCell(marker) &&
					slices.ContainsFunc(p.Columns, func(other *Column) bool {
						return other.Type.Kind == spec.String && slices.Contains(other.markers, marker)
					})
				if c.Type.Kind != spec.String && isText {
					p.note("%q stays a string, as it has %s, which is text in another column; if that means NULL, set `null_values` and make it a %s", c.Header, marker, c.Type)
					c.Type, c.Format, isSettled = spec.Type{Kind: spec.String}, "", false
				} else if (c.Type.Kind != spec.String || p.isErrorCell(marker)) && !slices.Contains(p.NullValues, marker) {
					p.NullValues = append(p.NullValues, marker)
				}
			}
		}
	}
	if len(p.NullValues) > 0 {
		p.note("guessed that these stand for NULL: %s", strings.Join(p.NullValues, ", "))
	}
}

// isErrorCell holds for a marker that would make its row bad even in a column of text.
func (p *profiler) isErrorCell(marker string) bool {
	return p.source.Format == spec.XLSX && marker == notAvailable
}
