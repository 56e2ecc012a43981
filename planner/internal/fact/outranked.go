package fact

import (
	"slices"

	"starloom/ddl"
	"starloom/planner/internal/source"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/internal/task"
	"starloom/spec"
)

// findLosers gives the standing rows that a contest leaves without a place, as the table of outranked rows holds them.
// Of one file's rows for a grain only the best is kept, as the others can only ever leave with it.
func (f fact) findLosers(s sql.Step, in *incoming) sql.Relation {
	c := in.contest
	kept := func(columns []*spec.Column, others func(*spec.Column) sql.Expr) sql.List {
		return sql.List(sql.Each(f.model.Columns, func(column *spec.Column) sql.Expr {
			return sql.Choose(slices.Contains(columns, column), f.Name(column.Name), others(column).As(f.Name(column.Name)))
		})).With(f.Sequence())
	}
	values := kept(sql.Choose(f.hasDeletes(), ddl.Identifying(f.model), f.model.Columns), func(column *spec.Column) sql.Expr {
		return sql.Exprf("CASE WHEN NOT _deleted THEN {1} END", f.Name(column.Name))
	}).With("CASE WHEN _deleted THEN 'deleted' ELSE 'present' END AS _state", "_delivery")
	ofBatch := sql.Select(`
		SELECT {values} FROM (
		  SELECT * FROM {offered} AS f
		  WHERE NOT EXISTS (SELECT 1 FROM {settled} AS n WHERE {n=f.same_row})
		  QUALIFY {repeats} = 0 OR row_number() OVER (PARTITION BY {same_row} ORDER BY {by_sequence,} _record) = 1
		) AS beaten`,
		sql.Args{"values": values, "offered": c.offered, "settled": c.settled, "same_row": f.sameRow(), "repeats": in.batch.Repeats, "by_sequence": f.BySequence()})
	displacedBy := func(grains sql.Relation) sql.Query {
		return sql.Queryf("SELECT {1} FROM {2} AS f WHERE NOT _leaves AND {3}", values, c.rivals, f.hasGrainIn(grains, "f"))
	}
	losers := []sql.Query{ofBatch, displacedBy(c.winners)}
	if f.replacesGroups() {
		losers = append(losers, displacedBy(c.lapsed))
	}
	if f.replacesGroups() && in.batch.OnlyNamesGroup != "" {
		losers = append(losers, sql.Queryf("SELECT DISTINCT {1}, 'unreadable', _delivery FROM {2}\nWHERE {3}",
			kept(f.model.ReplaceBy, func(column *spec.Column) sql.Expr { return f.Null(column.Type) }), in.batch.Rows, sql.And(in.batch.OnlyNamesGroup, f.isInRevision())))
	}
	if f.replacesGroups() {
		s = s.If(in.rebuilds)
	}
	return s.Note("The rows that lose, but still stand").View("losers", sql.UnionAll(losers...))
}

// keepLosers brings the table of outranked rows up to date.
func (f fact) keepLosers(s sql.Step, in *incoming, losers sql.Relation) {
	outranked, sameRow := ddl.Outranked(f.model), sql.On(f.sameRow())
	s.If(sql.Withdraws).Delete(outranked, source.Leaves("_delivery"))
	s.If(in.rebuilds).Remove(outranked, sql.Relationf("(SELECT * FROM {1} WHERE _returns)", in.contest.settled), sameRow)
	if !s.Can().Transactions {
		// Append alone would leave the displaced rows of an earlier try, which have older numbers.
		s.If(sql.Repeated).Remove(outranked, losers, sameRow)
	}
	s.Note("Keep them, for the day that a winner is withdrawn").Append(outranked, task.InBatch(), s.AllOf(outranked, losers))
}

// relabel gives a stored row, whose delivery leaves, the number of the one that says the same.
func (f fact) relabel(s sql.Step, c contest) {
	for _, table := range f.placeTables() {
		s.If(c.relabels).Write(sql.Changef(`
			MERGE INTO {1} AS t
			USING (SELECT {2}, _delivery FROM {3} WHERE NOT _is_news AND _delivery <> _was) AS s ON {t=s.2}
			WHEN MATCHED THEN UPDATE SET _delivery = s._delivery`, s.Stored(table), f.grain, c.settled))
	}
}

// placeTables lists the fact and those of its side tables that speak of a grain's best row.
func (f fact) placeTables() []ddl.Table {
	return sql.Filter(ddl.FactTables(f.model), func(t ddl.Table) bool { return t.Kind != ddl.KindOutranked })
}
