package fact

import (
	"starloom/planner/internal/derived"
	sql "starloom/planner/internal/sqlgen"
)

// offer is the rows of a batch that may take effect.
type offer struct {
	rows sql.Relation
	// overlaps pairs the deliveries that have rows for the same group, if groups are replaced.
	overlaps sql.Relation
}

// contest is the outcome for the grains that have several rows.
type contest struct {
	// includes holds for an offered row n whose grain is among them.
	includes sql.Cond
	// winners has the rows that replace or delete a stored one, or that beat others in the batch.
	winners sql.Relation
	// replacements is zero if none of them has a stored row to replace.
	replacements sql.Param
	// overlaps pairs the deliveries that have rows for the same thing, if that is recorded.
	overlaps sql.Relation
}

// rank decides which row each contested grain keeps.
func (f fact) rank(s sql.Step, in *incoming, offered offer, loaded sql.List) contest {
	rivals, repeats := f.findRivals(s, in.bounds, offered.rows), in.batch.Repeats
	// Where deliveries are read again, every row is in a contest.
	c := contest{includes: "TRUE", replacements: sql.NewParam("replacements"), overlaps: offered.overlaps}
	if f.Redo == nil {
		grains := s.Table("contests", sql.UnionAll(
			sql.Queryf("SELECT {1} FROM {2}", f.grain, rivals),
			sql.Queryf("SELECT {1} FROM {2} WHERE {3} > 0 GROUP BY {1} HAVING count(*) > 1", f.grain, offered.rows, repeats),
			sql.Queryf("SELECT {1} FROM {2} WHERE _deleted", f.grain, offered.rows).If(f.hasDeletes())))
		c.includes = sql.Exists(sql.Queryf("SELECT 1 FROM {1} AS c WHERE {c=n.2}", grains, f.grain))
	}
	c.winners = s.Note("The higher sequence wins, then the later run; a row that says nothing new is dropped").Table("winners", sql.Select(`
		WITH best AS (
		  SELECT {loaded}, _deleted FROM {offered} AS n
		  WHERE {is_contested}
		  QUALIFY {repeats} = 0 OR row_number() OVER (PARTITION BY {grain} ORDER BY {best_first}) = 1
		)
		SELECT n.*, coalesce(o._loaded_at, {now}) AS _loaded_at, coalesce(NOT o._deleted, FALSE) AS _known
		FROM best AS n
		LEFT JOIN {rivals} AS o ON {o=n.grain}
		WHERE {may_replace}
		  AND {is_news}`,
		sql.Args{
			"loaded": loaded, "offered": offered.rows, "is_contested": c.includes, "repeats": repeats, "grain": f.grain, "now": sql.Now,
			"best_first": sql.List{f.BySequence(), sql.Choose[sql.Expr](f.Redo != nil, "_delivery DESC", "_delivery"), "_record"},
			"rivals":     rivals, "may_replace": f.mayReplace(in), "is_news": f.isNews(in),
		}))
	s.Probe(sql.Choose(f.Redo != nil,
		sql.Queryf("SELECT 1 AS {1}", c.replacements), sql.Queryf("SELECT count(*) AS {1} FROM {2} WHERE _known", c.replacements, c.winners)))
	if f.hasDeletes() {
		s.Measure(sql.Queryf(`
			SELECT count(*) AS deleted_rows, 100.0 * count(*) / greatest((SELECT count(*) FROM {1} AS f), 1) AS deleted_pct
			FROM {2}
			WHERE _deleted AND _known`, f.stored, c.winners))
	}
	if f.recordsOverlaps() && !f.replacesGroups() {
		c.overlaps = s.Table("overlapping", sql.Select(`
			SELECT n._delivery AS _first, o._delivery FROM {offered} AS n JOIN {rivals} AS o ON {o=n.grain}
			UNION
			SELECT first_value(_delivery) OVER (PARTITION BY {grain} ORDER BY {by_sequence,} _delivery), _delivery FROM {offered} AS n
			WHERE {repeats} > 0 AND {is_contested}`,
			sql.Args{"offered": offered.rows, "rivals": rivals, "grain": f.grain, "by_sequence": f.BySequence(), "repeats": repeats, "is_contested": c.includes}))
	}
	return c
}

// findRivals gives the stored rows and tombstones that have the grain of an offered row.
func (f fact) findRivals(s sql.Step, b bounds, offered sql.Relation) sql.Relation {
	isRival := sql.And(b.holdGrain(f.Gen, "f"), f.hasGrainIn(offered, "f"))
	rows := sql.Queryf("SELECT {1}, {2,} _delivery, _loaded_at, FALSE AS _deleted FROM {3} AS f\nWHERE {4}",
		f.Columns(f.model.Columns), f.Sequence(), f.stored, isRival)
	tombstones := sql.Queryf("SELECT {1}, {2,} {3,} _delivery, NULL, TRUE FROM {4} AS f\nWHERE {5}",
		f.grain, f.Columns(f.model.NonKey()).Nulls(), f.Sequence(), f.tombstones, isRival)
	return s.Note("What is stored for the batch's grains").Table("rivals", sql.UnionAll(rows, tombstones.If(f.hasDeletes())))
}

// mayReplace holds where the incoming row n is not outranked by the stored row o, if there is one.
func (f fact) mayReplace(in *incoming) sql.Cond {
	hasSequence := f.model.Sequence != nil
	may := sql.Choose[sql.Cond](hasSequence, "coalesce(n._sequence >= o._sequence, TRUE)", "TRUE")
	if f.Redo != nil {
		may = sql.Or("o._delivery IS NULL", f.Withdrawn("o._delivery"), sql.Cond("n._sequence > o._sequence").If(hasSequence), sql.And(may, "n._delivery > o._delivery"))
	}
	if derived.Follows(f.Table) && hasSequence {
		// What was unloaded upstream may have had the higher sequence.
		may = sql.Or(in.batch.Upstream.Replaces.IsTrue(), may)
	}
	// Within one group, the delivery has been ranked as a whole already.
	return sql.Or(sql.Match("n", "o", f.group).If(f.replacesGroups()), may)
}

// isNews holds where storing the incoming row n would change something of the stored row o.
func (f fact) isNews(in *incoming) sql.Cond {
	reasons := []sql.Cond{
		sql.Differ("n", "o", sql.List{"_deleted"}.With(f.Sequence())),
		sql.And("NOT n._deleted", sql.Differ("n", "o", f.Columns(f.model.NonKey()))),
		sql.And("o._delivery <> n._delivery", f.Withdrawn("o._delivery")).If(f.Redo != nil),
	}
	switch {
	case !f.replacesGroups():
	case f.model.Source.IsFiles():
		reasons = append(reasons, "o._delivery <> n._delivery")
	case !f.model.InStar():
		// Tables that are computed from this one look only at its new rows. For them to notice
		// that a group has lost a row, the rest of the group must be stored as new.
		reasons = append(reasons, sql.Condf("{1} > 0", in.lapses.count))
	}
	return sql.Or(reasons...)
}

// recordsOverlaps is false for a table or query, which cannot be read again as it was.
func (f fact) recordsOverlaps() bool { return f.model.Source.IsFiles() && !f.Unloads() }
