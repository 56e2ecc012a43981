package fact

import (
	"starloom/ddl"
	"starloom/planner/internal/source"
	sql "starloom/planner/internal/sqlgen"
)

// contest is the outcome for the touched grains.
type contest struct {
	// grains lists them, unless the load rebuilds.
	grains sql.Relation
	// rivals has their stored rows. One _leaves if it is withdrawn, and _falls if it cannot stay for that or any other reason.
	rivals sql.Relation
	// offered has the batch's rows for them.
	offered sql.Relation
	// settled has each row that takes a grain's place. winners are those of them that differ from what is stored.
	settled, winners sql.Relation
	// lapsed has the rivals that fall with none to take their place. It is made only if the load rebuilds.
	lapsed sql.Relation

	// replacements is unset if the winners can simply be appended.
	replacements sql.Param
	// changes counts the grains that a reader of new deliveries alone would miss, and lapses those of them that go.
	changes, lapses sql.Param
	// relabels counts the stored rows that stay as they are, but now stand for another delivery.
	relabels sql.Param
}

// rank decides which row each touched grain holds.
func (f fact) rank(s sql.Step, in *incoming) contest {
	c := contest{
		replacements: sql.NewParam("replacements"), changes: sql.NewParam("changes"),
		lapses: sql.NewParam("lapses"), relabels: sql.NewParam("relabels"),
	}
	plain, rebuilding := s.Unless(in.rebuilds), s.If(in.rebuilds)
	challengers := f.gatherPlain(plain, in, &c)
	f.gatherTouched(rebuilding, in, &c)
	c.settled = s.Note("The higher sequence wins, then the later delivery; a row that says nothing new leaves the stored one alone").Table("settled", sql.Select(`
		WITH best AS (
		  SELECT * FROM {challengers}
		  QUALIFY {are_single} OR row_number() OVER (PARTITION BY {grain} ORDER BY {by_sequence,} _delivery DESC) = 1
		), paired AS (
		  SELECT n.*, coalesce(o._loaded_at, {now}) AS _loaded_at, coalesce(NOT o._deleted, FALSE) AS _known,
		    {is_news} AS _is_news, o._leaves, o._delivery AS _was
		  FROM best AS n
		  LEFT JOIN {rivals} AS o ON {o=n.grain}
		  {latest_ties}
		  WHERE o._delivery IS NULL OR o._falls OR {outranks}
		)
		SELECT * FROM paired WHERE {is_settled}`,
		sql.Args{
			"challengers": challengers, "grain": f.grain, "by_sequence": f.BySequence(), "now": sql.Now, "rivals": c.rivals, "latest_ties": f.joinLatestTies(),
			"are_single": sql.And(sql.Condf("{1} = 0", in.batch.Repeats), sql.Not(in.rebuilds.IsTrue()).If(f.keepsOutranked())),
			"is_news":    f.isNews(), "outranks": f.outranks(), "is_settled": sql.Or("_is_news", sql.Cond("_leaves").If(f.keepsOutranked())),
		}))
	c.winners = sql.Relationf("(SELECT * FROM {1} WHERE _is_news)", c.settled)
	c.lapsed = rebuilding.Note("The stored rows that nothing replaces").Table("lapsed", sql.Queryf(
		"SELECT {1}, _deleted FROM {2} AS f\nWHERE _falls AND NOT {3}", f.grain, c.rivals, f.hasGrainIn(challengers, "f")))
	f.count(s, in, c)
	f.guardLosses(rebuilding, in.batch, c)
	return c
}

