package spec

import "cmp"

// resolveExternal reads a dimension that another tool keeps.
func (t *tableResolver) resolveExternal(d *Dimension) {
	const why = "to a dimension that another tool keeps (one with `table`)"
	t.forbid(t.node, why, "schema", "feed", "effective_at", "snapshot_at", "sequence", "deleted_when",
		"unknown_member", "cluster_by", "thresholds", "adopt", "lookups", "junk", "roles", "reserved_members", "durable_key")
	if scd := t.node.get("scd"); scd != nil && scd.integer() != d.SCD {
		t.problems.Add(scd.pos, CodeConflict, "use 1 or 2", "`scd: %s` does not apply %s", scd.value, why)
	}
	if source := t.node.get("source"); source != nil {
		t.problems.Add(source.namePos(), CodeConflict, "to take the table over, move `table` and its validity columns under `adopt:`", "`source` does not apply %s", why)
	}
	for _, column := range t.node.get("columns").entries() {
		t.forbid(column, why, "sql", "check", "required", "scd", "backfill", "previous", "current")
	}
	if !t.node.has("scd") && t.node.has(ValidFrom) {
		d.SCD = 2
	}
	d.Source = nil
	d.External = t.resolveForeignTable(d, t.node, func(c *Column) string {
		if c.From == nil {
			return c.Name
		}
		return c.From.Name
	})
}

// resolveForeignTable describes another tool's table as a source whose columns
// have the dimension's names, so that it is read and checked like any other.
func (t *tableResolver) resolveForeignTable(d *Dimension, n *node, header func(*Column) string) *Source {
	source := &Source{Name: n.get("table").text(), Pos: n.namePos(), Table: t.resolveTableName(n.get("table")), DecimalSeparator: "."}
	add := func(name, header string, columnType Type) {
		if header != "" {
			source.Columns = append(source.Columns, &SourceColumn{Name: name, Header: header, Type: columnType})
		}
	}
	add(d.SurrogateKey, cmp.Or(n.get("surrogate_key").text(), d.SurrogateKey), Type{Kind: BigInt})
	for _, column := range d.Columns {
		add(column.Name, header(column), column.Type)
	}
	if d.SCD == 2 {
		if !n.has(ValidFrom) {
			t.problems.Add(n.namePos(), CodeMissingKey, "add `valid_from:`; to read only its current rows, use `scd: 1` with `is_current`",
				"a type 2 table must name the column where its versions start")
		}
		add(ValidFrom, n.get(ValidFrom).text(), Type{Kind: Timestamp})
		add(ValidTo, n.get(ValidTo).text(), Type{Kind: Timestamp})
	} else {
		t.forbid(n, "to a type 1 dimension", ValidFrom, ValidTo)
	}
	add(IsCurrent, n.get(IsCurrent).text(), Type{Kind: Boolean})
	return source
}
