// Package reader writes the SQL that reads a source once its shape is known.
//
// A plan cannot hold that SQL whole, because which files are due, and where
// each keeps a column, is only found out during a run. So a plan has parameters
// in those places, and this package works out their values. It does no I/O.
//
// Every string in a result is SQL. The rows being read have the alias `delivered`.
package reader

import (
	"fmt"
	"strings"

	"starloom/internal/dialect"
	"starloom/spec"
)

// LongestLine is the limit on one row of a CSV file, in bytes.
const LongestLine = 2 << 20

// Call holds the arguments of one call to a file reader of the embedded engine.
// Each is a value, or the parameter that stands for it in a plan.
type Call struct {
	Paths string
	// Header gives the columns of CSV or of flattened JSON, or the list of Parquet that is exploded.
	Header      string
	Delimiter   string
	Compression string
	LongestLine string
}

// SQL gives the relation that reads files of a format, or "" for a source that is not files.
// It sets every option, because a reader that is left to guess can drop or misread rows.
func (c Call) SQL(format spec.Format) string {
	switch format {
	case spec.CSV, spec.XLSX:
		return fmt.Sprintf(`read_csv(%s, columns = %s, delim = %s, header = TRUE,
  auto_detect = FALSE, strict_mode = TRUE, quote = '"', escape = '"', comment = '',
  compression = %s, max_line_size = %s, hive_partitioning = FALSE)`, c.Paths, c.Header, c.Delimiter, c.Compression, c.LongestLine)
	case spec.JSONL:
		return c.flattenedJSON()
	case spec.Parquet:
		return fmt.Sprintf("read_parquet(%s, hive_partitioning = FALSE)", c.Paths)
	}
	return ""
}

// ParquetSchemas is a query for the schemas of Parquet files, each a tree that is listed depth first.
// Its rows are (file, name, type, number of children, whether it is a timestamp in an old encoding, precision, scale,
// whether it is repeated, and its annotation if it is a list, a map or a variant).
func ParquetSchemas(files []File) string {
	return `SELECT file_name, name, coalesce(duckdb_type, 'a nested type'), coalesce(num_children, 0),
  type = 'INT96' OR starts_with(converted_type, 'TIMESTAMP') AND logical_type IS NULL, precision, scale,
  repetition_type = 'REPEATED', if(num_children > 0, coalesce(converted_type, logical_type, ''), '')
FROM parquet_schema(` + paths(files) + ")"
}

// EveryPage is a query that decodes all of a Parquet file, and so fails if any of it is damaged.
func EveryPage(file File) string {
	return "SELECT max(hash(COLUMNS(*))) FROM " + Call{Paths: paths([]File{file})}.SQL(spec.Parquet)
}

// IsReserved reports whether a Parquet column of this name would hide one that the reader adds.
func IsReserved(name string) bool {
	return strings.EqualFold(name, "file_index") || strings.EqualFold(name, "file_row_number")
}

// globEscaper stops a reader from taking a file's name for a glob.
var globEscaper = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")

func paths(files []File) string {
	return list(files, func(f File) string { return text(globEscaper.Replace(f.Readable)) })
}

func compression(gzipped bool) string {
	if gzipped {
		return "'gzip'"
	}
	return "'none'"
}

func list[T any](items []T, sql func(T) string) string {
	written := make([]string, len(items))
	for i, item := range items {
		written[i] = sql(item)
	}
	return "[" + strings.Join(written, ", ") + "]"
}

// text is a literal for the embedded engine.
func text(value string) string { return textFor(dialect.DuckDB{}, value) }

// textFor replaces bytes that are not UTF-8, which a path may hold but a statement may not.
func textFor(d dialect.Dialect, value string) string {
	return d.Text(strings.ToValidUTF8(value, "\ufffd"))
}

func textOrNull(value *string) string {
	if value == nil {
		return "NULL"
	}
	return text(*value)
}
