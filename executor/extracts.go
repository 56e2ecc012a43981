package executor

import (
	"context"
	"fmt"
	"os"
	"sync"

	"starloom/executor/databases"
	"starloom/executor/engine"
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
	// Every source is described before any is read, as from then on its tables cannot be altered or emptied.
	requests := map[*spec.Source]sourceRequest{}
	if err := x.eachSource(func(source *spec.Source) (err error) {
		requests[source], err = requestOf(ctx, snapshot, source)
		return err
	}); err != nil {
		return err
	}
	return x.eachSource(func(source *spec.Source) error { return x.spool(ctx, snapshot, source, requests[source]) })
}

// eachSource does something once for each source that has had no fault yet, and stops at a failure.
func (x *extraction) eachSource(do func(*spec.Source) error) error {
	isDone := map[*spec.Source]bool{}
	for _, input := range x.inputs {
		source := input.Source
		if isDone[source] || x.faults[source] != nil {
			continue
		}
		isDone[source] = true
		if err := do(source); fault.Is(err) {
			x.faults[source] = err
		} else if err != nil {
			return fmt.Errorf("reading source %s from connection %s failed, so nothing from there was loaded: %w", source.Name, x.database.Name, err)
		}
	}
	return nil
}

func (x *extraction) spool(ctx context.Context, snapshot *databases.Snapshot, source *spec.Source, request sourceRequest) error {
	if source.Cursor != nil {
		if i, isRead := request.positions[source.Cursor.Name]; isRead {
			request.Cursor, request.Since = request.Fields[i], x.lowestBound(source)
		}
	}
	spool, err := snapshot.Spool(ctx, request.Request, x.folder)
	spool.Positions = request.positions
	x.spools[source] = spool
	return blameSource(source, err)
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
