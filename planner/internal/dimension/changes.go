package dimension

import (
	"starloom/ddl"
	"starloom/planner/internal/source"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/internal/task"
	"starloom/planner/plan"
	"starloom/spec"
)

// loadChanges plans a feed in which each row is a change to one member.
func (d dimension) loadChanges() (read, load *plan.Step) {
	read, batch := d.read(plan.Input{}, d.model.EffectiveAt, timeRole("_effective_at", "effective_at", d.model.EffectiveAt))
	s := d.Begin("load", "Rebuild the history of the members that the batch speaks of").If(sql.Deliveries)
	edit := sql.Choose(d.model.Source.IsFiles(), d.editByFiles, d.editByReading)(s, batch, d.observe(s, batch))
	d.guardRestart(s, batch)
	touched := s.TempView("touched", sql.Union(sql.Queryf("SELECT {1} FROM {2}", d.key, edit.news), edit.losers))
	diff := d.rebuild(s.Main(), observations{
		rows: sql.Select(`
			SELECT {columns} FROM {log} AS l
			WHERE {stays}
			UNION ALL
			SELECT {columns} FROM {news}`,
			sql.Args{"columns": d.logColumns, "log": d.log, "news": edit.news, "stays": sql.And(d.isIn(touched, "l"), edit.stays)}),
		isFirstWithoutRepeats: sql.Condf("{1} = 1 AND {2} = 0", sql.FirstDelivery, batch.Repeats).If(d.model.Adopt == nil),
	}, touched)
	s.Compare(d.model.Key, sql.UnionAll(sql.Queryf("SELECT {1} FROM {2}", d.key, diff.delta), edit.disputed.If(d.IsTrial)))
	d.measureDeletes(s, diff)
	s.Release(diff.compared...)
	d.JudgeBatch(s, "")

	d.ClearForRestart(s)
	edit.remove(s)
	s.Main().Note("Keep what the feed said").Append(ddl.Log(d.model), task.InBatch(), sql.Queryf("SELECT {1} FROM {2}", d.logColumns, edit.news))
	d.publish(s.Main(), diff)
	batch.Record(s, sql.Choose(d.model.HasClockHistory(), d.log, ""))
	s.Release(edit.news, diff.delta)
	return read, s.Planned
}

// read takes in a batch whose rows are dated by some roles. If datedBy is set, the first role is part of a row's identity.
func (d dimension) read(input plan.Input, datedBy *spec.Column, roles []source.Role) (*plan.Step, source.Batch) {
	request := source.Request{
		Input: input, Roles: roles, Identity: d.key, IgnoresIncompleteKeys: d.model.Junk,
		Limits: sql.Each(roles, func(r source.Role) sql.Branch {
			return sql.Branch{
				When: sql.Condf("{1} >= {2}", r.Name, d.Time(ddl.OpenEnd)),
				Then: d.Text("column " + r.Column.Name + " is at or after 9999-12-31, where open versions end"),
			}
		}),
	}
	if datedBy != nil {
		request.Identity = d.key.With(roles[0].Name)
	}
	s, batch := source.Read(d.Task, request)
	return s.Planned, batch
}

func timeRole(name sql.Expr, setting string, column *spec.Column) []source.Role {
	if column == nil {
		return nil
	}
	return []source.Role{{Name: name, Setting: setting, Column: column, Type: sql.TimestampType}}
}

// observe gives a batch's rows as the log holds them. A delete supplies no values.
func (d dimension) observe(s sql.Step, batch source.Batch) sql.Query {
	var effectiveAt sql.Expr
	var dating sql.Clause
	switch {
	case d.model.EffectiveAt != nil:
		effectiveAt = "_effective_at"
	case d.isTimedBySequence():
		effectiveAt = d.Time(ddl.Epoch)
	default:
		effectiveAt, dating = d.dateByClock(s, batch, d.log, "_effective_at")
	}
	return sql.Select(`
		SELECT {distinct} {key}, {values,} {effective_at}, _deleted, {sequence,} _delivery
		FROM {good} AS n
		{dating}
		{complete}`,
		sql.Args{
			"distinct": sql.Choose[sql.Clause](d.model.Junk, "DISTINCT", ""), "complete": sql.Where(d.key.AllSet().If(d.model.Junk)),
			"key": d.key, "values": d.loggedWhere(sql.Cond("NOT _deleted").If(d.model.DeletedWhen != nil)),
			"effective_at": effectiveAt.As("_effective_at"), "sequence": d.Sequence(), "good": batch.Good, "dating": dating,
		})
}

// loggedWhere gives the logged attributes, as NULL in the rows that fail a condition.
func (d dimension) loggedWhere(hasValues sql.Cond) sql.List {
	return d.logged.Map(func(name sql.Expr) sql.Expr {
		return sql.Choose(hasValues == "", name, sql.Exprf("CASE WHEN {1} THEN {2} END AS {2}", hasValues, name))
	})
}

// isIn holds for a row whose member is among some keys.
func (d dimension) isIn(keys sql.Relation, row sql.Alias) sql.Cond {
	return sql.Exists(sql.Queryf("SELECT 1 FROM {1} AS k WHERE {2}", keys, sql.Match("k", row, d.key)))
}

// measureDeletes counts the members that were open and no longer are.
func (d dimension) measureDeletes(s sql.Step, diff difference) {
	if d.model.DeletedWhen == nil {
		return
	}
	s.Measure(sql.Select(`
		SELECT
		  count(*) AS deleted_rows,
		  100.0 * count(*) / greatest((SELECT count(*) FROM {table} WHERE {is_member} AND {is_open}), 1) AS deleted_pct
		FROM {old} AS o
		WHERE {is_open} AND NOT EXISTS (SELECT 1 FROM {next} AS n WHERE {n=o.key} AND {is_open})`,
		sql.Args{
			"table": d.table, "is_member": d.isMember, "old": diff.old, "next": diff.next, "key": d.key,
			"is_open": sql.And(sql.Choose(d.model.SCD == 2, spec.IsCurrent, sql.Not(spec.IsDeleted)), d.isReal("")),
		}))
}
