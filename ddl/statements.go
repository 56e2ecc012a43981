package ddl

import (
	"fmt"
	"strings"

	"starloom/internal/dialect"
)

// One migration file serves every target of an engine, so it names schemas by placeholder.
func placeholderSchema(d dialect.Dialect, t Table) string {
	switch {
	case t.State:
		return "{catalog}.{state_schema}"
	case t.Schema != "":
		return "{catalog}." + d.Quote(t.Schema)
	default:
		return "{catalog}.{schema}"
	}
}

func placeholderName(d dialect.Dialect, t Table) string {
	return placeholderSchema(d, t) + "." + d.Quote(t.Name)
}

func createSchema(d dialect.Dialect, t Table) string {
	return "CREATE SCHEMA IF NOT EXISTS " + placeholderSchema(d, t)
}

// repeatable gives a guard such as IF NOT EXISTS where a statement may run
// twice, because it cannot commit together with its ledger row. Elsewhere a
// table that is in the way should stop the migration.
func repeatable(d dialect.Dialect, guard string) string {
	if d.Capabilities().AtomicMigrations {
		return ""
	}
	return guard + " "
}

func createTable(d dialect.Dialect, t Table, mayExist bool) string {
	definitions := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		definitions[i] = "  " + d.Quote(c.Name) + " " + d.Type(c.Type)
		if c.NotNull {
			definitions[i] += " NOT NULL"
		}
		definitions[i] += d.ColumnOptions(c.Comment)
	}
	guard := ""
	if mayExist {
		guard = "IF NOT EXISTS "
	}
	return fmt.Sprintf("CREATE TABLE %s%s (\n%s\n)%s", guard, placeholderName(d, t), strings.Join(definitions, ",\n"), d.TableOptions(t.Comment, t.Kind.isModelled()))
}

func creation(d dialect.Dialect, t Table) []string {
	name := placeholderName(d, t)
	statements := []string{createTable(d, t, !d.Capabilities().AtomicMigrations)}
	commentsApart := d.ColumnOptions("any") == ""
	if t.Comment != "" && commentsApart {
		statements = append(statements, d.Comment(name, "", t.Comment))
	}
	for _, c := range t.Columns {
		if c.Comment != "" && commentsApart {
			statements = append(statements, d.Comment(name, c.Name, c.Comment))
		}
	}
	if t.Seeded {
		statements = append(statements, InsertUnknownMember(d, t))
	}
	return statements
}

// InsertUnknownMember is the statement that gives a seeded table its unknown member, unless it has one.
func InsertUnknownMember(d dialect.Dialect, t Table) string {
	var columns, seeds []string
	for _, c := range t.Columns {
		if c.Seed != nil {
			columns, seeds = append(columns, d.Quote(c.Name)), append(seeds, dialect.Literal(d, c.Seed, c.Type))
		}
	}
	return insertOnce(placeholderName(d, t), columns, seeds, isUnknownMember(d, t))
}

func insertOnce(table string, columns, values []string, isThere string) string {
	return fmt.Sprintf("INSERT INTO %[1]s\n  (%[2]s)\nSELECT %[3]s\nWHERE NOT EXISTS (SELECT 1 FROM %[1]s WHERE %[4]s)",
		table, strings.Join(columns, ", "), strings.Join(values, ", "), isThere)
}

func isUnknownMember(d dialect.Dialect, t Table) string {
	return d.Quote(t.Columns[0].Name) + " = " + UnknownKey
}

// removal also clears a table's ledger entries, so that one of the same name starts afresh.
func removal(d dialect.Dialect, t Table) []string {
	statements := []string{"DROP TABLE IF EXISTS " + placeholderName(d, t)}
	if !t.Kind.IsSide() {
		for _, ledger := range []Table{Deliveries, Overlaps, Marks, Quarantine} {
			statements = append(statements, fmt.Sprintf("DELETE FROM %s WHERE table_name = %s", placeholderName(d, ledger), d.Text(t.Name)))
		}
	}
	return statements
}

