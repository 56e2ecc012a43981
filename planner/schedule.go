package planner

import (
	"cmp"
	"slices"

	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/internal/task"
	"starloom/planner/plan"
	"starloom/spec"
)

// schedule holds the steps of each table that is planned, and adds the edges between tables.
//
// Nearly all of those only follow, and do not need: a fact waits for a dimension's
// load to end, but goes on if that load fails.
type schedule map[*spec.Table]task.Steps

func (steps schedule) connect(p *spec.Project) {
	waves := countWaves(p)
	for _, table := range p.Order {
		for _, upstream := range table.Reads() {
			sql.Follow(cmp.Or(steps[table].StartJoins, steps[table].Read), steps[upstream].Load, steps[upstream].Watch)
		}
	}
	for _, d := range p.Dimensions {
		for _, l := range d.Outriggers {
			steps.awaitDimension(steps[&d.Table].Repair[l], l.Dimension)
		}
		for _, reader := range d.Dependants {
			steps.awaitDimension(steps[reader].Read, d)
			for _, l := range sql.Filter(d.Lookups, func(l *spec.Lookup) bool { return waves[l.Holder()] < waves[reader] }) {
				sql.Follow(steps[reader].Read, steps[l.Holder()].Infer[l])
			}
		}
	}
	for _, f := range p.Facts {
		own := steps[&f.Table]
		for _, l := range f.Lookups {
			// A fact yields to a dimension's backlog, of which that dimension's read finds out.
			sql.Follow(own.Read, steps[&l.Dimension.Table].Read)
			steps.awaitDimension(own.Guard, l.Dimension)
			sql.Need(own.Infer[l], steps[&l.Dimension.Table].Adopt)
			steps.takeTurn(own.Infer[l], l, waves)
			steps.awaitMembers(own.Repair[l], l, waves)
		}
	}
}

// countWaves gives, for each table, how many loads stand between it and the outside world.
func countWaves(p *spec.Project) map[*spec.Table]int {
	lookups, waves := map[*spec.Table][]*spec.Lookup{}, map[*spec.Table]int{}
	for _, d := range p.Dimensions {
		for _, l := range d.Readers() {
			lookups[l.Holder()] = append(lookups[l.Holder()], l)
		}
	}
	for _, table := range p.Order {
		for _, l := range lookups[table] {
			waves[table] = max(waves[table], waves[&l.Dimension.Table])
		}
		for _, upstream := range table.Reads() {
			waves[table] = max(waves[table], waves[upstream]+1)
		}
	}
	return waves
}

// awaitDimension puts a step after a dimension's own writes.
func (steps schedule) awaitDimension(step *plan.Step, d *spec.Dimension) {
	for _, l := range d.Outriggers {
		sql.Follow(step, steps[&d.Table].Repair[l])
	}
	sql.Follow(step, steps[&d.Table].Load)
}

// awaitMembers puts a step after whatever adds members to a lookup's dimension. It leaves out the
// placeholders of facts in a later wave, since those may be computed from this one.
func (steps schedule) awaitMembers(step *plan.Step, l *spec.Lookup, waves map[*spec.Table]int) {
	steps.awaitDimension(step, l.Dimension)
	for _, other := range l.Dimension.Lookups {
		if other.Fact != l.Fact && waves[other.Holder()] <= waves[l.Holder()] {
			sql.Follow(step, steps[other.Holder()].Infer[other])
		}
	}
}

// takeTurn lets one step at a time make placeholders in a dimension, and none while a guard of the same wave reads it.
func (steps schedule) takeTurn(step *plan.Step, l *spec.Lookup, waves map[*spec.Table]int) {
	steps.awaitDimension(step, l.Dimension)
	place := slices.Index(l.Dimension.Lookups, l)
	for i, other := range l.Dimension.Lookups {
		switch theirs := steps[other.Holder()]; {
		case waves[other.Holder()] < waves[l.Holder()]:
			sql.Follow(step, theirs.Watch)
		case waves[other.Holder()] > waves[l.Holder()]:
		case i < place:
			sql.Follow(step, theirs.Guard, theirs.Infer[other])
		default:
			sql.Follow(step, theirs.Guard)
		}
	}
}

// awaitLookups puts a step after all the work of some lookups' tables.
func (steps schedule) awaitLookups(step *plan.Step, lookups []*spec.Lookup) {
	for _, l := range lookups {
		holder := steps[l.Holder()]
		sql.Follow(step, holder.Repair[l], holder.Load, holder.Watch)
	}
}

// awaitTidy has the sources that read a dimension wait until its merged versions are removed,
// unless that waits for them in turn.
func (steps schedule) awaitTidy(d *spec.Dimension, tidy *plan.Step) {
	for _, reader := range d.Dependants {
		if read := steps[reader].Read; read != nil && !waitsFor(tidy, read) {
			sql.Follow(read, tidy)
		}
	}
}

// finish lists each step after those that it waits for. It leaves out the steps that turned out
// to have nothing to do: whatever followed one follows what that one waited for.
func (d draft) finish() plan.Plan {
	var ordered []*plan.Step
	seen := map[*plan.Step]bool{}
	var visit func(step *plan.Step)
	visit = func(step *plan.Step) {
		if seen[step] {
			return
		}
		seen[step] = true
		for _, earlier := range slices.Concat(step.Needs, step.After) {
			if visit(earlier); isEmpty(earlier) {
				sql.Follow(step, slices.Concat(earlier.Needs, earlier.After)...)
			}
		}
		if step.After = slices.DeleteFunc(step.After, isEmpty); !isEmpty(step) {
			ordered = append(ordered, step)
		}
	}
	for _, step := range d.plan.Steps {
		visit(step)
	}
	return plan.Plan{Setup: d.plan.Setup, Steps: ordered}
}

func isEmpty(step *plan.Step) bool { return len(step.Statements) == 0 }
