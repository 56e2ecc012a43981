package executor

import (
	"cmp"
	"context"
	"errors"

	"starloom/executor/landing"
	"starloom/internal/dialect"
	"starloom/internal/fault"
	"starloom/planner/reader"
	"starloom/spec"
)

// describeFiles gives the fields of Parquet or JSON files.
func (s *session) describeFiles(ctx context.Context, files []*landing.File) ([][]dialect.Field, error) {
	if s.source.Format == spec.JSONL {
		fields, err := s.batch.FlattenJSON(ctx, files)
		if fault.Is(err) {
			err = cmp.Or(s.batch.Unchanged(ctx), err)
		}
		return fields, err
	}
	conn, err := s.embedded(ctx)
	if err != nil {
		return nil, err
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
