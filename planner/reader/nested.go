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
	// Width counts the source's columns, and the sizes are in bytes.
	Width, LongestRow, Size int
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
	for i := range layout.Files[0].Flattened.Width {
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

// MemberAt is Member for a struct whose names differ only in case, which the engine does not tell apart. It counts from 0.
func MemberAt(of string, position int) string {
	return fmt.Sprintf("struct_extract_at(%s, %d)", of, position+1)
}
