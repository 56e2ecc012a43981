package sqlgen

import "starloom/ddl"

// Mark is an entry of the ledger in which tables note how far they have come. It has a number,
// `reached`, and a text, `detail`. Both are NULL until the mark is first set.
type Mark struct{ Table, Name string }

// Marks names that ledger.
func (g Gen) Marks() Relation { return g.Stored(ddl.Marks) }

// IsMark holds for a mark's row in the ledger.
func (g Gen) IsMark(m Mark) Cond {
	return Condf("table_name = {1} AND mark = {2}", g.Text(m.Table), g.Text(m.Name))
}

// Reached is a mark's number, as an aggregate over Marks, so that one scan can give several.
func (g Gen) Reached(m Mark) Expr { return Exprf("max(CASE WHEN {1} THEN reached END)", g.IsMark(m)) }

// Detail is Reached for a mark's text.
func (g Gen) Detail(m Mark) Expr { return Exprf("max(CASE WHEN {1} THEN detail END)", g.IsMark(m)) }

// ReadReached is a mark's number, as a subquery.
func (g Gen) ReadReached(m Mark) Expr {
	return Exprf("(SELECT max(reached) FROM {1} WHERE {2})", g.Marks(), g.IsMark(m))
}

// ReadDetail is a mark's text, as a subquery.
func (g Gen) ReadDetail(m Mark) Expr {
	return Exprf("(SELECT max(detail) FROM {1} WHERE {2})", g.Marks(), g.IsMark(m))
}

// SetMark stores a mark. A repeat stores the same again.
func (s Step) SetMark(m Mark, reached, detail Expr) {
	s.Write(Change(`
		MERGE INTO {marks} AS t
		USING (SELECT {table} AS table_name, {mark} AS mark, {reached} AS reached, {detail} AS detail) AS s
		  ON t.table_name = s.table_name AND t.mark = s.mark
		WHEN MATCHED THEN UPDATE SET reached = s.reached, detail = s.detail
		WHEN NOT MATCHED THEN INSERT (table_name, mark, reached, detail) VALUES (s.table_name, s.mark, s.reached, s.detail)`,
		Args{"marks": s.Marks(), "table": s.Text(m.Table), "mark": s.Text(m.Name), "reached": s.Cast(reached, BigIntType), "detail": s.AsText(detail)}))
}

// ClearMark removes a mark.
func (s Step) ClearMark(m Mark) { s.Delete(ddl.Marks, s.IsMark(m)) }
