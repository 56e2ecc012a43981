package executor

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"starloom/executor/engine"
	"starloom/executor/landing"
	"starloom/internal/dialect"
	"starloom/internal/fault"
	"starloom/planner"
	"starloom/spec"
)

// mostObjectsAtOnce is what one COPY takes on Snowflake.
const mostObjectsAtOnce = 1000

// embedded gives the connection that reads files: the table's own, unless the target is remote.
func (s *session) embedded(ctx context.Context) (conn engine.Conn, err error) {
	if s.local != nil {
		return s.local, nil
	}
	if conn = s.conn; s.IsRemote() {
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
	return conn, ExecAll(ctx, conn, s.plan.Setup)
}

func (s *session) sendRows(ctx context.Context, statement planner.Statement) error {
	scratch, err := s.batch.Scratch()
	if err != nil {
		return err
	}
	outbox := filepath.Join(scratch, "outbox")
	if err := s.local.Exec(ctx, s.fill(statement.SQL, params{"outbox": embeddedLiteral(outbox)})); err != nil {
		return s.blameParquet(ctx, err)
	}
	upload, err := s.upload(ctx, s.conn, outbox, s.result.Name)
	if upload.Discard != nil {
		s.cleanups = append(s.cleanups, upload.Discard)
	}
	s.params["uploaded"] = upload.Relation
	return err
}

// setConversion fills the parameters with which a remote engine types a column.
func (s *session) setConversion(described params, column *spec.SourceColumn, stored string, spelling dialect.Spelling) {
	name := s.Dialect.Quote(column.Name)
	value, misfit := s.Dialect.Convert(name, stored, column.Type, spelling), "FALSE"
	if isTime := column.Type.Kind == spec.Timestamp && stored == "TIMESTAMPTZ"; !isTime && stored != "NULL" && stored != (dialect.DuckDB{}).Type(column.Type) {
		misfit = s.Dialect.Misfit(name, value, column.Type)
	}
	described[planner.ValueParam(column.Name)], described[planner.MisfitParam(column.Name)] = value, misfit
}

// describeObjects gives the parameters with which a remote engine reads a layout in place.
func (s *session) describeObjects(ctx context.Context, layout *landing.Layout) ([]params, error) {
	shared := params{}
	var fields []dialect.Field
	var inPath []*spec.SourceColumn
	aliases := []string{"_object", "_delivery", "_path"}
	for _, column := range s.source.Columns {
		origin := planner.OriginParam(column.Name)
		if i, inFile := layout.Positions[column.Name]; inFile {
			if shared[origin] = "delivered." + s.Dialect.QuoteExact(layout.Fields[i].Name); !slices.Contains(fields, layout.Fields[i]) {
				fields = append(fields, layout.Fields[i])
			}
			s.setConversion(shared, column, layout.Fields[i].Type, dialect.SpellingOf(s.source, column))
			continue
		}
		inPath, aliases = append(inPath, column), append(aliases, planner.InPath(column.Name))
		shared[origin] = "listed." + s.Dialect.Quote(planner.InPath(column.Name))
		s.setConversion(shared, column, dialect.DuckDB{}.Type(column.Type), dialect.Spelling{})
	}
	values, err := s.typePathValues(ctx, layout.Files, inPath, true)
	if err != nil {
		return nil, err
	}
	var described []params
	for first := 0; first < len(layout.Files); first += mostObjectsAtOnce {
		var keys []string
		var listed []engine.Row
		for i := first; i < min(first+mostObjectsAtOnce, len(layout.Files)); i++ {
			file := layout.Files[i]
			keys, listed = append(keys, file.Object.Key), append(listed, append(engine.Row{file.Object.Key, file.Delivery, file.Path}, values[i]...))
		}
		scratch := fmt.Sprintf("%s__objects_%d", s.result.Name, slices.Index(s.files, layout.Files[first]))
		chunk, err := s.Dialect.(dialect.Remote).ObjectParams(s.Project.Target, scratch, layout.Files[0].Object.Bucket, keys, fields)
		if err != nil {
			return nil, err
		}
		maps.Copy(chunk, shared)
		chunk["listed"] = fmt.Sprintf("(SELECT * FROM (VALUES (%s)) AS v (%s))", s.tuples(listed), dialect.List(s.Dialect, aliases))
		described = append(described, chunk)
	}
	return described, nil
}

// typePathValues converts each file's values of some columns on the embedded
// engine, and gives them as the target's literals.
func (s *session) typePathValues(ctx context.Context, files []*landing.File, columns []*spec.SourceColumn, mustFit bool) ([]engine.Row, error) {
	typed := make([]engine.Row, len(files))
	for _, column := range columns {
		conn, err := s.embedded(ctx)
		if err != nil {
			return nil, err
		}
		written := embeddedList(len(files), func(i int) any { return files[i].Values[column.Name] })
		value := dialect.DuckDB{}.Convert("written", "", column.Type, dialect.SpellingOf(s.source, column))
		rows, err := conn.Query(ctx, fmt.Sprintf("SELECT CAST(%s AS VARCHAR), written FROM unnest(CAST(%s AS VARCHAR[])) AS w (written)", value, written))
		if err != nil {
			return nil, err
		}
		for i, row := range rows.Rows {
			var text *string
			switch isNull := strings.TrimSpace(row.Text(1)) == "" || slices.Contains(s.source.NullValues, row.Text(1)); {
			case isNull:
			case row[0] != nil:
				text = new(row.Text(0))
			case mustFit:
				return nil, fault.Errorf("%s: column %s: %q does not fit %s", files[i].Shown, column.Name, row.Text(1), column.Type)
			}
			typed[i] = append(typed[i], Verbatim(dialect.Literal(s.Dialect, text, column.Type)))
		}
	}
	return typed, nil
}
