package executor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"starloom/executor/databases"
	"starloom/executor/engine"
	"starloom/executor/landing"
	"starloom/internal/dialect"
	"starloom/internal/fault"
	"starloom/planner/plan"
	"starloom/planner/reader"
	"starloom/spec"
)

// extraction is what one run reads from one operational database. The first step that needs any of it reads
// all of it into the temporary folder. So the snapshot is held no longer than the reading takes, however long
// the loads do, and a connection that is lost has loaded nothing.
type extraction struct {
	database *spec.Database
	address  databases.Address
	inputs   []*plan.Input

	once   sync.Once
	folder string
	// err is a failure of the whole, and faults holds those of single sources.
	err    error
	faults map[*spec.Source]error
	spools map[*spec.Source]reader.Spool
	// lastCursors has where each input left off, unless it reads from the start.
	lastCursors map[*plan.Input]*string
}

// planExtractions runs before any step does, as revealing a URL adds to the secrets that steps hide.
func (e *execution) planExtractions(ctx context.Context) {
	e.extractions = map[*spec.Database]*extraction{}
	for _, step := range e.planned.Steps {
		for _, statement := range step.Statements {
			if statement.Input == nil || statement.Input.Source.Extract == nil {
				continue
			}
			database := statement.Input.Source.Extract.Database
			x := e.extractions[database]
			if x == nil {
				x = &extraction{
					database: database, faults: map[*spec.Source]error{}, spools: map[*spec.Source]reader.Spool{}, lastCursors: map[*plan.Input]*string{},
				}
				x.address, x.err = databases.Reveal(ctx, e.Project, database)
				e.extractions[database] = x
			}
			x.inputs = append(x.inputs, statement.Input)
		}
	}
}

// removeExtractions gives a notice for each folder that cannot be removed.
func (e *execution) removeExtractions() (problems []Problem) {
	for _, x := range e.extractions {
		if err := os.RemoveAll(x.folder); err != nil {
			problems = append(problems, Problem{Severity: Notice, Message: "cleaning up: " + err.Error()})
		}
	}
	return problems
}

// extracted gives the parameters with which the embedded engine reads a source's rows.
func (s *session) extracted(ctx context.Context, input *plan.Input) (plan.Values, error) {
	source := input.Source
	x := s.extractions[source.Extract.Database]
	x.once.Do(func() {
		if x.err == nil {
			x.err = s.findLastCursors(ctx, x)
		}
		if x.err == nil {
			x.err = x.read(ctx)
		}
	})
	if x.err != nil {
		return nil, x.err
	} else if err := x.faults[source]; err != nil {
		return nil, s.withoutPersonalValues(err)
	}
	values := reader.ForSpool(source, x.spools[source]).Values()
	if input.LastCursor.Exists() {
		// The step's own value of this is spelt for the target, which may be another engine.
		values[input.LastCursor] = engine.Literal(dialect.DuckDB{}, x.lastCursors[input])
	}
	return values, nil
}

// findLastCursors asks on behalf of every table. None of them can have loaded yet, as each must first wait for this.
func (s *session) findLastCursors(ctx context.Context, x *extraction) error {
	for _, input := range x.inputs {
		if !input.LastCursor.Exists() {
			continue
		}
		probe, err := input.CursorProbe.Fill(s.params)
		if err != nil {
			return err
		}
		found, err := s.conn.Query(ctx, probe)
		if err != nil {
			return err
		}
		if last := found.Rows[0]; last[0] != nil {
			x.lastCursors[input] = new(last.Text(0))
		}
	}
	return nil
}

func (x *extraction) read(ctx context.Context) (err error) {
	if x.folder, err = os.MkdirTemp("", "starloom-"); err != nil {
		return err
	}
	snapshot, err := x.address.Open(ctx)
	if err != nil {
		return fmt.Errorf("connection %s cannot be opened: %w", x.database.Name, err)
	}
	// Nothing was written, so a connection that fails only now has lost nothing.
	defer func() { _ = snapshot.Close() }()
	for _, input := range x.inputs {
		source := input.Source
		if _, isRead := x.spools[source]; isRead {
			continue
		}
		if x.spools[source], err = x.spool(ctx, snapshot, source); fault.Is(err) {
			x.faults[source] = err
		} else if err != nil {
			return fmt.Errorf("reading source %s from connection %s failed, so nothing from there was loaded: %w", source.Name, x.database.Name, err)
		}
	}
	return nil
}

