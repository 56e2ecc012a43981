package e2e

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"starloom/ddl"
	"starloom/executor"
	"starloom/executor/engine"
	"starloom/spec"
)

// storedTable holds a table's rows as text.
type storedTable struct {
	ddl.Table
	rows []textRow
}

type storedTables []storedTable

// isCompared leaves out the tables that say how the warehouse came to be, such as logs and ledgers.
func isCompared(t ddl.Table) bool {
	return !t.State || t.Name == ddl.Quarantine.Name || (t.Kind == ddl.KindPending || t.Kind == ddl.KindHeld) && !strings.HasPrefix(t.Name, "kept_")
}

// contents reads the tables to compare, or every table.
func (p *scriptedProject) contents(model *spec.Project, isEverything bool) (stored storedTables) {
	ctx := context.Background()
	w, err := executor.Connect(ctx, p.targetDriver(), inDirectory(model, p.dir), engine.ReadOnly)
	p.must(err)
	defer w.Close()
	tables := append(ddl.Tables(model), ddl.Ledgers()...)
	if isEverything && !p.isRemote() {
		tables = append(tables, p.unknownTables(w, tables)...)
	}
	for _, table := range tables {
		if !isEverything && !isCompared(table) {
			continue
		}
		result, err := w.Conn.Query(ctx, "SELECT * FROM "+w.TableName(table))
		p.must(err)
		rows := make([]textRow, len(result.Rows))
		for i, row := range result.Rows {
			rows[i] = textRow{}
			for j, field := range result.Fields {
				rows[i][strings.ToLower(field.Name)] = storedText(row[j])
			}
		}
		stored = append(stored, storedTable{table, rows})
	}
	return stored
}

// unknownTables finds what a crash or a migration may have left in the state schema.
func (p *scriptedProject) unknownTables(w *executor.Warehouse, known []ddl.Table) (tables []ddl.Table) {
	listed, err := w.Conn.Query(context.Background(), "SELECT table_name FROM duckdb_tables() WHERE schema_name = "+w.Dialect.Text(w.StateSchema))
	p.must(err)
	for _, row := range listed.Rows {
		if !slices.ContainsFunc(known, func(t ddl.Table) bool { return t.Name == row.Text(0) }) {
			tables = append(tables, ddl.Table{Name: row.Text(0), State: true})
		}
	}
	return tables
}

func storedText(value any) string {
	switch value := value.(type) {
	case nil:
		return "NULL"
	case time.Time:
		return strings.TrimSuffix(value.UTC().Format("2006-01-02T15:04:05.999999"), "T00:00:00")
	case float64:
		return fmt.Sprintf("%.6f", value)
	default:
		return fmt.Sprint(value)
	}
}

// find shows a row that has the text, if any does.
func (stored storedTables) find(text string) string {
	for _, table := range stored {
		for _, row := range table.rows {
			if shown := fmt.Sprint(row); strings.Contains(shown, text) {
				return table.Name + " " + shown
			}
		}
	}
	return ""
}

// keyOwners names the column of a dimension that each column of generated keys refers to.
var keyOwners = map[string]string{
	"person_sk": "person_sk", "payer_sk": "person_sk", "ancestor_sk": "person_sk", "descendant_sk": "person_sk",
	"person_dk": "person_dk", "payer_dk": "person_dk", "ancestor_dk": "person_dk", "descendant_dk": "person_dk",
	"region_sk": "region_sk", "flags_sk": "flags_sk",
}

// keyNames describes each generated key, such as "person_sk=3", by the business key and version that it stands for.
func (stored storedTables) keyNames() map[string]string {
	names := map[string]string{}
	for _, table := range stored {
		if table.Kind != ddl.KindDimension || table.State {
			continue
		}
		var key []string
		for _, c := range table.Columns {
			if c.Role.Kind == ddl.RoleKey {
				key = append(key, c.Name)
			}
		}
		prefix := strings.TrimPrefix(table.Name, "dim_")
		for _, row := range table.rows {
			member := row.values(key...)
			names[prefix+"_sk="+row[prefix+"_sk"]] += strings.TrimSuffix(member+"@"+row["valid_from"], "@")
			// A durable key that two members share gets both names.
			if durable := prefix + "_dk=" + row[prefix+"_dk"]; !strings.Contains(names[durable], member) {
				names[durable] += member
			}
		}
	}
	return names
}

// lines describes the warehouse without what may differ from a fresh one: the numbers of keys and deliveries, and load times.
func (stored storedTables) lines() (lines []string) {
	names := stored.keyNames()
	for _, table := range stored {
		if !isCompared(table.Table) {
			continue
		}
		for _, row := range table.rows {
			if table.Name == ddl.Quarantine.Name {
				lines = append(lines, "quarantine of "+row["table_name"])
			} else {
				lines = append(lines, table.Name+describeStoredRow(row, names))
			}
		}
	}
	slices.Sort(lines)
	return lines
}

func describeStoredRow(row textRow, keyNames map[string]string) (line string) {
	for _, column := range slices.Sorted(maps.Keys(row)) {
		value := row[column]
		if owner := keyOwners[column]; owner != "" && value != "NULL" {
			value = cmp.Or(keyNames[owner+"="+value], "dangling:"+value)
		}
		if !strings.HasPrefix(column, "_") || slices.Contains([]string{"_lookup", "_link_from", "_link_to", "_retired"}, column) {
			line += " " + column + "=" + value
		}
	}
	return line
}
