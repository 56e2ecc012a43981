package fact

import (
	"slices"

	"starloom/ddl"
	"starloom/planner/internal/derived"
	"starloom/planner/internal/erased"
	"starloom/planner/internal/lookup"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/internal/task"
	"starloom/spec"
)

// Erase blanks the values of erased members in a fact and its side tables, and has whatever was made of those rows made again.
func Erase(s sql.Step, t task.Task, model *spec.Fact, subjects []spec.Subject) {
	f := newFact(t, model)
	var changed []sql.Query
	var blanks []*spec.Column
	for _, subject := range subjects {
		for _, table := range erased.Holders(t.Project, subject.Table, subject.Match, subject.Blanks...) {
			if table.Kind == ddl.KindFact || table.Kind == ddl.KindHeld {
				changed = append(changed, erased.NewFinder(f.Gen, subject.Match, 0).Select(f.grain, table, erased.HasValues(f.Gen, subject.Blanks)))
			}
		}
		blanks = append(blanks, subject.Blanks...)
	}
	grains, count := s.Table("blanked", sql.Queryf("SELECT DISTINCT {1} FROM {2} AS found", f.grain, sql.UnionAll(changed...).Relation())), sql.NewParam("blanked")
	s.Probe(sql.Queryf("SELECT count(*) AS {1} FROM {2}", count, grains))

	for _, subject := range subjects {
		for _, table := range erased.Holders(t.Project, subject.Table, subject.Match) {
			erased.Blank(s, subject, table, "")
		}
	}
	s = s.If(count)
	for _, l := range f.links {
		if slices.ContainsFunc(l.Key, func(c *spec.Column) bool { return slices.Contains(blanks, c) }) {
			s.Remove(ddl.GivenUp(model), sql.Relationf("(SELECT {1} AS _lookup, {2} FROM {3})", l.NameText(), f.grain, grains), f.entry())
			s.Note("The lookup's key went blank, and without its mark it links every row again").ClearMark(lookup.Mark(l.Lookup))
			if lookup.Infers(l.Lookup) {
				l.RequestSweep(s)
			}
		}
	}
	if model.Mirror != "" {
		s.Note("The next run writes the mirror afresh").ClearMark(f.Mark(ddl.MarkMirror))
	}
	derived.NoteChanges(s, t, grains)
}
