package planner

import (
	"slices"

	"starloom/planner/internal/lookup"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/plan"
	"starloom/spec"
)

// placeSweep puts the removal of a dimension's placeholders after the loads that may need them. Whatever is computed
// from the dimension comes after it, and the other lookups' repairs before it, as far as that makes no circle.
func (steps schedule) placeSweep(sweep *plan.Step, d *spec.Dimension) {
	for _, l := range sql.Filter(d.Lookups, lookup.Infers) {
		holder := steps[l.Holder()]
		sql.Follow(sweep, holder.Infer[l], holder.Repair[l], holder.Load)
	}
	for _, reader := range d.Dependants {
		if read := steps[reader].Read; read != nil && !waitsFor(sweep, read) {
			sql.Follow(read, sweep)
		}
	}
	for _, l := range d.Lookups {
		if repair := steps[l.Holder()].Repair[l]; repair != nil && !waitsFor(repair, sweep) {
			sql.Follow(sweep, repair)
		}
	}
}

// waitsFor reports whether a step comes after another, at any remove.
func waitsFor(step, other *plan.Step) bool {
	seen := map[*plan.Step]bool{step: true}
	for queue := []*plan.Step{step}; len(queue) > 0; queue = queue[1:] {
		for _, earlier := range slices.Concat(queue[0].Needs, queue[0].After) {
			if !seen[earlier] {
				seen[earlier], queue = true, append(queue, earlier)
			}
		}
	}
	return seen[other]
}
