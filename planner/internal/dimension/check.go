package dimension

import (
	"slices"

	"starloom/ddl"
	"starloom/planner/internal/lookup"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/internal/task"
	"starloom/spec"
)

// Check adds a step for each rule that a dimension's stored rows must meet.
func Check(t task.Task, model *spec.Dimension) {
	d := newDimension(t, model)
	sk := []*spec.Column{{Name: model.SurrogateKey}}
	s := d.Begin("keys", "Surrogate keys are unique, and the unknown member is there")
	s.Prove(sk, "the key is repeated, or zero", sql.Union(d.Repeats(sql.List{d.sk}, d.table), sql.Queryf("SELECT {1} FROM {2} WHERE {1} = 0", d.sk, d.table)))
	s.Prove(sk, "the unknown member is missing", sql.Queryf("SELECT -1 AS {1} WHERE NOT EXISTS (SELECT 1 FROM {2} WHERE {1} = -1)", d.sk, d.table))
	members := sql.Relationf("(SELECT * FROM {1} WHERE {2})", d.table, d.isMember)
	for _, l := range lookup.All(t.Gen, model.Outriggers) {
		d.checkOutrigger(l, members)
	}
	if model.HasInferred() {
		d.checkPlaceholders()
	}
	if model.SCD == 1 {
		d.Begin("members", "Each member has one row").
			Prove(model.Key, "the member has several rows", sql.Queryf("SELECT {1} FROM {2} AS d GROUP BY {1} HAVING count(*) > 1", d.key, members))
		return
	}
	d.checkVersions(members)
	if overwritten := sql.Filter(model.NonKey(), func(c *spec.Column) bool { return c.History == spec.Overwritten }); len(overwritten) > 0 {
		d.Begin("overwritten", "A column with `scd: 1` has one value in all of a member's versions").
			Prove(model.Key, "its versions differ in an `scd: 1` column", sql.Queryf(
				"SELECT {1} FROM (SELECT DISTINCT {1}, {2} FROM {3} AS d) AS v GROUP BY {1} HAVING count(*) > 1", d.key, d.Columns(overwritten), members))
	}
}

func (d dimension) checkVersions(members sql.Relation) {
	openEnd := d.Time(ddl.OpenEnd)
	leavesGap := sql.Choose(d.model.CanDelete() || d.model.Adopt != nil, "FALSE", sql.Condf("valid_to <> coalesce(_start, {1})", openEnd))
	d.Begin("versions", "Versions do not overlap, only the last can be open, and only a delete leaves a gap").Prove(
		append(slices.Clone(d.model.Key), &spec.Column{Name: spec.ValidFrom}),
		"the version is empty, overlaps the next, leaves a gap or is wrongly flagged", sql.Select(`
		SELECT * FROM (
		  SELECT {key}, valid_from, valid_to, is_current, _link_from AS _from, _link_to AS _to, lead(valid_from) OVER w AS _start,
		    {link_range}
		  FROM {members} AS d
		  WINDOW w AS (PARTITION BY {key} ORDER BY valid_from)
		) AS v
		WHERE valid_to <= valid_from OR valid_to > _start OR is_current <> (valid_to = {open_end}) OR {leaves_gap}
		  OR _from IS DISTINCT FROM _link_from OR _to IS DISTINCT FROM _link_to`,
			sql.Args{"key": d.key, "link_range": d.storedLinkRange(), "members": members, "open_end": openEnd, "leaves_gap": leavesGap}))
}

func (d dimension) checkOutrigger(l lookup.Link, members sql.Relation) {
	s := l.BeginCheck(d.Script)
	progress := l.ProbeProgress(s)
	progress.WarnIfBehind(s)
	s.Unless(progress.Behind).Prove(d.model.Key, "the row's link or copies are not those of its member", sql.Select(`
		SELECT {f.key}
		FROM {members} AS f
		{join}
		WHERE {is_wrong}`,
		sql.Args{"key": d.key, "members": lookup.Ruled(members, l), "join": l.Join(lookup.BySorting, ""), "is_wrong": sql.And(l.Disagrees(), d.isReal("f"))}))
}

// Compare adds the steps that hold a dimension against its log and, if the task reads, the log against its source. The task must be a trial.
func Compare(t task.Task, model *spec.Dimension) {
	d := newDimension(t, model)
	s := d.Begin("log", "Every member is what its log gives")
	s.Prove(model.Key, "the member differs from what its log gives; `starloom apply --reload --select "+model.Name+"` mends that",
		sql.Queryf("SELECT DISTINCT {1} FROM {2}", d.key, d.compareWithLog(s).delta))
	if t.Reads() {
		read, load := sql.Choose(model.Snapshots, d.loadSnapshots, d.loadChanges)()
		sql.Need(load, read)
		read.IsPreparation = true
		load.ID, load.Reason = model.Name+".source", "The log is what source "+model.Source.Name+" gives"
	}
}
