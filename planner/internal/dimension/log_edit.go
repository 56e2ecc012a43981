package dimension

import (
	"starloom/ddl"
	"starloom/planner/internal/derived"
	"starloom/planner/internal/source"
	sql "starloom/planner/internal/sqlgen"
	"starloom/spec"
)

// logEdit is what a batch does to a change feed's log.
type logEdit struct {
	news sql.Relation
	// losers selects the members that lose a row. stays holds for a row l that none loses. Both are absent if none can.
	losers sql.Query
	stays  sql.Cond
	// remove adds the writes that take the other rows out.
	remove func(sql.Step)
	// disputed selects the members of which deliveries that are read again now say something else. It may be absent.
	disputed sql.Query
}

// editByFiles adds the batch's rows, in place of those of the deliveries that are withdrawn or rewritten.
func (d dimension) editByFiles(s sql.Step, batch source.Batch, observed sql.Query) logEdit {
	news := s.Main().Table("news", observed)
	identity, shown := d.key, d.model.Key
	if d.model.EffectiveAt != nil {
		identity = d.key.With("_effective_at")
	} else if d.isTimedBySequence() && d.model.KeepsHistory() {
		// An earlier row gives the first or the previous value, which a later one does not replace.
		identity = d.key.With(d.Sequence())
	}
	batch.GuardRewrite(s, d.log, batch.Rows, identity, shown)
	leaves := sql.And(sql.Withdraws.IsTrue(), source.Leaves("_delivery"))
	withdrawn := sql.Queryf("SELECT {1} FROM {2} WHERE {3}", d.logColumns, d.log, source.IsWithdrawn("_delivery"))
	edit := logEdit{
		news: news, losers: sql.Queryf("SELECT {1} FROM {2} WHERE {3}", d.key, d.log, leaves), stays: sql.Not(leaves),
		remove:   func(s sql.Step) { s.If(sql.Withdraws).Delete(ddl.Log(d.model), source.Leaves("_delivery")) },
		disputed: d.membersOf(lacking(withdrawn, s.AllOf(ddl.Log(d.model), news)), lacking(s.AllOf(ddl.Log(d.model), news), withdrawn)),
	}
	if !d.model.HasClockHistory() {
		return edit
	}
	// What a file said before it was rewritten is history, which nothing else could tell again. Only a member that it now lacks loses that.
	leaving := s.View("leaving", sql.Select(`
		SELECT {key}, _delivery FROM {log} WHERE {withdraws} AND {is_withdrawn}
		UNION
		SELECT {key}, _delivery FROM {log} AS l WHERE {rewrites} AND {is_earlier} AND NOT {is_given}`,
		sql.Args{
			"key": d.key, "log": d.log, "withdraws": sql.Withdraws, "is_withdrawn": source.IsWithdrawn("_delivery"),
			"rewrites": sql.Rewrites, "is_earlier": source.IsEarlier("_delivery"), "is_given": d.isIn(batch.Rows, "l"),
		}))
	row := d.key.With("_delivery")
	edit.losers = sql.Queryf("SELECT {1} FROM {2}", d.key, leaving)
	edit.stays = sql.Condf("NOT EXISTS (SELECT 1 FROM {1} AS g WHERE {g=l.2})", leaving, row)
	edit.remove = func(s sql.Step) {
		s.If(sql.Withdraws).Delete(ddl.Log(d.model), source.IsWithdrawn("_delivery"))
		s.If(sql.Rewrites).Remove(ddl.Log(d.model), leaving, sql.On(row))
		batch.ForgetEarlierBadRows(s)
	}
	return edit
}

