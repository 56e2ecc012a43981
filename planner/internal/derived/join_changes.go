package derived

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"starloom/ddl"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/internal/task"
	"starloom/spec"
)

// touchedByPartners selects the keys of the rows in `own` that a change in a partner may concern. They may repeat.
//
// It follows each chain through every kept row of the joins before it, at any time. If one of those has changed
// as well, the key that it held before is lost, but then the row is found through that join.
func (p *Progress) touchedByPartners(s sql.Step, own sql.Relation) sql.Query {
	g, joining := s.Gen, p.task.Table.Joining
	alias := func(join *spec.Join) sql.Alias {
		return sql.Choose(join == nil, "o", sql.Alias(fmt.Sprint("p", slices.Index(joining.Joins, join))))
	}
	joinTo := func(join *spec.Join, rows sql.Relation) sql.Clause {
		key := sql.Each(join.Key, func(c *spec.SourceColumn) sql.Expr { return g.Name(c.Stored.Name).Of(alias(c.Join)) })
		return sql.Clausef("JOIN {1} AS {2} ON {3}", rows, alias(join), equalInTurn(g.Columns(join.PartnerKey).Of(alias(join)), key))
	}
	return sql.UnionAll(sql.Each(joining.Joins, func(join *spec.Join) sql.Query {
		f := p.progressOf(join.Kept)
		chain := sql.Each(join.Through(), func(earlier *spec.Join) sql.Clause { return joinTo(earlier, g.Stored(ddl.Fact(earlier.Kept))) })
		changed := sql.Queryf("SELECT DISTINCT {1} FROM {2} AS changed", g.Columns(join.PartnerKey), f.changedKeys().Relation())
		isConcerned := sql.Or(f.hasAppends(), f.isRevised.IsTrue())
		if at := joining.EventTime; join.History != nil && at != nil && joining.Own.Column(at.Name) != nil && len(joining.BeforeTime) == 0 {
			since, earliest := p.changedSince(s.Unless(p.Whole), join)
			eventTime := g.Name(at.Name).Of("o")
			changed, isConcerned = since, sql.And(isConcerned,
				sql.Condf("coalesce({1} >= {2}._since, TRUE)", g.Cast(eventTime, sql.TimestampType), alias(join)),
				sql.Or(sql.Condf("{1} >= {2}", eventTime, g.Cast(g.Cast(earliest.Value(), sql.TimestampType), at.Type)), eventTime.IsNull()))
		}
		return sql.Queryf("SELECT {o.1}\nFROM {2} AS o\n{3}\nWHERE {4}",
			g.Columns(joining.Own.Identity()), own, sql.Clauses(append(chain, joinTo(join, changed.Relation()))...), isConcerned)
	})...)
}

// changedSince gives each changed key the time of its earliest change, before which no event is concerned.
// That is NULL if the key has no row before then, since its first row holds for all earlier time.
//
// The parameter is the earliest of those times, with which the engine can skip the older part of a large fact.
// A key that is wholly new concerns only rows that wait, so it does not count while there are none.
func (p *Progress) changedSince(s sql.Step, join *spec.Join) (sql.Query, sql.Param) {
	h, f, number := join.History, p.progressOf(join.Kept), slices.Index(p.task.Table.Joining.Joins, join)
	changed := s.Note("From when each changed partner concerns events").Table(fmt.Sprint("since_", number), sql.Select(`
		SELECT {c.key}, max(CASE WHEN {k.at} < c._since THEN {since} END) AS _since, min(k._delivery) AS _delivery
		FROM (
		  SELECT {key}, min({at}) AS _since FROM {changed} AS changed GROUP BY {key}
		) AS c
		LEFT JOIN {kept} AS k ON {k=c.key}
		GROUP BY {c.key}`,
		sql.Args{"key": s.Columns(h.Key), "at": s.Name(h.At.Name), "since": s.Cast("c._since", sql.TimestampType), "changed": f.changedKeys().Relation(), "kept": f.table()}))
	earliest := sql.NewParam(fmt.Sprint("earliest_", number))
	s.Probe(sql.Select(`
		SELECT {earliest}
		FROM {changed} AS c
		CROSS JOIN (SELECT count(*) AS _count FROM {waiting}) AS w
		WHERE {may_concern}`,
		sql.Args{
			"earliest": s.AsText(sql.Exprf("min(coalesce(_since, {1}))", s.Time(ddl.FirstInstant))).Gives(earliest), "changed": changed,
			"waiting": s.Stored(ddl.Waiting(p.task.Table)), "may_concern": sql.Or(f.isRevised.IsTrue(), sql.Not(f.isAppended("c")), "w._count > 0"),
		}))
	return sql.Queryf("SELECT * FROM {1}", changed), earliest
}

