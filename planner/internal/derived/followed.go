package derived

import (
	"fmt"
	"slices"

	"starloom/ddl"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/internal/task"
	"starloom/planner/plan"
	"starloom/spec"
)

// A follower finds the rows that were appended to a table by their delivery numbers. Every other change
// is a revision: the load that makes it numbers it, and lists its grains in a side table.

// followed is a table that a source is computed from, and how far the source has been read from it.
// When the source is read whole, every row counts as appended.
type followed struct {
	g     sql.Gen
	model *spec.Fact
	mark  sql.Mark
	// seen is the highest delivery that it held when it was last read, and latest the highest that it holds now.
	seen, latest sql.Param
	// passed is the last revision that was acted on, and revision the last that was made.
	passed, revision sql.Param
	// isRevised is set if any grain is listed between the two.
	isRevised sql.Param
	whole     sql.Param
}

func revisionMark(table *spec.Table) sql.Mark {
	return sql.Mark{Table: table.Name, Name: ddl.MarkChange}
}

// passedMark holds the last revision that a follower has acted on and, as its detail, the last delivery.
func passedMark(follower, table *spec.Table) sql.Mark {
	return sql.Mark{Table: follower.Name, Name: ddl.MarkPassed + ":" + table.Name}
}

func (p *Progress) follow(model *spec.Fact) followed {
	param := func(name string) sql.Param { return sql.NewParam(fmt.Sprint(name, "_", len(p.followed))) }
	return followed{
		g: p.task.Gen, model: model, mark: passedMark(p.task.Table, &model.Table), whole: p.Whole,
		seen: param("seen"), latest: param("latest"), passed: param("passed_revision"), revision: param("revision"), isRevised: param("revised"),
	}
}

// progressOf finds one of the tables that the source follows.
func (p *Progress) progressOf(model *spec.Fact) followed {
	return p.followed[slices.IndexFunc(p.followed, func(f followed) bool { return f.model == model })]
}

// figures gives the probe's columns.
func (f followed) figures() sql.List {
	g := f.g
	passed := sql.Exprf("coalesce({1}, 0)", g.ReadReached(f.mark))
	return sql.List{
		sql.Exprf("coalesce({1}, -1)", g.Cast(g.ReadDetail(f.mark), sql.BigIntType)).Gives(f.seen),
		sql.Exprf("coalesce((SELECT max(_delivery) FROM {1}), 0)", f.table()).Gives(f.latest),
		passed.Gives(f.passed),
		sql.Exprf("coalesce({1}, 0)", g.ReadReached(revisionMark(&f.model.Table))).Gives(f.revision),
		sql.Exprf("coalesce((SELECT max(_change) FROM {1}), 0)\n  > {2}", g.Stored(ddl.Revised(f.model)), passed).Gives(f.isRevised),
	}
}

// foundAppends and foundRevisions are for the probe itself, in which the figures are still columns.
func (f followed) foundAppends() sql.Cond {
	return sql.Condf("{1} < {2}", f.seen.Column(), f.latest.Column())
}

func (f followed) foundRevisions() sql.Cond { return sql.Cond(f.isRevised.Column()) }

func (f followed) record(s sql.Step) { s.SetMark(f.mark, f.revision.Value(), f.latest.Value()) }

func (f followed) table() sql.Relation { return f.g.Stored(ddl.Fact(f.model)) }

// lastRead is the last delivery that need not be read again.
func (f followed) lastRead() sql.Expr {
	return sql.Exprf("CASE WHEN {1} THEN -1 ELSE {2} END", f.whole, f.seen)
}

// hasAppends is settled before a statement runs, so the engine drops what it guards.
func (f followed) hasAppends() sql.Cond { return sql.Condf("{1} < {2}", f.lastRead(), f.latest) }

// isAppended holds for a row that came after the last reading. It may have taken the place of another, or say nothing new.
func (f followed) isAppended(row sql.Alias) sql.Cond {
	return sql.Condf("{1} > {2}", sql.Expr("_delivery").Of(row), f.lastRead())
}

// appendedRows selects those rows.
func (f followed) appendedRows() sql.Query {
	return sql.Queryf("SELECT * FROM {1} WHERE {2}", f.table(), sql.And(f.hasAppends(), f.isAppended("")))
}

// revisedKeys selects the keys of the rows that were rewritten, removed or stored under an old number. They may repeat.
func (f followed) revisedKeys() sql.Query {
	return sql.Queryf("SELECT {1} FROM {2} WHERE {3} AND _change > {4}", f.g.Columns(f.model.Key), f.g.Stored(ddl.Revised(f.model)), f.isRevised, f.passed)
}

// changedKeys selects the keys of the rows that were appended or revised. They may repeat.
func (f followed) changedKeys() sql.Query {
	return sql.UnionAll(
		sql.Queryf("SELECT {1} FROM {2} WHERE {3}", f.g.Columns(f.model.Key), f.table(), sql.And(f.hasAppends(), f.isAppended(""))),
		f.revisedKeys())
}

// NoteChanges tells whatever is computed from a table of the grains that a load rewrote, removed or stored under
// an old number. A repeat lists them again under the next number, which does no harm.
func NoteChanges(s sql.Step, t task.Task, grains sql.Relation) {
	if len(t.Table.Dependants) == 0 {
		return
	}
	s = s.MainIf(false)
	next := sql.Exprf("coalesce({1}, 0) + 1", s.ReadReached(revisionMark(t.Table)))
	if model := t.Project.FactOf(t.Table); model.IsFollowed() {
		s.Note("Tell the tables that are computed from this one what to read again").
			Insert(ddl.Revised(model), sql.Queryf("SELECT {1}, {2} FROM {3} AS revised", t.Key(), next, grains))
	}
	s.Note("").SetMark(revisionMark(t.Table), next, "NULL")
}

// Tidy adds the step that removes the revisions which every follower has passed. One that has no mark will read whole, and needs none.
func Tidy(t task.Task, model *spec.Fact) *plan.Step {
	s := t.Begin("tidy", "Remove the lists of revised rows that every table computed from this one has passed")
	last := sql.Exprf("coalesce({1}, 0)", s.Reached(revisionMark(t.Table)))
	passed := sql.List{last}
	for _, follower := range model.Dependants {
		passed = append(passed, sql.Exprf("coalesce({1}, {2})", s.Reached(passedMark(follower, t.Table)), last))
		if follower.AsRead() != follower {
			passed = append(passed, sql.Exprf("coalesce({1}, {2})", s.Reached(joinedMark(follower, t.Table)), last))
		}
	}
	stale := sql.NewParam("stale_until")
	s.Probe(sql.Queryf(`
		SELECT coalesce(max(_change), 0) AS {1}
		FROM {2}
		JOIN (
		  SELECT least(
		    {3}
		  ) AS passed
		  FROM {4}
		) AS reached ON _change <= passed`, stale, s.Stored(ddl.Revised(model)), passed, s.Marks()))
	s.If(stale).Delete(ddl.Revised(model), sql.Condf("_change <= {1}", stale))
	return s.Planned
}
