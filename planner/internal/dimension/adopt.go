package dimension

import (
	"starloom/ddl"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/plan"
	"starloom/spec"
)

// adopt takes over another tool's table, once.
func (d dimension) adopt() *plan.Step {
	s := d.Begin("adopt", "Take over the keys and history of "+d.model.Adopt.Name+", once")
	isAdopted := sql.NewParam("adopted")
	s.Probe(sql.Queryf("SELECT {1} AS {2}", s.ReadReached(d.Mark(ddl.MarkAdopted)), isAdopted))
	s = s.Unless(isAdopted)
	s.Gate(sql.Queryf(`
		SELECT NULL, NULL, 'it already has members, whose keys would clash; give the dimension a new name to adopt a table', 1
		WHERE EXISTS (SELECT 1 FROM {1} WHERE {2} > 0)`, d.table, d.sk))
	next := d.reshape(s, d.readOutside(s, d.model.Adopt, true))
	counters := ProbeCounters(s, d.model)
	old := s.Table("old", sql.Queryf("SELECT * FROM {1} WHERE {2} > 0", d.table, d.sk))
	// The rows themselves are all that has been observed so far.
	observed := sql.Queryf("SELECT *, {1} AS _effective_at, FALSE AS _deleted, 0 AS _delivery, 0 AS _sequence FROM {2}", d.Time(ddl.FirstInstant), next)
	next = d.complete(s, old, next, observed)
	diff := d.diff(s, old, next, counters)

	s.Note("Keep its history as observations, for later changes to be spliced into").Append(ddl.Adopted(d.model), "TRUE", d.adoptedHistory(next))
	if d.model.Snapshots {
		d.adoptAsSnapshot(s, next)
	}
	d.publish(s, diff)
	s.SetMark(d.Mark(ddl.MarkAdopted), "1", "NULL")
	return s.Planned
}

// adoptedHistory has an observation where each version starts, and a delete where one ends with no other to follow at once.
func (d dimension) adoptedHistory(rows sql.Relation) sql.Query {
	columns := d.Columns(d.model.Columns)
	if d.model.SCD == 1 {
		return sql.Queryf("SELECT {1}, {2}, FALSE FROM {3}", columns, d.Time(ddl.FirstInstant), rows)
	}
	return sql.Select(`
		SELECT {columns}, valid_from, FALSE FROM {rows}
		UNION ALL
		SELECT {key}, {nothing,} valid_to, TRUE FROM {rows} WHERE NOT is_current AND valid_to <= _link_to`,
		sql.Args{"columns": columns, "rows": rows, "key": d.key, "nothing": d.attributes.Nulls()})
}

// adoptAsSnapshot logs the open members as a snapshot, so that the first real one deletes those that it lacks.
func (d dimension) adoptAsSnapshot(s sql.Step, rows sql.Relation) {
	at, isOpen := d.Time(ddl.FirstInstant), sql.Cond("TRUE")
	if d.model.SCD == 2 {
		at = sql.Exprf("(SELECT max(CASE WHEN is_current THEN valid_from ELSE valid_to END) - INTERVAL '1 MICROSECOND' FROM {1})", rows)
		isOpen = spec.IsCurrent
	}
	s.Append(ddl.Log(d.model), "_delivery = 0", sql.Select(
		"SELECT {key}, {nothing,} {at}, 1, 'unreadable', NULL, 0, {no_sequence,} 0 FROM {rows} WHERE {is_open}",
		sql.Args{"key": d.key, "nothing": d.logged.Nulls(), "at": at, "no_sequence": sql.Expr("NULL").If(d.model.Sequence != nil), "rows": rows, "is_open": isOpen}))
	s.Append(ddl.Snapshots(d.model), "_delivery = 0", sql.Queryf("SELECT {1}, 1, '', 0 WHERE EXISTS (SELECT 1 FROM {2})", at, rows))
}