// joinedRows selects the rows of a fact with joins that were appended, or that a change on either side concerns.
func (p *Progress) joinedRows(s sql.Step) sql.Query {
	joining, key := p.computation.Joining, p.task.Key()
	rows := sql.Choose(joining.Own.IsPartial(), p.changedPartialRows, p.changedOwnRows)(s, p.progressOf(p.task.Project.FactOf(joining.Own)))
	joined := s.Main().Note("The new rows, and those that a change concerns, with their partners").TempView("joined", joinAtEventTime(s.Gen, joining, rows, p.Compute))

	// A whole reading covers the stored rows, and one that is kept out is not among them.
	waited := s.Stored(ddl.Waiting(p.task.Table))
	p.unmatched = FindUnmatched(s, p.task, joinedKeys(s.Gen, joining, joined, isWaiting(s.Gen, joining, lacks)), sql.UnionAll(
		sql.Queryf("SELECT {1} FROM {2} WHERE {3}", key, waited, p.Whole),
		sql.Queryf("SELECT {1} FROM {2} AS w WHERE NOT {3} AND {4}", key, waited, p.Whole, p.Covers("w"))).Relation())
	return sql.Queryf("SELECT {1}\nFROM {2}\n{3}", sourceColumns(s.Gen, p.task.Table.Source.Columns), joined, sql.Where(isAdmitted(s.Gen, joining)))
}

// changedOwnRows selects those rows before they are joined.
func (p *Progress) changedOwnRows(s sql.Step, own followed) sql.Query {
	earlier := sql.Relationf("(SELECT * FROM {1} WHERE {2})", own.table(), sql.Not(own.isAppended("")))
	p.cover(s, p.task.Key(), sql.UnionAll(own.revisedKeys(), p.touchedByPartners(s, earlier)))
	return sql.UnionAll(own.appendedRows(), sql.Queryf("SELECT * FROM {1} AS o\nWHERE {2}", earlier, p.Covers("o")))
}

// changedPartialRows is the same for partial changes, where a new one concerns all the others of its row.
func (p *Progress) changedPartialRows(s sql.Step, own followed) sql.Query {
	series := s.Columns(own.model.Filling.Series)
	all := filledRows(s.Gen, own.model, func(table sql.Relation) sql.Relation { return table })
	seriesOf := func(keys sql.Query) sql.Query {
		return sql.Queryf("SELECT {1} FROM {2} AS changed", series, keys.Relation()).If(keys != "")
	}
	p.cover(s, series, sql.UnionAll(seriesOf(own.changedKeys()), seriesOf(p.touchedByPartners(s, all.Relation()))))
	return filledRows(s.Gen, own.model, func(table sql.Relation) sql.Relation {
		return sql.Queryf("SELECT * FROM {1} WHERE {2}\nUNION ALL\nSELECT * FROM {1} AS o WHERE NOT {2} AND {3}", table, p.Whole, p.Covers("o")).Relation()
	})
}

// latestRows selects the last row of each key that has changed, unless that is a delete.
func (p *Progress) latestRows(s sql.Step) sql.Query {
	h, key := p.computation.Latest, p.task.Key()
	f := p.progressOf(h.Kept)
	covered := p.cover(s, key, f.changedKeys())
	return sql.Select(`
		SELECT {columns}
		FROM (
		  SELECT *, row_number() OVER (PARTITION BY {key} ORDER BY {at} DESC) AS _rank
		  FROM (
		    SELECT * FROM {kept} WHERE {whole}
		    UNION ALL
		    SELECT * FROM {kept} AS k WHERE NOT {whole} AND EXISTS (SELECT 1 FROM {covered} AS cov WHERE {cov=k.key})
		  ) AS every_change
		) AS ranked
		WHERE {is_latest}`,
		sql.Args{
			"columns": sourceColumns(s.Gen, p.task.Table.Source.Columns), "key": key, "at": s.Name(cmp.Or(h.Position, h.At).Name), "kept": f.table(),
			"whole": p.Whole, "covered": covered, "is_latest": sql.And("_rank = 1", sql.Not(isDelete(s.Gen, h))),
		})
}

