package planner

import (
	"fmt"
	"slices"

	"starloom/ddl"
	"starloom/planner/internal/dimension"
	"starloom/planner/internal/erased"
	"starloom/planner/internal/fact"
	"starloom/planner/internal/source"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/plan"
	"starloom/spec"
)

// Erase plans the blanking of what is stored about erased members. Every statement can be repeated. The
// next run of each table carries the blanks into its copies, its mirror and what is computed from it.
func Erase(p *spec.Project, at ddl.Location, options Options) plan.Plan {
	d := newDraft(p, at, options)
	var last *plan.Step
	// Each step reads what those before it wrote.
	begin := func(table *spec.Table, name, reason string) sql.Step {
		s := d.task(table).Begin(name, reason)
		sql.Need(s.Planned, last)
		last, s.Planned.Personal = s.Planned, true
		return s
	}
	for i, e := range options.Erased {
		if len(e.Routes) > 0 {
			d.followRoutes(begin(&e.Dimension.Table, fmt.Sprint("reach.", i+1), "Find the rows that only erased members point at"), e)
		}
	}
	for _, table := range p.Order {
		if slices.ContainsFunc(stagesOf(table), d.erases) {
			d.blank(begin(table, "erase", "Blank the personal values of erased members"), table)
		}
	}
	load := newDraft(p, at, Options{})
	if !d.Can().Transactions {
		// A load that was cut short may have left personal values in its work tables.
		load.addLoads()
	}
	for _, table := range p.Order {
		d.task(table).DropWorkOf(load.task(table).Script)
	}
	return d.finish()
}

// stagesOf gives the table itself or, for a dimension with joins, its two stages.
func stagesOf(table *spec.Table) []*spec.Table {
	if table.AsRead() != table {
		return []*spec.Table{table.Joining.Own, table.Joining.Joined}
	}
	return []*spec.Table{table}
}

func (d draft) erases(stage *spec.Table) bool {
	subjects, badRows := erased.Of(d.options.Erased, stage)
	return len(subjects)+len(badRows) > 0
}

func (d draft) followRoutes(s sql.Step, e *spec.Erasure) {
	for i, r := range e.Routes {
		changes := s.Note(r.Name).Table(fmt.Sprint("reached_", i+1), erased.RouteChanges(d.Gen, d.project, r))
		s.Upsert(ddl.ErasedRows, changes, sql.On(s.Names([]string{"table_name", "route", "row_key"})))
	}
}

func (d draft) blank(s sql.Step, table *spec.Table) {
	var all []spec.Subject
	for _, stage := range stagesOf(table) {
		subjects, _ := erased.Of(d.options.Erased, stage)
		for _, subject := range subjects {
			erased.ClearAlerts(s, d.project, subject)
		}
		source.EraseBadRows(s, stage, d.options.Erased)
		all = append(all, subjects...)
	}
	if len(all) == 0 {
		return
	}
	if model := d.project.FactOf(table); model != nil {
		fact.Erase(s, d.task(table), model, all)
		return
	}
	dimension.Erase(s, d.task(table), d.project.DimensionOf(table), all)
}
