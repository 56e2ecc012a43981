package dimension

import (
	"starloom/ddl"
	"starloom/planner/internal/derived"
	"starloom/planner/internal/source"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/internal/task"
	"starloom/planner/plan"
	"starloom/spec"
)

// loadChanges plans a feed in which each row is a change to one member. It has no read step if it only withdraws.
func (d dimension) loadChanges() (read, load *plan.Step) {
	if d.OnlyWithdraws() {
		s, batch := source.Withdraw(d.Task)
		d.logNews(s, batch, s.Table("news", sql.Queryf("SELECT {1} FROM {2} WHERE FALSE", d.logColumns, d.log)))
		return nil, s.Planned
	}
	reading, batch := d.read(plan.Input{}, d.model.EffectiveAt, timeRole("_effective_at", "effective_at", d.model.EffectiveAt))
	s := d.Begin("load", "Rebuild the history of the members that the batch speaks of").If(sql.Deliveries)
	if observed := d.observe(s, batch); d.model.Source.IsFiles() {
		d.logNews(s, batch, s.Main().Table("news", observed))
	} else {
		d.logNews(s, batch, d.withoutKnown(s, batch, observed))
	}
	return reading, s.Planned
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

// startsOver is set if the batch replaces the whole log, as it may when its source is computed. Versions are never given up that way.
func (d dimension) startsOver(batch source.Batch) sql.Param {
	if d.model.SCD == 1 && (derived.Follows(d.Table) || d.model.Generated() != nil) {
		return batch.Upstream.Whole
	}
	return sql.Param{}
}

// withoutKnown drops what a table or query already said when it was last read.
func (d dimension) withoutKnown(s sql.Step, batch source.Batch, observed sql.Query) sql.Relation {
	isTimed := d.model.EffectiveAt != nil
	about := d.key.With(sql.Expr("_effective_at").If(isTimed))
	isNews := sql.Not(sql.Exists(sql.Queryf(`
		SELECT 1 FROM latest AS l
		WHERE {n=l.1}
		  AND NOT {n<>l.2}`, about, d.logged.With(d.Sequence(), "_deleted"))))
	return s.Main().Note("Leave out what the source already said when it was last read").Table("news", sql.Select(`
		WITH n AS (
		  {observed}
		), latest AS (
		  SELECT * FROM {log} AS l
		  WHERE EXISTS (SELECT 1 FROM n WHERE {n=l.about})
		  QUALIFY row_number() OVER (PARTITION BY {ranked} ORDER BY _effective_at DESC, {by_sequence,} _delivery DESC) = 1
		)
		SELECT * FROM n
		WHERE {is_news}`,
		sql.Args{
			"observed": observed, "log": d.log, "about": about, "by_sequence": d.BySequence(),
			"ranked":  about.With(d.Sequence().If(d.model.SCD == 1 || isTimed)),
			"is_news": sql.Or(d.startsOver(batch).IsTrue(), isNews),
		}))
}

// logNews adds rows to the log, in place of any that leave it, and rebuilds the members of both.
func (d dimension) logNews(s sql.Step, batch source.Batch, news sql.Relation) {
	leaves, anyLeave := d.startsOver(batch).IsTrue(), d.startsOver(batch)
	if d.Redo != nil {
		leaves, anyLeave = d.Withdrawn("_delivery"), sql.Deliveries
	}
	touched := s.Main().TempView("touched", sql.Union(
		sql.Queryf("SELECT {1} FROM {2}", d.key, news),
		sql.Queryf("SELECT {1} FROM {2} WHERE {3}", d.key, d.log, leaves).If(leaves != "")))
	observed := observations{rows: sql.Select(`
		SELECT {columns} FROM {log} AS l
		WHERE {stays}
		UNION ALL
		SELECT {columns} FROM {news}`,
		sql.Args{"columns": d.logColumns, "log": d.log, "news": news, "stays": sql.And(d.isIn(touched, "l"), sql.Not(leaves))})}
	if d.model.Adopt == nil && d.Redo == nil {
		observed.isFirstWithoutRepeats = sql.Condf("{1} = 1 AND {2} = 0", sql.FirstDelivery, batch.Repeats)
	}
	diff := d.rebuild(s.Main(), observed, touched)
	d.measureDeletes(s, diff)
	s.Release(diff.compared...)
	d.JudgeBatch(s, "")

	if leaves != "" {
		s.If(anyLeave).Delete(ddl.Log(d.model), leaves)
	}
	// Rows that are read again have their old numbers, and the delete above has removed those.
	isAdded := sql.Choose(d.Redo != nil, "FALSE", task.InBatch())
	s.Main().Note("Keep what the feed said").Append(ddl.Log(d.model), isAdded, sql.Queryf("SELECT {1} FROM {2}", d.logColumns, news))
	d.publish(s.Main(), diff)
	batch.Record(s)
	s.Release(news, diff.delta)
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
