package dimension

import (
	"starloom/ddl"
	sql "starloom/planner/internal/sqlgen"
	"starloom/spec"
)

// latestRows gives each member of a type 1 dimension its one row, under its old key if it has one.
func (d dimension) latestRows(s sql.Step, observed sql.Query, old sql.Relation, singles sql.Param, counters Counters) sql.Relation {
	latestFirst := sql.List{"_effective_at DESC", d.BySequence(), "_delivery DESC"}
	earliestFirst := sql.List{"_deleted", "_effective_at", sql.Choose(d.isTimedBySequence(), d.Sequence(), d.BySequence()), "_delivery DESC"}
	newKey := counters.NewKey(sql.List{sql.Exprf("{o.1} NULLS FIRST", d.sk)}.With(d.key.Of("n")...))
	if c := d.model.Generated(); c != nil && c.Calendar != nil {
		newKey = sql.Exprf("CAST(year({n.1}) * 10000 + month({n.1}) * 100 + day({n.1}) AS BIGINT)", d.key)
	}
	standing := sql.Relation("observed")
	if d.model.DeletedWhen != nil && d.model.EffectiveAt != nil && !d.model.Snapshots {
		// A row that a delete outranks at the same moment never held, so it leaves no values behind.
		standing = sql.Relationf(`
			(
			  SELECT * FROM observed
			  QUALIFY {1} OR row_number() OVER (PARTITION BY {2}, _effective_at ORDER BY {3,} _delivery DESC) = 1
			) AS standing`, singles, d.key, d.BySequence())
	}
	isDeleted := sql.Exprf("first_value(_deleted) OVER (PARTITION BY {1} ORDER BY {2}) AS is_deleted", d.key, latestFirst)
	return s.Note("One row per member, with its latest values").Table("next", sql.Select(`
		WITH observed AS (
		  {observed}
		), latest AS (
		  SELECT {key}, {values,} {is_deleted,} _deleted
		  FROM {standing}
		  QUALIFY {singles} OR row_number() OVER (PARTITION BY {key} ORDER BY _deleted, {latest_first}) = 1
		)
		SELECT {not_inferred,} n.*,
		  coalesce({o.sk}, {new_key}) AS {sk}
		FROM latest AS n
		LEFT JOIN {old} AS o ON {o=n.key}
		WHERE NOT n._deleted`,
		sql.Args{
			"observed": observed, "key": d.key, "values": d.valuesByHistory(nil, earliestFirst), "is_deleted": isDeleted.If(d.model.CanDelete()),
			"standing": standing, "singles": singles, "latest_first": latestFirst,
			"not_inferred": d.notInferred(), "sk": d.sk, "new_key": newKey, "old": old,
		}))
}

// valuesByHistory gives the attributes, with each `scd: 1` one at the member's latest value and each
// `scd: 0` one at its first. Where an order is not given, such a column keeps the row's own value.
func (d dimension) valuesByHistory(latestFirst, earliestFirst sql.List) sql.List {
	return sql.Each(d.model.NonKey(), func(c *spec.Column) sql.Expr {
		var order sql.List
		if c.History == spec.Overwritten && d.model.SCD == 2 {
			order = latestFirst
		} else if c.History == spec.First {
			order = earliestFirst
		}
		name := d.Name(c.Name)
		return sql.Choose(order == nil, name, sql.Exprf("first_value({1}) OVER (PARTITION BY {2} ORDER BY {3}) AS {1}", name, d.key, order))
	})
}

// versions gives the versions of a type 2 dimension's members, without keys, and the work table that holds them.
func (d dimension) versions(s sql.Step, observed observations, singles sql.Param, counters Counters) (versions, sorted sql.Relation) {
	many := s.Unless(singles)
	sorted = many.Note("A version opens where a member appears or a tracked value changes").Table("sorted", d.history(observed, counters))
	versions = many.TempView("versions", sql.Queryf("SELECT * FROM {1}", sorted))
	s.If(singles).MainIf(false).TempView("versions", sql.Select(`
		SELECT {columns},
		  _effective_at AS valid_from, {open_end} AS valid_to, TRUE AS is_current, {first} AS _link_from, {last} AS _link_to
		FROM (
		  {observed}
		) AS observed
		WHERE NOT _deleted`,
		sql.Args{
			"columns": d.Columns(d.model.Columns), "observed": observed.rows,
			"open_end": d.Time(ddl.OpenEnd), "first": d.Time(ddl.FirstInstant), "last": d.Time(ddl.LastInstant),
		}))
	return versions, sorted
}

