package fact

import (
	"starloom/ddl"
	"starloom/planner/internal/source"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/internal/task"
)

// With `replace_by`, a group holds the rows of its top revision. A delivery's part of a group is ranked by
// the highest sequence among its rows, deletes and bad ones included, or else by its run. Parts that tie are one revision.

// touchGroups finds the top revision of each group that a batch concerns, and all the grains that those decide.
func (f fact) touchGroups(s sql.Step, batch source.Batch) touched {
	isIn := func(groups sql.Relation) sql.Cond {
		return sql.Exists(sql.Queryf("SELECT 1 FROM {1} AS k WHERE {k=f.2}", groups, f.group))
	}
	offers := s.Table("offers", sql.Queryf("SELECT {1}, {2,} _delivery FROM {3}\nWHERE {4}\nGROUP BY {1}, _delivery",
		f.group, f.highestSequence(), batch.Rows, f.isInRevision()))
	groups := sql.UnionAll(
		sql.Queryf("SELECT {1} FROM {2}", f.group, offers),
		sql.Queryf("SELECT {1} FROM {2} AS f WHERE {3} AND {4}", f.group, f.log(), sql.Withdraws, f.leaves()).If(f.keepsOutranked())).Relation()
	members := s.Table("members", sql.Queryf("SELECT * FROM {1} AS f\nWHERE {2}", f.log(), isIn(groups)))
	t := touched{grains: sql.Queryf("SELECT {1} FROM {2}\nUNION ALL\nSELECT {1} FROM {3}", f.grain, batch.Good, members).Relation()}
	if len(f.group.Without(f.grain...)) > 0 {
		// A grain may then have rows in other groups too, whose revisions must be known.
		reached := sql.Queryf("SELECT {1} FROM {2}\nUNION ALL\nSELECT {1} FROM {3} AS f WHERE {4}", f.group, members, f.log(), f.isTouched(t)).Relation()
		members = s.Table("all_members", sql.Queryf("SELECT * FROM {1} AS f\nWHERE {2}", f.log(), isIn(reached)))
	}
	t.revisions = f.findRevisions(s, batch, offers, members)
	if f.model.Sequence == nil && f.keepsOutranked() {
		f.refuseRivalGroups(s.If(batch.Repeats).Unless(sql.Trial), batch.Good, t.revisions)
	}
	return t
}

func (f fact) highestSequence() sql.Expr {
	return sql.Expr("max(_sequence) AS _sequence").If(f.model.Sequence != nil)
}

// isInRevision holds for a row of the batch, good or bad, that says which revision of which group it belongs to.
func (f fact) isInRevision() sql.Cond { return f.group.With(f.Sequence()).AllSet() }

// part numbers a row's part of its group. A table gives whole groups, so all that is stored of one is a single part.
func (f fact) part(row sql.Alias) sql.Expr {
	delivery := sql.Expr("_delivery").Of(row)
	return sql.Choose(f.keepsOutranked(), delivery, sql.Exprf("greatest({1}, {2} - 1)", delivery, sql.FirstDelivery))
}

// findRevisions lists the parts of each group's top revision, and counts them.
func (f fact) findRevisions(s sql.Step, batch source.Batch, offers, members sql.Relation) sql.Relation {
	latest, runs := sql.Expr("p._part"), sql.Clause("")
	if f.keepsOutranked() {
		latest = sql.Choose[sql.Expr](f.model.Sequence != nil, "CASE WHEN _sequence IS NULL THEN r._run END", "r._run")
		runs = sql.Clausef(`
			JOIN (
			  SELECT delivery AS _delivery, run AS _run FROM {1} WHERE table_name = {2}
			  UNION
			  SELECT _delivery, _run FROM {3} AS f
			) AS r ON r._delivery = p._part`, s.Stored(ddl.Deliveries), f.TableText(), batch.Files)
	}
	return s.Main().Note("A group goes to the deliveries with the highest sequence or, without one, to the latest run").Table("revisions", sql.Select(`
		WITH parts AS (
		  SELECT {group}, {highest,} {part} AS _part FROM {members} AS f WHERE NOT {leaves} GROUP BY {group}, {part}
		  UNION ALL
		  SELECT {group}, {sequence,} _delivery FROM {offers}
		), best AS (
		  SELECT {p.group}, p._part FROM parts AS p
		  {runs}
		  QUALIFY rank() OVER (PARTITION BY {p.group} ORDER BY {by_sequence,} {latest} DESC) = 1
		)
		SELECT *, count(*) OVER (PARTITION BY {group}) AS _count FROM best`,
		sql.Args{
			"group": f.group, "highest": f.highestSequence(), "sequence": f.Sequence(), "part": f.part("f"), "members": members,
			"leaves": f.leaves(), "offers": offers, "runs": runs, "by_sequence": f.BySequence(), "latest": latest,
		}))
}

// onRevision matches a row f with its entry k among the revisions.
func (f fact) onRevision() sql.Cond {
	return sql.Condf("{k=f.1} AND k._part = {2}", f.group, f.part("f"))
}

// refuseRivalGroups stops a batch that has two versions of a group. Files that share no grain are parts of one version.
func (f fact) refuseRivalGroups(s sql.Step, rows, revisions sql.Relation) {
	s.Gate(sql.Select(`
		WITH grains AS (
		  SELECT {f.grouping}, count(DISTINCT f._delivery) AS _known, max(k._count) AS _count,
		    min(f._delivery) AS _delivery, min_by(f._record, f._delivery) AS _record
		  FROM {rows} AS f
		  JOIN {revisions} AS k ON {on_revision} AND k._count > 1
		  WHERE f._delivery >= {first}
		  GROUP BY {f.grouping}
		), disputed AS (
		  SELECT * FROM grains
		  QUALIFY max(_known) OVER (PARTITION BY {group}) > 1 AND _known < _count
		)
		SELECT _delivery, _record, {subject} || {advice}, count(*) OVER ()
		FROM disputed
		ORDER BY _delivery, _record
		LIMIT 10`,
		sql.Args{
			"grouping": f.group.With(f.grain.Without(f.group...)...), "rows": rows, "revisions": revisions, "on_revision": f.onRevision(),
			"first": sql.FirstDelivery, "group": f.group, "subject": s.Describe(f.model.ReplaceBy),
			"advice": s.Text(" came with other rows in another file of this run, and nothing says which is newer; " +
				"set `sequence` to a column that ranks them, or `sequence: _path` to let the file that sorts last win"),
		}))
}

// guardGroups stops a batch that would empty most of the groups that it replaces.
func (f fact) guardGroups(s sql.Step, c contest) {
	if !f.GuardsDeletes() {
		return
	}
	s.Gate(sql.Select(`
		SELECT NULL, NULL, 'the batch would delete ' || _lost || ' of the ' || _count || ' rows in the groups that it replaces' || {advice}, 1
		FROM (
		  SELECT (SELECT count(*) FROM {lapsed} WHERE NOT _deleted) AS _lost, count(*) AS _count
		  FROM {rivals}
		  WHERE _falls AND NOT _deleted
		) AS counted
		WHERE {are_most}`,
		sql.Args{"advice": s.Text(task.MassDeleteAdvice), "lapsed": c.lapsed, "rivals": c.rivals, "are_most": task.AreMost("_lost", "_count")}))
}
