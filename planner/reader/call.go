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
	// Header gives the columns of CSV, or the pointers to the wanted keys of JSONL.
	Header      string
	Delimiter   string
	Compression string
	LongestLine string
}

// SQL gives the relation that reads files of a format, or "" for a source that is not files.
// It sets every option, because a reader that is left to guess can drop or misread rows.
func (c Call) SQL(format spec.Format) string {
	switch format {
	case spec.CSV:
		return fmt.Sprintf(`read_csv(%s, columns = %s, delim = %s, header = TRUE,
  auto_detect = FALSE, strict_mode = TRUE, quote = '"', escape = '"', comment = '',
  compression = %s, max_line_size = %s, hive_partitioning = FALSE)`, c.Paths, c.Header, c.Delimiter, c.Compression, c.LongestLine)
	case spec.JSONL:
		return fmt.Sprintf("(SELECT json, file_index, json_extract_string(json, %s) AS fields\n  FROM %s)", c.Header, c.jsonObjects())
	case spec.Parquet:
		return fmt.Sprintf("read_parquet(%s, hive_partitioning = FALSE)", c.Paths)
	}
	return ""
}

func (c Call) jsonObjects() string {
	return fmt.Sprintf("read_ndjson_objects(%s, compression = %s, hive_partitioning = FALSE)", c.Paths, c.Compression)
}

// JSONKeys is a query for the keys that JSONL files use. Its rows are (position
// of the file, key, type), and the type is empty unless the keys are profiled.
//
// Profiling costs a second look at every line. It puts the keys in the order in
// which they are written, rather than by name, and gives the type VARCHAR to
// those that ever hold a string, an object or an array.
func JSONKeys(files []File, gzipped, profile bool) string {
	objects := Call{Paths: paths(files), Compression: compression(gzipped)}.jsonObjects()
	if !profile {
		return "SELECT DISTINCT file_index, unnest(json_keys(json)), '' FROM " + objects + " ORDER BY ALL"
	}
	return `SELECT file_index, name, if(bool_or(kind IN ('VARCHAR', 'OBJECT', 'ARRAY')), 'VARCHAR', '') FROM (
  SELECT file_index, unnest(json_keys(json)) AS name, unnest(json_type(json, '$.*')) AS kind, generate_subscripts(json_keys(json), 1) AS place
  FROM ` + objects + `
) GROUP BY file_index, name ORDER BY file_index, min(place), name`
}

// ParquetSchemas is a query for the schemas of Parquet files, each a tree that is listed depth first.
// Its rows are (file, name, type, number of children, whether it is a timestamp in an old encoding, precision, scale).
func ParquetSchemas(files []File) string {
	return `SELECT file_name, name, if(duckdb_type IS NULL OR repetition_type = 'REPEATED', 'a nested type', duckdb_type), coalesce(num_children, 0),
  type = 'INT96' OR starts_with(converted_type, 'TIMESTAMP') AND logical_type IS NULL, precision, scale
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
