package dimension

import (
	"slices"

	"starloom/ddl"
	"starloom/planner/internal/lookup"
	sql "starloom/planner/internal/sqlgen"
	"starloom/spec"
)

// difference is how some members' rows must change.
type difference struct {
	// old has their stored rows, and next those that they should have. delta has the rows to write.
	old, next, delta sql.Relation
	// compared lists the work tables that are no longer needed once the difference is known and measured.
	compared []sql.Relation
	// moved says which links from other tables may no longer be right. It is made only if rows are rewritten.
	moved sql.Relation
	// written counts the rows of delta, and rewritten those of them that replace a stored one.
	written, rewritten sql.Param
	counters           Counters
	joined             joined
}

// diff compares the rows that members should have with those that they have.
func (d dimension) diff(s sql.Step, old, next sql.Relation, counters Counters) difference {
	diff := difference{old: old, next: next, counters: counters, written: sql.NewParam("written_rows"), rewritten: sql.NewParam("rewritten")}
	described := d.ColumnsOf(ddl.Dimension(d.model)).Without(d.sk, "_retired", "_loaded_at", "_updated_at")
	diff.delta = s.Note("The rows that differ. One that has gone is retired, not removed, as facts may still point at it").Table("delta", sql.UnionAll(sql.Select(`
		SELECT {n.sk}, {n.described},
		  FALSE AS _retired, coalesce(o._loaded_at, {now}) AS _loaded_at, {now} AS _updated_at, {o.sk} IS NOT NULL AS _known
		FROM {next} AS n
		LEFT JOIN {old} AS o ON {o=n.sk}
		WHERE {o.sk} IS NULL OR o._retired OR {n<>o.described}
		UNION ALL
		SELECT {sk}, {retired}, TRUE, _loaded_at, {now}, TRUE
		FROM {old} AS o
		WHERE {is_live} AND NOT EXISTS (SELECT 1 FROM {next} AS n WHERE {n=o.sk})`,
		sql.Args{
			"sk": d.sk, "described": described, "retired": described.Map(d.whenRetired), "now": sql.Now,
			"next": next, "old": old, "is_live": sql.And("NOT _retired", d.isReal("")),
		}), d.keyedPlaceholders(old, next, described)))
	s = s.MainIf(false)
	s.Measure(sql.Queryf("SELECT count(*) AS {1}, count(CASE WHEN _known THEN 1 END) AS {2} FROM {3}", diff.written, diff.rewritten, diff.delta))
	diff.moved = s.If(diff.rewritten).Note("The event times that each old row lost, or for which a copied value changed").Table("moved", d.movedLinks(diff))
	return diff
}

// whenRetired is a column's value in a retired row. A retired version covers no time.
func (d dimension) whenRetired(column sql.Expr) sql.Expr {
	switch {
	case d.model.SCD == 1:
		return column
	case column == d.Name(spec.ValidTo):
		return spec.ValidFrom
	case column == d.Name(spec.IsCurrent):
		return "FALSE"
	case column == "_link_from" || column == "_link_to":
		return "NULL"
	default:
		return column
	}
}

// rewrittenRows pairs each stored row o that changes with what it becomes, n.
func (d dimension) rewrittenRows(diff difference) sql.Relation {
	return sql.Relationf("{1} AS o JOIN {2} AS n ON {n=o.3}", diff.old, diff.delta, d.sk)
}

// movedLinks selects the change records for a difference.
func (d dimension) movedLinks(diff difference) sql.Query {
	pairs, from, to := d.rewrittenRows(diff), d.Time(ddl.FirstInstant), d.Time(ddl.LastInstant)
	if d.model.SCD == 2 {
		from, to = "o._link_from", "o._link_to"
	}
	gone := sql.Select(`
		SELECT {o.sk} AS _was, {from} AS _from, {to} AS _to, {no_column} AS _column, n._retired
		FROM {pairs}
		WHERE n._retired OR {n<>o.key}`,
		sql.Args{"sk": d.sk, "from": from, "to": to, "no_column": d.Null(sql.TextType), "pairs": pairs, "key": d.key})
	shortened := sql.Queryf(`
		SELECT {o.1}, o._link_from, n.valid_from, NULL, FALSE
		FROM {2}
		WHERE n._link_from > o._link_from OR n.valid_from > o.valid_from
		UNION ALL
		SELECT {o.1}, least(n.valid_to, n._link_to), o._link_to, NULL, FALSE
		FROM {2}
		WHERE NOT n._retired AND (n._link_to < o._link_to OR n.valid_to < o.valid_to OR o.is_current AND NOT n.is_current)`, d.sk, pairs)
	branches := []sql.Query{gone, shortened.If(d.model.SCD == 2)}
	for _, column := range d.model.Attributes()[len(d.key):] {
		if slices.ContainsFunc(d.model.Readers(), func(l *spec.Lookup) bool { return slices.Contains(lookup.Copied(l), column) }) {
			branches = append(branches, sql.Select(`
				SELECT {o.sk}, {from}, {to}, {name}, FALSE
				FROM {pairs}
				WHERE {n<>o.column}`,
				sql.Args{"sk": d.sk, "from": from, "to": to, "name": d.Text(column.Name), "pairs": pairs, "column": d.Name(column.Name)}))
		}
	}
	return sql.UnionAll(branches...)
}

// publish writes a difference. The counter moves last, so that no lookup passes a change before it can see all of it.
func (d dimension) publish(s sql.Step, diff difference) {
	diff.joined.record(s)
	s = s.If(diff.written)
	aside, stored := s.MainIf(false), ddl.Dimension(d.model)
	diff.counters.AppendChanges(aside.If(diff.rewritten).Note("Tell the lookups what to look at again"), d.model,
		sql.Queryf("SELECT {1}, _was, _from, _to, _column, _retired FROM {2}", diff.counters.NextChange, diff.moved))
	if d.model.Generated() != nil {
		// A calendar's key is its date, so a new row may have that of a retired one.
		s.Upsert(stored, diff.delta, sql.On(sql.List{d.sk}))
	} else {
		s.UpsertIf(diff.rewritten, stored, diff.delta, sql.On(sql.List{d.sk}))
	}
	diff.counters.Announce(aside, d.model)
}

// AppendChanges adds the records of the change that is being made.
func (c Counters) AppendChanges(s sql.Step, d *spec.Dimension, records sql.Query) {
	s.Append(ddl.Changes(d), sql.Condf("_change = {1}", c.NextChange), records)
}
