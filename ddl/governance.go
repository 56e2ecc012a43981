package ddl

import (
	"slices"

	"starloom/spec"
)

func (c declarer) tags() (constraints []Constraint) {
	for _, column := range append([]Column{{Tags: c.table.Tags}}, c.table.Columns...) {
		for _, written := range column.Tags {
			name, value := spec.SplitTag(written)
			label := "the tag " + written
			if column.Name != "" {
				label += " on " + column.Name
			}
			if set, unset := c.Tag(placeholderName(c, c.table), column.Name, placeholderSchema(c, Table{}), name, value); set != "" {
				constraints = append(constraints, Constraint{Kind: Tag, Add: set, Drop: unset, Label: label})
			}
		}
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
