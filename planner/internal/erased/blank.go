package erased

import (
	"slices"

	"starloom/ddl"
	sql "starloom/planner/internal/sqlgen"
	"starloom/spec"
)

// Blank adds the write that blanks a subject's columns in one stored table, in the rows that meet a condition, which may be absent.
// A repeat finds nothing left to blank.
func Blank(s sql.Step, subject spec.Subject, table ddl.Table, where sql.Cond) {
	columns := sql.Filter(subject.Blanks, func(c *spec.Column) bool { return slices.Contains(table.ColumnNames(), c.Name) })
	if len(columns) == 0 {
		return
	}
	f := NewFinder(s.Gen, subject.Match, 0)
	var values, assignments sql.List
	assign := func(column string, value sql.Expr) {
		name := s.Name(column + "#blank")
		values, assignments = append(values, value.As(name)), append(assignments, sql.Exprf("{1} = {s.2}", s.Name(column), name))
	}
	for _, c := range columns {
		assign(c.Name, s.Literal(c.Blank(), c.Type))
	}
	if _, has := table.Column("_updated_at"); has {
		assign("_updated_at", sql.Now.Value())
	}
	s.Write(sql.Change(`
		MERGE INTO {table} AS t
		USING (SELECT *, {values} FROM {keys} AS k) AS s
		  ON {is_theirs}
		WHEN MATCHED THEN UPDATE SET {assignments}`,
		sql.Args{
			"table": s.Stored(table), "values": values, "keys": f.Keys().Relation(), "assignments": assignments,
			"is_theirs": sql.And(f.On(), HoldsValues(table), where, HasValues(s.Gen, columns)),
		}))
}

// HasValues holds where any of some columns is not blank.
func HasValues(g sql.Gen, columns []*spec.Column) sql.Cond {
	return sql.Or(sql.Each(columns, func(c *spec.Column) sql.Cond {
		return sql.Condf("{1} IS DISTINCT FROM {2}", g.Name(c.Name), g.Literal(c.Blank(), c.Type))
	})...)
}

// Of picks the subjects of some erasures that are one table.
func Of(erasures []*spec.Erasure, table *spec.Table) (subjects, badRows []spec.Subject) {
	isWanted := func(s spec.Subject) bool { return s.Table == table }
	for _, e := range erasures {
		subjects, badRows = append(subjects, sql.Filter(e.Subjects, isWanted)...), append(badRows, sql.Filter(e.BadRows, isWanted)...)
	}
	return subjects, badRows
}
