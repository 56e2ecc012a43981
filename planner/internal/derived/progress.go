// Package derived plans the sources that are computed from the model's own tables, or from nothing:
// users' queries over other sources, milestones, weights, hierarchies and calendars.
//
// Such a source is read when a table that it reads has moved on, and only as far as that concerns it.
// A reading gives some rows, and covers some stored ones: whatever it covers and does not give again goes.
package derived

import (
	"cmp"
	"slices"

	"starloom/ddl"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/internal/task"
	"starloom/spec"
)

// Follows reports whether a table's source is computed from other tables.
func Follows(t *spec.Table) bool {
	return t.Source != nil && len(t.Source.Reads) > 0 && (t.Source.Computed != nil || t.Source.IsDerived())
}

// Progress is how far a computed source has been read, as a run finds it.
type Progress struct {
	// HasMoved is set if there is anything to read. Whole is set if every row is read, and every stored one covered.
	HasMoved, Whole sql.Param
	// Replaces is set if Covers holds for any stored row. Rows gives it.
	Replaces sql.Param
	// Compute must be set before Rows, for a fact that is joined as of a time which is computed.
	Compute Computer

	task        task.Task
	computation *spec.Computation
	// isNew is set if the table's last reading was of another source, by other logic or by an earlier format.
	isNew sql.Param
	// lacksInput is set if, besides, the stored rows would be judged by a table that has never been loaded.
	lacksInput sql.Param
	inherited  sql.Param
	// followed has the tables whose changes are known row by row, and watched stands for the others that the source reads.
	followed []followed
	watched  *watched
	// tracing is set for a query that can be read in part.
	tracing   *spec.Tracing
	covered   covered
	waiting   *waiting
	unmatched Unmatched
}

// computationOf gives an empty one for a table or query that reads only facts and dimensions.
func computationOf(table *spec.Table) *spec.Computation {
	return cmp.Or(table.Source.Computed, &spec.Computation{})
}

// readingMark holds the delivery of a table's last reading, and the logic that it was read by.
func readingMark(table *spec.Table) sql.Mark {
	return sql.Mark{Table: table.Name, Name: ddl.MarkComputed}
}

// Probe reads the marks of a table whose source is computed.
func Probe(s sql.Step, t task.Task) *Progress {
	p := &Progress{
		HasMoved: sql.NewParam("fresh"), Whole: sql.NewParam("whole"), Replaces: sql.NewParam("replaces"),
		isNew: sql.NewParam("new_logic"), lacksInput: sql.NewParam("lacks_input"),
		task: t, computation: computationOf(t.Table), tracing: t.Table.Tracing(),
	}
	inputs, foundChanges := p.findInputs()
	isNew := sql.Cond(p.isNew.Column())
	isForced := sql.Choose(t.Afresh || p.computation.EveryRun || t.Table.Source.HasUnseenInputs, "TRUE", isNew)
	lacksInput := sql.And(isNew, "unloaded_input")
	s.Probe(sql.Select(`
		SELECT *,
		  {verdicts}
		FROM (
		  SELECT
		    {figures}
		) AS marks`,
		sql.Args{
			"figures": inputs.With(p.hasNewLogic().Gives(p.isNew), p.hasUnloadedInput().Value().As("unloaded_input"), p.findInherited()),
			"verdicts": sql.List{
				// A run that loads nothing cannot supply an input that is lacking. Rows of an old key must go all the same.
				sql.And(sql.Or(append(foundChanges, isForced)...), sql.Not(lacksInput).If(t.IsRepairRun && t.Edited.Restart == nil)).Value().Gives(p.HasMoved),
				sql.Or(append(p.foundUntraceable(), isForced)...).Value().Gives(p.Whole),
				lacksInput.Value().Gives(p.lacksInput),
			},
		}))
	return p
}

