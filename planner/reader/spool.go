package reader

import (
	"fmt"
	"strconv"
	"strings"

	"starloom/internal/dialect"
	"starloom/spec"
)

// Spool is a file with the rows that were read from an operational database.
//
// Each row is a line that starts with SpooledRowMark, and has a tab before each field. An empty field is NULL, one that starts with
// a quote is a JSON string, one that starts with a backslash is bytes that are not UTF-8, in hex, and any other is its own text.
type Spool struct {
	Path   string
	Fields []SpooledField
	// Positions gives the index in Fields of each declared column that the database has.
	Positions map[string]int
	// LongestRow is in bytes.
	LongestRow int
}

// SpooledRowMark keeps a row of NULLs from being a blank line, and a first value from being taken for a byte-order mark.
const SpooledRowMark = '.'

// SpooledField says which spellings occur in a field, so that the engine looks for no others.
type SpooledField struct {
	HasQuoted, HasBinary bool
	// HasOtherThanNumbers is unset if every value is like -12.50, with at most Places digits after the point.
	HasOtherThanNumbers bool
	Places              int
	// HasOtherThanTimes is unset if every value is like 2026-03-01 10:00:00, perhaps with a fraction and +00.
	HasOtherThanTimes bool
}

// isCastExactly reports whether a bare cast gives each value as it was written, or else NULL.
func (f SpooledField) isCastExactly(to spec.Type, spelling dialect.Spelling) bool {
	if to.Kind == spec.Timestamp {
		return !f.HasOtherThanTimes && spelling.Format == "" && spelling.Timezone == ""
	}
	return (to.IsInteger() || to.Kind == spec.Decimal) && !f.HasOtherThanNumbers && f.Places <= to.Scale
}

// ForSpool reads a spool on the embedded engine.
func ForSpool(source *spec.Source, spool Spool) Relation {
	d, fields := dialect.DuckDB{}, []string{"'mark': 'VARCHAR'"}
	for i := range spool.Fields {
		fields = append(fields, fmt.Sprintf("'c%d': 'VARCHAR'", i))
	}
	read := Relation{Spool: Call{
		Paths: paths([]File{{Readable: spool.Path}}), Header: "{" + strings.Join(fields, ", ") + "}",
		LongestLine: strconv.Itoa(max(LongestLine, spool.LongestRow+1)),
	}.flattenedJSON()}
	for _, column := range source.Columns {
		origin, stored := dialect.Literal(d, nil, column.Type), NullType
		i, isRead := spool.Positions[column.Name]
		if isRead {
			origin, stored = spool.Fields[i].value(fmt.Sprint("delivered.c", i))
		}
		if read.add(d, source, column, origin, stored); isRead && spool.Fields[i].isCastExactly(column.Type, dialect.SpellingOf(source, column)) {
			name, added := d.Quote(column.Name), &read.Columns[len(read.Columns)-1]
			added.Value = "TRY_CAST(" + name + " AS " + d.Type(column.Type) + ")"
			added.Misfit = d.Misfit(name, added.Value)
		}
	}
	return read
}

func (f SpooledField) value(field string) (sql, stored string) {
	if sql = field; f.HasQuoted {
		sql = flattenedText(field)
	}
	if f.HasBinary {
		return fmt.Sprintf(`CASE WHEN starts_with(%[1]s, '\') THEN unhex(%[1]s[2:]) ELSE encode(%s) END`, field, sql), "BLOB"
	}
	return sql, "VARCHAR"
}
