package derived

import (
	"fmt"
	"slices"

	"starloom/ddl"
	sql "starloom/planner/internal/sqlgen"
	"starloom/spec"
)

// A partner with an `effective_at` has a span of time for each of its rows. The spans of one key cover
// all time, since the first reaches back for ever and a delete is a span without values. So a row at an
// instant meets at most one of them, and a row that lasts a while is cut into pieces that leave no gap.

// joiner adds the partners' columns to rows, one join after another. Each join is a query of a WITH.
type joiner struct {
	sql.Gen
	joining *spec.Joining
	// hasSpans is set if a row lasts from _effective_at to _to, inclusive. Otherwise it is joined as of _at.
	hasSpans bool

	queries sql.List
	// last is the latest of the queries, and columns are those that it has.
	last    sql.Relation
	columns sql.List
}

// newJoiner starts from rows o that have the columns of the table's first stage. `more` are values to carry along, and `names` their names.
func newJoiner(g sql.Gen, joining *spec.Joining, rows sql.Query, more, names sql.List) *joiner {
	j := &joiner{Gen: g, joining: joining}
	var values sql.List
	for _, c := range sql.Filter(joining.Joined.Source.Columns, func(c *spec.SourceColumn) bool { return c.Join == nil }) {
		values, j.columns = append(values, g.Name(c.Stored.Name).Of("o").As(g.Name(c.Name))), append(j.columns, g.Name(c.Name))
	}
	flags := sql.List{lacksValue, isHeld}.If(joining.Own.IsPartial())
	j.columns, more = j.columns.With(names...).With(flags...), more.With(flags...)
	j.add(sql.Queryf("SELECT {1}\nFROM {2} AS o", values.With(more...), rows.Relation()))
	return j
}

func (j *joiner) add(q sql.Query) {
	j.last = sql.Relation(fmt.Sprint("joined_", len(j.queries)))
	j.queries = append(j.queries, sql.Exprf("{1} AS {2}", j.last, q.Relation()))
}

// rows selects the joined rows, with the flags of every join.
func (j *joiner) rows() sql.Query {
	return sql.Queryf("WITH\n{1}\nSELECT * FROM {2}", j.queries, j.last)
}

// lacks is the flag of a row whose partner has not come, or is deleted. A row whose key for it is NULL needs
// none, unless that key should have come from a partner that is itself lacking.
func lacks(g sql.Gen, join *spec.Join) sql.Expr { return g.Name(join.Name + "#lacks") }

// neverCame is the flag of a row whose key the partner's source has never spoken of.
func neverCame(g sql.Gen, join *spec.Join) sql.Expr { return g.Name(join.Name + "#never_came") }

func anyFlag(g sql.Gen, joins []*spec.Join, flag func(sql.Gen, *spec.Join) sql.Expr) sql.Cond {
	return sql.Or(sql.Each(joins, func(join *spec.Join) sql.Cond { return sql.Cond(flag(g, join)) })...)
}

// isWaiting holds for a joined row that has one of the joins' flags, or lacks a value that an earlier change should supply.
func isWaiting(g sql.Gen, joining *spec.Joining, flag func(sql.Gen, *spec.Join) sql.Expr) sql.Cond {
	return sql.Or(anyFlag(g, joining.Joins, flag), sql.Cond(lacksValue).If(joining.Own.IsPartial()))
}

// isAdmitted holds for a joined row that neither `missing: wait` nor such a value keeps out. It is absent if none can.
func isAdmitted(g sql.Gen, joining *spec.Joining) sql.Cond {
	awaited := sql.Filter(joining.Joins, func(join *spec.Join) bool { return join.Waits })
	return sql.Not(sql.Or(anyFlag(g, awaited, lacks), sql.Cond(isHeld).If(joining.Own.IsPartial())))
}

