package reader

import (
	"fmt"
	"slices"
	"strings"

	"starloom/internal/dialect"
	"starloom/spec"
)

// Types that a Field can have beside DuckDB's own.
const (
	// NullType is that of a field which holds nothing, or is absent.
	NullType = "NULL"
	// JSONList is that of a list in JSON which is not exploded. It ends as the type of any list does.
	JSONList = "JSON[]"
)

// Flattened describes the rows into which a JSON file is turned for the engine.
//
// Each is a line of fields with tabs between them: the number of the row's line in the file, counted from 0, then its
// _element, _item and _fault, and then the source's columns. An empty field is NULL, one that
// starts with a quote is a JSON string, and any other is its own text.
type Flattened struct {
	// IsPlain says of each of the source's columns whether every field is its own text, spelt so that a cast reads it exactly or not at all.
	IsPlain []bool
	// The sizes are in bytes.
	LongestRow, Size int
}

func (c Call) flattenedJSON() string {
	return fmt.Sprintf(`read_csv(%s, columns = %s, delim = '\t', new_line = '\n', header = FALSE,
  auto_detect = FALSE, strict_mode = TRUE, quote = '', escape = '', comment = '',
  compression = 'none', max_line_size = %s, hive_partitioning = FALSE)`, c.Paths, c.Header, c.LongestLine)
}

func flattenedHeader(layout Layout) string {
	fields := []string{"'file_row_number': 'BIGINT'", "'_element': 'BIGINT'", "'_item': 'BIGINT'", "'_fault': 'VARCHAR'"}
	if layout.Bundle != "" {
		// This hides the reader's own column of the name.
		fields = slices.Insert(fields, 0, "'file_index': 'BIGINT'")
	}
	for i := range layout.Files[0].Flattened.IsPlain {
		fields = append(fields, fmt.Sprintf("'c%d': 'VARCHAR'", i))
	}
	return "{" + strings.Join(fields, ", ") + "}"
}

// longestFlattened gives the reader's limit on a row, which sizes its buffers.
func longestFlattened(files []File) int {
	const roomForPosition = 32
	longest := LongestLine
	for _, f := range files {
		longest = max(longest, f.Flattened.LongestRow+roomForPosition)
	}
	return longest
}

// flattenedColumn reads the source's column at some place.
func flattenedColumn(source *spec.Source, place int, files []File) Column {
	d, column, field := dialect.DuckDB{}, source.Columns[place], fmt.Sprint("delivered.c", place)
	if slices.ContainsFunc(files, func(f File) bool { return !f.Flattened.IsPlain[place] }) {
		return converted(d, column, flattenedText(field), "VARCHAR", dialect.SpellingOf(source, column))
	}
	return Column{Name: column.Name, Origin: field, Value: fmt.Sprintf("TRY_CAST(%s AS %s)", d.Quote(column.Name), d.Type(column.Type))}
}

func flattenedText(field string) string {
	return fmt.Sprintf(`CASE WHEN starts_with(%[1]s, '"') THEN json_extract_string(%[1]s, '$') ELSE %[1]s END`, field)
}

// JSONFault says what is wrong with the structure of a row of JSON, if anything is.
func JSONFault() string { return flattenedText("_fault") }

// Exploded gives a row for each element of a list in Parquet files, with its number from 1 as _item. An
// empty list has one row with the number 0. Header is the list. JSON is exploded as it is flattened.
func (c Call) Exploded() string {
	return fmt.Sprintf(`(SELECT *, file_index, file_row_number, unnest(%[1]s) AS %[2]s,
    unnest(range(CASE WHEN len(%[1]s) > 0 THEN 1 ELSE 0 END, coalesce(len(%[1]s), 0) + 1)) AS %[3]s
  FROM %[4]s AS delivered)`, c.Header, elementName, itemName, c.SQL(spec.Parquet))
}

// These have a sign that keeps them apart from the names that files use.
const (
	elementName = `"#starloom element"`
	itemName    = `"#starloom item"`
)

// The SQL for the parts of an exploded row of Parquet, and for a list that has no type because it is always NULL.
const (
	Element = "delivered." + elementName
	Item    = "delivered." + itemName
	NoList  = "CAST(NULL AS INTEGER[])"
)

// Member is the SQL for a field of a struct, or for a column of the file if the struct is "".
func Member(of, name string) string {
	if of == "" {
		return delivered(dialect.DuckDB{}, dialect.Field{Name: name})
	}
	return fmt.Sprintf("struct_extract(%s, %s)", of, text(name))
}

// Entry is the SQL for the value that a map has for a key.
func Entry(of, key string) string { return fmt.Sprintf("map_extract_value(%s, %s)", of, text(key)) }

// MapKeys is a query for the keys that a map has in any row of a Parquet file. `list` is set if the map is inside the exploded list.
// Keys are data, so there may be any number. All that fold to none of the wanted names are given as one NULL.
func MapKeys(file File, list, of string, wanted []string) string {
	call := Call{Paths: paths([]File{file}), Header: list}
	rows := call.SQL(spec.Parquet)
	if list != "" {
		rows = call.Exploded()
	}
	return fmt.Sprintf(`SELECT DISTINCT CASE WHEN list_contains(%s, regexp_replace(trim(lower(nfc_normalize(name))), '\s+', '_', 'g')) THEN name END
FROM (SELECT DISTINCT CAST(unnest(map_keys(%s)) AS VARCHAR) AS name FROM %s AS delivered)
ORDER BY 1`, texts(wanted), of, rows)
}

func texts(values []string) string { return list(values, text) }

// MemberAt is Member for a struct whose names differ only in case, which the engine does not tell apart. It counts from 0.
func MemberAt(of string, position int) string {
	return fmt.Sprintf("struct_extract_at(%s, %d)", of, position+1)
}
