package spec

import "slices"

// A mini-dimension's history looks its combinations up, so it cannot also be their source. With joins, the
// combinations are known only once the rows are joined, and a twin of the history without that lookup gives them.

// addJoinedValues describes that twin, and takes the source away from the combinations.
func (r *resolver) addJoinedValues(combinations, history *node) *node {
	name, pos := combinations.name()+"_joined", combinations.namePos()
	twin := mapNode(pos, name).take(history, "scd", "key", "columns", "source", "joins", "schema", "feed", "effective_at", "snapshot_at", "sequence", "deleted_when", "tags").
		setText("description", "The joined values from which the rows of "+combinations.name()+" are taken")
	if former := combinations.get("renamed_from"); former != nil {
		twin.setText("renamed_from", former.value+"_joined")
	}
	r.claimName(r.tableNames, name, pos)
	r.joinedValues[combinations.name()] = name
	combinations.children = slices.DeleteFunc(combinations.children, func(setting *node) bool { return setting.name() == "source" })
	return twin
}

// readJoinedValues gives the combinations of a mini-dimension with joins their source, and has each column read from it as it is.
func (t *tableResolver) readJoinedValues() {
	twin := t.dimensions[t.joinedValues[t.table.Name]]
	if twin == nil {
		return
	}
	t.table.Source = &Source{Name: twin.Name, Pos: twin.Pos, DecimalSeparator: ".", Computed: &Computation{Combinations: twin, Follows: []*Table{&twin.Table}}}
	written, columns := t.node.get("columns"), mapNode(twin.Pos, "columns")
	for _, c := range twin.Columns {
		if written.has(c.Name) || slices.Contains(t.node.get("key").texts(), c.Name) {
			t.table.Source.Columns = append(t.table.Source.Columns,
				&SourceColumn{Name: c.Name, Header: c.Name, Pos: c.Pos, Type: c.Type, Description: c.Description, Tags: c.Tags, Stored: c})
			columns.set(c.Name, mapNode(c.Pos, c.Name).take(written.get(c.Name), "renamed_from"))
		}
	}
	t.node.set("columns", columns)
}
