package fact

import (
	"slices"

	"starloom/ddl"
	"starloom/planner/internal/lookup"
	sql "starloom/planner/internal/sqlgen"
	"starloom/spec"
)

// suspects are the stored rows that may be linked wrongly.
type suspects struct {
	// rows is made only if `any` is set.
	rows sql.Relation
	any  sql.Param
	// copiesChanged is set if a copied value may have changed under the same key. Otherwise the rows lack their copies.
	copiesChanged sql.Param
	workTables    []sql.Relation
}

// findSuspects gives the pending rows whose member has come, and the linked ones that a change concerns.
func (f fact) findSuspects(s sql.Step, l lookup.Link, progress lookup.Progress) suspects {
	found := suspects{any: sql.NewParam("suspected"), copiesChanged: sql.NewParam("copies_changed")}
	some, all := s.Unless(progress.RelinkAll), s.If(progress.RelinkAll)
	answered := f.locate(l, f.retryPending(some, l))
	moves := f.gatherMoves(some, l, progress)
	some.Probe(sql.Select(`
		SELECT *, entries + moves > 0 AS {suspected}
		FROM (
		  {entry_bounds}
		) AS waiting
		CROSS JOIN (
		  SELECT count(*) AS {moves}, min(_from) AS {low}, max(_to) AS {high}, coalesce(max(_changed), FALSE) AS {copies_changed}
		  FROM {moved}
		) AS changed`,
		sql.Args{
			"suspected": found.any, "entry_bounds": answered.bounds, "copies_changed": found.copiesChanged,
			"moves": moves.count, "low": moves.low, "high": moves.high, "moved": moves.keys,
		}))
	rows := f.readSuspects(some.If(found.any), l, answered, moves, found.copiesChanged)
	found.rows, found.workTables = some.If(found.any).TempView("suspects", sql.Queryf("SELECT * FROM {1}", rows)), []sql.Relation{answered.entries, moves.keys, rows}

	all.Note("The lookup is new or its rules changed, so every row is a suspect").
		TempView("suspects", sql.Queryf("SELECT * FROM {1} AS f\nWHERE NOT {2}", f.stored, f.isGivenUp(l)))
	all.Probe(sql.Queryf("SELECT EXISTS (SELECT 1 FROM {1} AS f) AS {2}, TRUE AS {3}", f.stored, found.any, found.copiesChanged))
	return found
}

// retryPending gives the queue's entries that the lookup can now answer.
func (f fact) retryPending(s sql.Step, l lookup.Link) sql.Relation {
	// No rule holds for a pending row, and its entry may lack what the rules read.
	retry := l.WithoutRules()
	// If the nearest version will do, it is enough that the member has any.
	retry.PointInTime = l.PointInTime && !l.Nearest
	needed := sql.Filter(ddl.Queued(f.model), func(c *spec.Column) bool { return slices.Contains(f.model.Key, c) || slices.Contains(l.Inputs(), c) })
	wanted := sql.Relationf("(SELECT DISTINCT {1} FROM {2} WHERE _lookup = {3})", f.Columns(l.Key), f.pending, l.NameText())
	return s.Note("The pending rows whose member has come").Table("answered", sql.Select(`
		SELECT {needed}, _delivery FROM (
		  SELECT f.*, {found}
		  FROM (SELECT * FROM {pending} WHERE _lookup = {lookup}) AS f
		  {join}
		) AS retried
		WHERE {key} <> -1`,
		sql.Args{
			"needed": f.Columns(needed), "found": retry.Values()[0], "pending": f.pending, "lookup": l.NameText(),
			"join": retry.Join(lookup.BySorting, l.NamedIn(wanted)), "key": l.ForeignKey(),
		}))
}

// located finds the stored rows of some of a queue's entries.
type located struct {
	entries sql.Relation
	// bounds must be probed first. What it gives lets the engine skip the rest of the fact.
	bounds                    sql.Query
	lowDelivery, highDelivery sql.Param
	// from joins the entries e to their rows f.
	from sql.Clause
}

