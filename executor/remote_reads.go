package executor

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"starloom/executor/engine"
	"starloom/executor/landing"
	"starloom/internal/dialect"
	"starloom/internal/fault"
	"starloom/planner/plan"
	"starloom/planner/reader"
	"starloom/spec"
)

// embedded gives the connection that reads files: the table's own, unless rows are uploaded to the target.
func (s *session) embedded(ctx context.Context) (conn engine.Conn, err error) {
	if s.local != nil {
		return s.local, nil
	}
	if conn = s.conn; s.Dialect.Capabilities().UploadsRows {
		db, err := s.startEmbedded()
		if err != nil {
			return nil, err
		}
		if conn, err = db.Connect(ctx); err != nil {
			return nil, err
		}
		s.cleanups = append(s.cleanups, func(context.Context) error { return conn.Close() })
	}
	s.local = conn
	return conn, engine.ExecAll(ctx, conn, s.planned.Setup)
}

// scratch gives a folder of the table's own, which is removed with the rows that it reads.
func (s *session) scratch() (string, error) {
	if extract := s.source.Extract; extract != nil {
		return os.MkdirTemp(s.extractions[extract.Database].folder, "")
	}
	return s.batch.Scratch()
}

// sendRows does an Upload.
func (s *session) sendRows(ctx context.Context, statement plan.Statement) error {
	scratch, err := s.scratch()
	if err != nil {
		return err
	}
	outbox := filepath.Join(scratch, "outbox")
	if err := s.exec(ctx, s.local, statement.SQL, plan.Values{plan.Outbox: engine.Literal(dialect.DuckDB{}, outbox)}); err != nil {
		return s.blameParquet(ctx, err)
	}
	upload, err := s.upload(ctx, s.conn, outbox, s.result.Name)
	if upload.Discard != nil {
		s.cleanups = append(s.cleanups, upload.Discard)
	}
	s.params[plan.Uploaded] = upload.Relation
	return err
}

// describeObjects gives the parameters with which a remote engine reads a layout in place, for each group of its files.
func (s *session) describeObjects(ctx context.Context, layout *landing.Layout) ([]plan.Values, error) {
	shaped := layout.ForReader()
	values, err := s.pathValues(ctx, layout.Files, shaped.PathColumns(s.source), true)
	if err != nil {
		return nil, err
	}
	var described []plan.Values
	for _, group := range reader.ForObjects(s.Dialect, s.source, shaped, values) {
		scratch := fmt.Sprintf("%s__objects_%d", s.result.Name, slices.Index(s.files, s.byDelivery[group.FirstDelivery]))
		own, err := s.Dialect.ObjectStore().ObjectParams(s.Project.Target, scratch, group.Bucket, group.Keys, group.Fields)
		if err != nil {
			return nil, err
		}
		layout := group.Values()
		for name, value := range own {
			layout[plan.NewParam(name)] = value
		}
		described = append(described, layout)
	}
	return described, nil
}

// pathValues gives, for each file, the values of some columns in its path as the target's literals.
func (s *session) pathValues(ctx context.Context, files []*landing.File, columns []*spec.SourceColumn, mustFit bool) ([][]string, error) {
	if len(files) == 0 {
		return nil, nil
	}
	literals := make([][]string, len(files))
	for _, column := range columns {
		conn, err := s.embedded(ctx)
		if err != nil {
			return nil, err
		}
		rows, err := conn.Query(ctx, reader.ConvertPaths(s.source, column, landing.ForReader(files)))
		if err != nil {
			return nil, err
		}
		for i, row := range rows.Rows {
			var converted *string
			if row[0] != nil {
				converted = new(row.Text(0))
			}
			literal, fits := reader.PathValue(s.Dialect, s.source, column, converted, row.Text(1))
			if mustFit && !fits {
				return nil, fault.Errorf("%s: column %s: %q does not fit %s", files[i].Shown, column.Name, row.Text(1), column.Type)
			}
			literals[i] = append(literals[i], literal)
		}
	}
	return literals, nil
}
