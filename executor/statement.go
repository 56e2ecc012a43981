package executor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"starloom/executor/engine"
	"starloom/internal/dialect"
	"starloom/planner/plan"
	"starloom/spec"
)

// perform does what the role of a statement asks for. Writes go through writeAll instead.
func (s *session) perform(ctx context.Context, statement plan.Statement) error {
	switch statement.Role {
	case plan.Read:
		return s.read(ctx, statement)
	case plan.Upload:
		return s.sendRows(ctx, statement)
	case plan.OpenFolder:
		return s.openFolder(ctx, statement.Folder)
	case plan.CloseFolder:
		return s.closeFolder(ctx, statement.Folder)
	default:
	}
	sql, err := statement.SQL.Fill(s.params)
	if err != nil {
		return err
	}
	conn := s.conn
	if statement.Embedded {
		conn = s.local
	}
	var rows engine.Rows
	if statement.Role == plan.Work {
		s.set(plan.HasWorkTables, true)
		err = conn.Exec(ctx, sql)
	} else if sql != "" {
		rows, err = conn.Query(ctx, sql)
	}
	if err != nil {
		return s.blameParquet(ctx, s.hideValues(err))
	}
	return s.use(statement, rows)
}

// use acts on a statement's result.
func (s *session) use(statement plan.Statement, rows engine.Rows) error {
	switch statement.Role {
	case plan.Probe:
		return s.keepParams(statement.Gives, rows)
	case plan.Measure:
		if err := addFigures(s.result.Figures, statement.Gives, rows); err != nil {
			return err
		}
		return s.keepParams(statement.Gives, rows)
	case plan.Judge:
		figures := maps.Clone(s.result.Figures)
		if err := addFigures(figures, nil, rows); err != nil {
			return err
		}
		return s.judge(statement.Thresholds, figures)
	case plan.Compare:
		return s.endTrial(rows.Rows)
	case plan.Index:
		s.index(rows.Rows)
		return nil
	case plan.Locate:
		return s.locate(rows.Rows)
	case plan.Gate, plan.Warn:
		return s.gate(statement.Role, rows.Rows)
	default:
		return nil
	}
}

// keepParams sets each parameter to the column of its name. Some engines give names in upper case.
func (s *session) keepParams(params []plan.Param, rows engine.Rows) error {
	for _, p := range params {
		i := slices.IndexFunc(rows.Fields, func(f dialect.Field) bool { return strings.EqualFold(f.Name, p.Name()) })
		if i < 0 || len(rows.Rows) != 1 {
			return fmt.Errorf("a probe did not give one value for $%s", p.Name())
		}
		s.set(p, rows.Rows[0][i])
	}
	return nil
}

// addFigures refuses a column that is neither a figure nor a parameter, as a misspelt figure would count for nothing.
func addFigures(figures spec.Figures, params []plan.Param, rows engine.Rows) error {
	for i, field := range rows.Fields {
		if name := strings.ToLower(field.Name); slices.Contains(spec.FigureNames(), name) {
			figures[name] += rows.Rows[0].Float(i)
		} else if !slices.Contains(params, plan.NewParam(name)) {
			return fmt.Errorf("the plan measures %s, which is not a figure", name)
		}
	}
	return nil
}
