package source

import (
	"starloom/ddl"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/internal/task"
	"starloom/spec"
)

// BadJoins are a dimension's rows that were good as they were read, and are bad with their partners. The zero value has none.
type BadJoins struct {
	task  task.Task
	rows  sql.Relation
	count sql.Param
}

// ComputeJoined works out the columns that a dimension takes from its partners, and fails the step if a row is bad and cannot
// be set aside. It gives the good rows.
func ComputeJoined(s sql.Step, t task.Task, joined sql.Query) (sql.Relation, BadJoins) {
	stage := t
	stage.Table = t.Table.Joining.Joined
	none := sql.List{s.Null(sql.TextType).As("_problem"), s.Null(sql.TextType).As("_raw"), "0 AS _record"}
	typed := Typed{Rows: sql.Relationf("(SELECT *, {1} FROM {2} AS admitted) AS typed", none, joined.Relation())}
	rows := deriveRows(s, stage, Request{name: "joined_rows", carried: sql.List{"_effective_at"}.With(t.Sequence())}, typed)
	s = s.MainIf(false)
	if !t.Table.Source.Quarantine {
		refuseBadJoins(s, t.Table, rows, "_effective_at")
		return rows, BadJoins{}
	}
	// A member is joined again and again, and would report the same rows each time.
	bad := BadJoins{task: t, count: sql.NewParam("bad_joins")}
	bad.rows = s.Table("bad_joins", sql.Select(`
		SELECT * FROM (SELECT {problem} AS _problem, {key} AS _raw FROM {rows} AS r WHERE r._problem IS NOT NULL) AS r
		WHERE NOT EXISTS (SELECT 1 FROM {quarantine} AS q WHERE q.table_name = {table} AND q.content = r._raw AND q.reason = r._problem)`,
		sql.Args{"problem": joinProblem(s.Gen, t.Table, "_effective_at"), "key": s.JSON(spec.Names(t.Table.Key), s.Columns(t.Table.Key)), "rows": rows, "quarantine": s.Stored(ddl.Quarantine), "table": t.TableText()}))
	s.Measure(sql.Queryf("SELECT count(*) AS {1}, count(*) AS rejected_rows FROM {2}", bad.count, bad.rows))
	warnOfQuarantine(s.If(bad.count), bad.rows)
	return sql.Relationf("(SELECT * FROM {1} WHERE _problem IS NULL) AS good", rows), bad
}

// joinProblem says what is wrong with a joined row. That is made of rows from several files, so it is named by its key and any time.
func joinProblem(g sql.Gen, table *spec.Table, time sql.Expr) sql.Expr {
	stage := sql.Choose[sql.Expr](len(table.Joining.Joins) > 0, "', once joined: '", "', with its unchanged values filled in: '")
	return sql.Concat(g.Describe(table.Key), sql.Concat("', as of '", g.AsText(time)).If(time != ""), stage, "_problem")
}

func refuseBadJoins(s sql.Step, table *spec.Table, rows sql.Relation, time sql.Expr) {
	s.Gate(sql.Queryf(`
		SELECT NULL, NULL, {1}, count(*) OVER ()
		FROM {2}
		WHERE _problem IS NOT NULL
		ORDER BY {3}
		LIMIT 10`, joinProblem(s.Gen, table, time), rows, s.Columns(table.Key).With(time)))
}

// Record sets the rows aside.
func (b BadJoins) Record(s sql.Step) {
	if b.rows == "" {
		return
	}
	t := b.task
	s = s.If(b.count).MainIf(false)
	if !s.Can().Transactions {
		s.If(sql.Repeated).Remove(ddl.Quarantine, sql.Relationf("(SELECT {1} AS table_name, _problem AS reason, _raw AS content FROM {2})", t.TableText(), b.rows),
			sql.On(sql.List{"table_name", "reason", "content"}))
	}
	s.Note("Set the bad rows aside").Insert(ddl.Quarantine,
		sql.Queryf("SELECT {1}, 0, {2}, 0, _problem, _raw, {3} FROM {4}", t.TableText(), s.Text(t.Table.Source.Name), sql.Now, b.rows))
}