// findInputs gives the probe's columns for the tables that the source reads, and its conditions for a change to them.
func (p *Progress) findInputs() (figures sql.List, foundChanges []sql.Cond) {
	t, c := p.task, p.computation
	others := sql.Filter(t.Table.Source.Reads, func(table *spec.Table) bool { return !slices.Contains(c.Follows, table) })
	for _, table := range c.Follows {
		if model := t.Project.FactOf(table); model != nil {
			f := p.follow(model)
			p.followed, figures = append(p.followed, f), append(figures, f.figures()...)
			foundChanges = append(foundChanges, f.foundAppends(), f.foundRevisions())
		} else {
			others = append(others, table)
		}
	}
	if len(others) > 0 && !c.EveryRun {
		p.watched = watch(t, others)
		figures, foundChanges = append(figures, p.watched.figures()...), append(foundChanges, p.watched.foundChanges())
	}
	return figures, foundChanges
}

// hasNewLogic also holds if the table has loaded anything else since its last reading.
func (p *Progress) hasNewLogic() sql.Expr {
	t, mark := p.task, readingMark(p.task.Table)
	return sql.Exprf("NOT coalesce({1} = {2}\n  AND {3}\n  >= {4}, FALSE)", t.ReadDetail(mark), t.Text(logicWithInputs(t.Table)), t.ReadReached(mark), p.lastDelivery())
}

func (p *Progress) lastDelivery() sql.Expr {
	return sql.Exprf("(SELECT coalesce(max(delivery), 0) FROM {1} WHERE table_name = {2})", p.task.Stored(ddl.Deliveries), p.task.TableText())
}

// foundUntraceable gives the probe's conditions for the changes that cannot be traced to the rows that they concern.
func (p *Progress) foundUntraceable() []sql.Cond {
	switch c := p.computation; {
	case p.needsEveryRow():
	case c.Joining != nil || c.Latest != nil:
		return nil
	case p.tracing != nil:
		return query{p.task.Gen, p}.foundUntraceable()
	case c.Milestones != nil || c.Weight != nil:
		return p.groups().foundUntraceable()
	}
	return []sql.Cond{"TRUE"}
}

// dimension gives nil if the table is a fact.
func (p *Progress) dimension() *spec.Dimension { return p.task.Project.DimensionOf(p.task.Table) }

// needsEveryRow is true for a dimension that takes each reading for a snapshot.
func (p *Progress) needsEveryRow() bool { return p.dimension() != nil && p.dimension().Snapshots }

// Rows selects the source's rows that may have changed. It adds the statements that the query and Covers need.
func (p *Progress) Rows(s sql.Step) (rows sql.Query) {
	switch c, table := p.computation, p.task.Table; {
	case c.Joining != nil:
		rows = p.joinedRows(s)
	case c.Combinations != nil:
		rows = combinationRows(s.Gen, table.Source, c.Combinations)
	case c.Latest != nil:
		rows = p.latestRows(s)
	case c.Milestones != nil:
		rows = milestoneRows(s.Gen, table, c.Milestones, p.groups().read(s))
	case c.Weight != nil:
		rows = weightedRows(s.Gen, table, c.Weight, p.groups().read(s))
	case c.Hierarchy != nil:
		rows = ancestorRows(s, table.Source, c.Hierarchy)
	case c.Calendar != nil:
		rows = calendarRows(s.Gen, table.Source, c.Calendar)
	case c.TimeOfDay != 0:
		rows = timeOfDayRows(s.Gen, table.Source, c.TimeOfDay)
	default:
		rows = query{s.Gen, p}.rows(s)
	}
	p.probeReplaces(s)
	return rows
}

// Record notes how far the source has now been read.
func (p *Progress) Record(s sql.Step) {
	t := p.task
	// A mark on a table that is no longer followed would keep that table's revisions for ever.
	s.If(p.isNew).Delete(ddl.Marks, sql.Condf("table_name = {1} AND (mark LIKE {2} OR mark LIKE {3})",
		t.TableText(), s.Text(ddl.MarkPassed+":%"), s.Text(ddl.MarkFollows+"%")))
	for _, f := range p.followed {
		f.record(s)
	}
	if p.watched != nil {
		p.watched.record(s)
	}
	if p.unmatched.Record(s); p.waiting != nil {
		s.SetMark(waitingMark(t.Table), p.waiting.firstDelivery.Value(), p.waiting.count.Value())
	}
	p.recordInherited(s)
	s.SetMark(readingMark(t.Table), sql.FirstDelivery.Value(), s.Text(logicWithInputs(t.Table)))
}
