package fact

import (
	"fmt"
	"slices"

	"starloom/planner/internal/lookup"
	"starloom/planner/internal/source"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/plan"
	"starloom/spec"
)

// incoming is a batch, once it is known what it does to the fact.
type incoming struct {
	batch source.Batch
	// rows has the rows to store, one per grain.
	rows   sql.Relation
	bounds bounds
	// isContested is unset if the batch only adds grains, which needs no ranking. Otherwise there is a contest.
	isContested sql.Param
	// rebuilds is set if stored rows may lose their place without being outranked. All of the batch is in the contest then.
	rebuilds sql.Param
	contest  contest
	// inferring lists the lookups that make placeholders for these rows.
	inferring []lookup.Link
}

// read plans the step that takes in a batch, and works out the difference that it makes.
func (f fact) read() (*plan.Step, *incoming) {
	in := &incoming{bounds: f.newBounds(), isContested: sql.NewParam("contested"), rebuilds: sql.NewParam("rebuilds")}
	deletes := sql.NewParam("deletes")
	s, batch := source.Read(f.Task, source.Request{
		Input: plan.Input{
			Whole: f.replacesGroups(), RereadsOutranked: true,
			YieldsTo: sql.Each(f.links, func(l lookup.Link) string { return l.Dimension.Name }),
		},
		Identity: f.Columns(f.model.Identity()),
		Group:    f.model.ReplaceBy,
		Survey:   in.bounds.survey(f.Gen).With(sql.Expr("count(CASE WHEN _deleted THEN 1 END)").Gives(deletes).If(f.hasDeletes())),
		Limits:   sql.Each(f.model.ReplaceBy, func(c *spec.Column) sql.Branch { return source.MustBeSet(f.Gen, c, "it is in `replace_by`") }),
	})
	in.batch = batch
	f.guardRestart(s, batch)

	isNear := func(table sql.Relation) sql.Cond {
		return sql.Exists(sql.Queryf("SELECT 1 FROM {1} AS f WHERE {2}", table, in.bounds.holdGrain(f.Gen, "f")))
	}
	rebuilds := f.mustRebuild(batch)
	mayBeContested := sql.Or(rebuilds, sql.Condf("{1} > 0", batch.Repeats), isNear(f.stored),
		sql.Condf("{1} > 0", deletes).If(f.hasDeletes()), isNear(f.tombstones).If(f.hasDeletes()))
	s.Note("Rows need ranking only if a grain may have more than one").
		Probe(sql.Queryf("SELECT {1} AS {2}, {3} AS {4}", rebuilds, in.rebuilds, mayBeContested, in.isContested))

	contested := s.If(in.isContested)
	in.contest = f.rank(contested, in)
	asNew := sql.Queryf("SELECT {1}, {2} AS _loaded_at FROM {3} AS n", f.loaded(), sql.Now, batch.Good)
	won := sql.Queryf("SELECT {1}, _loaded_at FROM {2} AS w WHERE NOT _deleted", f.loaded(), in.contest.winners)
	contested.If(in.rebuilds).TempView("incoming", won)
	contested.Unless(in.rebuilds).TempView("incoming", sql.UnionAll(
		sql.Queryf("{1}\nWHERE NOT {2}", asNew, sql.Exists(sql.Queryf("SELECT 1 FROM {1} AS c WHERE {c=n.2}", in.contest.grains, f.grain))), won))
	in.rows = s.Unless(in.isContested).Main().TempView("incoming", asNew)

	added := sql.Queryf("SELECT {1} FROM {2}", f.grain, in.rows)
	s.Unless(in.isContested).Compare(f.model.Identity(), added)
	contested.Unless(in.rebuilds).Compare(f.model.Identity(), sql.UnionAll(added, sql.Queryf("SELECT {1} FROM {2} AS w", f.grain, in.contest.winners)))
	contested.If(in.rebuilds).Compare(f.model.Identity(), sql.Queryf("SELECT {1} FROM {2} AS w\nUNION ALL\nSELECT {1} FROM {3} WHERE NOT _deleted", f.grain, in.contest.winners, in.contest.lapsed))
	return s.Planned, in
}

// loaded lists the columns that a row has as it is read.
func (f fact) loaded() sql.List {
	return f.Columns(f.model.Columns).With(f.Sequence(), "_delivery", "_record")
}

// bounds are the lowest and highest values in a batch, with which the engine can skip most of a large table.
type bounds struct {
	grain []bound
	// eventTime is set if some lookup goes by time.
	eventTime *bound
}

// bound travels as text, so that it suits any type.
type bound struct {
	value     sql.Expr
	valueType spec.Type
	low, high sql.Param
}

func (f fact) newBounds() (b bounds) {
	for i, column := range f.model.Key {
		b.grain = append(b.grain, bound{f.grain[i], column.Type, sql.NewParam(fmt.Sprint("low_", i+1)), sql.NewParam(fmt.Sprint("high_", i+1))})
	}
	if slices.ContainsFunc(f.links, func(l lookup.Link) bool { return l.PointInTime }) {
		time := f.Cast(f.Name(f.model.EventTime.Name), sql.TimestampType)
		b.eventTime = &bound{time, sql.TimestampType, sql.NewParam("low_time"), sql.NewParam("high_time")}
	}
	return b
}

// survey gives the probe columns that find the bounds.
func (b bounds) survey(g sql.Gen) (columns sql.List) {
	all := b.grain
	if b.eventTime != nil {
		all = append(slices.Clip(all), *b.eventTime)
	}
	for _, each := range all {
		columns = append(columns, g.AsText(sql.Exprf("min({1})", each.value)).Gives(each.low), g.AsText(sql.Exprf("max({1})", each.value)).Gives(each.high))
	}
	return columns
}

// holdGrain holds for a row whose grain is within the bounds. A double has none, as text may not keep all of its digits.
func (b bounds) holdGrain(g sql.Gen, row sql.Alias) sql.Cond {
	return sql.And(sql.Each(b.grain, func(each bound) sql.Cond {
		return sql.Condf("{1} BETWEEN {2} AND {3}", each.value.Of(row), g.Cast(each.low.Value(), each.valueType), g.Cast(each.high.Value(), each.valueType)).
			If(each.valueType.Kind != spec.Double)
	})...)
}

// meetVersion holds for a dimension's versions that some row of the batch may link to.
func (b bounds) meetVersion() sql.Cond {
	if b.eventTime == nil {
		return ""
	}
	return sql.Condf("_link_to >= CAST({1} AS TIMESTAMP) AND _link_from <= CAST({2} AS TIMESTAMP)", b.eventTime.low, b.eventTime.high)
}
