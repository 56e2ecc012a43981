package reader

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"starloom/internal/dialect"
	"starloom/spec"
)

// mostObjectsAtOnce is the most files that one COPY may name on Snowflake.
const mostObjectsAtOnce = 1000

// Objects is the SQL with which a remote engine reads some Parquet files where they lie.
type Objects struct {
	// Bucket, Keys and Fields are plain values, from which the dialect makes its own way of reading them.
	Bucket string
	Keys   []string
	Fields []dialect.Field
	// FirstDelivery tells these files from the other groups of a batch.
	FirstDelivery int64
	// Listed is a relation with a row for each file, which the plan joins under the alias
	// `listed`. Its columns are _object, _delivery, _path, and InPath of each of PathColumns.
	Listed string
	// Columns is in the source's order.
	Columns []Column
}

// InPath is the name of a column's value in a list of files.
func InPath(column string) string { return column + "#path" }

// PathColumns gives the declared columns that are not among the fields. Only a path can supply them.
func (s Shape) PathColumns(source *spec.Source) []*spec.SourceColumn {
	return slices.DeleteFunc(slices.Clone(source.Columns), func(c *spec.SourceColumn) bool {
		_, isField := s.Positions[c.Name]
		return isField
	})
}

// ForObjects reads a layout in place, in groups that are small enough for one statement.
// pathValues has a row for each file, with a PathValue for each of the layout's PathColumns.
func ForObjects(d dialect.Dialect, source *spec.Source, layout Layout, pathValues [][]string) []Objects {
	var shared Objects
	aliases := []string{"_object", "_delivery", "_path"}
	for _, column := range source.Columns {
		i, inFile := layout.Positions[column.Name]
		if !inFile {
			aliases = append(aliases, InPath(column.Name))
			origin := "listed." + d.Quote(InPath(column.Name))
			shared.Columns = append(shared.Columns, converted(d, column, origin, dialect.DuckDB{}.Type(column.Type), dialect.Spelling{}))
			continue
		}
		field := layout.Fields[i]
		if !slices.Contains(shared.Fields, field) {
			shared.Fields = append(shared.Fields, field)
		}
		shared.Columns = append(shared.Columns, converted(d, column, delivered(d, field), field.Type, dialect.SpellingOf(source, column)))
	}
	var groups []Objects
	for files := range slices.Chunk(layout.Files, mostObjectsAtOnce) {
		group := shared
		group.Bucket, group.FirstDelivery = files[0].Bucket, files[0].Delivery
		rows := make([]string, len(files))
		for i, file := range files {
			group.Keys = append(group.Keys, file.Key)
			known := []string{textFor(d, file.Key), strconv.FormatInt(file.Delivery, 10), textFor(d, file.Path)}
			rows[i] = strings.Join(append(known, pathValues[i]...), ", ")
		}
		group.Listed = fmt.Sprintf("(SELECT * FROM (VALUES (%s)) AS v (%s))", strings.Join(rows, "),\n  ("), dialect.List(d, aliases))
		groups, pathValues = append(groups, group), pathValues[len(files):]
	}
	return groups
}

// ConvertPaths is a query for the embedded engine that converts the value which each file's path
// gives a column, so that paths mean the same on every target. It has one row for each file,
// of (converted and cast to text, as written).
func ConvertPaths(source *spec.Source, column *spec.SourceColumn, files []File) string {
	written := list(files, func(f File) string { return textOrNull(f.Values[column.Name]) })
	value := dialect.DuckDB{}.Convert("written", "VARCHAR", column.Type, dialect.SpellingOf(source, column))
	return fmt.Sprintf("SELECT CAST(%s AS VARCHAR), written FROM unnest(CAST(%s AS VARCHAR[])) AS w (written)", value, written)
}

// PathValue makes a row of ConvertPaths a literal for the target. A value that does not fit gives NULL.
func PathValue(d dialect.Dialect, source *spec.Source, column *spec.SourceColumn, converted *string, written string) (literal string, fits bool) {
	if strings.TrimSpace(written) == "" || slices.Contains(source.NullValues, written) {
		return dialect.Literal(d, nil, column.Type), true
	}
	return dialect.Literal(d, converted, column.Type), converted != nil
}

// UnlistedFile is the problem of a row that no listed file accounts for.
const UnlistedFile = "the engine read a file that is not due; rename any whose path holds * ? [ ] { } or a comma"
