package dialect

import (
	"regexp"

	"starloom/spec"
)

// The kinds of stored type, by DuckDB's names. Only a remote engine's driver says BINARY.
var (
	duckdbInteger = regexp.MustCompile(`^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER)$`)
	duckdbReal    = regexp.MustCompile(`^(FLOAT|DOUBLE|DECIMAL(\(\d+,\d+\))?)$`)
	duckdbWhole   = regexp.MustCompile(`^DECIMAL\(\d+,0\)$`)
	duckdbTime    = regexp.MustCompile(`^(DATE|TIMESTAMP[^\[]*)$`)
	duckdbZoned   = regexp.MustCompile(`^TIMESTAMP(TZ(_NS)?| WITH TIME ZONE)$`)
	duckdbText    = regexp.MustCompile(`^(VARCHAR|UUID|JSON|TIME|TIME_NS|ENUM.*)$`)
	duckdbBinary  = regexp.MustCompile(`^(?i:BLOB|BINARY)$`)
	// Parquet has decimals of more than 38 digits, which the embedded engine can only read as doubles.
	overlongDecimal = regexp.MustCompile(`^DECIMAL\((39|[4-9]\d|\d{3,}),\d+\)$`)
)

// IsNumber reports whether one of DuckDB's own types is numeric.
func (DuckDB) IsNumber(stored string) bool {
	return duckdbInteger.MatchString(stored) || duckdbReal.MatchString(stored)
}

// sizeOf gives a decimal type that holds the values of a stored integer or decimal type.
func sizeOf(stored string) (size spec.Type, isKnown bool) {
	if duckdbInteger.MatchString(stored) {
		return decimalType(mostDigits, 0), true
	}
	size, isKnown = spec.ParseType(stored)
	return size, isKnown && size.Kind == spec.Decimal
}

func isNull(stored string) bool { return stored == `"NULL"` || stored == "NULL" || stored == "SQLNULL" }

func (d DuckDB) CanRead(stored string, declared *spec.SourceColumn) bool {
	whole := duckdbInteger.MatchString(stored) || duckdbWhole.MatchString(stored)
	text := duckdbText.MatchString(stored) || duckdbBinary.MatchString(stored)
	switch t := declared.Type; {
	case isNull(stored):
		return true
	case overlongDecimal.MatchString(stored):
		return t.Kind == spec.Double
	case t.IsNumber():
		return d.IsNumber(stored)
	case t.IsTime() && spec.IsEpoch(declared.Format):
		return duckdbTime.MatchString(stored) || text || d.IsNumber(stored)
	case t.IsTime():
		return duckdbTime.MatchString(stored) || text || whole && declared.Format != ""
	case t.Kind == spec.Boolean:
		return stored == "BOOLEAN" || whole || text
	default:
		return text || whole
	}
}

// HowToRead ends the message for a column that CanRead refuses. It is empty if the types say it all.
func HowToRead(stored string, declared *spec.SourceColumn) string {
	switch {
	case overlongDecimal.MatchString(stored):
		return "; a decimal of more than 38 digits can only be declared as double, which keeps about 15"
	case declared.Type.IsTime() && DuckDB{}.IsNumber(stored):
		return "; " + EpochAdvice
	case declared.Type.IsNumber() && stored == "VARCHAR":
		return "; declare it as string, and give the table's column that type"
	case declared.Type.IsTime() && stored == "VARCHAR":
		// Only a remote engine refuses this.
		return "; this engine reads only a `format` made of %Y %m %d %H %M %S %b, so declare it as string and parse it with `sql`"
	default:
		return ""
	}
}

// AlwaysFits reports whether every value of a stored type that CanRead accepts is converted.
func AlwaysFits(stored string, to spec.Type, spelling Spelling) bool {
	switch to.Kind {
	case spec.String:
		return !duckdbBinary.MatchString(stored)
	case spec.Timestamp:
		return isNull(stored) || duckdbZoned.MatchString(stored) || stored == "TIMESTAMP" && spelling.Timezone == ""
	default:
		return isNull(stored) || stored == DuckDB{}.Type(to)
	}
}

// CanCast reports whether an expression of one type has any cast to another.
func (d DuckDB) CanCast(computed string, declared spec.Type) bool {
	switch {
	case declared.Kind == spec.String || computed == "VARCHAR" || computed == "JSON" || isNull(computed):
		return true
	case declared.IsTime():
		return duckdbTime.MatchString(computed)
	default:
		return d.IsNumber(computed) || computed == "BOOLEAN"
	}
}
