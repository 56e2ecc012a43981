package fact

import (
	"starloom/planner/internal/derived"
	"starloom/planner/internal/source"
	sql "starloom/planner/internal/sqlgen"
)

// rankGroups decides, for a fact with `replace_by`, which deliveries replace each group. It gives
// their rows, and a condition that holds for a stored row f whose group is replaced.
func (f fact) rankGroups(s sql.Step, batch source.Batch, rows sql.Relation) (offered offer, isReplaced sql.Cond) {
	highest := sql.Expr("max(_sequence) AS _sequence").If(f.model.Sequence != nil)
	offers := s.Table("offers", sql.Select(`
		SELECT {n.group}, {highest,} n._delivery, max({run}) AS _rank
		FROM {rows} AS n
		JOIN {files} AS f ON f._delivery = n._delivery
		GROUP BY {n.group}, n._delivery`,
		sql.Args{"group": f.group, "highest": highest, "run": sql.Choose[sql.Expr](f.Redo != nil, "f._rank", "0"), "rows": rows, "files": batch.Files}))
	standing := s.Table("standing", sql.Select(`
		SELECT {group}, {highest,} _delivery FROM {stored} AS f
		WHERE EXISTS (SELECT 1 FROM {offers} AS k WHERE {k=f.group})
		GROUP BY {group}, _delivery`,
		sql.Args{"group": f.group, "highest": highest, "stored": f.storedGroups(), "offers": offers}))
	taken := s.Main().Note("A group goes to the delivery with the highest sequence, then to the latest run").Table("taken", sql.Select(`
		WITH best AS (
		  SELECT * FROM {offers}
		  QUALIFY rank() OVER (PARTITION BY {group} ORDER BY {by_sequence,} _rank DESC) = 1
		), counted AS (
		  SELECT *, max(_delivery) OVER (PARTITION BY {group}) AS _latest, count(*) OVER (PARTITION BY {group}) AS _count FROM best
		)
		SELECT * FROM counted AS n
		WHERE NOT EXISTS (SELECT 1 FROM {standing} AS o WHERE {o=n.group} AND {outranks})`,
		sql.Args{"offers": offers, "group": f.group, "by_sequence": f.BySequence(), "standing": standing, "outranks": f.outranksOffer()}))
	if f.recordsOverlaps() {
		offered.overlaps = s.Table("overlapping", sql.Queryf(`
			SELECT DISTINCT n._delivery AS _first, o._delivery
			FROM {1} AS n
			JOIN (SELECT {2}, _delivery FROM {1} UNION SELECT {2}, _delivery FROM {3}) AS o ON {o=n.2}`, offers, f.group, standing))
	}
	offered.rows = s.TempView("replacing", sql.Queryf(
		"SELECT * FROM {1} AS n\nWHERE EXISTS (SELECT 1 FROM {2} AS k WHERE {k=n.3} AND k._delivery = n._delivery)", rows, taken, f.group))
	f.refuseRivalGroups(s.If(batch.Repeats), offered.rows, taken)
	return offered, sql.Exists(sql.Queryf("SELECT 1 FROM {1} AS k WHERE {k=f.2}", taken, f.group))
}

// outranksOffer holds where the stored delivery o of a group stays, although n is offered.
func (f fact) outranksOffer() sql.Cond {
	hasSequence := f.model.Sequence != nil
	outranks := sql.Choose[sql.Cond](hasSequence && !derived.Follows(f.Table), "o._sequence > n._sequence", "FALSE")
	if f.Redo == nil {
		return outranks
	}
	cameLater := sql.And("o._delivery >= n._latest", sql.Cond("o._sequence = n._sequence").If(hasSequence))
	return sql.And(sql.Not(f.Withdrawn("o._delivery")), sql.Or(outranks, cameLater))
}

// refuseRivalGroups stops a batch that has two versions of a group. Files that share no grain are parts of one version.
func (f fact) refuseRivalGroups(s sql.Step, rows, taken sql.Relation) {
	s.Gate(sql.Select(`
		WITH grains AS (
		  SELECT {n.grouping}, count(DISTINCT n._delivery) AS _known, max(k._count) AS _count,
		    min(n._delivery) AS _delivery, min_by(n._record, n._delivery) AS _record
		  FROM {rows} AS n
		  JOIN {taken} AS k ON {k=n.group} AND k._delivery = n._delivery AND k._count > 1
		  GROUP BY {n.grouping}
		), disputed AS (
		  SELECT * FROM grains
		  QUALIFY max(_known) OVER (PARTITION BY {group}) > 1 AND _known < _count
		)
		SELECT _delivery, _record, {subject} || {advice}, count(*) OVER ()
		FROM disputed
		ORDER BY _delivery, _record
		LIMIT 10`,
		sql.Args{
			"grouping": f.group.With(f.grain.Without(f.group...)...), "rows": rows, "taken": taken, "group": f.group,
			"subject": s.Describe(f.model.ReplaceBy),
			"advice": s.Text(" came with other rows in another file of this run, and nothing says which is newer; " +
				"set `sequence` to a column that ranks them, or `sequence: _path` to let the file that sorts last win"),
		}))
}