func columnAddition(d dialect.Dialect, t Table, c Column) []string {
	name := placeholderName(d, t)
	var statements []string
	if c.Lookup != "" {
		statements = append(statements, relinkAll(d, t.Name, c.Lookup))
	}
	fill := ""
	if c.Fill != nil {
		fill = dialect.Literal(d, c.Fill, c.Type)
	}
	statements = append(statements, d.AddColumn(name, c.Name, c.Type, fill)...)
	if c.Comment != "" {
		statements = append(statements, d.Comment(name, c.Name, c.Comment))
	}
	return statements
}

// relinkAll makes the next repair link every row again, which fills a new column.
func relinkAll(d dialect.Dialect, table, lookup string) string {
	return fmt.Sprintf("UPDATE %s SET detail = '' WHERE table_name = %s AND mark = %s", placeholderName(d, Marks), d.Text(table), d.Text(LookupMark(lookup)))
}

func columnRemoval(d dialect.Dialect, t Table, c Column) string {
	return fmt.Sprintf("ALTER TABLE %s DROP COLUMN %s%s", placeholderName(d, t), repeatable(d, "IF EXISTS"), d.Quote(c.Name))
}

func renaming(d dialect.Dialect, t Table, from, to string) string {
	return fmt.Sprintf("ALTER TABLE %s RENAME COLUMN %s TO %s", placeholderName(d, t), d.Quote(from), d.Quote(to))
}

// tableRenaming takes the table's ledger entries along, so that nothing is loaded twice.
func tableRenaming(d dialect.Dialect, old Table, name string) []string {
	statements := []string{d.RenameTable(placeholderSchema(d, old), old.Name, name)}
	for _, ledger := range Ledgers() {
		if _, isByTable := ledger.Column("table_name"); isByTable && !old.Kind.IsSide() {
			statements = append(statements, fmt.Sprintf("UPDATE %s SET table_name = %s WHERE table_name = %s", placeholderName(d, ledger), d.Text(name), d.Text(old.Name)))
		}
	}
	return statements
}

// lookupRenaming keeps the queue entries and the mark of a foreign key that is renamed.
func lookupRenaming(d dialect.Dialect, t Table, old, c Column) (statements []string) {
	if c.Lookup != c.Name {
		return nil
	}
	for _, queue := range queuesOf(t) {
		statements = append(statements, fmt.Sprintf("UPDATE %s SET _lookup = %s WHERE _lookup = %s", placeholderName(d, queue), d.Text(c.Name), d.Text(old.Name)))
	}
	// A lookup without a mark links every row again.
	return append(statements, fmt.Sprintf("DELETE FROM %s WHERE table_name = %s AND mark IN (%s, %s)",
		placeholderName(d, Marks), d.Text(t.Name), d.Text(LookupMark(old.Name)), d.Text(LookupMark(c.Name))))
}

func queuesOf(t Table) []Table {
	if t.Kind != KindFact {
		return nil
	}
	return []Table{sideTable(t.Name, KindPending, ""), sideTable(t.Name, KindGivenUp, "")}
}

// retyping copies the values to a new column where the engine cannot change the type in place.
func retyping(d dialect.Dialect, t Table, old, c Column) []string {
	name, copied := placeholderName(d, t), c.Name+"__retyped"
	if inPlace := d.Retype(name, c.Name, old.Type, c.Type); inPlace != "" {
		return []string{inPlace}
	}
	statements := append(d.AddColumn(name, copied, c.Type, d.Round(d.Quote(c.Name), c.Type)),
		fmt.Sprintf("ALTER TABLE %s DROP COLUMN IF EXISTS %s", name, d.Quote(c.Name)), renaming(d, t, copied, c.Name))
	if c.Comment != "" {
		statements = append(statements, d.Comment(name, c.Name, c.Comment))
	}
	return statements
}