// Partners is how far a dimension has taken in the changes of its partners, as a run finds it.
type Partners struct {
	// HasMoved is set if any member may need rebuilding, and Whole if all do, as they were joined by other logic or not at all.
	HasMoved, Whole sql.Param

	progress *Progress
}

// joinedMark is passedMark for a partner of a dimension, whose own source may follow the same table at another pace.
func joinedMark(dimension, partner *spec.Table) sql.Mark {
	return sql.Mark{Table: dimension.Name, Name: ddl.MarkJoined + ":" + partner.Name}
}

// ProbePartners reads the marks of a dimension with joins.
func ProbePartners(s sql.Step, t task.Task) Partners {
	p := &Progress{HasMoved: sql.NewParam("partners_moved"), Whole: sql.NewParam("new_joins"), task: t}
	figures := sql.List{sql.Exprf("NOT coalesce({1} = {2}, FALSE)", s.ReadDetail(t.Mark(ddl.MarkJoined)), s.Text(joinLogic(t.Table.Joining))).Gives(p.Whole)}
	hasMoved := []sql.Cond{sql.Cond(p.Whole.Column())}
	for _, partner := range t.Table.Joining.Partners() {
		f := p.follow(t.Project.FactOf(partner))
		f.mark = joinedMark(t.Table, partner)
		p.followed, figures, hasMoved = append(p.followed, f), append(figures, f.figures()...), append(hasMoved, f.foundAppends(), f.foundRevisions())
	}
	s.Probe(sql.Queryf("SELECT *, {1} AS {2}\nFROM (\n  SELECT\n    {3}\n) AS marks", sql.Or(hasMoved...), p.HasMoved, figures))
	return Partners{p.HasMoved, p.Whole, p}
}

// Touched selects the members, among those in a log, whose partners have changed. They may repeat.
func (p Partners) Touched(s sql.Step, log sql.Relation) sql.Query {
	return cmp.Or(p.progress.touchedByPartners(s, log), sql.Queryf("SELECT {1} FROM {2} AS o WHERE FALSE", p.progress.task.Key(), log))
}

// Record notes that the dimension is as new as its partners.
func (p Partners) Record(s sql.Step) {
	t := p.progress.task
	// A mark on a table that is no longer joined would keep that table's revisions for ever.
	s.If(p.Whole).Delete(ddl.Marks, sql.Condf("table_name = {1} AND mark LIKE {2}", t.TableText(), s.Text(ddl.MarkJoined+":%")))
	for _, f := range p.progress.followed {
		f.record(s)
	}
	s.If(p.Whole).SetMark(t.Mark(ddl.MarkJoined), "NULL", s.Text(joinLogic(t.Table.Joining)))
}

// joinLogic is a digest of whatever in the model could make the same rows of a dimension's log give other joined ones.
func joinLogic(joining *spec.Joining) string {
	digest := crc32.NewIEEE()
	fmt.Fprintln(digest, logicWithInputs(joining.Joined))
	for _, c := range joining.Joined.Columns {
		fmt.Fprintln(digest, c.Name, c.Type, c.Required, sql.Each(c.Checks, func(check *spec.Expr) string { return check.Shown }))
		if c.From != nil {
			fmt.Fprintln(digest, c.From.Name)
		}
	}
	return fmt.Sprintf("%x", digest.Sum32())
}

func writeJoins(out io.Writer, joining *spec.Joining) {
	for _, join := range joining.Joins {
		fmt.Fprintln(out, join.Name, join.Kept.Name, join.Waits, sql.Each(join.Key, func(c *spec.SourceColumn) string { return c.Name }))
	}
	if joining.EventTime != nil {
		fmt.Fprintln(out, joining.EventTime.Name)
	}
}
