package sqlgen

import (
	"starloom/ddl"
	"starloom/planner/plan"
)

// Without transactions, an interrupted group of writes is run again from its start.
// Each write here therefore says why it can be repeated.

// Insert adds rows. It can be repeated only after a write that removes them.
func (s Step) Insert(table ddl.Table, rows Query) {
	s.Write(Change(`
		INSERT INTO {table}
		  ({columns})
		{rows}`, Args{"table": s.Stored(table), "columns": s.ColumnsOf(table), "rows": rows}))
}

// Append adds rows. When it is repeated, it first deletes those of the earlier try, for which isAdded holds.
func (s Step) Append(table ddl.Table, isAdded Cond, rows Query) {
	if !s.Can().Transactions {
		s.If(Repeated).Note("").MainIf(false).Delete(table, isAdded)
	}
	s.Insert(table, rows)
}

// Delete removes the rows that meet a condition. A repeat finds none.
func (s Step) Delete(table ddl.Table, where Cond) {
	s.Write(Changef("DELETE FROM {1} WHERE {2}", s.Stored(table), where))
}

// Matching says which rows t of a stored table go with the rows s of another relation.
type Matching struct {
	On List
	// Bounds, if set, holds for every t that can match, and lets the engine skip the rest.
	Bounds Cond
}

// On matches by equal columns alone.
func On(columns List) Matching { return Matching{On: columns} }

func (m Matching) cond() Cond { return And(Match("t", "s", m.On), m.Bounds) }

// Remove deletes the rows that match any of some others. A repeat finds none.
func (s Step) Remove(table ddl.Table, rows Relation, m Matching) {
	s.Write(Statement(s.Dialect.DeleteMatching(s.TableName(table), string(rows), string(m.cond()))))
}

// Upsert puts rows in place of those that match them, so that no reader misses one. A repeat writes the same again.
func (s Step) Upsert(table ddl.Table, rows Relation, m Matching) {
	if s.Can().Transactions {
		// On DuckDB this is several times faster than MERGE.
		s.Remove(table, rows, m)
		s.Note("").Insert(table, s.AllOf(table, rows))
		return
	}
	columns := s.ColumnsOf(table)
	s.Write(Change(`
		MERGE INTO {table} AS t
		USING {rows} AS s ON {matches}
		WHEN MATCHED THEN UPDATE SET {assignments}
		WHEN NOT MATCHED THEN INSERT ({columns})
		  VALUES ({s.columns})`,
		Args{"table": s.Stored(table), "rows": rows, "matches": m.cond(), "columns": columns, "assignments": Assignments(columns.Without(m.On...))}))
}

// UpsertIf is Upsert where a parameter says whether any row can match. If none can, it only inserts.
func (s Step) UpsertIf(mayMatch Param, table ddl.Table, rows Relation, m Matching) {
	s.If(mayMatch).Upsert(table, rows, m)
	plain := s.Unless(mayMatch).Note("").MainIf(false)
	if s.Can().Transactions {
		plain.Insert(table, s.AllOf(table, rows))
		return
	}
	plain.Unless(Repeated).Insert(table, s.AllOf(table, rows))
	plain.If(Repeated).Upsert(table, rows, m)
}

// AllOf selects a stored table's columns from other rows.
func (g Gen) AllOf(table ddl.Table, rows Relation) Query {
	return Queryf("SELECT {1}\nFROM {2}", g.ColumnsOf(table), rows)
}

// Assignments sets each column to that of the row s, in a MERGE.
func Assignments(columns List) List {
	return columns.Map(func(c Expr) Expr { return c + " = " + c.Of("s") })
}

// Unload writes a query's rows as Parquet to a new folder under another, and then removes the earlier ones.
func (s Step) Unload(folder string, rows Query, partitions []string) {
	s.Note("A new folder, so that no reader sees one half written").
		Add(plan.Statement{Role: plan.OpenFolder, Folder: folder, Gives: []plan.Param{plan.Destination}}, "")
	for _, sql := range s.Dialect.Unload(string(s.StoredWork("mirror")), string(rows), partitions) {
		s.Work(Statement(sql))
	}
	s.Note("Mark it whole, and remove the earlier ones").Add(plan.Statement{Role: plan.CloseFolder, Folder: folder}, "")
}
