package derived

import (
	"slices"

	"starloom/ddl"
	sql "starloom/planner/internal/sqlgen"
	"starloom/spec"
)

// Partial changes are stored as they came. Whenever one arrives or leaves, all those of its row are put in order, and each
// takes what it lacks from the ones before. So a late change flows forward. A delete leaves no values for what follows it.

// The flags of a change that is still partial, as no earlier one has the value. _held is set if it cannot be stored without.
const (
	lacksValue sql.Expr = "_lacks_value"
	isHeld     sql.Expr = "_held"
)

// IsUnchanged holds for a stored change that leaves any of some columns as before. It is absent if none can be.
func IsUnchanged(g sql.Gen, columns ...*spec.SourceColumn) sql.Cond {
	return sql.Or(sql.Each(columns, func(c *spec.SourceColumn) sql.Cond {
		if c == nil || !c.MayBeUnchanged {
			return ""
		}
		return sql.Condf("contains(coalesce({1}, ''), {2})", g.Name(spec.UnchangedColumn), g.Text(c.UnchangedTag()))
	})...)
}

// Changes are all that some rows of a partial table have had.
type Changes struct {
	// Rows has the table's columns, _deleted, any _sequence, _delivery and Time.
	Rows sql.Query
	// Time is absent for a fact. Within a time, the sequence and then the delivery order the changes.
	Time sql.Expr
	// areStored is set if Rows only reads tables, which is quicker done again than copied.
	areStored bool
}

// Fill gives the changes with their unchanged values in place, and with the two flags.
func Fill(g sql.Gen, own *spec.Table, changes Changes) sql.Query { return fill(g, own, changes, "") }

// fill keeps only the changes for which a window function holds, among those of a row that has partial ones.
func fill(g sql.Gen, own *spec.Table, changes Changes, isWanted sql.Cond) sql.Query {
	last := func(value sql.Expr) sql.Expr {
		return sql.Exprf("{1} OVER w", sql.Expr(g.Dialect.LastSet(string(value))))
	}
	var columns, found, values sql.List
	var lacks, holds []sql.Cond
	for _, c := range sql.Filter(own.Columns, func(c *spec.Column) bool { return c != own.Filling.IsDelete }) {
		name, from := g.Name(c.Name), own.FilledFrom(c)
		if columns = append(columns, name); from == nil {
			found, values = append(found, name), append(values, name)
			continue
		}
		// The last value that is set is not the last that was given, if a NULL came after it.
		isGiven, isSet := sql.Not(IsUnchanged(g, from)), g.Name(c.Name+"#state")
		found = append(found, last(sql.Exprf("CASE WHEN {1} THEN {2} END", isGiven, name)).As(name),
			last(sql.Exprf("CASE WHEN _deleted THEN 'gone' WHEN {1} THEN CASE WHEN {2} IS NULL THEN 'null' ELSE 'set' END END", isGiven, name)).As(isSet))
		values = append(values, sql.Exprf("CASE WHEN {1} = 'set' THEN {2} END AS {2}", isSet, name))
		isUnknown := sql.Condf("coalesce({1}, 'gone') = 'gone'", isSet)
		// Where a null means "as before", nothing tells a value that is yet to come from one that was never set.
		isRequired := slices.Contains(own.Filling.Required, from)
		lacks, holds = append(lacks, isUnknown.If(isRequired || !own.Source.Unchanged.IsNull)), append(holds, isUnknown.If(isRequired))
	}
	isDeleted := sql.Expr("_deleted")
	if asBefore := IsUnchanged(g, own.Filling.Deletion); asBefore != "" {
		isDeleted = sql.Exprf("coalesce({1}, FALSE)", last(sql.Exprf("CASE WHEN _deleted OR NOT {1} THEN _deleted END", asBefore)))
	}
	flag := func(name sql.Expr, reasons []sql.Cond) sql.Expr {
		return sql.Choose(sql.Or(reasons...) == "", "FALSE", sql.And("NOT _deleted", sql.Or(reasons...))).Value().As(name)
	}
	sequence := sql.Expr("_sequence").If(own.Sequence != nil)
	return sql.Select(`
		WITH changes AS {inlined} (
		  {changes}
		), with_gaps AS (
		  SELECT DISTINCT {series} FROM changes WHERE {unchanged} <> ''
		), filled AS (
		  SELECT {found},
		    {carried}, {is_deleted} AS _is_deleted
		  FROM changes AS c
		  WHERE EXISTS (SELECT 1 FROM with_gaps AS g WHERE {g=c.series})
		  WINDOW w AS (PARTITION BY {series} ORDER BY {order} ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)
		)
		SELECT {values},
		  {carried}, _deleted, {flags}
		FROM (SELECT *, _is_deleted AS _deleted FROM filled {wanted}) AS filled
		UNION ALL
		SELECT {columns}, {carried}, _deleted, FALSE, FALSE
		FROM changes AS c
		WHERE NOT EXISTS (SELECT 1 FROM with_gaps AS g WHERE {g=c.series})`,
		sql.Args{
			"inlined": sql.Choose[sql.Clause](changes.areStored && g.Can().StoresSharedQueries, "NOT MATERIALIZED", ""),
			"changes": changes.Rows, "series": g.Columns(own.Filling.Series), "unchanged": g.Name(spec.UnchangedColumn),
			"found": found, "values": values, "columns": columns, "is_deleted": isDeleted, "flags": sql.List{flag(lacksValue, lacks), flag(isHeld, holds)},
			"carried": sql.List{}.With(changes.Time, sequence, "_delivery").Without(columns...),
			"order":   sql.List{changes.Time, sql.Expr("_sequence NULLS FIRST").If(sequence != ""), "_delivery"},
			"wanted":  sql.Choose(isWanted == "", "", sql.Clausef("QUALIFY {1}", isWanted)),
		})
}