func (f fact) locate(l lookup.Link, entries sql.Relation) located {
	at := located{entries: entries, lowDelivery: sql.NewParam("low_delivery"), highDelivery: sql.NewParam("high_delivery")}
	var timeBounds sql.List
	var isInTime sql.Cond
	if time := f.model.EventTime; l.PointInTime {
		low, high := sql.NewParam("low_wait"), sql.NewParam("high_wait")
		timeBounds = sql.List{sql.Exprf("min({1})", l.EventTime("")).Gives(low), sql.Exprf("max({1})", l.EventTime("")).Gives(high)}
		isInTime = sql.Condf("{f.1} BETWEEN {2} AND {3}", f.Name(time.Name), f.Cast(low.Value(), time.Type), f.Cast(high.Value(), time.Type))
	}
	at.bounds = sql.Queryf(`
		SELECT
		  {1,}
		  count(*) AS entries, min(_delivery) AS {2}, max(_delivery) AS {3}
		FROM {4}`, timeBounds, at.lowDelivery, at.highDelivery, entries)
	at.from = sql.Clausef(`
		FROM {1} AS f
		JOIN {2} AS e ON {e=f.3}
		WHERE {4}`, f.stored, entries, f.grain,
		sql.And(l.Unknown("f"), sql.Condf("f._delivery BETWEEN {1} AND {2}", at.lowDelivery, at.highDelivery), isInTime))
	return at
}

// moves are the surrogate keys that a dimension's changes have touched. They concern event times from low to high.
type moves struct {
	keys             sql.Relation
	count, low, high sql.Param
}

// gatherMoves has one row for each key, which keeps the join to the fact a plain one.
func (f fact) gatherMoves(s sql.Step, l lookup.Link, progress lookup.Progress) moves {
	_, memberKey := f.textKey(l)
	var members sql.Clause
	if len(memberKey) > 0 {
		members = sql.Clausef("JOIN {1} AS d ON {d.2} = m._was", s.Stored(ddl.Dimension(l.Dimension)), s.Name(l.Dimension.SurrogateKey))
	}
	// An erasure changes copies too. Its record names no column, and covers all time.
	keys := s.Note("The keys that changes have touched, and whether any copied value has changed").Table("moved", sql.Select(`
		SELECT {d.member_key,} m.*
		FROM (
		  SELECT _was, min(_from) AS _from, max(_to) AS _to,
		    max(_column IS NOT NULL OR NOT _retired AND _from = {first} AND _to = {last}) AS _changed
		  FROM (
		    {unpassed}
		  ) AS unpassed
		  GROUP BY _was
		) AS m
		{members}`,
		sql.Args{"member_key": memberKey, "first": s.Time(ddl.FirstInstant), "last": s.Time(ddl.LastInstant), "unpassed": progress.Unpassed(), "members": members}))
	return moves{keys, sql.NewParam("moves"), sql.NewParam("low_move"), sql.NewParam("high_move")}
}

// textKey pairs the lookup's text columns with the dimension's, where the two are sure to hold the same.
// They are not if another tool keeps the dimension, as it may change a member's key.
func (f fact) textKey(l lookup.Link) (inFact, inDimension sql.List) {
	for i, column := range l.Key {
		if own := l.Dimension.Key[i]; column.Type.Kind == spec.String && own.Type == column.Type && l.Dimension.External == nil {
			inFact, inDimension = append(inFact, f.Name(column.Name)), append(inDimension, f.Name(own.Name))
		}
	}
	return inFact, inDimension
}

// readSuspects reads those rows from the fact. Reading its text is most of a repair's time, so the member's
// key comes from the smaller side of each join, and the copies are left out unless they must be compared.
func (f fact) readSuspects(s sql.Step, l lookup.Link, answered located, moved moves, copiesChanged sql.Param) sql.Relation {
	inFact, inDimension := f.textKey(l)
	copies := l.Outputs()[1 : 1+len(l.Copies)]
	columns := func(memberKey sql.List) sql.List {
		return f.allColumns.With(sql.Expr("_held").If(f.model.Rejects())).Map(func(name sql.Expr) sql.Expr {
			if i := slices.Index(inFact, name); i >= 0 {
				return memberKey[i].As(name)
			} else if slices.Contains(copies, name) {
				return sql.Exprf("CASE WHEN {1} THEN {f.2} END AS {2}", copiesChanged, name)
			}
			return name.Of("f")
		})
	}
	isMoved := sql.Condf("{1} > 0", moved.count)
	if l.PointInTime {
		isMoved = sql.And(isMoved, sql.Condf("{1} BETWEEN {2} AND {3}", l.EventTime("f"), moved.low, moved.high))
	}
	return s.Note("Those rows, and the linked ones in the times that a change touched").Table("found", sql.Select(`
		SELECT {of_answered}
		{from_answered}
		UNION ALL
		SELECT {of_moved}
		FROM {stored} AS f
		JOIN {moved} AS m ON {concerns}
		WHERE {is_moved}`,
		sql.Args{
			"of_answered": columns(inFact.Of("e")), "from_answered": answered.from, "of_moved": columns(inDimension.Of("m")),
			"stored": f.stored, "moved": moved.keys, "concerns": l.Concerns(), "is_moved": isMoved,
		}))
}
