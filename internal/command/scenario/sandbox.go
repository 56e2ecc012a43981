package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/executor"
	"starloom/executor/engine"
	"starloom/executor/engine/duckdb"
	"starloom/internal/dialect"
	"starloom/internal/sqltext"
	"starloom/planner"
	"starloom/planner/plan"
	"starloom/spec"
)

// sandbox is a model that reads and writes nothing outside a replay. Every replay shares it, and none changes it.
type sandbox struct {
	ddl.Location
	project  *spec.Project
	inputs   []*input
	sheets   []*sheet
	creation []string
	// givenSchema holds what stands in for the tables and queries that sources read.
	givenSchema string
	// target is set if replays are played there, and not in memory.
	target *scratchTarget
}

// input is something that a scenario can deliver to.
type input struct {
	*spec.Source
	// name is the source's or, for another tool's table, the dimension's.
	name      string
	dimension *spec.Dimension
	// original is the query of a source that reads a table or query.
	original string
	// whyUnreadable is set if that query needs anything but the model's own tables.
	whyUnreadable string
}

// newSandbox takes the project over, and points everything that it reads or writes elsewhere.
// The driver is nil for replays in memory.
func newSandbox(ctx context.Context, p *spec.Project, driver engine.Driver) (*sandbox, error) {
	s := &sandbox{project: p, givenSchema: "starloom_given"}
	if target := p.Target; driver == nil {
		// The catalog's name is given as the path, so that it is kept unless DuckDB would refuse it.
		p.Target = spec.Target{Name: target.Name, Engine: spec.DuckDB, Path: cmp.Or(target.Catalog, target.Path), Schema: target.Schema, StateSchema: target.StateSchema, Parallel: 1}
		s.Location = ddl.Locate(p.Target, dialect.DuckDB{})
	} else {
		s.target = moveToScratch(p, driver)
		s.Location, s.givenSchema = ddl.Locate(p.Target, driver.Dialect()), p.Target.StateSchema
	}
	s.sheets = sheetsOf(p)
	for _, source := range p.Sources {
		if source.Computed == nil {
			s.redirectInput(&input{Source: source, name: source.Name})
		}
	}
	for _, d := range p.Dimensions {
		if source := cmp.Or(d.External, d.Adopt); source != nil {
			s.redirectInput(&input{Source: source, name: d.Name, dimension: d})
		}
	}
	for _, f := range p.Facts {
		f.Mirror = ""
	}
	migration, err := ddl.Diff(s.Dialect, nil, ddl.Constrained(s.Dialect, p))
	if err != nil {
		return nil, err
	}
	s.creation = []string{"CREATE SCHEMA IF NOT EXISTS " + dialect.Qualify(s.Dialect, s.Catalog, s.givenSchema), s.Dialect.Use(s.Catalog, s.Schema)}
	for _, change := range migration.Changes {
		for _, statement := range sqltext.Split(strings.Join(change.Statements, ";\n")) {
			s.creation = append(s.creation, s.Fill(statement.SQL))
		}
	}
	if s.target != nil {
		return s, nil
	}
	return s, s.tryOriginals(ctx)
}

func (s *sandbox) redirectInput(in *input) {
	s.inputs = append(s.inputs, in)
	switch {
	case in.IsFiles():
		in.Path = in.name + "/**"
		return
	case in.Extract != nil:
		// No database is reached, so the source has only the rows that a scenario gives it.
		in.Extract = nil
	case in.Query != nil:
		in.original = in.Query.SQL
	case in.dimension == nil:
		in.original = "SELECT * FROM " + dialect.Qualify(s.Dialect, in.Table...)
	}
	if s.target != nil && in.original != "" && !in.NamesOnlyModel() {
		in.whyUnreadable = "it names more than the model's tables"
	}
	// A scenario may deliver the rows itself, which no table of the model would show.
	in.HasUnseenInputs = true
	in.Table, in.Query = []string{s.Catalog, s.givenSchema, fmt.Sprint("input_", len(s.inputs))}, nil
}

// tryOriginals finds the queries that need anything but the model's own tables.
func (s *sandbox) tryOriginals(ctx context.Context) (err error) {
	relations := slices.DeleteFunc(slices.Clone(s.inputs), func(in *input) bool { return in.original == "" })
	if len(relations) == 0 {
		return nil
	}
	w, err := s.open(ctx, s.project)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.Close()) }()
	if err := w.Conn.Exec(ctx, "SET enable_external_access = false"); err != nil {
		return err
	}
	for _, in := range relations {
		if _, err := w.Conn.Query(ctx, "SELECT * FROM ("+in.original+"\n) LIMIT 0"); err != nil {
			in.whyUnreadable, _, _ = strings.Cut(err.Error(), "\n")
		}
	}
	return ctx.Err()
}

// runsAsWritten reports whether a source keeps its own query, as it reads only the model's tables and the script delivers nothing to it.
func (in *input) runsAsWritten(script *script) bool {
	return in.original != "" && in.whyUnreadable == "" && !script.feeds(in)
}

// plan leaves out the tables that no row can reach, which in a large model are most.
func (s *sandbox) plan(script *script) (plan.Plan, error) {
	var patterns []string
	isReached := map[*spec.Table]bool{}
	for _, table := range s.project.Order {
		own := slices.DeleteFunc(slices.Clone(s.inputs), func(in *input) bool {
			return in.Source != table.Source && (in.dimension == nil || &in.dimension.Table != table)
		})
		isReached[table] = slices.ContainsFunc(own, func(in *input) bool { return script.feeds(in) || in.runsAsWritten(script) })
		if len(own) == 0 && table.Source != nil && table.Source.Computed != nil {
			c := table.Source.Computed
			isReached[table] = c.EveryRun || slices.ContainsFunc(table.Source.Reads, func(t *spec.Table) bool { return isReached[t] }) || len(c.Follows) == 0 && script.expects(table)
		}
		if isReached[table] {
			patterns = append(patterns, "+"+table.Name)
		}
	}
	selected, err := planner.Select(s.project, patterns)
	return planner.Load(s.project, s.Location, planner.Options{Selected: selected}), err
}

// open gives a new warehouse with the model's tables.
func (s *sandbox) open(ctx context.Context, p *spec.Project) (*executor.Warehouse, error) {
	var driver engine.Driver = duckdb.Memory{}
	if s.target != nil {
		driver = s.target
	}
	w, err := executor.Open(ctx, driver, p, engine.ReadWrite)
	if err != nil {
		return nil, err
	}
	if err := w.Restructure(ctx, s.creation); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}
