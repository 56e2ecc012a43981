package ddl

import "starloom/spec"

// Entity is an entity's table.
func Entity(e *spec.Entity) Table {
	if e.Loaded != nil {
		return Fact(e.Loaded)
	}
	table := Table{Name: e.Physical, Schema: e.Schema, Kind: KindEntity, Comment: e.Description, Tags: e.Tags, RenamedFrom: e.RenamedFrom}
	for _, a := range e.Attributes {
		table.Columns = append(table.Columns, Column{Name: a.Physical, Type: a.Type, NotNull: a.Required, Comment: a.Description, Tags: a.Tags, RenamedFrom: a.RenamedFrom})
	}
	return table
}

func physicalNames(attributes []*spec.Attribute) []string {
	names := make([]string, len(attributes))
	for i, a := range attributes {
		names[i] = a.Physical
	}
	return names
}
