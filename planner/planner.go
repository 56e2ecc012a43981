// Package planner compiles a model into a plan. Making one reads no file and opens no connection.
//
// This package decides which tables a run works on, and how their steps wait for one another.
// What each step does is planned in the packages under internal: fact and dimension, which
// build on source, lookup and derived, which all write SQL through sqlgen.
package planner

import (
	"slices"

	"starloom/ddl"
	"starloom/internal/dialect"
	"starloom/planner/internal/derived"
	"starloom/planner/internal/dimension"
	"starloom/planner/internal/fact"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/internal/task"
	"starloom/planner/plan"
	"starloom/spec"
)

// Options choose what a plan does.
type Options struct {
	// Selected holds the tables to work on; nil means all.
	Selected map[*spec.Table]bool
	// RepairOnly reads no source.
	RepairOnly bool
	// Revive queues given-up rows again before repairing.
	Revive bool
	// Redo goes with RepairOnly, and names the tables whose deliveries are taken out or read again.
	Redo map[*spec.Table]*plan.Redo
	// Afresh trusts nothing that is stored: it reads computed sources whole, and rebuilds every member.
	Afresh bool
	// Full has Check evaluate each table's definition too. Redo then names the deliveries that can be read again.
	Full bool
	// Rebuild names the dimensions whose every member is first rebuilt from the log.
	Rebuild map[string]bool
	// Edited has the tables that hold rows of older logic.
	Edited map[*spec.Table]Edited
	// Erased lists the erasures that are in force.
	Erased []*spec.Erasure
	// Redacted leaves values from the environment out of the SQL, which is then only fit to show.
	Redacted bool
}

func (o Options) selects(table *spec.Table) bool {
	return (o.Selected == nil || o.Selected[table]) && !o.Edited[table].IsLeftOut
}

// repairs reports whether the plan brings a lookup up to date.
func (o Options) repairs(l *spec.Lookup) bool {
	if holder := o.Edited[l.Holder()]; holder.IsLeftOut || holder.Restart != nil {
		return false
	}
	return o.selects(l.Holder()) || o.RepairOnly && o.selects(&l.Dimension.Table)
}

// draft is a plan while its tables' steps are added.
type draft struct {
	sql.Gen
	project *spec.Project
	options Options
	plan    *plan.Plan
	tasks   map[*spec.Table]task.Task
}

func newDraft(p *spec.Project, at ddl.Location, options Options) draft {
	return draft{
		Location: at, Redacted: options.Redacted, project: p, options: options, plan: &plan.Plan{}, tasks: map[*spec.Table]task.Task{},
	}
}

// task gives what the run asks of a table, and the one script that takes its steps.
func (d draft) task(table *spec.Table) task.Task {
	t, isBegun := d.tasks[table]
	if !isBegun {
		o := d.options
		// Repairs, unloads and erasures change tables too, and what is computed from those must keep up.
		keepsUp := derived.Follows(table) && (o.Redo != nil || table.Source.IsDerived())
		takesBatch := !o.RepairOnly || o.Redo[table] != nil || keepsUp || o.Edited[table].Restart != nil
		t = task.Task{
			Script: sql.NewScript(d.Gen, d.plan, table), Project: d.project, Table: table, Erased: o.Erased, Edited: o.Edited[table],
			Redo: o.Redo[table], IsTrial: o.Full, Afresh: o.Afresh, IsRepairRun: o.RepairOnly, OnlyRepairs: !takesBatch || o.Edited[table].Stop != "",
		}
		d.tasks[table] = t
	}
	return t
}

// Load plans loads and repairs.
func Load(p *spec.Project, at ddl.Location, options Options) plan.Plan {
	d := newDraft(p, at, options)
	d.addStops()
	d.addLoads()
	d.plan.Setup = dialect.DuckDB{}.Setup()
	return d.finish()
}

func (d draft) addLoads() {
	o, steps := d.options, schedule{}
	var involved []*spec.Dimension
	for _, model := range d.project.Dimensions {
		isLoaded := o.selects(&model.Table) || slices.ContainsFunc(model.Outriggers, o.repairs)
		if !isLoaded && !slices.ContainsFunc(model.Readers(), o.repairs) {
			continue
		}
		// Nothing says when another tool changes its dimension, so that is compared whenever it is used.
		if involved = append(involved, model); isLoaded || model.External != nil {
			steps[&model.Table] = dimension.Plan(d.task(&model.Table), model, o.Rebuild[model.Name] || o.Afresh && !o.RepairOnly)
		}
	}
	for _, model := range d.project.Facts {
		if o.selects(&model.Table) || slices.ContainsFunc(model.Lookups, o.repairs) {
			t := d.task(&model.Table)
			steps[t.Table] = fact.Plan(t, model, fact.Repairs{Of: o.repairs, Revive: o.Revive, GiveUp: o.Redo == nil})
			t.DropWork()
		}
	}
	steps.connect(d.project)
	for _, model := range d.project.Facts {
		if _, isPlanned := steps[&model.Table]; isPlanned && model.IsFollowed() {
			tidy := derived.Tidy(d.task(&model.Table), model)
			for _, follower := range model.Dependants {
				sql.Follow(tidy, steps[follower].Load)
			}
		}
	}
	for _, model := range involved {
		t := d.task(&model.Table)
		if model.HasInferred() {
			steps.placeSweep(dimension.Sweep(t, model), model)
		}
		tidy, lookups := dimension.Tidy(t, model)
		steps.awaitLookups(tidy, lookups)
		steps.awaitTidy(model, tidy)
		t.DropWork()
	}
	if !o.RepairOnly {
		watchers := d.task(&spec.Table{})
		d.addFreshness(watchers)
		d.addAssertions(watchers)
	}
}

// Check plans proofs of the model's rules on the stored tables. Each step is one rule, and none writes.
func Check(p *spec.Project, at ddl.Location, options Options) plan.Plan {
	d := newDraft(p, at, options)
	for _, model := range p.Dimensions {
		if options.selects(&model.Table) && model.External == nil {
			dimension.Check(d.task(&model.Table), model)
		}
	}
	for _, model := range p.Facts {
		if options.selects(&model.Table) {
			fact.Check(d.task(&model.Table), model)
		}
	}
	if options.Full {
		d.addComparisons()
	}
	d.addAssertions(d.task(&spec.Table{}))
	return d.finish()
}

// addComparisons plans each table's load as a trial, in which every standing delivery is read again.
func (d draft) addComparisons() {
	d.plan.Setup = dialect.DuckDB{}.Setup()
	trial := func(table *spec.Table) task.Task {
		t := d.task(table)
		t.OnlyRepairs = table.Source.IsFiles() && t.Redo == nil
		return t
	}
	for _, model := range d.project.Dimensions {
		if d.options.selects(&model.Table) && model.External == nil {
			dimension.Compare(trial(&model.Table), model)
			d.task(&model.Table).DropWork()
		}
	}
	for _, model := range d.project.Facts {
		if d.options.selects(&model.Table) && trial(&model.Table).Reads() {
			fact.Compare(trial(&model.Table), model)
			d.task(&model.Table).DropWork()
		}
	}
}
