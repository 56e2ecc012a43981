package fact

import (
	"slices"

	"starloom/ddl"
	"starloom/planner/internal/lookup"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/internal/task"
	"starloom/planner/plan"
	"starloom/spec"
)

// Check adds a step for each rule that a fact's stored rows must meet.
func Check(t task.Task, model *spec.Fact) {
	f := newFact(t, model)
	f.Begin("grain", "Each grain has one row").
		Prove(model.Key, "the grain has several rows", f.Repeats(f.grain, f.stored))
	if !model.IsPartial() {
		f.checkValues()
	}
	if c := model.Source.Computed; c != nil && c.Weight != nil {
		per := sql.Filter(model.Columns, func(column *spec.Column) bool { return slices.Contains(c.Weight.Per, column.From) })
		f.Begin("weights", "The weights of each group sum to 1").Prove(per, "its weights do not sum to 1", sql.Queryf(
			"SELECT {1} FROM {2} AS f GROUP BY {1} HAVING abs(coalesce(sum({3}), 0) - 1) > 1e-6", f.Columns(per), f.stored, f.Name(c.Weight.Column.Name)))
	}
	for _, l := range f.links {
		f.checkForeignKey(l)
		f.checkLinks(l)
		f.checkQueue(l)
	}
}

// checkValues only warns, as a rule guards just the rows that were loaded after it was written.
func (f fact) checkValues() {
	s := f.Begin("values", "Stored rows meet today's `check` and `required`")
	count := func(c *spec.Column, rule sql.Cond, fault string) {
		s.Warn(sql.Queryf("SELECT NULL, NULL, {1} || count(*), 1 FROM {2} WHERE NOT {3} HAVING count(*) > 0",
			s.Text("stored rows in which "+c.Name+" "+fault+": "), f.table, rule))
	}
	for _, c := range f.model.NonKey() {
		if c.Required {
			count(c, s.Name(c.Name).IsSet(), "is required, but empty")
		}
		for _, check := range sql.Filter(c.Checks, f.model.Stores) {
			count(c, sql.Cond(s.UsersExpr(check)), "breaks the check "+check.Shown)
		}
	}
}

func (f fact) checkForeignKey(l lookup.Link) {
	d := l.Dimension
	members, sk := f.Stored(ddl.Dimension(d)), f.Name(d.SurrogateKey)
	if source := d.External; source != nil {
		members, sk = f.Outside(source.Table), f.Name(source.Column(d.SurrogateKey).Header)
	}
	f.Begin("foreign_key."+l.Name, "Every "+l.Name+" is a row of "+d.Name).Prove([]*spec.Column{{Name: l.Name}}, d.Name+" has no such row",
		sql.Queryf("SELECT DISTINCT {1} FROM {2} AS f WHERE NOT EXISTS (SELECT 1 FROM {3} AS d WHERE {d.4} = {f.1})", l.ForeignKey(), f.table, members, sk))
}

// checkLinks excuses the rows that a repair has yet to reach, and says that one is due.
func (f fact) checkLinks(l lookup.Link) {
	s := l.BeginCheck(f.Script)
	progress := l.ProbeProgress(s)
	progress.WarnIfBehind(s)
	lookup.ByFasterMethod(s.Unless(progress.RelinkAll), []lookup.Link{l}, "", func(s sql.Step, method lookup.Method) {
		s.Prove(f.model.Key, "the row's link or copies are not those of its member", sql.Select(`
			SELECT {f.grain}
			FROM (
			  SELECT f.* FROM {stored} AS f
			  {join}
			  WHERE {disagrees}
			) AS f
			LEFT JOIN (
			  {unpassed}
			) AS m ON {concerns}
			WHERE m._was IS NULL AND NOT ({behind} AND {is_unknown})
			  AND NOT {is_given_up}`,
			sql.Args{
				"grain": f.grain, "stored": lookup.Ruled(f.stored, l), "join": l.Join(method, ""), "disagrees": l.Disagrees(),
				"behind": progress.Behind, "is_unknown": l.Unknown("f"), "is_given_up": f.isGivenUp(l),
				"unpassed": progress.Unpassed(), "concerns": l.Concerns(),
			}))
	})
}

func (f fact) checkQueue(l lookup.Link) {
	s := f.Begin("queue."+l.Name, "A row is queued exactly if its member is missing")
	flagDiffers := sql.Cond("FALSE")
	if l.LateFlag != "" {
		flagDiffers = sql.Condf("{1} <> (_given_up_at IS NULL)", s.Name(l.LateFlag))
	}
	s.Unless(l.ProbeProgress(s).RelinkAll).Prove(f.model.Key, "the row and its entry in the queue disagree", sql.Select(`
		SELECT {grain}
		FROM (SELECT *, TRUE AS _known FROM {stored} AS f WHERE {is_late}) AS f
		FULL JOIN (
		  SELECT {grain}, _queued_at, NULL AS _given_up_at FROM {pending} WHERE _lookup = {lookup}
		  UNION ALL
		  SELECT {grain}, _queued_at, _given_up_at FROM {given_up} WHERE _lookup = {lookup}
		) AS q USING ({grain})
		WHERE _known IS NULL OR _queued_at IS NULL OR {flag_differs}`,
		sql.Args{
			"grain": f.grain, "stored": f.stored, "is_late": l.Late(), "lookup": l.NameText(),
			"pending": f.pending, "given_up": f.givenUp, "flag_differs": flagDiffers,
		}))
}

// Compare adds the step that reads a fact's source again, and names the grains that would change. The task must be a trial.
func Compare(t task.Task, model *spec.Fact) *plan.Step {
	step, _ := newFact(t, model).read()
	step.ID, step.Reason = model.Name+".source", "The rows are those that source "+model.Source.Name+" gives"
	return step
}