// history turns observations into versions.
func (d dimension) history(observed observations, counters Counters) sql.Query {
	isAdopted := d.model.Adopt != nil
	differs := []sql.Cond{sql.Cond("_pinned").If(isAdopted)}
	for _, column := range sql.Filter(d.model.NonKey(), func(c *spec.Column) bool { return c.History == spec.Tracked }) {
		differs = append(differs, sql.Condf("{1} IS DISTINCT FROM lag({1}) OVER w", d.Name(column.Name)))
	}
	needsNoRanking := sql.And(sql.Condf("{1} = 0", counters.LastKey), observed.isFirstWithoutRepeats).If(observed.isFirstWithoutRepeats != "")
	wins := sql.Condf("row_number() OVER (PARTITION BY {1}, _effective_at ORDER BY {2,} _delivery DESC) = 1", d.key, d.BySequence())
	// No delete follows a delete, so stepping over one finds the neighbouring version without sorting again.
	const beside = "CASE WHEN {1}(_deleted) OVER w THEN {1}(_effective_at, 2) OVER w ELSE {1}(_effective_at) OVER w END"
	return sql.Select(`
		WITH observed AS (
		  {observed}
		), winners AS (
		  SELECT {columns}, {pinned,} _effective_at, _deleted
		  FROM observed
		  QUALIFY {wins}
		), marked AS (
		  SELECT {key},
		    {values,}
		    _effective_at, _deleted,
		    _deleted IS DISTINCT FROM lag(_deleted) OVER w OR NOT _deleted AND {differs} AS _opens
		  FROM winners
		  WINDOW w AS (PARTITION BY {key} ORDER BY _effective_at)
		), spans AS (
		  SELECT *, lead(_effective_at) OVER w AS _end,
		    {link_range}
		  FROM marked
		  WHERE _opens
		  WINDOW w AS (PARTITION BY {key} ORDER BY _effective_at)
		)
		SELECT {columns},
		  _effective_at AS valid_from, coalesce(_end, {open_end}) AS valid_to, _end IS NULL AS is_current, _link_from, _link_to
		FROM spans
		WHERE NOT _deleted`,
		sql.Args{
			"observed": observed.rows, "columns": d.Columns(d.model.Columns), "key": d.key, "open_end": d.Time(ddl.OpenEnd),
			"pinned": sql.Exprf("max(_pinned) OVER (PARTITION BY {1}, _effective_at) AS _pinned", d.key).If(isAdopted),
			"wins":   sql.Or(needsNoRanking, wins), "differs": sql.Or(differs...),
			"values":     d.valuesByHistory(sql.List{"_deleted", "_effective_at DESC"}, sql.List{"_deleted", "_effective_at"}),
			"link_range": d.linkRange("_effective_at", sql.Exprf(beside, sql.Expr("lag")), sql.Exprf(beside, sql.Expr("lead"))),
		})
}

// linkRange gives the event times to which a version is the nearest, from its start and those of its neighbours.
func (d dimension) linkRange(start, previous, following sql.Expr) sql.List {
	return sql.List{
		sql.Exprf("CASE WHEN {1} IS NULL\n  THEN {2} ELSE {3} END AS _link_from", previous, d.Time(ddl.FirstInstant), start),
		sql.Exprf("coalesce({1}\n  - INTERVAL '1 MICROSECOND', {2}) AS _link_to", following, d.Time(ddl.LastInstant)),
	}
}

// storedLinkRange is linkRange for finished versions, which a window w orders.
func (d dimension) storedLinkRange() sql.List {
	return d.linkRange("valid_from", "lag(valid_from) OVER w", "lead(valid_from) OVER w")
}

// assignKeys gives each version the key of the earliest old one that starts inside it, or a new key.
// It sorts old and new starts together, as a join on ranges would be quadratic in a member's versions.
func (d dimension) assignKeys(s sql.Step, old, versions sql.Relation, counters Counters) sql.Relation {
	oldStart, firstVersion := sql.Expr("o.valid_from"), sql.Clause("")
	if d.model.HasInferred() {
		// A placeholder hands its key to the member's first version, whenever that starts.
		oldStart = "CASE WHEN o.is_inferred THEN v.valid_from ELSE o.valid_from END"
		firstVersion = sql.Clausef("LEFT JOIN {1} AS v ON {v=o.2} AND v._link_from = {3}", versions, d.key, d.Time(ddl.FirstInstant))
	}
	return s.Note("A version takes the key of the earliest old one that starts inside it").Table("next", sql.Select(`
		WITH starts AS (
		  SELECT {o.key}, {old_start} AS _at, CAST(NULL AS TIMESTAMP) AS _end, {o.sk}
		  FROM {old} AS o
		  {first_version}
		  UNION ALL
		  SELECT {key}, valid_from, valid_to, NULL FROM {versions} AS v
		  WHERE EXISTS (SELECT 1 FROM {old} AS o WHERE {o=v.key})
		), placed AS (
		  SELECT {key}, {sk}, _at,
		    max(CASE WHEN _end IS NOT NULL THEN _at END) OVER w AS _start, max(_end) OVER w AS _until
		  FROM starts
		  WINDOW w AS (PARTITION BY {key} ORDER BY _at, _end NULLS LAST ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)
		), heirs AS (
		  SELECT {key}, _start, min_by({sk}, _at) AS {sk}
		  FROM placed
		  WHERE {sk} IS NOT NULL AND _at < _until
		  GROUP BY {key}, _start
		)
		SELECT {not_inferred,} v.*,
		  coalesce({h.sk}, {new_key}) AS {sk}
		FROM {versions} AS v
		LEFT JOIN heirs AS h ON {h=v.key} AND h._start = v.valid_from`,
		sql.Args{
			"key": d.key, "sk": d.sk, "old": old, "old_start": oldStart, "first_version": firstVersion, "versions": versions, "not_inferred": d.notInferred(),
			"new_key": counters.NewKey(sql.List{sql.Exprf("{h.1} NULLS FIRST", d.sk)}.With(d.key.Of("v")...).With("v.valid_from")),
		}))
}
