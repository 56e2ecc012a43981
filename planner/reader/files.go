package reader

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"starloom/internal/dialect"
	"starloom/spec"
)

// File is what the SQL needs to know of one file.
type File struct {
	// Readable is where the embedded engine finds it.
	Readable string
	// Bucket and Key are where a remote engine finds it.
	Bucket, Key string
	// Path and Delivery are its name and number in the ledger.
	Path     string
	Delivery int64
	// Values holds the columns that its path supplies, as written; nil is NULL.
	Values map[string]*string
	// Flattened is set for JSON, whose Readable has flat rows.
	Flattened Flattened
}

// Shape is the fields of some files, or of a table or query, and how they answer to a source's columns.
type Shape struct {
	Fields []dialect.Field
	// Positions gives the index in Fields of each declared column that is among them.
	Positions map[string]int
}

// Layout is one or more files that a single call to a reader can read.
type Layout struct {
	Shape
	Files     []File
	Delimiter string
	Gzipped   bool
	// Bundle is set if one file holds the flat rows of all these JSON files, each after its file's position and a tab.
	Bundle string
}

// Column says how to get one of a source's declared columns.
type Column struct {
	Name string
	// Origin is its value as delivered.
	Origin string
	// Value converts the origin, once that is selected under the column's name,
	// and Misfit is true if it does not fit. A plan needs them unless the source is text, as a conversion
	// depends on the type that a run finds. For JSON it needs Value, which depends on the spellings that a run finds.
	Value, Misfit string
}

// Files is the SQL with which the embedded engine reads a layout.
type Files struct {
	Call
	// Delivery and Path are the number and the path of a row's file.
	Delivery, Path string
	// IsBlank is true for a row of CSV that holds only delimiters and spaces.
	IsBlank string
	// CellProblem says why a row of a workbook is bad whatever its types, or is NULL. It is the last field.
	CellProblem string
	// Columns is in the source's order.
	Columns []Column
}

// ForFiles reads a layout on the embedded engine.
func ForFiles(source *spec.Source, layout Layout) Files {
	read := Files{
		Paths:       paths(layout.Files),
		Delimiter:   text(layout.Delimiter),
		Compression: compression(layout.Gzipped),
		LongestLine: strconv.Itoa(LongestLine),
		Delivery:    deliveryOf(layout.Files),
		Path:        perFile(layout.Files, func(f File) string { return text(f.Path) }),
	}
	for place, column := range source.Columns {
		origin, stored := "", "VARCHAR"
		switch i, inFile := layout.Positions[column.Name]; {
		case !inFile:
			origin = perFile(layout.Files, func(f File) string { return textOrNull(f.Values[column.Name]) })
		case source.Format.HasHeader():
			origin = csvValue(i, layout.Fields[i].Name)
		case source.Format == spec.JSONL:
			read.Columns = append(read.Columns, flattenedColumn(source, place, layout.Files))
			continue
		default:
			origin, stored = cmp.Or(layout.Fields[i].Nested, delivered(dialect.DuckDB{}, layout.Fields[i])), layout.Fields[i].Type
		}
		read.Columns = append(read.Columns, converted(dialect.DuckDB{}, column, origin, stored, dialect.SpellingOf(source, column)))
	}
	switch source.Format {
	case spec.XLSX:
		read.CellProblem = fmt.Sprintf("delivered.c%d", len(layout.Fields)-1)
		fallthrough
	case spec.CSV:
		read.Header, read.IsBlank = csvHeader(len(layout.Fields)), csvIsBlank(len(layout.Fields))
	case spec.JSONL:
		read.Header, read.LongestLine = flattenedHeader(layout), strconv.Itoa(longestFlattened(layout.Files))
		if layout.Bundle != "" {
			read.Paths = paths([]File{{Readable: layout.Bundle}})
		}
	case spec.Parquet:
		for _, field := range layout.Fields {
			read.Header = cmp.Or(read.Header, field.List)
		}
	}
	return read
}

func delivered(d dialect.Dialect, field dialect.Field) string {
	return "delivered." + d.QuoteExact(field.Name)
}

// csvHeader names the fields by position, as a file's own names may be empty or repeated.
func csvHeader(width int) string {
	fields := make([]string, width)
	for i := range fields {
		fields[i] = fmt.Sprintf("'c%d': 'VARCHAR'", i)
	}
	return "{" + strings.Join(fields, ", ") + "}"
}

// csvIsBlank is a CASE so that the engine stops at the first field that is filled.
func csvIsBlank(width int) string {
	cases := make([]string, width)
	for i := range cases {
		cases[i] = fmt.Sprintf("WHEN trim(delivered.c%d) <> '' THEN FALSE", i)
	}
	return "CASE " + strings.Join(cases, " ") + " ELSE TRUE END"
}

// csvValue trims a column whose header has spaces around it, since its values are then padded too.
func csvValue(position int, header string) string {
	if strings.TrimSpace(header) != header {
		return fmt.Sprintf("nullif(trim(delivered.c%d), '')", position)
	}
	return fmt.Sprintf("delivered.c%d", position)
}

// ofThisFile picks the entry for a row's file from a list that has one for each.
const ofThisFile = "[CAST(file_index AS BIGINT) + 1]"

// deliveryOf needs no list where the files are numbered one after another, as new ones are.
func deliveryOf(files []File) string {
	for i, file := range files {
		if file.Delivery != files[0].Delivery+int64(i) {
			return list(files, func(f File) string { return strconv.FormatInt(f.Delivery, 10) }) + ofThisFile
		}
	}
	return fmt.Sprintf("%d + file_index", files[0].Delivery)
}

// perFile is a text that depends only on a row's file.
func perFile(files []File, literal func(File) string) string {
	first := literal(files[0])
	if slices.ContainsFunc(files, func(f File) bool { return literal(f) != first }) {
		return list(files, literal) + ofThisFile
	}
	return "CAST(" + first + " AS VARCHAR)"
}
