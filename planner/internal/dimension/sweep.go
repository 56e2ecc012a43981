package dimension

import (
	"fmt"
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/planner/internal/lookup"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/internal/task"
	"starloom/planner/plan"
	"starloom/spec"
)

// Sweep adds the step that removes the placeholders at which no row points. It must
// not run at the same time as any step that makes them, or that links rows to them.
func Sweep(t task.Task, model *spec.Dimension) *plan.Step {
	d := newDimension(t, model)
	s := d.Begin("sweep", "Remove the placeholders that no row needs any more")
	state := d.probeSweep(s)
	s = s.If(state.isDue)
	placeholders := d.probePlaceholders(s)
	scanning := s.If(placeholders.count)
	unneeded := scanning.Main().Note("The placeholders at which no row points, be it in a fact or held back").
		Table("unneeded", d.findUnneeded(placeholders, state))
	count := sql.NewParam("unneeded")
	scanning.Probe(sql.Queryf("SELECT count(*) AS {1} FROM {2}", count, unneeded))
	removing := scanning.If(count)
	counters := ProbeCounters(removing, model)

	removing.Note("A removed key is never used again").SetMark(lastKeyMark(model), counters.LastKey.Value(), "NULL")
	removing.Main().Remove(ddl.Dimension(model), unneeded, sql.On(sql.List{d.sk}))
	s.ClearMark(lookup.SweepRequests(model))
	s.If(state.hasOtherLookups).SetMark(d.Mark(ddl.MarkSwept), "NULL", d.inferringLookups())
	return s.Planned
}

// sweepState is what a run finds out before it looks at any fact.
type sweepState struct {
	isDue sql.Param
	// hasOtherLookups is set if the lookups that infer are not those of the last sweep.
	hasOtherLookups sql.Param
	// mayPoint has a parameter for each lookup that does not infer. It is set while that lookup's
	// rows are linked by other rules than today's, and so may still point at placeholders.
	mayPoint map[*spec.Lookup]sql.Param
}

func (d dimension) probeSweep(s sql.Step) sweepState {
	state := sweepState{sql.NewParam("sweeps"), sql.NewParam("other_lookups"), map[*spec.Lookup]sql.Param{}}
	hasOtherLookups := sql.Condf("{1} IS DISTINCT FROM {2}", d.Detail(d.Mark(ddl.MarkSwept)), d.inferringLookups())
	columns := sql.List{d.Reached(lookup.SweepRequests(d.model)).As("requested"), hasOtherLookups.Value().Gives(state.hasOtherLookups)}
	for i, l := range d.model.Lookups {
		if !lookup.Infers(l) {
			state.mayPoint[l] = sql.NewParam(fmt.Sprint("may_point_", i+1))
			columns = append(columns, lookup.New(d.Gen, l).HasNewRules().Value().Gives(state.mayPoint[l]))
		}
	}
	isWanted := sql.Choose(d.Afresh, "TRUE", sql.Or("requested IS NOT NULL", sql.Cond(state.hasOtherLookups.Column())))
	s.Probe(sql.Select(`
		SELECT *, {is_due} AS {sweeps}
		FROM (
		  SELECT
		    {columns}
		  FROM {marks}
		) AS marks`,
		sql.Args{"is_due": sql.And(isWanted, sql.Not(d.hasUnfinishedWrite())), "sweeps": state.isDue, "columns": columns, "marks": d.Marks()}))
	return state
}

// inferringLookups names them, as the mark of the last sweep does.
func (d dimension) inferringLookups() sql.Expr {
	names := sql.Each(sql.Filter(d.model.Lookups, lookup.Infers), func(l *spec.Lookup) string { return l.Holder().Name + "." + l.Name })
	slices.Sort(names)
	return d.Text(strings.Join(names, " "))
}

// hasUnfinishedWrite holds if the next run will finish a write whose rows may point at placeholders. It is absent where there are transactions.
func (d dimension) hasUnfinishedWrite() sql.Cond {
	var steps sql.List
	for _, l := range sql.Filter(d.model.Lookups, lookup.Infers) {
		steps = append(steps, d.Text(l.Holder().Name+".load"), d.Text(l.Holder().Name+".repair."+l.Name))
	}
	return sql.Exists(sql.Queryf("SELECT 1 FROM {1} WHERE step IN ({2})", d.Stored(ddl.Intents), steps)).If(!d.Can().Transactions)
}

// placeholders are a dimension's. Their keys lie between low and high, which lets the engine skip the older part of a fact.
type placeholders struct {
	keys             sql.Query
	count, low, high sql.Param
}

func (d dimension) probePlaceholders(s sql.Step) placeholders {
	p := placeholders{
		keys:  sql.Queryf("SELECT {1} FROM {2} WHERE {3}", d.sk, d.table, sql.And(d.isMember, spec.IsInferred)),
		count: sql.NewParam("placeholders"), low: sql.NewParam("low_placeholder"), high: sql.NewParam("high_placeholder"),
	}
	s.Probe(sql.Queryf("SELECT count(*) AS {1}, min({2}) AS {3}, max({2}) AS {4} FROM ({5}) AS p", p.count, d.sk, p.low, p.high, p.keys))
	return p
}

func (d dimension) findUnneeded(p placeholders, state sweepState) sql.Query {
	var needed []sql.Query
	for _, l := range d.model.Lookups {
		isWithin := sql.Condf("{1} BETWEEN {2} AND {3}", d.Name(l.Name), p.low, p.high)
		if !lookup.Infers(l) {
			isWithin = sql.And(state.mayPoint[l].IsTrue(), isWithin)
		}
		from := func(home ddl.Table) sql.Query {
			return sql.Queryf("SELECT {1} FROM {2} WHERE {3}", d.Name(l.Name).As(d.sk), d.Stored(home), isWithin)
		}
		needed = append(needed, from(ddl.Fact(l.Fact)), from(ddl.Held(l.Fact)).If(l.Fact.Rejects()))
	}
	return sql.Select(`
		SELECT {sk} FROM ({keys}) AS p
		WHERE NOT EXISTS (
		  SELECT 1 FROM (
		    {needed}
		  ) AS f WHERE {f=p.sk}
		)`, sql.Args{"sk": d.sk, "keys": p.keys, "needed": sql.UnionAll(needed...)})
}

// checkPlaceholders excuses them while a sweep is due.
func (d dimension) checkPlaceholders() {
	s := d.Begin("placeholders", "Some row needs each placeholder")
	// A check is afresh without sweeping anything.
	d.Afresh = false
	state := d.probeSweep(s)
	s = s.Unless(state.isDue)
	p := d.probePlaceholders(s)
	s.If(p.count).Prove(d.model.Key, "no row needs the placeholder",
		sql.Queryf("SELECT {1} FROM {2} WHERE {3} IN (\n  {4}\n)", d.key, d.table, d.sk, d.findUnneeded(p, state)))
}