// gatherPlain makes the contest's tables where nothing leaves, and gives the rows that may take a place.
// A stored row then beats all that it has outranked, so only the batch's own rows can.
func (f fact) gatherPlain(s sql.Step, in *incoming, c *contest) (challengers sql.Relation) {
	good := in.batch.Good
	c.rivals = s.Note("What is stored for the batch's grains").Table("rivals", sql.Queryf(
		"SELECT *, FALSE AS _leaves, FALSE AS _falls, FALSE AS _is_doubled FROM {1} AS f\nWHERE {2}",
		f.placed(), sql.And(in.bounds.holdGrain(f.Gen, "f"), f.hasGrainIn(good, "f"))))
	c.grains = s.Table("contests", sql.UnionAll(
		sql.Queryf("SELECT {1} FROM {2}", f.grain, c.rivals),
		sql.Queryf("SELECT {1} FROM {2} WHERE {3} > 0 GROUP BY {1} HAVING count(*) > 1", f.grain, good, in.batch.Repeats),
		sql.Queryf("SELECT {1} FROM {2} WHERE _deleted", f.grain, good).If(f.hasDeletes())))
	c.offered = s.TempView("offered", sql.Queryf("SELECT {1}, _deleted FROM {2} AS f\nWHERE {3}", f.loaded(), good, f.hasGrainIn(c.grains, "f")))
	return s.TempView("challengers", sql.Queryf("SELECT *, FALSE AS _returns FROM {1}", c.offered))
}

// gatherTouched makes the same tables from the whole log of the touched grains. An outranked row that wins _returns.
func (f fact) gatherTouched(s sql.Step, in *incoming, c *contest) {
	t := f.findTouched(s, in.batch)
	var revision, inRevision sql.Clause
	falls := f.leaves()
	if t.revisions != "" {
		inRevision = sql.Clausef("JOIN {1} AS k ON {2}", t.revisions, f.onRevision())
		// A tombstone from before format 3 may not say which group it is in.
		revision, falls = "LEFT "+inRevision, sql.Or(falls, sql.And("k._part IS NULL", f.group.Of("f").AllSet()))
	}
	// Only damage gives a grain two stored rows. Looking for it costs a sort, so an ordinary load does not.
	isDoubled, onlyOne := sql.Expr("FALSE"), sql.Clause("")
	if f.Afresh {
		isDoubled = sql.Exprf("count(*) OVER (PARTITION BY {f.1}) > 1", f.grain)
		onlyOne = sql.Clausef("QUALIFY row_number() OVER (PARTITION BY {f.1} ORDER BY f._deleted, f._delivery DESC) = 1", f.grain)
	}
	s.Table("rivals", sql.Select(`
		SELECT f.*, {leaves} AS _leaves, {falls} AS _falls, {is_doubled} AS _is_doubled
		FROM {placed} AS f
		{revision}
		{touched}
		{only_one}`,
		sql.Args{
			"leaves": f.leaves(), "falls": falls, "is_doubled": isDoubled, "placed": f.placed(),
			"revision": revision, "touched": sql.Where(f.isTouched(t)), "only_one": onlyOne,
		}))
	s.TempView("offered", sql.Queryf("SELECT {1}, _deleted FROM {2}", f.loaded(), in.batch.Good))
	canReturn := sql.Choose[sql.Cond](f.hasDeletes(), "_state <> 'unreadable'", "_state = 'present'")
	standing := sql.UnionAll(
		sql.Queryf("SELECT *, FALSE AS _returns FROM {1}", c.offered),
		sql.Queryf("SELECT {1}, NULL, _state = 'deleted', TRUE FROM {2} AS f\nWHERE {3}",
			f.loaded().Without("_record"), f.outranked, sql.And(canReturn, sql.Not(f.leaves()), f.isTouched(t))).If(f.keepsOutranked()))
	s.TempView("challengers", sql.Queryf("SELECT f.* FROM {1} AS f\n{2}", standing.Relation(), inRevision))
}

// outranks holds where the row n beats the stored row o. A row that was loaded before there was a sequence has none, and is the lowest.
func (f fact) outranks() sql.Cond {
	if f.model.Sequence == nil {
		return "n._delivery > o._delivery"
	}
	return sql.Or("n._sequence > o._sequence", "n._sequence IS NOT NULL AND o._sequence IS NULL",
		"n._sequence IS NOT DISTINCT FROM o._sequence AND n._delivery > o._delivery")
}

