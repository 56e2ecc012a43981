package executor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"starloom/executor/landing"
	"starloom/internal/dialect"
	"starloom/internal/fault"
	"starloom/planner"
	"starloom/spec"
)

// This file speaks to the embedded engine's file readers, whatever the target.

// literalPath stops the reader from taking a file's name for a glob.
func literalPath(f *landing.File) string {
	return strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace(f.Readable)
}

func (s *session) paths(files []*landing.File) string {
	return embeddedList(len(files), func(i int) any { return literalPath(files[i]) })
}

func compression(gzipped bool) string {
	if gzipped {
		return "'gzip'"
	}
	return "'none'"
}

func (s *session) describeFiles(ctx context.Context, files []*landing.File) ([][]dialect.Field, error) {
	if s.inPlace {
		return s.batch.Footers(ctx, files)
	}
	describe := s.describeJSONL
	if s.source.Format == spec.Parquet {
		describe = s.describeParquet
	}
	fields := make([][]dialect.Field, len(files))
	return fields, s.explain(ctx, describe(ctx, files, fields))
}

func (s *session) describeParquet(ctx context.Context, files []*landing.File, fields [][]dialect.Field) error {
	schema, err := s.local.Query(ctx, "SELECT file_name, name, coalesce(duckdb_type, 'a nested type'), coalesce(num_children, 0) FROM parquet_schema("+s.paths(files)+")")
	if err != nil {
		return err
	}
	positions := map[string]int{}
	for i, file := range files {
		positions[file.Readable] = i
	}
	// Each file's schema is a tree, listed depth first from its root.
	file, nested := "", int64(0)
	for _, row := range schema.Rows {
		switch name := row.Text(1); {
		case row.Text(0) != file:
			file, nested = row.Text(0), 0
		case nested > 0:
			nested += row.Int(3) - 1
		case strings.EqualFold(name, "file_index") || strings.EqualFold(name, "file_row_number"):
			return fault.Errorf("%s has a column %s, which hides the reader's own; rename it", file, name)
		default:
			fields[positions[file]], nested = append(fields[positions[file]], dialect.Field{Name: name, Type: row.Text(2)}), row.Int(3)
		}
	}
	return nil
}

// blameParquet names the file whose pages are damaged, which the engine does
// not. Parquet is read by whichever statement needs it, so any may have failed.
func (s *session) blameParquet(ctx context.Context, cause error) error {
	if cause == nil || s.batch == nil || s.source.Format != spec.Parquet || s.inPlace || s.local == nil || errors.Is(cause, errUnfinished) {
		return cause
	}
	if err := s.batch.Unchanged(ctx); err != nil {
		return err
	}
	for i, file := range s.files {
		_, err := s.local.Query(ctx, "SELECT max(hash(COLUMNS(*))) FROM read_parquet("+s.paths(s.files[i:i+1])+", hive_partitioning = FALSE)")
		if fault.Is(err) {
			return fault.Errorf("%s is damaged: %v", file.Shown, err)
		}
	}
	return cause
}

func (s *session) describeJSONL(ctx context.Context, files []*landing.File, fields [][]dialect.Field) error {
	for _, gzipped := range []bool{false, true} {
		var alike []*landing.File
		var positions []int
		for i, file := range files {
			if file.Gzipped == gzipped {
				alike, positions = append(alike, file), append(positions, i)
			}
		}
		if len(alike) == 0 {
			continue
		}
		keys, err := s.local.Query(ctx, fmt.Sprintf("SELECT DISTINCT file_index, unnest(json_keys(json)) FROM read_ndjson_objects(%s, compression = %s, hive_partitioning = FALSE) ORDER BY ALL",
			s.paths(alike), compression(gzipped)))
		if err != nil {
			return err
		}
		for _, row := range keys.Rows {
			fields[positions[row.Int(0)]] = append(fields[positions[row.Int(0)]], dialect.Field{Name: row.Text(1)})
		}
	}
	return nil
}

