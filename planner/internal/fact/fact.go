// Package fact plans the steps of a fact, and of any other table that holds one row per grain.
//
// Each grain holds the best of its rows in the standing deliveries. A batch names the grains that it
// touches, and read ranks their rows to find the difference: the incoming rows, and those that lapse.
// Then link adds the foreign keys, and write stores the result. Before it, repair links again the
// stored rows that a dimension's changes concern.
package fact

import (
	"starloom/ddl"
	"starloom/planner/internal/derived"
	"starloom/planner/internal/lookup"
	"starloom/planner/internal/source"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/internal/task"
	"starloom/planner/plan"
	"starloom/spec"
)

// Repairs says which of a fact's lookups a run brings up to date, and how.
type Repairs struct {
	Of func(*spec.Lookup) bool
	// Revive first queues the rows that were given up again. GiveUp ends the waits that have been too long.
	Revive, GiveUp bool
}

// fact holds the names that its SQL uses throughout. Nothing changes them.
type fact struct {
	task.Task
	model *spec.Fact
	links []lookup.Link

	table, tombstones, outranked, pending, givenUp sql.Relation
	// stored is the table along with the rows that are held back, which are rows of the fact in all but where they are kept.
	stored sql.Relation
	// grain identifies a row, and group the rows that a delivery replaces together. queued are the columns of a queue's entry.
	grain, group, queued, allColumns sql.List
}

func newFact(t task.Task, model *spec.Fact) fact {
	f := fact{
		Task: t, model: model, links: lookup.All(t.Gen, model.Lookups),
		table: t.Stored(ddl.Fact(model)), tombstones: t.Stored(ddl.Tombstones(model)), outranked: t.UnlessReread(t.Stored(ddl.Outranked(model))),
		pending: t.Stored(ddl.Pending(model)), givenUp: t.Stored(ddl.GivenUp(model)),
		grain: t.Key(), group: t.Columns(model.ReplaceBy),
		queued: t.Columns(ddl.Queued(model)), allColumns: t.ColumnsOf(ddl.Fact(model)),
	}
	if f.stored = f.table; model.Rejects() {
		f.stored = sql.Queryf(`
			SELECT {1}, FALSE AS _held FROM {2}
			UNION ALL
			SELECT {1}, TRUE FROM {3}`, f.allColumns, f.table, t.Stored(ddl.Held(model))).Relation()
	}
	return f
}

// Plan adds the steps that bring a fact up to date. Repairs come before the load, so that
// they never read the new rows, and every stored row is as new as its lookup's mark.
func Plan(t task.Task, model *spec.Fact, repairs Repairs) task.Steps {
	f, steps := newFact(t, model), task.NewSteps()
	var in *incoming
	if t.Reads() {
		steps.Read, in = f.read()
		steps.Guard = f.guard(in)
		sql.Need(steps.Guard, steps.Read)
	}
	loadNeeds := []*plan.Step{steps.Read, steps.Guard}
	repaired := sql.Filter(f.links, func(l lookup.Link) bool { return repairs.Of(l.Lookup) })
	for _, l := range lookup.With(repaired, spec.Infer) {
		steps.Infer[l.Lookup] = f.infer(l, in)
		sql.Need(steps.Infer[l.Lookup], steps.Read, steps.Guard)
		loadNeeds = append(loadNeeds, steps.Infer[l.Lookup])
	}
	for _, l := range repaired {
		if repairs.Revive {
			f.revive(l)
		}
		steps.Repair[l.Lookup] = f.repair(l)
		loadNeeds = append(loadNeeds, steps.Repair[l.Lookup])
	}
	if t.Reads() {
		steps.Load = f.load(in)
	}
	sql.Need(steps.Load, loadNeeds...)
	for _, l := range repaired {
		if repairs.GiveUp && l.GiveUpAfter > 0 {
			sql.Need(f.giveUp(l), steps.Repair[l.Lookup])
		}
	}
	if steps.Watch = f.watch(); model.Mirror != "" {
		f.mirror()
	}
	return steps
}

func (f fact) watch() *plan.Step {
	s := f.BeginWatch()
	if len(f.links) > 0 {
		s.Measure(sql.Queryf(`
			SELECT count(*) AS pending_rows, greatest(coalesce({1}, 0), 0) / 86400 AS oldest_pending_days
			FROM (SELECT min(_queued_at) AS _since FROM {2} GROUP BY {3}) AS waiting`,
			s.SecondsBetween("min(_since)", sql.Now.Value()), f.pending, f.grain))
	}
	derived.MeasureWaiting(s, f.Table)
	f.JudgeRun(s)
	return s.Planned
}

// isHeldBack holds for a linked row that a `missing: reject` lookup keeps out of the fact.
func (f fact) isHeldBack() sql.Cond {
	return lookup.Any(lookup.With(f.links, spec.Reject), lookup.Link.Late)
}

// hasDeletes reports whether the feed can delete rows, which then leave tombstones.
func (f fact) hasDeletes() bool { return f.model.DeletedWhen != nil }

// replacesGroups reports whether a delivery replaces whole groups of rows. A complete reading replaces more than that.
func (f fact) replacesGroups() bool { return len(f.group) > 0 && !source.IsComplete(f.model.Source) }

// keepsOutranked reports whether the rows that lose are kept. Only files can be withdrawn, and so bring them back.
func (f fact) keepsOutranked() bool { return f.model.Source.IsFiles() }

// hasGrainIn holds for a row whose grain is that of one of some rows n.
func (f fact) hasGrainIn(rows sql.Relation, row sql.Alias) sql.Cond {
	return sql.Exists(sql.Queryf("SELECT 1 FROM {1} AS n WHERE {2}", rows, sql.Match("n", row, f.grain)))
}

// entry matches a queue's entries by their lookup and grain.
func (f fact) entry() sql.Matching { return sql.On(sql.List{"_lookup"}.With(f.grain...)) }

// isGivenUp holds for a row f that a lookup no longer retries.
func (f fact) isGivenUp(l lookup.Link) sql.Cond {
	return sql.Exists(sql.Queryf("SELECT 1 FROM {1} AS g WHERE g._lookup = {2} AND {g=f.3}", f.givenUp, l.NameText(), f.grain))
}
