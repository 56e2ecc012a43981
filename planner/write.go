package planner

import (
	"fmt"
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/spec"
)

// Without transactions an interrupted group of writes is run again from its
// start, so each helper here can be repeated.

// insert adds rows. The condition `mine` picks out those that an earlier try added.
func (b *builder) insert(table ddl.Table, mine, note, template string) {
	query := b.render(template)
	if !b.Dialect.Capabilities().Transactions {
		b.only(Repeated, func() {
			b.addSQL(Write, "", fmt.Sprintf("DELETE FROM %s WHERE %s", b.TableName(table), b.render(mine)))
		})
	}
	b.insertSQL(table, note, query)
}

func (b *builder) insertSQL(table ddl.Table, note, query string) {
	local := scope{"target": {b.TableName(table)}, "all": b.columnsOf(table), "query": {query}}
	b.addSQL(Write, note, local.render("INSERT INTO {target}\n  ({all})\n{query}"))
}

// matching joins a table t to rows s. The bounds hold for every t that can
// match, and let the engine skip the rest.
func matching(on, bounds []string) string {
	return strings.Join(append([]string{scope{"on": on}.render("{t=s.on}")}, bounds...), "\n  AND ")
}

// remove deletes the rows that match one of `rows` on some columns.
func (b *builder) remove(table ddl.Table, rows string, on []string, note string, bounds ...string) {
	b.addSQL(Write, note, b.Dialect.DeleteMatching(b.TableName(table), b.render(rows), matching(on, bounds)))
}

// upsertIf is upsert where the condition says whether any row can match. If none can, it inserts.
func (b *builder) upsertIf(condition string, table ddl.Table, rows string, on []string) {
	all := scope{"all": b.columnsOf(table), "rows": {b.render(rows)}}.render("SELECT {all}\nFROM {rows}")
	b.only(condition, func() { b.upsert(table, rows, on, "") })
	b.only("!"+condition, func() {
		if b.Dialect.Capabilities().Transactions {
			b.insertSQL(table, "", all)
			return
		}
		b.only("!"+Repeated, func() { b.insertSQL(table, "", all) })
		b.only(Repeated, func() { b.upsert(table, rows, on, "") })
	})
}

// upsert puts `rows` in place of those that match them, so that no reader misses one.
func (b *builder) upsert(table ddl.Table, rows string, on []string, note string, bounds ...string) {
	all := b.columnsOf(table)
	local := scope{"target": {b.TableName(table)}, "all": all, "rows": {b.render(rows)}, "match": {matching(on, bounds)}}
	if b.Dialect.Capabilities().Transactions {
		// Several times faster than MERGE on DuckDB.
		b.remove(table, rows, on, note, bounds...)
		b.insertSQL(table, "", local.render("SELECT {all}\nFROM {rows}"))
		return
	}
	changing := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return slices.Contains(on, name) })
	local.let("assignments", each(changing, func(name string) string { return name + " = s." + name })...)
	b.addSQL(Write, note, local.render(`
		MERGE INTO {target} AS t
		USING {rows} AS s ON {match}
		WHEN MATCHED THEN UPDATE SET {assignments}
		WHEN NOT MATCHED THEN INSERT ({all})
		  VALUES ({s.all})`))
}

// mark is SQL for one field of a mark, or NULL.
func (c *compiler) mark(table, name, field string) string {
	return fmt.Sprintf("(SELECT max(%s) FROM %s WHERE table_name = %s AND mark = %s)", field, c.TableName(ddl.Marks), c.Dialect.Text(table), c.Dialect.Text(name))
}

// markAmong is mark as an aggregate, with which one scan of the ledger gives several.
func (c *compiler) markAmong(table, name, field string) string {
	return fmt.Sprintf("max(CASE WHEN table_name = %s AND mark = %s THEN %s END)", c.Dialect.Text(table), c.Dialect.Text(name), field)
}

func (b *builder) setMark(table, name, reached, detail, note string) {
	local := scope{
		"marks": {b.TableName(ddl.Marks)}, "table": {b.Dialect.Text(table)}, "mark": {b.Dialect.Text(name)},
		"reached": {b.cast(reached, bigintType)}, "detail": {b.asText(detail)},
	}
	b.addSQL(Write, note, local.render(`
		MERGE INTO {marks} AS t
		USING (SELECT {table} AS table_name, {mark} AS mark, {reached} AS reached, {detail} AS detail) AS s
		  ON t.table_name = s.table_name AND t.mark = s.mark
		WHEN MATCHED THEN UPDATE SET reached = s.reached, detail = s.detail
		WHEN NOT MATCHED THEN INSERT (table_name, mark, reached, detail) VALUES (s.table_name, s.mark, s.reached, s.detail)`))
}

func cursorMark(source *spec.Source) string { return ddl.MarkCursor + ":" + source.Cursor.Name }

// recordBatch ends the write of a batch.
func (b *builder) recordBatch() {
	const recorded = "table_name = {table_name} AND delivery >= $first_delivery"
	source := b.table.Source
	b.let("deliveries", b.TableName(ddl.Deliveries))
	if b.let("logic", b.Dialect.Text(b.table.Logic())); b.redo != nil {
		b.recordRedo()
		return
	}
	if b.recordBadRows(recorded); source.Computed != nil {
		b.recordFollowed()
	}
	if source.Cursor != nil {
		b.only("next_cursor", func() { b.setMark(b.table.Name, cursorMark(source), "NULL", "$next_cursor", "") })
	}
	b.insert(ddl.Deliveries, recorded, "Record the deliveries", `
		SELECT {table_name}, _delivery, _path, fingerprint, path_values, stamp, FALSE, $run, $now, {logic} FROM {files}`)
}

func (b *builder) recordBadRows(recorded string) {
	if b.table.Source.Quarantine {
		b.only("bad_rows", func() {
			b.insert(ddl.Quarantine, recorded, "Set the bad rows aside", `
				SELECT {table_name}, _delivery, _path, _record, _problem, _raw, $now FROM {set_aside}`)
		})
	}
}
