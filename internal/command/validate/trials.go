package validate

import (
	"slices"
	"strings"

	"starloom/internal/dialect"
	"starloom/spec"
)

// trial is one expression, with what it can read and must give.
type trial struct {
	setting string
	expr    *spec.Expr
	columns columnTypes
	gives   spec.Type
}

type columnType struct {
	name string
	spec.Type
}

type columnTypes []columnType

// set adds a column, in place of any of that name.
func (all *columnTypes) set(name string, t spec.Type) {
	*all = append(slices.DeleteFunc(*all, func(c columnType) bool { return strings.EqualFold(c.name, name) }), columnType{name, t})
}

func (all columnTypes) names() (names []string) {
	for _, c := range all {
		names = append(names, c.name)
	}
	return names
}

func typesOf(table *spec.Table) (types columnTypes) {
	for _, c := range table.Columns {
		types = append(types, columnType{c.Name, c.Type})
	}
	return types
}

// expressionTrials has a trial for each variant of each expression that the embedded engine can judge.
func expressionTrials(p *spec.Project) (trials []trial) {
	var all []trial
	for _, table := range p.Order {
		all = append(all, trialsOf(table)...)
	}
	for _, d := range p.Dimensions {
		for _, l := range d.Readers() {
			for _, rule := range l.Rules {
				all = append(all, trial{"reserved", rule.When, typesOf(l.Holder()), spec.Type{Kind: spec.Boolean}})
			}
		}
	}
	for _, source := range p.Sources {
		if p.Target.IsEmbedded() {
			all = append(all, formatTrials(source)...)
		}
	}
	for _, t := range all {
		for _, t.expr = range t.expr.Variants() {
			if t.expr.IsForEmbedded || t.expr.Syntax.IsParsed {
				trials = append(trials, t)
			}
		}
	}
	return trials
}

// trialsOf follows the planner: where a name is both the source's and the
// table's, `sql` reads the source's column, and a condition reads the table's.
func trialsOf(table *spec.Table) []trial {
	if table.Source == nil {
		return nil
	}
	var inputs columnTypes
	for _, c := range table.Readable() {
		inputs = append(inputs, columnType{c.Name, c.Type})
	}
	outputs := slices.Clone(inputs)
	for _, c := range table.Columns {
		if outputs.set(c.Name, c.Type); !table.Shadows(c) {
			inputs.set(c.Name, c.Type)
		}
	}
	stored := typesOf(table)
	boolean := spec.Type{Kind: spec.Boolean}
	trials := []trial{{"deleted_when", table.DeletedWhen, outputs, boolean}}
	for _, c := range table.Columns {
		trials = append(trials, trial{"sql", c.SQL, inputs, c.Type}, trial{"backfill", c.Backfill, stored, c.Type})
		for _, check := range c.Checks {
			trials = append(trials, trial{"check", check, outputs, boolean})
		}
	}
	if c := table.Source.Computed; c != nil && c.Milestones != nil {
		for _, reached := range c.Milestones.Reached {
			trials = append(trials, trial{"milestones", reached, typesOf(&c.Milestones.Events.Table), boolean})
		}
	} else if c != nil && c.Weight != nil {
		// A deleted row gets no weight, so deleted_when is evaluated on the kept rows, before the table's columns exist.
		trials[0].columns = typesOf(&c.Weight.Members.Table)
	}
	return slices.DeleteFunc(trials, func(t trial) bool { return t.expr == nil })
}

func formatTrials(source *spec.Source) []trial {
	var trials []trial
	for _, c := range source.Columns {
		if c.Type.IsTime() && strings.Contains(c.Format, "%") {
			parse := spec.Snippet{Text: "try_strptime('', " + dialect.DuckDB{}.Text(c.Format) + ")"}
			trials = append(trials, trial{setting: "format", expr: &spec.Expr{Snippet: parse, Pos: c.Pos, IsForEmbedded: true}, gives: c.Type})
		}
	}
	return trials
}
