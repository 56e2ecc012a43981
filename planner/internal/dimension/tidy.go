package dimension

import (
	"starloom/ddl"
	"starloom/planner/internal/lookup"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/internal/task"
	"starloom/planner/plan"
	"starloom/spec"
)

// Tidy adds the step that removes the retired rows and change records that every lookup has passed.
// It also gives the lookups whose work that step should wait for.
func Tidy(t task.Task, model *spec.Dimension) (*plan.Step, []*spec.Lookup) {
	d := newDimension(t, model)
	s := d.Begin("tidy", "Remove merged versions and change records that every lookup has passed")
	passed, lookups := d.passedByEach()
	stale, staleUntil, removable, lastKey := sql.NewParam("stale"), sql.NewParam("stale_until"), sql.NewParam("removable"), sql.NewParam("last_key")
	changes := d.Stored(ddl.Changes(model))
	s.Probe(sql.Select(`
		SELECT
		  count(*) AS {stale},
		  max(_change) AS {stale_until},
		  count(CASE WHEN _retired THEN 1 END) AS {removable},
		  greatest(coalesce(max(_was), 0), coalesce(max(removed), 0)) AS {last_key}
		FROM {changes}
		JOIN (
		  SELECT {removed} AS removed, least(
		    {passed}
		  ) AS passed
		  FROM {marks}
		) AS reached ON _change <= passed`,
		sql.Args{
			"stale": stale, "stale_until": staleUntil, "removable": removable, "last_key": lastKey,
			"changes": changes, "removed": s.Reached(lastKeyMark(model)), "passed": passed, "marks": s.Marks(),
		}))
	isStale := sql.Condf("_change <= {1}", staleUntil)
	s.If(removable).Note("A removed key is never used again").SetMark(lastKeyMark(model), lastKey.Value(), "NULL")
	s.If(removable).Remove(ddl.Dimension(model),
		sql.Relationf("(SELECT _was AS {1}, _retired FROM {2} WHERE _retired AND {3})", d.sk, changes, isStale), sql.On(sql.List{"_retired", d.sk}))
	s.If(stale).Delete(ddl.Changes(model), isStale)
	return s.Planned, lookups
}

// passedByEach gives, for each lookup that may hold the dimension's keys, the last change that it has acted on.
func (d dimension) passedByEach() (passed sql.List, lookups []*spec.Lookup) {
	reached := func(mark sql.Mark) sql.Expr { return sql.Exprf("coalesce({1}, 0)", d.Reached(mark)) }
	latest := reached(lookup.ChangeMark(d.model))
	passed = sql.List{latest}
	for _, l := range d.model.Readers() {
		passed, lookups = append(passed, reached(lookup.Mark(l))), append(lookups, l)
		for _, copier := range copiersOf(l, l.Name) {
			// Until this lookup has caught up too, its table may hold the old keys.
			passed = append(passed, sql.Exprf("CASE WHEN {1}\n  < {2} THEN 0 ELSE {3} END",
				reached(lookup.Mark(copier)), d.Reached(lookup.ChangeMark(copier.Dimension)), latest))
			lookups = append(lookups, copier)
		}
	}
	// Some engines want two arguments for least.
	return passed.With(latest.If(len(passed) == 1)), lookups
}

// copiersOf lists the lookups that copy, at any remove, a column that a dimension's lookup fills.
func copiersOf(l *spec.Lookup, column string) (copiers []*spec.Lookup) {
	if l.Owner == nil {
		return nil
	}
	for _, reader := range l.Owner.Readers() {
		for _, c := range reader.Copies {
			if c.Attribute.Name == column {
				copiers = append(append(copiers, reader), copiersOf(reader, c.Name)...)
			}
		}
	}
	return copiers
}
