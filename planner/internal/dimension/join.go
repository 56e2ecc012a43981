package dimension

import (
	"slices"

	"starloom/ddl"
	"starloom/planner/internal/derived"
	"starloom/planner/internal/source"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/plan"
)

// The log of a dimension with joins holds only what its own source said. Every rebuild joins that to
// the partners as they now are, so a change in a partner only has to name the members that it touches.

// joined is what a rebuild found out while joining, and must write along with the difference.
type joined struct {
	unmatched derived.Unmatched
	badRows   source.BadJoins
}

// withPartners turns the observations of the dimension's own source into ones that have all of its columns.
func (d dimension) withPartners(s sql.Step, observed sql.Query, touched sql.Relation) (sql.Query, joined) {
	joining, carried := d.model.Joining, sql.List{}.With(d.Sequence(), "_delivery")
	moment := sql.List{"_effective_at"}.With(d.Sequence().If(d.isTimedBySequence()))
	own := s.Note("What the source itself said at each moment, and for how long that held").Table("own", sql.Select(`
		SELECT *, coalesce(lead(_effective_at) OVER (PARTITION BY {key} ORDER BY {moment}), {open_end}) - INTERVAL '1 MICROSECOND' AS _to
		FROM (
		  SELECT * FROM (
		    {observed}
		  ) AS observed
		  QUALIFY row_number() OVER (PARTITION BY {key}, {moment} ORDER BY {by_sequence,} _delivery DESC) = 1
		) AS winners`,
		sql.Args{"key": d.key, "moment": moment, "open_end": d.Time(ddl.OpenEnd), "observed": d.filled(observed), "by_sequence": d.BySequence()}))
	admitted, waiting, work := derived.JoinObservations(s, joining, derived.Observations{
		Rows: sql.Queryf("SELECT * FROM {1} WHERE NOT _deleted", own), Carried: carried, AreDated: !d.isTimedBySequence(),
	})
	var j joined
	var good sql.Relation
	j.unmatched = derived.FindUnmatched(s, d.Task, waiting, touched)
	good, j.badRows = source.ComputeJoined(s, d.Task, admitted)
	complete := s.Table("with_partners", sql.UnionAll(
		sql.Queryf("SELECT {1}, {2,} _effective_at, _deleted, {3} FROM {4}", d.key, d.attributes, carried, good),
		sql.Queryf("SELECT {1}, {2,} _effective_at, TRUE, {3} FROM {4} WHERE _deleted", d.key, d.attributes.Nulls(), carried, own).If(d.model.CanDelete())))
	s.MainIf(false).Release(own, work)
	return sql.Queryf("SELECT * FROM {1}", complete), j
}

// filled gives partial changes the values that they leave as before. Those may be in the history that was adopted.
func (d dimension) filled(observed sql.Query) sql.Query {
	own := d.model.Joining.Own
	if !own.IsPartial() {
		return observed
	}
	if d.model.Adopt == nil {
		return derived.Fill(d.Gen, own, derived.Changes{Rows: observed, Time: "_effective_at"})
	}
	adopted := d.logged.Map(func(name sql.Expr) sql.Expr { return sql.Choose(slices.Contains(d.attributes, name), name, "NULL") })
	all := sql.Select(`
		WITH fed AS (
		  {observed}
		)
		SELECT {columns} FROM fed
		UNION ALL
		SELECT {key}, {values}, _effective_at, _deleted, {no_sequence,} 0 FROM {adopted} AS a WHERE {is_fed}`,
		sql.Args{
			"observed": observed, "columns": d.logColumns, "key": d.key, "values": adopted, "no_sequence": sql.Expr("NULL").If(d.Sequence() != ""),
			"adopted": d.Stored(ddl.Adopted(d.model)), "is_fed": d.isIn("fed", "a"),
		})
	filled := derived.Fill(d.Gen, own, derived.Changes{Rows: all, Time: "_effective_at"})
	return sql.Queryf("SELECT * FROM {1} AS filled WHERE _delivery > 0", filled.Relation())
}

func (d dimension) filledLog() sql.Relation {
	if !d.model.Joining.Own.IsPartial() {
		return d.log
	}
	return d.filled(sql.Queryf("SELECT {1} FROM {2}", d.logColumns, d.log)).Relation()
}

func (j joined) record(s sql.Step) {
	j.unmatched.Record(s)
	j.badRows.Record(s)
}

// startJoins spares a first load from being done twice. While the log is empty, no member is behind its partners.
func (d dimension) startJoins() *plan.Step {
	s := d.Begin("start_joins", "Note how far the partners have come, if there is no member yet")
	isUnstarted := sql.NewParam("unstarted")
	s.Probe(sql.Queryf("SELECT {1} IS NULL AND NOT EXISTS (SELECT 1 FROM {2}) AS {3}", s.ReadDetail(d.Mark(ddl.MarkJoined)), d.log, isUnstarted))
	derived.ProbePartners(s.If(isUnstarted), d.Task).Record(s.If(isUnstarted))
	return s.Planned
}

// rejoin plans the step that rebuilds the members whose partners have changed. It comes after the load,
// so that a member whose own row changed as well is never built from the old one and the new partners.
func (d dimension) rejoin() *plan.Step {
	s := d.Begin("join", "Rebuild the history of the members whose partners have changed")
	partners := derived.ProbePartners(s, d.Task)
	s = s.If(partners.HasMoved)
	s.If(partners.Whole).Table("rejoined", sql.Queryf("SELECT DISTINCT {1} FROM {2}", d.key, d.log))
	touched := s.Unless(partners.Whole).Main().Note("The members with a row that leads to a changed partner").
		Table("rejoined", sql.Queryf("SELECT DISTINCT {1} FROM {2} AS touched", d.key, partners.Touched(s, d.filledLog()).Relation()))
	isAny := sql.NewParam("rejoins")
	s.Probe(sql.Queryf("SELECT count(*) AS {1} FROM {2}", isAny, touched))
	d.publish(s.If(isAny), d.rebuildFromLog(s.If(isAny), touched, d.isIn(touched, "l")))
	partners.Record(s)
	return s.Planned
}