func (j *joiner) join(join *spec.Join) {
	key := sourceColumns(j.Gen, join.Key).Of("r")
	kept, kind, inTime := j.columns.Of("r"), sql.Clause("LEFT JOIN"), sql.Cond("")
	switch {
	case join.History == nil:
	case j.hasSpans:
		inTime = "p._from <= r._to AND p._to >= r._effective_at"
		kept = kept.Without("r._effective_at", "r._to").With(
			"CASE WHEN p._from > r._effective_at THEN p._from ELSE r._effective_at END AS _effective_at",
			"CASE WHEN p._to < r._to THEN p._to ELSE r._to END AS _to")
	case j.Can().AsOfJoin:
		kind, inTime = "ASOF LEFT JOIN", "r._at >= p._from"
	default:
		inTime = "r._at BETWEEN p._from AND p._to"
	}
	needsPartner := []sql.Cond{key.AllSet()}
	for _, earlier := range join.Through() {
		needsPartner = append(needsPartner, sql.Cond(lacks(j.Gen, earlier).Of("r")))
	}
	added := sourceColumns(j.Gen, join.Columns)
	j.add(sql.Select(`
		SELECT {kept},
		  {p.added,}
		  {lacks} AS {lacks_flag},
		  {never_came} AS {never_came_flag}
		FROM {rows} AS r
		{kind} {partner} AS p ON {matches}`,
		sql.Args{
			"kept": kept, "added": added, "rows": j.last, "kind": kind, "partner": j.partner(join).Relation(),
			"matches": sql.And(equalInTurn(j.Columns(join.PartnerKey).Of("p"), key), inTime),
			"lacks":   sql.And("coalesce(p._deleted, TRUE)", sql.Or(needsPartner...)), "lacks_flag": lacks(j.Gen, join),
			"never_came": sql.And("p._deleted IS NULL", key.AllSet()), "never_came_flag": neverCame(j.Gen, join),
		}))
	j.columns = j.columns.With(added...).With(lacks(j.Gen, join), neverCame(j.Gen, join))
}

// partner selects a partner's rows: its key, the columns that the table reads, _deleted and, if it has a history, the span.
func (j *joiner) partner(join *spec.Join) sql.Query {
	h, key, table := join.History, j.Columns(join.PartnerKey), j.Stored(ddl.Fact(join.Kept))
	isDelete := isDelete(j.Gen, h)
	values := sql.List(sql.Each(join.Columns, func(c *spec.SourceColumn) sql.Expr {
		value := j.Name(c.Stored.Name)
		return sql.Choose(isDelete == "", value, sql.Exprf("CASE WHEN NOT {1} THEN {2} END", isDelete, value)).As(j.Name(c.Name))
	})).With(sql.Choose(isDelete == "", "FALSE", isDelete).Value().As("_deleted"))
	if h == nil {
		return sql.Queryf("SELECT {1}, {2}\nFROM {3}", key, values, table)
	}
	isNamed := sql.Exists(sql.Queryf("SELECT 1 FROM {1} AS r WHERE {2}", j.last, equalInTurn(key.Of("k"), sourceColumns(j.Gen, join.Key).Of("r"))))
	if h.Position != nil {
		table, isNamed = sql.Queryf("SELECT * FROM {1} AS k\nWHERE {2}\nQUALIFY {3} = min({3}) OVER (PARTITION BY {4} ORDER BY {5} DESC NULLS LAST)",
			table, isNamed, j.Name(h.At.Name), key, j.Name(h.Position.Name)).Relation(), ""
	}
	return sql.Select(`
		SELECT {key}, {values},
		  CASE WHEN lag({at}) OVER w IS NULL THEN {first} ELSE {at} END AS _from,
		  coalesce(lead({at}) OVER w - INTERVAL '1 MICROSECOND', {last}) AS _to
		FROM {table} AS k
		{where_named}
		WINDOW w AS (PARTITION BY {key} ORDER BY {at})`,
		sql.Args{
			"key": key, "values": values, "at": j.Cast(j.Name(h.At.Name), sql.TimestampType), "first": j.Time(ddl.FirstInstant), "last": j.Time(ddl.LastInstant),
			"table": table, "where_named": sql.Where(isNamed),
		})
}

// isDelete holds for a kept change that is a delete. It is absent if there can be none.
func isDelete(g sql.Gen, h *spec.KeptHistory) sql.Cond {
	if h == nil || h.IsDelete == nil {
		return ""
	}
	return sql.Condf("coalesce({1}, FALSE)", g.Name(h.IsDelete.Name))
}

