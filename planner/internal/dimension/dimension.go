// Package dimension plans a dimension's steps.
//
// Whatever the feed says goes into a log. A load names the members that it touches, rebuilds
// their rows from the log alone, and writes the difference from what is stored. Nothing in
// that depends on the order in which rows came, which is why the dimension does not.
package dimension

import (
	"starloom/ddl"
	"starloom/planner/internal/derived"
	"starloom/planner/internal/lookup"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/internal/task"
	"starloom/planner/plan"
	"starloom/spec"
)

// dimension holds the names that its SQL uses throughout. Nothing changes them.
type dimension struct {
	task.Task
	model *spec.Dimension

	table, log sql.Relation
	sk         sql.Expr
	// attributes are the columns from the source, other than the key. logged are those of them that the log holds.
	key, attributes, logged, logColumns sql.List
	isMember                            sql.Cond
}

func newDimension(t task.Task, d *spec.Dimension) dimension {
	return dimension{
		Task: t, model: d, table: t.Stored(ddl.Dimension(d)), log: t.UnlessReread(t.Stored(ddl.Log(d))), sk: t.Name(d.SurrogateKey),
		key: t.Key(), attributes: t.Columns(d.NonKey()), logged: t.Columns(ddl.Logged(d)), logColumns: t.ColumnsOf(ddl.Log(d)),
		isMember: t.IsMember(d, ""),
	}
}

// Plan adds the steps that bring a dimension up to date. With rebuildAll, every member is first rebuilt from the log.
func Plan(t task.Task, model *spec.Dimension, rebuildAll bool) task.Steps {
	d, steps := newDimension(t, model), task.NewSteps()
	if restart := t.Edited.Restart; restart != nil && restart.FromLog {
		steps.Load = d.restartFromLog()
		return steps
	} else if restart != nil {
		steps.Read, steps.Load = sql.Choose(model.Snapshots, d.loadSnapshots, d.loadChanges)()
		sql.Need(steps.Load, steps.Read)
		return steps
	}
	for _, l := range lookup.All(t.Gen, model.Outriggers) {
		steps.Repair[l.Lookup] = d.repairOutrigger(l)
	}
	if model.Joining != nil {
		steps.StartJoins = d.startJoins()
	}
	if model.External != nil {
		steps.Load = d.compareExternal()
	} else if !t.OnlyRepairs {
		if model.Adopt != nil {
			steps.Adopt = d.adopt()
		}
		if rebuildAll {
			sql.Need(d.rebuildAll(), steps.Adopt)
		}
		steps.Read, steps.Load = sql.Choose(model.Snapshots, d.loadSnapshots, d.loadChanges)()
		sql.Need(steps.Load, steps.Read, steps.Adopt)
	} else if rebuildAll {
		steps.Load = d.rebuildAll()
	}
	if model.Joining != nil {
		// Whatever waits for the dimension's load must wait for this too.
		steps.Load = d.rejoin()
	}
	if !t.OnlyRepairs {
		steps.Watch = d.watch()
	}
	return steps
}

func (d dimension) watch() *plan.Step {
	s := d.BeginWatch()
	if len(d.model.Outriggers) > 0 {
		s.Measure(sql.Queryf("SELECT count(*) AS pending_rows FROM {1} WHERE {2}", d.table, IsWaiting(d.Gen, d.model.Outriggers...)))
	}
	derived.MeasureWaiting(s, d.Table)
	d.JudgeRun(s)
	return s.Planned
}

// isReal holds for a row that is no placeholder. It is absent if the dimension has none.
func (d dimension) isReal(row sql.Alias) sql.Cond {
	return sql.Not(sql.Cond(sql.Expr(spec.IsInferred).Of(row))).If(d.model.HasInferred())
}

// notInferred is the flag of a row that the feed has supplied.
func (d dimension) notInferred() sql.Expr {
	return sql.Expr("FALSE").As(spec.IsInferred).If(d.model.HasInferred())
}

// isTimedBySequence is set where there is no clock and no history, so the sequence alone says which row is the latest.
func (d dimension) isTimedBySequence() bool {
	return d.model.SCD == 1 && d.model.Sequence != nil && d.model.EffectiveAt == nil && !d.model.Snapshots
}