// filledRows gives what the kept changes of a fact amount to: one row for each grain, with the two flags.
// `among` narrows a table of changes o to those of some rows.
func filledRows(g sql.Gen, kept *spec.Fact, among func(table sql.Relation) sql.Relation) sql.Query {
	filling, sequence := kept.Filling, sql.Expr("_sequence").If(kept.Sequence != nil)
	var at, isDeleted sql.Expr = "", "FALSE"
	if filling.At != nil && !kept.IsDatedByLog(filling.At) {
		at = g.Name(filling.At.Name)
	}
	if filling.IsDelete != nil {
		isDeleted = sql.And(sql.Condf("coalesce({1}, FALSE)", g.Name(filling.IsDelete.Name)), sql.Not(IsUnchanged(g, filling.Deletion))).Value()
	}
	changes := sql.UnionAll(
		sql.Queryf("SELECT {1}, {2,} _delivery, {3} AS _deleted FROM {4} AS o", g.Columns(kept.Columns), sequence, isDeleted, among(g.Stored(ddl.Fact(kept)))),
		sql.Queryf("SELECT {1}, {2,} _delivery, TRUE FROM {3} AS o", g.Columns(kept.Key).With(g.Columns(kept.NonKey()).Nulls()...), sequence,
			among(g.Stored(ddl.Tombstones(kept)))).If(kept.DeletedWhen != nil))
	isLast := sql.Condf("row_number() OVER (PARTITION BY {1} ORDER BY {2,} _delivery DESC) = 1",
		g.Columns(kept.Identity()), sql.Expr("_sequence DESC NULLS LAST").If(sequence != ""))
	filled := fill(g, &kept.Table, Changes{Rows: changes, Time: at, areStored: true}, isLast).Relation()
	if filling.IsDelete != nil {
		return sql.Queryf("SELECT *, _deleted AS {1} FROM {2} AS whole_rows", g.Name(filling.IsDelete.Name), filled)
	}
	return sql.Queryf("SELECT * FROM {1} AS whole_rows WHERE NOT _deleted", filled)
}