// equalInTurn holds where each of some values equals the one in the same place among others.
func equalInTurn(left, right sql.List) sql.Cond {
	pairs := make([]sql.Cond, len(left))
	for i := range left {
		pairs[i] = sql.Condf("{1} = {2}", left[i], right[i])
	}
	return sql.And(pairs...)
}

// Computer adds one of a table's columns to rows of its source, and gives its name there.
type Computer func(g sql.Gen, table *spec.Table, column *spec.Column, rows sql.Query) (sql.Query, sql.Expr)

// joinAtEventTime joins a fact's own rows. One without an event time takes each partner's latest row.
func joinAtEventTime(g sql.Gen, joining *spec.Joining, rows sql.Query, compute Computer) sql.Query {
	j := newJoiner(g, joining, rows, nil, nil)
	for _, join := range joining.BeforeTime {
		j.join(join)
	}
	if slices.ContainsFunc(joining.Joins, func(join *spec.Join) bool { return join.History != nil }) {
		timed, at := sql.Queryf("SELECT * FROM {1}", j.last), g.Time(ddl.LastInstant)
		if joining.EventTime != nil {
			var eventTime sql.Expr
			timed, eventTime = compute(g, joining.Joined, joining.EventTime, timed)
			at = sql.Exprf("coalesce({1}, {2})", g.Cast(eventTime, sql.TimestampType), at)
		}
		j.add(sql.Queryf("SELECT {1}, {2} AS _at\nFROM {3} AS timed", j.columns, at, timed.Relation()))
		j.columns = j.columns.With("_at")
	}
	for _, join := range joining.Joins {
		if !slices.Contains(joining.BeforeTime, join) {
			j.join(join)
		}
	}
	return j.rows()
}

// Observations is what a dimension's own source said of some members, with one row for each moment.
type Observations struct {
	// Rows has the columns of the dimension's first stage, _effective_at, _to and those of Carried. It has no deletes.
	Rows    sql.Query
	Carried sql.List
	// AreDated is false if only a sequence orders the rows. Each then takes its partners' latest.
	AreDated bool
}

// JoinObservations gives an observation for each moment at which a member's own row, or a partner of that row, changed.
// `admitted` has the columns of the second stage's source. `waiting` has the keys of the members that count as waiting: those
// with a partner that never came, and those whose present one is deleted.
func JoinObservations(s sql.Step, joining *spec.Joining, own Observations) (admitted, waiting sql.Query, work sql.Relation) {
	names := own.Carried.With("_effective_at", "_to")
	j := newJoiner(s.Gen, joining, own.Rows, names.With(s.Time(ddl.LastInstant).As("_at").If(!own.AreDated)), names.With(sql.Expr("_at").If(!own.AreDated)))
	j.hasSpans = own.AreDated
	for _, join := range joining.Joins {
		j.join(join)
	}
	work = s.Note("Each row with its partners, cut wherever one of them changes").Table("joined", j.rows())
	isOpen := sql.Condf("_to = {1} - INTERVAL '1 MICROSECOND'", s.Time(ddl.OpenEnd))
	return sql.Queryf("SELECT * FROM {1}\n{2}", work, sql.Where(isAdmitted(s.Gen, joining))),
		joinedKeys(s.Gen, joining, work, sql.Or(isWaiting(s.Gen, joining, neverCame), sql.And(isOpen, anyFlag(s.Gen, joining.Joins, lacks)).If(len(joining.Joins) > 0))),
		work
}

// combinationRows selects each combination of values that a version of a dimension has.
func combinationRows(g sql.Gen, source *spec.Source, d *spec.Dimension) sql.Query {
	return sql.Queryf("SELECT DISTINCT {1}\nFROM {2}\nWHERE {3}", sourceColumns(g, source.Columns), g.Stored(ddl.Dimension(d)), g.IsMember(d, ""))
}

// joinedKeys selects the table's key from the joined rows that meet a condition.
func joinedKeys(g sql.Gen, joining *spec.Joining, joined sql.Relation, where sql.Cond) sql.Query {
	key := sql.Each(joining.Joined.Key, func(c *spec.Column) sql.Expr { return g.Name(c.From.Name).As(g.Name(c.Name)) })
	return sql.Queryf("SELECT {1} FROM {2}\nWHERE {3}", sql.List(key), joined, where)
}
