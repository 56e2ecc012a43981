package ddl

import (
	"slices"

	"starloom/spec"
)

// tags declares a table's own tags. Starloom's own tables get pii wherever they hold personal values, whatever they call them.
func (c declarer) tags() (constraints []Constraint) {
	tags, columns := c.table.Tags, c.table.Columns
	if i := slices.IndexFunc(c.project.Order, func(t *spec.Table) bool { return t.Name == c.table.Owner() }); i >= 0 {
		model := c.project.Order[i]
		if c.table.State {
			tags, columns = spec.WithPII(tags, spec.IsPII(model.Tags)), withPII(columns, model.AsRead())
		}
		if !c.table.Kind.IsSide() {
			constraints = c.quarantineTags(model)
		}
	}
	for _, column := range append([]Column{{Tags: tags}}, columns...) {
		for _, written := range column.Tags {
			constraints = append(constraints, c.tag(c.table, column.Name, written)...)
		}
	}
	return constraints
}

func withPII(columns []Column, model *spec.Table) []Column {
	columns = slices.Clone(columns)
	for i, column := range columns {
		held := []*spec.Column{model.Column(column.Name)}
		if column.Name == sequenceName {
			held = model.SequenceColumns()
		}
		isPersonal := func(c *spec.Column) bool { return c != nil && (c.Personal || spec.IsPII(c.Tags)) }
		columns[i].Tags = spec.WithPII(column.Tags, slices.ContainsFunc(held, isPersonal))
	}
	return columns
}

func (c declarer) tag(table Table, column, written string) []Constraint {
	name, value := spec.SplitTag(written)
	label := "the tag " + written
	if column != "" {
		label += " on " + column
	}
	set, unset := c.Tag(placeholderName(c, table), column, placeholderSchema(c, Table{}), name, value)
	if set == "" {
		return nil
	}
	return []Constraint{{Kind: Tag, Add: set, Drop: unset, Label: label}}
}

// quarantineTags marks the quarantine if a table can set personal values aside there. Its rows outlive the table, so the tag is never taken off.
func (c declarer) quarantineTags(model *spec.Table) []Constraint {
	if model.Source == nil || !model.Source.Quarantine || !model.IsPersonal() && !spec.IsPII(model.Tags) {
		return nil
	}
	constraints := c.tag(Quarantine, "content", spec.PII)
	for i := range constraints {
		constraints[i].Drop, constraints[i].Label = "", "the tag pii on the quarantine's content"
	}
	return constraints
}

// grants never takes back the use of a schema, which a role may have for other reasons.
func (c declarer) grants() (constraints []Constraint) {
	for _, g := range c.project.Grants {
		useSchema, grantee := c.Grant(placeholderSchema(c, c.table), g.Role)
		if object := "SELECT ON TABLE " + placeholderName(c, c.table); grantee != "" && slices.Contains(g.Tables, c.table.Name) {
			constraints = append(constraints,
				Constraint{Kind: Grant, Add: useSchema, Label: "schema access for " + g.Role},
				Constraint{Kind: Grant, Add: "GRANT " + object + " TO " + grantee, Drop: "REVOKE " + object + " FROM " + grantee, Label: "read access for " + g.Role})
		}
	}
	return constraints
}
