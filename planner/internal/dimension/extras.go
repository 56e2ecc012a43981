package dimension

import (
	"fmt"

	"starloom/planner/internal/lookup"
	sql "starloom/planner/internal/sqlgen"
	"starloom/spec"
)

// complete adds to a member's new rows the columns that the log does not hold:
// current and previous values, the durable key, and the outriggers' links.
func (d dimension) complete(s sql.Step, old, next sql.Relation, observed sql.Query) sql.Relation {
	if len(d.model.Extras) == 0 {
		return next
	}
	var values sql.List
	var joins []sql.Clause
	for i, c := range d.model.Extras {
		switch name := d.Name(c.Name); c.History {
		case spec.Current:
			values = append(values, sql.Exprf("first_value({f.1}) OVER (PARTITION BY {f.2} ORDER BY f.valid_from DESC)", d.Name(c.Of.Name), d.key).As(name))
		case spec.Previous:
			alias := sql.Alias(fmt.Sprint("p", i))
			values, joins = append(values, sql.Expr("_was").Of(alias).As(name)), append(joins, d.joinPrevious(d.Name(c.Of.Name), alias, next, observed))
		case spec.Durable:
			values = append(values, sql.Exprf("coalesce(k._was, min({f.1}) OVER (PARTITION BY {f.2}))", d.sk, d.key).As(name))
			joins = append(joins, sql.Clausef("LEFT JOIN {1} AS k ON {k=f.2}", d.durableKeys(name, old).Relation(), d.key))
		default:
		}
	}
	outriggers := lookup.All(d.Gen, d.model.Outriggers)
	for _, l := range outriggers {
		values, joins = append(values, l.Values()...), append(joins, l.Join(lookup.BySorting, l.NamedIn(next)))
	}
	return s.Table("completed", sql.Select(`
		SELECT f.*,
		  {values}
		FROM {next} AS f
		{joins}`, sql.Args{"values": values, "next": lookup.Ruled(next, outriggers...), "joins": sql.Clauses(joins...)}))
}

// durableKeys gives each member the one that its stored rows have, as _was.
// Where a new key splits a member, only the part with the oldest row keeps it.
func (d dimension) durableKeys(column sql.Expr, old sql.Relation) sql.Query {
	keys := sql.Queryf(`
		SELECT {1}, coalesce(min(CASE WHEN NOT _retired THEN {2} END), min({2})) AS _was, min({3}) AS _first
		FROM {4} AS o
		GROUP BY {1}`, d.key, column, d.sk, old)
	if d.Edited.Restart == nil {
		return keys
	}
	return sql.Queryf("SELECT * FROM {1} AS parts\nQUALIFY row_number() OVER (PARTITION BY _was ORDER BY _first) = 1", keys.Relation())
}

// keyedPlaceholders selects, as rows of a difference, the placeholders that are older than the durable key and so lack one.
func (d dimension) keyedPlaceholders(old, next sql.Relation, described sql.List) sql.Query {
	if d.model.DurableKey == nil || !d.model.HasInferred() {
		return ""
	}
	durable := d.Name(d.model.DurableKey.Name)
	return sql.Select(`
		SELECT {sk}, {keyed}, FALSE, _loaded_at, {now}, TRUE
		FROM {old} AS o
		WHERE {lacks_key} AND NOT EXISTS (SELECT 1 FROM {next} AS n WHERE {n=o.sk})`,
		sql.Args{
			"sk": d.sk, "keyed": described.Map(func(column sql.Expr) sql.Expr { return sql.Choose(column == durable, d.sk, column) }),
			"now": sql.Now, "old": old, "next": next, "lacks_key": sql.And(spec.IsInferred, "NOT _retired", durable.IsNull()),
		})
}

// joinPrevious attaches to each row f, as _was, the value that a column had before it took the row's.
func (d dimension) joinPrevious(column sql.Expr, alias sql.Alias, next sql.Relation, observed sql.Query) sql.Clause {
	if d.model.SCD == 2 {
		previous := sql.Select(`
			SELECT {key}, valid_from, first_value(_previous) OVER (PARTITION BY {key}, _start ORDER BY valid_from) AS _was
			FROM (
			  SELECT *, max(CASE WHEN {column} IS DISTINCT FROM _previous THEN valid_from END)
			    OVER (PARTITION BY {key} ORDER BY valid_from ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS _start
			  FROM (SELECT {key}, valid_from, {column}, lag({column}) OVER (PARTITION BY {key} ORDER BY valid_from) AS _previous FROM {next}) AS paired
			) AS runs`, sql.Args{"key": d.key, "column": column, "next": next})
		return sql.Clausef("LEFT JOIN {1} AS {2} ON {3}", previous.Relation(), alias, sql.Match(alias, "f", d.key.With("valid_from")))
	}
	previous := sql.Select(`
		SELECT {o.key}, {o.column} AS _was
		FROM (
		  SELECT * FROM (
		    {observed}
		  ) AS observed
		  QUALIFY row_number() OVER (PARTITION BY {key}, {moment} ORDER BY {by_sequence,} _delivery DESC) = 1
		) AS o
		JOIN {next} AS n ON {n=o.key}
		WHERE NOT o._deleted AND {o<>n.column}
		QUALIFY row_number() OVER (PARTITION BY {o.key} ORDER BY o._effective_at DESC, {by_sequence,} o._delivery DESC) = 1`,
		sql.Args{
			"key": d.key, "column": column, "observed": observed, "next": next, "by_sequence": d.BySequence(),
			"moment": sql.List{"_effective_at", d.Sequence().If(d.isTimedBySequence())},
		})
	return sql.Clausef("LEFT JOIN {1} AS {2} ON {3}", previous.Relation(), alias, sql.Match(alias, "f", d.key))
}