// editByReading adds what a table or query has not said before. If its rows are the whole truth, a member
// that has any other row in the log starts over.
func (d dimension) editByReading(s sql.Step, batch source.Batch, observed sql.Query) logEdit {
	covers, isCovered := batch.Covers("l")
	record := func(sql.Step) {}
	switch {
	case d.model.Source.IsDerived():
	case derived.Follows(d.Table) && !d.model.KeepsHistory():
		covers, record = d.probeUnloads(s)
	default:
		return logEdit{news: d.withoutKnown(s, observed, ""), remove: record}
	}
	given := s.Table("given", observed)
	// Where the clock makes history, a row is history as soon as its values change, so only a member's absence counts.
	said := sql.Choose(d.model.HasClockHistory(), d.key, d.logColumns.Without("_delivery", sql.Expr("_effective_at").If(d.model.IsDatedByClock())))
	inherited := batch.Upstream.Inherits()
	if inherited.Exists() {
		isCovered = sql.And(isCovered, sql.Condf("_delivery > {1}", inherited))
	}
	stale := s.Note("The members that have a row in the log which the source no longer gives").Table("stale", d.membersOf(lacking(
		sql.Queryf("SELECT {1} FROM {2} AS l\nWHERE {3}", said, d.log, sql.And(sql.Condf("CAST({1} AS BOOLEAN)", covers), isCovered)),
		sql.Queryf("SELECT {1} FROM {2}", said, given))))
	if inherited.Exists() {
		return d.editAroundInherited(s, given, stale, inherited)
	}
	stays := sql.Not(d.isIn(stale, "l"))
	return logEdit{
		news: d.withoutKnown(s, sql.Queryf("SELECT * FROM {1}", given), stays), losers: sql.Queryf("SELECT {1} FROM {2}", d.key, stale), stays: stays,
		remove: func(s sql.Step) {
			s.If(covers).Remove(ddl.Log(d.model), stale, sql.On(d.key))
			record(s)
		},
	}
}

// probeUnloads is for a query that reads both kept sources and something outside. Its earlier readings count, but they do not say
// which of their rows came from a file. So once a file has been unloaded, the next reading stands in place of them all.
func (d dimension) probeUnloads(s sql.Step) (hasNew sql.Param, record func(sql.Step)) {
	hasNew, unloads, mark := sql.NewParam("unloaded_upstream"), sql.NewParam("unloads"), d.Mark(ddl.MarkUnloads)
	isUnmarked := sql.NewParam("unloads_unmarked")
	s.Probe(sql.Select(`
		SELECT counted AS {unloads}, coalesce(counted > {marked}, FALSE) AS {has_new}, counted IS DISTINCT FROM {marked} AS {is_unmarked}
		FROM (
		  SELECT count(*) AS counted FROM {deliveries} WHERE table_name IN ({upstream}) AND skipped AND delivery > 0 AND replaced_by IS NULL
		) AS unloaded`,
		sql.Args{
			"unloads": unloads, "marked": s.ReadReached(mark), "has_new": hasNew, "is_unmarked": isUnmarked, "deliveries": s.Stored(ddl.Deliveries),
			"upstream": sql.List(sql.Each(d.Table.Upstream(), func(t *spec.Table) sql.Expr { return s.Text(t.Name) })),
		}))
	return hasNew, func(s sql.Step) { s.If(isUnmarked).SetMark(mark, unloads.Value(), "NULL") }
}

// withoutKnown drops the rows that only repeat the latest of the log's rows l that stay.
func (d dimension) withoutKnown(s sql.Step, observed sql.Query, stays sql.Cond) sql.Relation {
	isTimed := d.model.EffectiveAt != nil
	about := d.key.With(sql.Expr("_effective_at").If(isTimed))
	// In a type 2 dimension that is dated by the clock, a return to an earlier row is news.
	eachSequence := isTimed || d.model.SCD == 1
	return s.Main().Note("Leave out what the source already said when it was last read").Table("news", sql.Select(`
		WITH n AS (
		  {observed}
		), latest AS (
		  SELECT * FROM {log} AS l
		  WHERE {is_wanted}
		  QUALIFY row_number() OVER (PARTITION BY {ranked} ORDER BY _effective_at DESC, {by_sequence,} _delivery DESC) = 1
		)
		SELECT n.* FROM n
		LEFT JOIN latest AS l ON {n=l.about}
		  AND NOT {n<>l.values}
		WHERE l._delivery IS NULL`,
		sql.Args{
			"observed": observed, "log": d.log, "about": about, "by_sequence": d.BySequence(), "ranked": about.With(d.Sequence().If(eachSequence)),
			"is_wanted": sql.And(sql.Condf("EXISTS (SELECT 1 FROM n WHERE {n=l.1})", about), stays), "values": d.logged.With(d.Sequence(), "_deleted"),
		}))
}

// lacking selects the rows of one query that another does not have.
func lacking(rows, others sql.Query) sql.Query { return sql.Queryf("{1}\nEXCEPT\n{2}", rows, others) }

// membersOf selects the keys of some queries' rows.
func (d dimension) membersOf(queries ...sql.Query) sql.Query {
	return sql.Union(sql.Each(queries, func(q sql.Query) sql.Query {
		return sql.Queryf("SELECT DISTINCT {1} FROM {2} AS m", d.key, q.Relation())
	})...)
}
