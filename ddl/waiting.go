package ddl

import "starloom/spec"

// MarkJoined holds the logic by which a dimension was joined. With a partner's name after it, it holds how far that had come.
const MarkJoined = "joined"

// Waiting lists the keys of a table with joins that lack a partner.
func Waiting(t *spec.Table) Table {
	table := sideTable(t.Name, KindWaiting, "Keys whose row lacks a joined partner", sideColumns(t.Key))
	table.Derived = true
	return table
}

// joinTables gives the side tables that a table has only if it has joins.
func joinTables(t *spec.Table) []Table {
	if t.Joining == nil {
		return nil
	}
	return renamed(t, []Table{Waiting(t)})
}
