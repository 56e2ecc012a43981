package fact

import (
	"slices"

	"starloom/ddl"
	"starloom/planner/internal/derived"
	"starloom/planner/internal/source"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/plan"
	"starloom/spec"
)

// lapses are the stored rows that go although nothing deletes them: their delivery is withdrawn, their
// group is replaced or their computed source is read whole, and no incoming row has their grain.
// The zero value has none.
type lapses struct {
	grains sql.Relation
	count  sql.Param
}

// findLapses also gives the rows of the batch that may take effect, which such a run narrows.
func (f fact) findLapses(s sql.Step, batch source.Batch) (offer, lapses) {
	offered := offer{rows: batch.Good}
	var atRisk []sql.Query
	if f.Redo != nil {
		orphaned := f.findOrphans(s)
		if atRisk = append(atRisk, sql.Queryf("SELECT {1} FROM {2}", f.grain, orphaned)); f.Unloads() {
			offered.rows = f.keepRestoring(s, offered.rows, orphaned)
		}
	}
	var isWhole sql.Cond
	if derived.Follows(f.Table) {
		isWhole = batch.Upstream.Whole.IsTrue()
		atRisk = append(atRisk,
			sql.Queryf("SELECT {1} FROM {2} AS f WHERE {3}", f.grain, f.stored, batch.Upstream.Covers("f")),
			sql.Queryf("SELECT {1} FROM {2} AS f WHERE {3}", f.grain, f.tombstones, batch.Upstream.Covers("f")).If(f.hasDeletes()))
	}
	var isReplaced sql.Cond
	if f.replacesGroups() {
		offered, isReplaced = f.rankGroups(s, batch, offered.rows)
		// A row that was set aside as bad is not absent.
		isBad := sql.Exists(sql.Queryf("SELECT 1 FROM {1} AS r WHERE r._problem IS NOT NULL AND {r=f.2}", batch.Rows, f.grain))
		atRisk = append(atRisk, sql.Queryf("SELECT {1} FROM {2} AS f\nWHERE {3}", f.grain, f.stored, sql.And(isReplaced, sql.Not(isBad).If(f.model.Source.Quarantine))))
	}
	lapsed := s.Note("The stored rows that nothing replaces").Table("lapsed", sql.Queryf(`
		SELECT {1} FROM (
		  {2}
		) AS o
		WHERE NOT {3}`, f.grain, sql.Union(atRisk...), f.hasGrainIn(offered.rows, "o")))
	if f.Redo == nil && f.replacesGroups() {
		return offered, f.guardLapses(s, lapsed, isReplaced, isWhole)
	}
	return offered, countLapses(s, lapsed)
}

func (f fact) findOrphans(s sql.Step) sql.Relation {
	isWithdrawn := f.Withdrawn("_delivery")
	return s.Note("The grains whose row came in a withdrawn delivery").Table("orphaned", sql.UnionAll(
		sql.Queryf("SELECT {1} FROM {2} AS f WHERE {3}", f.grain, f.stored, isWithdrawn),
		sql.Queryf("SELECT {1} FROM {2} WHERE {3}", f.grain, f.tombstones, isWithdrawn).If(f.hasDeletes())))
}

// keepRestoring narrows the files that an unload reads again to the rows that the withdrawn ones had hidden.
func (f fact) keepRestoring(s sql.Step, rows, orphaned sql.Relation) sql.Relation {
	hiding := sql.Queryf("SELECT 1 FROM {1} AS k WHERE {k=n.2}", orphaned, f.grain)
	if f.replacesGroups() {
		hiding = sql.Queryf("SELECT 1 FROM {1} AS k WHERE {2} AND {k=n.3}", f.storedGroups(), f.Withdrawn("k._delivery"), f.group)
	}
	return s.TempView("restoring", sql.Queryf("SELECT * FROM {1} AS n\nWHERE {2}", rows, sql.Exists(hiding)))
}

// storedGroups gives every stored row's group, sequence and delivery. Tombstones keep only the grain, so they count only if the group is part of it.
func (f fact) storedGroups() sql.Relation {
	isInGrain := !slices.ContainsFunc(f.model.ReplaceBy, func(c *spec.Column) bool { return !slices.Contains(f.model.Key, c) })
	columns := f.group.With(f.Sequence(), "_delivery")
	return sql.UnionAll(
		sql.Queryf("SELECT {1} FROM {2} AS f", columns, f.stored),
		sql.Queryf("SELECT {1} FROM {2}", columns, f.tombstones).If(f.hasDeletes() && isInGrain)).Relation()
}

func countLapses(s sql.Step, grains sql.Relation) lapses {
	l := lapses{grains, sql.NewParam("lapses")}
	s.Measure(sql.Queryf("SELECT count(*) AS {1}, count(*) AS deleted_rows FROM {2}", l.count, grains))
	return l
}

// guardLapses is countLapses that stops a batch which would empty most of the groups that it replaces.
func (f fact) guardLapses(s sql.Step, grains sql.Relation, isReplaced, isWhole sql.Cond) lapses {
	l, members := lapses{grains, sql.NewParam("lapses")}, sql.NewParam("members")
	s.Measure(sql.Select(`
		SELECT lapses, members, lapses AS deleted_rows, 100.0 * lapses / greatest(members, 1) AS deleted_pct
		FROM (
		  SELECT (SELECT count(*) FROM {lapsed}) AS {lapses}, count(*) AS {members} FROM {stored} AS f
		  WHERE {is_replaced}
		) AS counted`, sql.Args{"lapsed": grains, "lapses": l.count, "members": members, "stored": f.stored, "is_replaced": isReplaced}))
	if !f.model.Watches("deleted_pct") {
		s.Gate(sql.Queryf(`
			SELECT NULL, NULL, 'the batch would delete ' || {1} || ' of the ' || {2} || ' rows in the groups that it replaces;'
			  || ' deliver the rest of it or, if it is right, allow it with a threshold on deleted_pct', 1
			WHERE {3}`, l.count, members, sql.And(sql.Condf("{1} > 10 AND {1} * 2 > {2}", l.count, members), sql.Not(isWhole))))
	}
	return l
}

// removeLapsed takes the rows out of the fact and of all its side tables.
func (f fact) removeLapsed(s sql.Step, l lapses) {
	if l.grains == "" {
		return
	}
	for _, table := range ddl.FactTables(f.model) {
		s.If(l.count).Remove(table, l.grains, sql.On(f.grain))
	}
	derived.NoteChanges(s.If(l.count), f.Task, l.grains)
}

// withdraw plans the load of a run that only takes deliveries out.
func (f fact) withdraw() *plan.Step {
	s, batch := source.Withdraw(f.Task)
	f.removeLapsed(s, countLapses(s, f.findOrphans(s)))
	batch.Record(s)
	return s.Planned
}
