package scenario

import (
	"fmt"
	"slices"
	"strings"

	"starloom/spec"
)

// script is a scenario whose names and values have been checked against the model.
type script struct {
	*spec.Scenario
	runs       []scriptRun
	deliveries []*delivery
}

type scriptRun struct {
	*spec.ScenarioRun
	deliveries   []*delivery
	expectations []*expectation
}

func (s *script) feeds(in *input) bool {
	return slices.ContainsFunc(s.deliveries, func(d *delivery) bool { return d.input == in })
}

func (s *script) expects(table *spec.Table) bool {
	return slices.ContainsFunc(s.runs, func(run scriptRun) bool {
		return slices.ContainsFunc(run.expectations, func(e *expectation) bool { return e.sheet.table == table })
	})
}

// expectation is the rows that a sheet must have, over the fields that any of them names.
type expectation struct {
	spec.Pos
	sheet     *sheet
	isPartial bool
	fields    []*field
	rows      []wantedRow
}

type wantedRow struct {
	pos   spec.Pos
	cells []cell
}

// binder makes one script, and collects its mistakes.
type binder struct {
	*sandbox
	problems *spec.Diagnostics
	// members holds the surrogate keys that were made up for other tools' tables.
	members map[string]string
	// events counts the rows that were given to sources with an envelope.
	events int
}

func (s *sandbox) bind(scenario *spec.Scenario, problems *spec.Diagnostics) *script {
	b, bound := &binder{sandbox: s, problems: problems, members: map[string]string{}}, &script{Scenario: scenario}
	for i, written := range scenario.Runs {
		run := scriptRun{ScenarioRun: written}
		for _, set := range written.Deliveries {
			d := b.bindDelivery(set, i+1, written.Now)
			if d == nil {
				continue
			}
			if slices.ContainsFunc(run.deliveries, func(other *delivery) bool { return other.String() == d.String() }) {
				problems.Add(set.Pos, spec.CodeDuplicate, "give it another path, or a run of its own", "%s is delivered twice in this run", d)
			}
			run.deliveries = append(run.deliveries, d)
		}
		for _, set := range written.Expectations {
			run.expectations = append(run.expectations, b.bindExpectation(set))
		}
		bound.runs, bound.deliveries = append(bound.runs, run), append(bound.deliveries, run.deliveries...)
	}
	return bound
}

func (b *binder) bindExpectation(set *spec.RowSet) *expectation {
	found, names := pick(b.sheets, set.Name, func(s *sheet) string { return s.name })
	if found == nil {
		b.problems.Add(set.Pos, spec.CodeReference, spec.Suggest(set.Name, names), "there is no table %q", set.Name)
		return nil
	}
	before := len(*b.problems)
	if set.ReadFixture(b.project, b.problems); set.Partial && len(set.Rows) == 0 && len(*b.problems) == before {
		b.problems.Add(set.Pos, spec.CodeBadValue, "list some rows; `"+set.Name+": []` expects an empty table", "`contains` has no rows, so it would prove nothing")
	}
	// The key is shown even if it is not compared, to tell the rows of a diff apart.
	e := &expectation{Pos: set.Pos, sheet: found, isPartial: set.Partial, fields: found.identity()}
	places := map[string]int{}
	for _, c := range set.Columns() {
		places[c.Column] = b.place(e, c)
	}
	for _, row := range set.Rows {
		cells := make([]cell, len(e.fields))
		for _, c := range row.Cells {
			if i := places[c.Column]; i >= 0 && cells[i].state != unnamed {
				b.problems.Add(c.NamePos, spec.CodeDuplicate, "remove one of them", "column %s is named twice", e.fields[i].name)
			} else if i >= 0 {
				cells[i] = b.wanted(c, e.fields[i])
			}
		}
		e.rows = append(e.rows, wantedRow{row.Pos, cells})
	}
	return e
}

// place gives the position of a cell's field in the expectation, or -1 if there is no such field.
func (b *binder) place(e *expectation, c spec.Cell) int {
	var f *field
	on := e.sheet
	for part := range strings.SplitSeq(c.Column, ".") {
		if f != nil && f.target == nil {
			b.problems.Add(c.NamePos, spec.CodeReference, "give it one value", "%s is not a lookup, so it has no column %q", f.name, part)
			return -1
		} else if f != nil {
			on = f.target
		}
		next, names := pick(on.fields, part, func(f *field) string { return f.name })
		if next == nil && strings.EqualFold(part, on.surrogateKey) {
			b.problems.Add(c.NamePos, spec.CodeConflict, "name the member by its business key", "%s cannot be expected: its numbers depend on the order of arrival", part)
			return -1
		} else if next == nil {
			b.problems.Add(c.NamePos, spec.CodeReference, spec.Suggest(part, names), "%s has no column %q", on.name, part)
			return -1
		}
		f = next.through(f)
	}
	if !slices.ContainsFunc(e.fields, func(other *field) bool { return other.name == f.name }) {
		e.fields = append(e.fields, f)
	}
	return slices.IndexFunc(e.fields, func(other *field) bool { return other.name == f.name })
}

func (b *binder) wanted(c spec.Cell, f *field) cell {
	switch {
	case f.target != nil && c.Value != nil && slices.Contains([]string{unknown, pending, reserved}, *c.Value):
		return cell{unlinked, *c.Value}
	case f.target != nil && (c.Value == nil || len(f.target.key) > 1):
		b.problems.Add(c.Pos, spec.CodeBadValue, fmt.Sprintf("write unknown, pending, reserved or {%s: …}", strings.Join(f.target.key, ": …, ")), "this does not name a member of %s", f.target.name)
		return cell{}
	case c.Value == nil:
		return cell{state: null}
	case f.target != nil:
		key := f.target.field(f.target.key[0])
		return cell{known, b.normal(c, key.Type, key.isPersonal)}
	case f.mayNotFitType:
		return f.cell(*c.Value)
	default:
		return cell{known, b.normal(c, f.Type, f.isPersonal)}
	}
}

func (b *binder) normal(c spec.Cell, t spec.Type, isPersonal bool) string {
	value, ok := t.Normal(*c.Value)
	if !ok {
		shown, example := fmt.Sprintf("%q", *c.Value), "a plain number that needs no rounding"
		if isPersonal {
			shown = "the value"
		}
		if !t.IsNumber() {
			example = map[spec.Kind]string{spec.Boolean: "true or false", spec.Date: "a day like 2026-05-31", spec.Timestamp: "a time like 2026-05-31 14:00:00"}[t.Kind]
		}
		b.problems.Add(c.Pos, spec.CodeBadValue, "write "+example, "column %s: %s does not fit %s", c.Column, shown, t)
	}
	return value
}
