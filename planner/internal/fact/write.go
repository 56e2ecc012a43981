package fact

import (
	"starloom/ddl"
	"starloom/planner/internal/derived"
	"starloom/planner/internal/lookup"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/internal/task"
	"starloom/planner/plan"
)

// load plans the step that links the incoming rows and writes the difference. Its writes take effect together.
func (f fact) load(in *incoming) *plan.Step {
	s := f.Begin("load", "Link the rows to their dimensions and store them, one per grain").If(sql.Deliveries)
	linked, c := f.link(s.Main(), in), in.contest
	contested := s.If(in.isContested)
	withinBatch := sql.Matching{On: f.grain, Bounds: in.bounds.holdGrain(f.Gen, "t")}
	var waited, losers sql.Relation
	if f.keepsOutranked() {
		losers = f.findLosers(contested, in)
	}
	if len(f.links) > 0 {
		waited = contested.Table("waited", sql.Queryf("SELECT * FROM {1} AS p WHERE {2}", f.UnlessReread(f.pending), f.hasGrainIn(c.winners, "p")))
	}
	if f.ClearForRestart(s); len(f.links) > 0 {
		contested.Note("A corrected row is looked up afresh").Remove(ddl.Pending(f.model), c.winners, sql.On(f.grain))
		contested.Remove(ddl.GivenUp(f.model), c.winners, sql.On(f.grain))
	}
	if f.keepsOutranked() {
		f.keepLosers(contested, in, losers)
		f.relabel(contested, c)
	}
	if f.hasDeletes() {
		f.writeDeletes(contested, c.winners, withinBatch)
	}
	for _, table := range f.placeTables() {
		contested.If(in.rebuilds).If(c.lapses).Remove(table, c.lapsed, sql.On(f.grain))
	}
	f.store(s.Main(), linked, replacing{grains: c.winners, any: c.replacements, matching: withinBatch})

	// In a rebuild, a row that is written may have an old delivery number, and one that is not a new one.
	plain, rebuilding := s.Unless(in.rebuilds), contested.If(in.rebuilds)
	isWinner := f.hasGrainIn(c.winners, "f")
	if len(f.links) > 0 {
		plain.Main().Note("Queue the rows whose member is missing").Append(ddl.Pending(f.model), task.InBatch(), f.lateEntries(task.InBatch()))
		rebuilding.Insert(ddl.Pending(f.model), f.lateEntries(isWinner))
		f.keepWaitingTimes(contested, waited)
	}
	changed := sql.Queryf("SELECT {1} FROM {2} AS w WHERE {3}", f.grain, c.winners, f.isUnseen())
	derived.NoteChanges(contested.Unless(in.rebuilds).If(c.changes), f.Task, changed.Relation())
	derived.NoteChanges(rebuilding.If(c.changes), f.Task, sql.UnionAll(changed, sql.Queryf("SELECT {1} FROM {2}", f.grain, c.lapsed)).Relation())
	f.notePlaceholders(s, in)
	in.batch.Record(s, "")
	plain.Measure(f.figures(f.stored, task.InBatch(), f.links))
	rebuilding.Measure(f.figures(f.stored, isWinner, f.links))
	return s.Planned
}

// replacing says which stored rows some new ones take the place of.
type replacing struct {
	// grains lists them. It is read only if `any` is set.
	grains   sql.Relation
	any      sql.Param
	matching sql.Matching
}

// homes lists the tables that hold the fact's rows: itself and, if rows can be held back, the one for those.
func (f fact) homes() []ddl.Table {
	if f.model.Rejects() {
		return []ddl.Table{ddl.Fact(f.model), ddl.Held(f.model)}
	}
	return []ddl.Table{ddl.Fact(f.model)}
}

// store puts linked rows in the fact, or holds them back.
func (f fact) store(s sql.Step, rows sql.Relation, old replacing) {
	homes := f.homes()
	for i, home := range homes {
		share := rows
		if f.model.Rejects() {
			share = sql.Relationf("(SELECT * FROM {1} WHERE {2})", rows, sql.Choose(i == 0, sql.Not(f.isHeldBack()), f.isHeldBack()))
		}
		all := sql.Queryf("SELECT {1}\nFROM {2} AS f", f.allColumns, share)
		// The usual load replaces nothing.
		replaces := s.If(old.any).MainIf(s.IsMain() && s.Requires(old.any))
		if s.Can().Transactions {
			replaces.Remove(home, old.grains, old.matching)
			s.Insert(home, all)
			continue
		}
		// Without a transaction, a reader would miss a row between its delete and its insert.
		if !s.Requires(old.any) {
			s.Unless(old.any).Append(home, task.InBatch(), all)
		}
		if replaces.Upsert(home, share, old.matching); f.model.Rejects() {
			replaces.Remove(homes[1-i], share, old.matching)
		}
	}
}

func (f fact) writeDeletes(s sql.Step, winners sql.Relation, withinBatch sql.Matching) {
	deletes := sql.Relationf("(SELECT *, {1} AS _updated_at FROM {2} AS w WHERE _deleted)", sql.Now, winners)
	s.Note("A tombstone stops an older insert from reviving its row").Upsert(ddl.Tombstones(f.model), deletes, sql.On(f.grain))
	s.Remove(ddl.Tombstones(f.model), sql.Relationf("(SELECT * FROM {1} AS w WHERE NOT _deleted)", winners), sql.On(f.grain))
	// With transactions, store removes the stored row of every winner, and so of these too.
	if !s.Can().Transactions {
		for _, home := range f.homes() {
			s.Remove(home, deletes, withinBatch)
		}
	}
}

// lateEntries selects the queue's entries for some stored rows f.
func (f fact) lateEntries(isJustWritten sql.Cond) sql.Query {
	return sql.UnionAll(sql.Each(f.links, func(l lookup.Link) sql.Query {
		return sql.Queryf("SELECT {1}, {2}, _delivery, {3}\nFROM {4} AS f\nWHERE {5} AND {6}", l.NameText(), f.queued, sql.Now, f.stored, isJustWritten, l.Late())
	})...)
}

// keepWaitingTimes stops a row that is sent again from starting its wait again. `waited` has its entries from before.
func (f fact) keepWaitingTimes(s sql.Step, waited sql.Relation) {
	isSameWait := lookup.Any(f.links, func(l lookup.Link) sql.Cond {
		return sql.Condf("s._lookup = {1} AND {t=s.2}", l.NameText(), f.Columns(l.Key))
	})
	s.Note("A row that still waits for the same member keeps its place in time").Write(sql.Change(`
		MERGE INTO {pending} AS t
		USING (
		  SELECT t._lookup, {t.queued}, t._delivery, s._queued_at
		  FROM {pending} AS t
		  JOIN {waited} AS s ON t._lookup = s._lookup AND {t=s.grain}
		  WHERE {is_same_wait}
		) AS s ON t._lookup = s._lookup AND {t=s.grain}
		WHEN MATCHED THEN UPDATE SET _queued_at = s._queued_at`,
		sql.Args{"pending": f.pending, "queued": f.queued, "waited": waited, "grain": f.grain, "is_same_wait": isSameWait}))
}
