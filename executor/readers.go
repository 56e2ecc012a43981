package executor

import (
	"context"
	"errors"
	"maps"

	"starloom/executor/landing"
	"starloom/internal/dialect"
	"starloom/internal/fault"
	"starloom/planner"
	"starloom/planner/reader"
	"starloom/spec"
)

// describeFiles gives the fields of Parquet or JSONL files.
func (s *session) describeFiles(ctx context.Context, files []*landing.File) ([][]dialect.Field, error) {
	conn, err := s.embedded(ctx)
	if err != nil {
		return nil, err
	}
	if s.source.Format == spec.JSONL {
		fields, err := landing.JSONKeys(ctx, conn, files, false)
		return fields, s.explain(ctx, err)
	}
	fields, err := s.batch.Footers(ctx, conn, files)
	if err != nil || s.inPlace {
		return fields, s.explain(ctx, err)
	}
	for i, file := range files {
		for _, field := range fields[i] {
			if reader.IsReserved(field.Name) {
				return nil, fault.Errorf("%s has a column %s, which hides the reader's own; rename it", file.Shown, field.Name)
			}
		}
	}
	return fields, nil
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
	for _, file := range s.files {
		_, err := s.local.Query(ctx, reader.EveryPage(file.ForReader()))
		if fault.Is(err) {
			return fault.Errorf("%s is damaged: %v", file.Shown, err)
		}
	}
	return cause
}

// describeLayout gives the parameters with which the embedded engine reads a layout.
func (s *session) describeLayout(layout *landing.Layout) params {
	read := reader.ForFiles(s.source, layout.ForReader())
	described := columnParams(read.Columns)
	maps.Copy(described, params{
		"paths": read.Paths, "header": read.Header, "delimiter": read.Delimiter, "compression": read.Compression,
		"longest_line": read.LongestLine, "delivery": read.Delivery, "is_blank": read.IsBlank,
	})
	if _, isDeclared := described[planner.OriginParam(spec.PathColumn)]; !isDeclared {
		described[planner.OriginParam(spec.PathColumn)] = read.Path
	}
	return described
}

// describeRelation gives the parameters with which the target reads a table or query.
func (s *session) describeRelation(source *spec.Source, shape reader.Shape) params {
	read := reader.ForRelation(s.Dialect, source, shape)
	described := columnParams(read.Columns)
	described["cursor_value"] = read.Cursor
	return described
}

func columnParams(columns []reader.Column) params {
	described := params{}
	for _, column := range columns {
		described[planner.OriginParam(column.Name)] = column.Origin
		if column.Value != "" {
			described[planner.ValueParam(column.Name)], described[planner.MisfitParam(column.Name)] = column.Value, column.Misfit
		}
	}
	return described
}
