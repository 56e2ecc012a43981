package fact

import (
	"fmt"
	"slices"

	"starloom/planner/internal/derived"
	"starloom/planner/internal/lookup"
	"starloom/planner/internal/source"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/plan"
	"starloom/spec"
)

// incoming is a batch, once it is known what each of its rows does to the fact.
type incoming struct {
	batch source.Batch
	// rows has the rows to store, one per grain.
	rows   sql.Relation
	bounds bounds
	// isContested is set if any grain may have several rows, stored or new. Only then is there a contest.
	isContested sql.Param
	contest     contest
	lapses      lapses
}

// read plans the step that takes in a batch and ranks its rows against the stored ones.
func (f fact) read() (*plan.Step, *incoming) {
	in := &incoming{bounds: f.newBounds(), isContested: sql.NewParam("contested")}
	deletes := sql.NewParam("deletes")
	s, batch := source.Read(f.Task, source.Request{
		Input:    plan.Input{Whole: f.replacesGroups(), YieldsTo: sql.Each(f.links, func(l lookup.Link) string { return l.Dimension.Name })},
		Identity: f.grain,
		Survey:   in.bounds.survey(f.Gen).With(sql.Expr("count(CASE WHEN _deleted THEN 1 END)").Gives(deletes).If(f.hasDeletes())),
		Limits:   sql.Each(f.model.ReplaceBy, func(c *spec.Column) sql.Branch { return source.MustBeSet(f.Gen, c, "it is in `replace_by`") }),
	})
	in.batch = batch

	isNear := func(table sql.Relation) sql.Cond {
		return sql.Exists(sql.Queryf("SELECT 1 FROM {1} AS f WHERE {2}", table, in.bounds.holdGrain(f.Gen, "f")))
	}
	mayBeContested := sql.Or(sql.Condf("{1} > 0", batch.Repeats), isNear(f.stored),
		sql.Condf("{1} > 0", deletes).If(f.hasDeletes()), isNear(f.tombstones).If(f.hasDeletes()))
	offered := offer{rows: batch.Good}
	if f.Redo != nil || f.replacesGroups() {
		mayBeContested = "TRUE"
		offered, in.lapses = f.findLapses(s, batch)
	} else if derived.Follows(f.Table) {
		_, in.lapses = f.findLapses(s.If(batch.Upstream.Replaces), batch)
	}
	s.Note("Rows need ranking only if a grain may have more than one").Probe(sql.Queryf("SELECT {1} AS {2}", mayBeContested, in.isContested))

	loaded := f.Columns(f.model.Columns).With(f.Sequence(), "_delivery", "_record")
	asNew := sql.Queryf("SELECT {1}, {2} AS _loaded_at FROM {3}", loaded, sql.Now, offered.rows)
	in.contest = f.rank(s.If(in.isContested), in, offered, loaded)
	s.If(in.isContested).TempView("incoming", sql.Queryf(`
		{1} AS n
		WHERE NOT {2}
		UNION ALL
		SELECT {3}, _loaded_at FROM {4} WHERE NOT _deleted`, asNew, in.contest.includes, loaded, in.contest.winners))
	in.rows = s.Unless(in.isContested).Main().TempView("incoming", asNew)
	return s.Planned, in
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
