// Package derived plans the sources that are computed from the model's own tables, or from nothing:
// users' queries over other sources, milestones, weights, hierarchies and calendars.
//
// Such a source is read when a table that it follows has moved on, and only as far as that
// concerns it. A mark for each followed table holds how far that had come, and the logic by
// which it was read.
package derived

import (
	"fmt"
	"slices"

	"starloom/ddl"
	"starloom/planner/internal/lookup"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/internal/task"
	"starloom/spec"
)

// readWhole, as a mark's detail, says that rows were taken out upstream. The source must then
// be read whole, and what it no longer gives must go.
const readWhole = "whole"

// Follows reports whether a table's source is computed from other tables.
func Follows(t *spec.Table) bool {
	return t.Source != nil && t.Source.Computed != nil && len(t.Source.Computed.Follows) > 0
}

// Progress is how far a computed source has been read, as a run finds it.
type Progress struct {
	// HasMoved is set if there is anything to read. Whole is set if the result replaces all that was read before.
	HasMoved, Whole sql.Param
	// Replaces is set if Covers may hold for any stored row.
	Replaces sql.Param

	task        task.Task
	computation *spec.Computation
	// followed has an entry for each of the computation's Follows, or one if there are none.
	followed []followed
	waiting  *waiting
}

// followed is one table that a source is computed from.
type followed struct {
	mark sql.Mark
	// seen is how far it had come when it was last read, or -1 if that was by other logic. latest is how far it has come.
	seen, latest sql.Param
}

func followMark(table *spec.Table) string { return ddl.MarkFollows + ":" + table.Name }

// Probe reads the marks of a table whose source is computed.
func Probe(s sql.Step, t task.Task) *Progress {
	c := t.Table.Source.Computed
	p := &Progress{HasMoved: sql.NewParam("fresh"), Whole: sql.NewParam("whole"), task: t, computation: c}
	p.Replaces = p.Whole
	var figures sql.List
	var hasMoved, isReset []sql.Cond
	follow := func(mark string, latest sql.Expr) {
		n := len(p.followed)
		f := followed{t.Mark(mark), sql.NewParam(fmt.Sprint("seen_", n)), sql.NewParam(fmt.Sprint("latest_", n))}
		detail, detailColumn := s.ReadDetail(f.mark), sql.Expr(fmt.Sprint("detail_", n))
		seen := sql.Exprf("CASE WHEN {1} = {2}\n  THEN {3} ELSE -1 END", detail, s.Text(logic(t.Table)), s.ReadReached(f.mark))
		p.followed, figures = append(p.followed, f), append(figures, seen.Gives(f.seen), latest.Gives(f.latest), detail.As(detailColumn))
		hasMoved = append(hasMoved, sql.Condf("{1} <> {2}", f.seen.Column(), f.latest.Column()))
		isReset = append(isReset, sql.Condf("{1} = {2}", detailColumn, s.Text(readWhole)))
	}
	for _, table := range c.Follows {
		latest := sql.Exprf("(SELECT max(_delivery) FROM {1})", s.Stored(ddl.Of(t.Project, table)))
		if c.Hierarchy != nil {
			latest = s.ReadReached(lookup.ChangeMark(c.Hierarchy.Dimension))
		}
		follow(followMark(table), sql.Exprf("coalesce({1}, 0)", latest))
	}
	if len(c.Follows) == 0 {
		follow(ddl.MarkFollows, "1")
	}
	s.Probe(sql.Select(`
		SELECT *, {moved} AS {has_moved}, {is_reset} AS {whole}
		FROM (
		  SELECT
		    {figures}
		) AS marks`,
		sql.Args{
			"moved": sql.Choose(c.EveryRun, "TRUE", sql.Or(hasMoved...)), "has_moved": p.HasMoved, "whole": p.Whole, "figures": figures,
			"is_reset": sql.Choose(c.Hierarchy != nil || len(c.Follows) == 0, "TRUE", sql.Condf("coalesce({1}, FALSE)", sql.Or(isReset...))),
		}))
	return p
}

// Extent says how much more than the changed rows a table needs. The zero value needs no more.
type Extent struct {
	Everything bool
	// Groups asks for all rows that share these columns with a changed one.
	Groups []*spec.Column
}

// Rows selects the source's rows that may have changed. It may add statements that the query needs.
func (p *Progress) Rows(s sql.Step, extent Extent) sql.Query {
	switch c, table := p.computation, p.task.Table; {
	case c.Joined != nil:
		q := query{Gen: s.Gen, Progress: p, source: table.Source}
		p.waiting = q.countWaiting(s)
		return q.rows(extent)
	case c.Milestones != nil:
		return milestoneRows(s.Gen, table, c.Milestones, p.followed[0].seen)
	case c.Weight != nil:
		return weightedRows(s.Gen, table, c.Weight, p.followed[0].seen)
	case c.Hierarchy != nil:
		return ancestorRows(s, table.Source, c.Hierarchy)
	case c.Calendar != nil:
		return calendarRows(s.Gen, table.Source, c.Calendar)
	default:
		return timeOfDayRows(s.Gen, table.Source, c.TimeOfDay)
	}
}

// Covers holds for a stored row of the table, or of its log, that goes unless Rows gives it again.
func (p *Progress) Covers(sql.Alias) sql.Cond { return p.Whole.IsTrue() }

// NoteChanges tells whatever follows a table of the grains that a load rewrote, removed or stored under an old number.
func NoteChanges(s sql.Step, t task.Task, _ sql.Relation) { ResetFollowers(s, t) }

// Record notes how far the source has now been read.
func (p *Progress) Record(s sql.Step) {
	for _, f := range p.followed {
		s.SetMark(f.mark, f.latest.Value(), s.Text(logic(p.task.Table)))
	}
	ResetFollowers(s.If(p.Whole), p.task)
	if p.waiting != nil {
		s.SetMark(waitingMark(p.task.Table), p.waiting.firstDelivery.Value(), p.waiting.count.Value())
	}
}

// ResetFollowers has whatever follows a table read it whole, because rows went or changed under their old numbers.
func ResetFollowers(s sql.Step, t task.Task) {
	if slices.ContainsFunc(t.Project.Order, func(other *spec.Table) bool {
		return Follows(other) && slices.Contains(other.Source.Computed.Follows, t.Table)
	}) {
		s.Write(sql.Changef("UPDATE {1} SET detail = {2} WHERE mark = {3}", s.Marks(), s.Text(readWhole), s.Text(followMark(t.Table))))
	}
}