// isNews holds where storing the row n would change something of the stored row o.
func (f fact) isNews() sql.Cond {
	return sql.Or(
		sql.Differ("n", "o", sql.List{"_deleted"}.With(f.Sequence()).With(f.group.Without(f.grain...)...)),
		sql.And("NOT n._deleted", sql.Differ("n", "o", f.Columns(f.model.NonKey()))).If(len(f.model.NonKey()) > 0),
		"o._is_doubled", f.changesOrder())
}

// count gives the contest's parameters, and its figures.
func (f fact) count(s sql.Step, in *incoming, c contest) {
	counted := func(s sql.Step, lapses, appends sql.Expr) {
		s.Probe(sql.Select(`
			SELECT
			  count(CASE WHEN _known OR NOT {appends} THEN 1 END) AS {replacements}, {lapsed} AS {lapses},
			  count(CASE WHEN _is_news AND {is_unseen} THEN 1 END) + {lapsed} AS {changes},
			  count(CASE WHEN NOT _is_news AND _delivery <> _was THEN 1 END) AS {relabels}
			FROM {settled}`,
			sql.Args{
				"appends": appends, "lapsed": lapses, "is_unseen": f.isUnseen(), "settled": c.settled,
				"replacements": c.replacements, "lapses": c.lapses, "changes": c.changes, "relabels": c.relabels,
			}))
	}
	rebuilding := s.If(in.rebuilds)
	counted(s.Unless(in.rebuilds), "0", "TRUE")
	counted(rebuilding, sql.Exprf("(SELECT count(*) FROM {1})", c.lapsed), sql.Exprf("(_is_news AND _delivery >= {1})", sql.FirstDelivery))
	rebuilding.Note("The winners need not come from the batch").Probe(sql.Queryf("SELECT {1} FROM {2} AS w", in.bounds.survey(f.Gen), c.winners))
	share := func(s sql.Step, deleted, of sql.Relation) {
		s.Measure(sql.Queryf("SELECT count(*) AS deleted_rows, 100.0 * count(*) / greatest((SELECT count(*) FROM {2} AS f), 1) AS deleted_pct FROM {1} AS d", deleted, of))
	}
	if f.hasDeletes() {
		share(s, sql.Relationf("(SELECT * FROM {1} WHERE _is_news AND _deleted AND _known)", c.settled), f.stored)
	}
	share(rebuilding.If(c.lapses), sql.Relationf("(SELECT * FROM {1} WHERE NOT _deleted)", c.lapsed),
		sql.Choose(f.replacesGroups(), sql.Relationf("(SELECT * FROM {1} WHERE _falls AND NOT _deleted)", c.rivals), f.stored))
}

// guardLosses stops a batch that lacks rows which were delivered before, unless the model says that it may.
func (f fact) guardLosses(s sql.Step, batch source.Batch, c contest) {
	switch {
	case f.replacesGroups() && f.keepsOutranked():
		// A row that its group no longer has is replaced, and has not vanished.
		batch.GuardRewrite(s, f.log(), batch.Rows, f.group, f.model.ReplaceBy)
		f.guardGroups(s.If(c.lapses), c)
	case f.replacesGroups():
		f.guardGroups(s.If(c.lapses), c)
	case f.keepsOutranked():
		batch.GuardRewrite(s, f.log(), batch.Rows, f.Columns(f.model.Identity()), f.model.Identity())
	case source.IsComplete(f.model.Source):
		shown := sql.Choose(len(f.group) > 0, f.model.ReplaceBy, f.model.Identity())
		identity := f.Columns(shown)
		batch.GuardVanished(s.If(c.lapses), "rows", shown, sql.Queryf(`
			SELECT {o.1}, {2} AS _path, {n.3} IS NULL AS _vanished
			FROM {4} AS o
			LEFT JOIN (SELECT DISTINCT {1} FROM {5}) AS n ON {n=o.1}
			WHERE NOT o._deleted`, identity, s.Text("source "+f.model.Source.Name), identity[0], c.rivals, batch.Rows))
	}
}

// sameRow matches the log's rows that one delivery has for one grain and group.
func (f fact) sameRow() sql.List { return f.Columns(ddl.Identifying(f.model)).With("_delivery") }