func (x *extraction) spool(ctx context.Context, snapshot *databases.Snapshot, source *spec.Source) (reader.Spool, error) {
	request, positions, err := requestOf(ctx, snapshot, source)
	if err != nil {
		return reader.Spool{}, err
	}
	if source.Cursor != nil {
		if i, isRead := positions[source.Cursor.Name]; isRead {
			request.Cursor, request.Since = request.Fields[i], x.lowestBound(source)
		}
	}
	spool, err := snapshot.Spool(ctx, request, x.folder)
	spool.Positions = positions
	return spool, blameSource(source, err)
}

// lowestBound serves every table that reads a source, however far each has come. A trial looks at the rows before the cursor.
func (x *extraction) lowestBound(source *spec.Source) (lowest *databases.Bound) {
	for _, input := range x.inputs {
		if input.Source != source {
			continue
		}
		if input.IsTrial || x.lastCursors[input] == nil {
			return nil
		}
		bound := databases.BoundOf(source, *x.lastCursors[input])
		if bound == nil {
			return nil
		} else if lowest == nil || bound.IsBelow(lowest) {
			lowest = bound
		}
	}
	return lowest
}

// TrySource reads one row of a source with a `connection`, and keeps nothing.
func TrySource(ctx context.Context, p *spec.Project, snapshot *databases.Snapshot, source *spec.Source) error {
	request, _, err := requestOf(ctx, snapshot, source)
	if err != nil {
		return err
	}
	request.Limit = 1
	err = snapshot.Read(ctx, request, func(databases.Row) error { return nil })
	if slices.ContainsFunc(source.Columns, func(c *spec.SourceColumn) bool { return c.Personal }) {
		err = withoutValues(p, err)
	}
	return blameSource(source, err)
}

// requestOf holds a source's table or query against its declared columns, and asks for those alone.
// The positions say where each of them is among the request's fields.
func requestOf(ctx context.Context, snapshot *databases.Snapshot, source *spec.Source) (request databases.Request, positions map[string]int, err error) {
	if request.Table = source.Extract.Table; source.Extract.Query != nil {
		request.Query = source.Extract.Query.SQL
	}
	fields, err := snapshot.Fields(ctx, request.Relation)
	if err != nil {
		return request, nil, blameSource(source, err)
	}
	named := make([]landing.Field, len(fields))
	for i, field := range fields {
		named[i].Name = field.Name
	}
	contract := landing.Match(source, named, nil, nil)
	if len(contract.Problems) > 0 {
		return request, nil, fault.Errorf("%s: %s", source.Name, strings.Join(contract.Problems, "\n"+source.Name+": "))
	}
	positions = map[string]int{}
	for _, column := range source.Columns {
		if i, isFound := contract.Fields[column.Name]; isFound {
			if !slices.Contains(request.Fields, fields[i]) {
				request.Fields = append(request.Fields, fields[i])
			}
			positions[column.Name] = slices.Index(request.Fields, fields[i])
		}
	}
	return request, positions, nil
}

// refusal is a database's own complaint about a source, which may quote its data.
type refusal struct {
	source *spec.Source
	cause  error
}

func (r refusal) Error() string {
	return fmt.Sprintf("%s: %s cannot be read from connection %s: %v", r.source.Pos, r.source.Name, r.source.Extract.Database.Name, r.cause)
}

func (r refusal) Unwrap() error { return r.cause }

func blameSource(source *spec.Source, err error) error {
	if fault.Is(err) {
		return refusal{source, err}
	}
	return err
}

// withoutPersonalValues keeps the values out of a refusal, if the step handles personal data.
func (s *session) withoutPersonalValues(err error) error {
	if r, ok := errors.AsType[refusal](err); ok {
		return refusal{r.source, s.hideValues(r.cause)}
	}
	return err
}
