package source

import (
	"slices"

	"starloom/ddl"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/internal/task"
	"starloom/planner/plan"
	"starloom/spec"
)

// survey measures a batch in one pass.
func survey(s sql.Step, rows sql.Relation, request Request) (repeats, badRows sql.Param) {
	repeats, badRows = sql.NewParam("repeats"), sql.NewParam("bad_rows")
	measure := func(s sql.Step, repeated sql.Expr) {
		s.Measure(sql.Select(`
			SELECT
			  {survey},
			  count(*) AS {rows_figure},
			  count(_problem) AS {bad_rows},
			  count(_problem) AS rejected_rows
			FROM {rows}`,
			sql.Args{"survey": request.Survey.With(repeated.Gives(repeats)), "rows_figure": s.Name("rows"), "bad_rows": badRows, "rows": rows}))
	}
	if request.hasNoRepeats {
		measure(s, "0")
		return repeats, badRows
	}
	identity := request.Identity
	counted := sql.Exprf("count(*) - count(DISTINCT {1})", s.Hash(identity))
	if !s.Can().StreamsWindows {
		measure(s, counted)
		return repeats, badRows
	}
	// As the window streams, the engine stops at the first row that does not rise.
	unsorted := sql.NewParam("unsorted")
	s.Note("Rows that come in rising order have no repeats, which is far quicker to see than to count").Probe(sql.Select(`
		SELECT count(*) AS {unsorted}
		FROM (
		  SELECT 1 FROM {rows}
		  QUALIFY {identity} <= lag({identity}) OVER () OR NOT {is_complete}
		  LIMIT 1
		) AS fallen`,
		sql.Args{
			"unsorted": unsorted, "rows": rows, "is_complete": identity.AllSet(),
			"identity": sql.Choose(len(identity) > 1, sql.Exprf("({1})", identity), identity[0]),
		}))
	measure(s.If(unsorted), counted)
	measure(s.Unless(unsorted), "0")
	return repeats, badRows
}

func refuseBadRows(s sql.Step, table *spec.Table, rows sql.Relation) {
	if table.Joining != nil && table.Joining.Joined == table {
		refuseBadJoins(s, table, rows, "")
		return
	}
	s.Gate(sql.Queryf(`
		SELECT _delivery, _record, {2}, count(*) OVER () AS _count
		FROM {1}
		WHERE _problem IS NOT NULL
		ORDER BY {3}
		LIMIT 10`, rows, placedProblem(s.Gen, table.Source, "_problem"), sql.List{"_delivery", "_record"}.With(elementColumns(table.Source)...)))
}

// setAside gives the bad rows as the quarantine takes them.
func setAside(s sql.Step, t task.Task, rows sql.Relation) sql.Relation {
	s.Add(plan.Statement{Role: plan.Locate, Gives: []plan.Param{plan.Lines}},
		sql.Changef("SELECT _delivery, _record FROM {1} WHERE _problem IS NOT NULL ORDER BY _delivery, _record", rows))
	// A table is read again and again, and would report the same rows each time.
	isUnseen := sql.Condf("NOT EXISTS (SELECT 1 FROM {1} AS q WHERE q.table_name = {2} AND q.content = r._raw)", s.Stored(ddl.Quarantine), t.TableText())
	bad := s.Table("set_aside", sql.Select(`
		SELECT r._delivery, l._path, r._record + l._start AS _record, {problem}, r._raw
		FROM {rows} AS r
		JOIN (VALUES ({lines})) AS l (_delivery, _path, _from, _to, _start)
		  ON l._delivery = r._delivery AND r._record BETWEEN l._from AND l._to
		WHERE {is_bad}`,
		sql.Args{
			"rows": rows, "lines": param(plan.Lines), "problem": placedProblem(s.Gen, t.Table.Source, "r._problem"),
			"is_bad": sql.And("r._problem IS NOT NULL", isUnseen.If(!t.Table.Source.IsFiles())),
		}))
	warnOfQuarantine(s, bad)
	return bad
}

func warnOfQuarantine(s sql.Step, bad sql.Relation) {
	s.Warn(sql.Queryf("SELECT NULL, NULL, 'bad rows set aside in the table quarantine: ' || count(*), 1 FROM {1} HAVING count(*) > 0", bad))
}

// rankOfDelivery is NULL for the new deliveries, which tie. Between those that were loaded before, and between copies of them, their numbers say which is right.
func rankOfDelivery() sql.Expr {
	return sql.Exprf("CASE WHEN {1} OR _delivery < {2} THEN _delivery END", sql.Trial, sql.FirstDelivery)
}

// refuseConflicts stops a batch in which nothing says which of two rows is right.
func refuseConflicts(s sql.Step, t task.Task, request Request, good sql.Relation) {
	advice := "; nothing says which is right, so set `sequence` to a column that ranks them"
	if t.Table.Sequence != nil {
		advice = "; their `sequence` is the same, so nothing says which is right"
	} else if t.Table.Source.IsFiles() {
		advice += ", or `sequence: _path` to let the file that sorts last win"
	}
	var payload sql.List
	for _, r := range request.Roles {
		payload = payload.With(r.Name.If(!slices.Contains(request.Identity, r.Name) && r.Name != t.Sequence()))
	}
	for _, name := range s.Columns(t.Table.AsRead().NonKey()) {
		payload = append(payload, sql.Choose(t.Table.DeletedWhen == nil, name, sql.Exprf("CASE WHEN NOT _deleted THEN {1} END", name)))
	}
	if t.Table.IsPartial() {
		payload = append(payload, s.Name(spec.UnchangedColumn))
	}
	s.Gate(sql.Select(`
		WITH variants AS (
		  SELECT {identity}, {sequence,} min(_delivery) AS _first, min_by(_record, _delivery) AS _record,
		    count(*) OVER (PARTITION BY {sequence,} {identity}, _rank) AS _count
		  FROM (SELECT *, {rank} AS _rank FROM {good}) AS ranked
		  WHERE {fingerprint} IN (SELECT {fingerprint} FROM {good} GROUP BY 1 HAVING count(*) > 1)
		  GROUP BY {identity}, {sequence,} {payload,} _deleted, _rank
		)
		SELECT _first, _record, {subject} || ' has rows that differ' || {advice}, count(*) OVER ()
		FROM variants
		WHERE _count > 1
		ORDER BY {identity}, _first, _record
		LIMIT 10`,
		sql.Args{
			"identity": request.Identity, "rank": rankOfDelivery(),
			"sequence": t.Sequence(), "good": good, "fingerprint": s.Hash(request.Identity), "payload": payload,
			"subject": s.Describe(t.Table.Identity()), "advice": s.Text(advice),
		}))
}
