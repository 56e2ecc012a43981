package dimension

import (
	"slices"

	"starloom/ddl"
	"starloom/planner/internal/source"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/plan"
)

// claimants gives stored rows as they hand their surrogate keys on to the members that have been touched.
//
// After a change of key, a row may lack one of its columns. It then goes to the first member that agrees with
// it in the columns that both keys have. Where several rows come to stand for one member, the oldest key wins.
func (d dimension) claimants(old, touched sql.Relation, mayRepeat bool) sql.Relation {
	restart := d.Edited.Restart
	if restart != nil && len(restart.Shared) > 0 && len(restart.Shared) < len(d.key) {
		shared := d.Columns(restart.Shared)
		completed := d.ColumnsOf(ddl.Dimension(d.model)).Map(func(name sql.Expr) sql.Expr {
			return sql.Choose(slices.Contains(d.key, name), sql.Exprf("coalesce({o.1}, {n.1}) AS {1}", name), name.Of("o"))
		})
		old = sql.Select(`
			SELECT {completed}
			FROM {old} AS o
			LEFT JOIN (
			  SELECT {key} FROM {touched} QUALIFY row_number() OVER (PARTITION BY {shared} ORDER BY {key}) = 1
			) AS n ON {n=o.shared}`,
			sql.Args{"completed": completed, "old": old, "key": d.key, "touched": touched, "shared": shared}).Relation()
	}
	if d.model.SCD == 1 && (restart != nil || mayRepeat) {
		old = sql.Relationf("(SELECT * FROM {1} AS o QUALIFY row_number() OVER (PARTITION BY {2} ORDER BY {3}) = 1)", old, d.key, d.sk)
	}
	return old
}

// restartFromLog builds every member again under a key whose columns the log has. It refuses what a load would.
func (d dimension) restartFromLog() *plan.Step {
	s := d.Begin("rebuild", "Build the members again from the log, under their new key")
	s.Gate(sql.Queryf(`
		SELECT NULL, NULL, {1} || ' is in the log, but a key cannot be empty; undo the change of key', count(*) OVER ()
		FROM {2}
		WHERE {3}
		LIMIT 5`, s.Describe(d.model.Key), d.log, sql.Not(d.key.AllSet())))
	s.Gate(sql.Select(`
		SELECT NULL, NULL, {member} || ' has rows in one delivery that differ; undo the change of key', count(*) OVER ()
		FROM (SELECT DISTINCT {columns} FROM {log}) AS variants
		GROUP BY {key}, {sequence,} _effective_at, _delivery
		HAVING count(*) > 1
		LIMIT 5`,
		sql.Args{"member": s.Describe(d.model.Key), "columns": d.logColumns, "log": d.log, "key": d.key, "sequence": d.Sequence()}))
	diff := d.compareWithLog(s)
	d.ClearForRestart(s)
	d.publish(s, diff)
	return s.Planned
}

// guardRestart applies `vanished_rows` to a rewritten file, as far as the two keys can be compared.
func (d dimension) guardRestart(s sql.Step, batch source.Batch) {
	if d.Rereads() && d.model.Source.IsFiles() && len(d.Edited.Restart.Shared) > 0 {
		shared := d.Edited.Restart.Shared
		batch.GuardRewrite(s, d.Stored(ddl.Log(d.model)), batch.Rows, d.Columns(shared), shared)
	}
}