func (s *session) describeLayout(layout *landing.Layout) params {
	described := params{
		"paths": s.paths(layout.Files), "delivery": deliveryOf(layout.Files), "compression": compression(layout.Gzipped),
		"delimiter": embeddedLiteral(layout.Delimiter), "longest_line": embeddedLiteral(landing.LongestLine),
		planner.OriginParam(spec.PathColumn): s.perFile(layout, func(f *landing.File) *string { return &f.Path }),
	}
	var pointers, header, filled []string
	for _, column := range s.source.Columns {
		i, inFile := layout.Positions[column.Name]
		origin := s.perFile(layout, func(f *landing.File) *string { return f.Values[column.Name] })
		switch {
		case inFile && s.source.Format == spec.CSV && strings.TrimSpace(layout.Fields[i].Name) != layout.Fields[i].Name:
			// Spaces around a header show that the column is padded for the eye.
			origin = fmt.Sprintf("nullif(trim(delivered.c%d), '')", i)
		case inFile && s.source.Format == spec.CSV:
			origin = fmt.Sprintf("delivered.c%d", i)
		case inFile && s.source.Format == spec.JSONL:
			pointers = append(pointers, embeddedLiteral("/"+strings.NewReplacer("~", "~0", "/", "~1").Replace(layout.Fields[i].Name)))
			origin = s.jsonValue(fmt.Sprintf("delivered.fields[%d]", len(pointers)), layout.Fields[i].Name, column.Type)
		case inFile:
			origin = "delivered." + dialect.DuckDB{}.QuoteExact(layout.Fields[i].Name)
		}
		described[planner.OriginParam(column.Name)] = origin
	}
	for i := range layout.Fields {
		header, filled = append(header, fmt.Sprintf("'c%d': 'VARCHAR'", i)), append(filled, fmt.Sprintf("WHEN trim(delivered.c%d) <> '' THEN FALSE", i))
	}
	described["header"], described["is_blank"] = "{"+strings.Join(header, ", ")+"}", "CASE "+strings.Join(filled, " ")+" ELSE TRUE END"
	if s.source.Format == spec.JSONL {
		described["header"] = "CAST([" + strings.Join(pointers, ", ") + "] AS VARCHAR[])"
	}
	return described
}

// deliveryOf is SQL for the number of a row's delivery.
func deliveryOf(files []*landing.File) string {
	for i, file := range files {
		if file.Delivery != files[0].Delivery+int64(i) {
			return embeddedList(len(files), func(i int) any { return files[i].Delivery }) + "[CAST(file_index AS BIGINT) + 1]"
		}
	}
	return embeddedLiteral(files[0].Delivery) + " + file_index"
}

// jsonValue reads a long decimal a second time, as the text of a JSON number
// has passed through a double, which keeps 15 digits.
func (s *session) jsonValue(text, key string, to spec.Type) string {
	const keptDigits, widest = 15, 38
	if to.Kind != spec.Decimal || to.Precision <= keptDigits {
		return text
	}
	structure := fmt.Sprintf("json_object(%s, 'DECIMAL(%d,%d)')", embeddedLiteral(key), widest, widest-to.Precision+to.Scale)
	exact := fmt.Sprintf("CAST(struct_extract(json_transform(delivered.json, %s), %s) AS VARCHAR)", structure, embeddedLiteral(key))
	return fmt.Sprintf("CASE WHEN abs(TRY_CAST(%[1]s AS DOUBLE)) >= 1e%[3]d THEN coalesce(%[2]s, %[1]s) ELSE %[1]s END", text, exact, keptDigits-1-to.Scale)
}

// perFile is SQL for a value that depends only on the file.
func (s *session) perFile(layout *landing.Layout, value func(*landing.File) *string) string {
	first := embeddedLiteral(value(layout.Files[0]))
	if !slices.ContainsFunc(layout.Files, func(f *landing.File) bool { return embeddedLiteral(value(f)) != first }) {
		return "CAST(" + first + " AS VARCHAR)"
	}
	return embeddedList(len(layout.Files), func(i int) any { return value(layout.Files[i]) }) + "[CAST(file_index AS BIGINT) + 1]"
}
