package ddl

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"starloom/internal/dialect"
)

// Change is one step of a migration.
type Change struct {
	Summary    string   `json:"summary"`
	Risk       Risk     `json:"risk"`
	Statements []string `json:"sql"`
}

// Risk says what a change can cost.
type Risk string

// The risks.
const (
	Safe Risk = "safe"
	// Breaking keeps the data, but readers of the table may fail, or stored rows may stop the migration.
	Breaking    Risk = "breaking"
	Destructive Risk = "destructive"
)

// Migration leads from one set of tables to another.
type Migration struct {
	Changes []Change
	// Tables is the structure after it. It differs from the model only in that
	// a column added to existing rows, or required later, stays nullable.
	Tables []Table
}

// Destructive lists the changes that lose data.
func (m Migration) Destructive() []string {
	var summaries []string
	for _, change := range m.Changes {
		if change.Risk == Destructive {
			summaries = append(summaries, change.Summary)
		}
	}
	return summaries
}

// ErrNoMigration marks a change to the model that would misread stored rows.
var ErrNoMigration = errors.New("no migration can make this change to a table that may hold rows")

type differ struct {
	dialect  dialect.Dialect
	changes  []Change
	refusals []string
	// retyped holds table.column in lower case.
	retyped map[string]bool
}

// Diff works out the migration from the tables before to the tables wanted.
func Diff(d dialect.Dialect, before, wanted []Table) (Migration, error) {
	f := &differ{dialect: d, retyped: map[string]bool{}}
	existing, schemas := map[string]Table{}, map[string]bool{}
	for _, table := range before {
		existing[strings.ToLower(table.Name)] = table
		schemas[createSchema(d, table)] = true
	}
	after := make([]Table, len(wanted))
	for i, table := range wanted {
		old, exists := existing[strings.ToLower(table.Name)]
		delete(existing, strings.ToLower(table.Name))
		if exists {
			after[i] = f.alter(old, table)
			continue
		}
		var statements []string
		if schema := createSchema(d, table); !schemas[schema] {
			schemas[schema] = true
			statements = append(statements, schema)
		}
		f.add("create "+table.Name, false, append(statements, creation(d, table)...)...)
		after[i] = table
	}
	for _, table := range before {
		if _, gone := existing[strings.ToLower(table.Name)]; gone {
			f.add("drop "+table.Name, !table.Derived, removal(d, table)...)
		}
	}
	if len(f.refusals) > 0 {
		return Migration{}, fmt.Errorf("%w:\n  %s\nUndo it, or give the table (for `scd` on a column, the column) a new name: it is then built afresh from the source",
			ErrNoMigration, strings.Join(f.refusals, "\n  "))
	}
	return Migration{slices.Concat(f.constraintChanges(before, wanted, true), f.changes, f.constraintChanges(wanted, before, false)), after}, nil
}

func (f *differ) add(summary string, destructive bool, statements ...string) {
	f.changes = append(f.changes, Change{summary, map[bool]Risk{true: Destructive, false: Safe}[destructive], statements})
}

func (f *differ) refuse(format string, args ...any) {
	f.refusals = append(f.refusals, fmt.Sprintf(format, args...))
}

// alter returns the table as the migration leaves it.
func (f *differ) alter(old, table Table) Table {
	if old.Kind != table.Kind {
		f.refuse("%s was %s and would be %s", table.Name, old.Kind, table.Kind)
		return table
	}
	if old.Name != table.Name || old.Schema != table.Schema {
		f.refuse("%s would move to another schema, or be spelt in another letter case", old.Name)
	}
	name := placeholderName(f.dialect, table)
	table.Columns = slices.Clone(table.Columns)
	kept := map[string]bool{}
	for i := range table.Columns {
		column := &table.Columns[i]
		previous, exists := predecessor(old, table, *column)
		if kept[previous.Name] = exists; exists {
			f.alterColumn(table, previous, *column)
		} else {
			f.addColumn(table, *column)
		}
		column.NotNull = column.NotNull && previous.NotNull
	}
	for _, column := range old.Columns {
		if !kept[column.Name] {
			f.dropColumn(table, column)
		}
	}
	if old.Comment != table.Comment {
		f.add("describe "+table.Name, false, f.dialect.Comment(name, "", table.Comment))
	}
	return table
}

// predecessor finds the column that holds the values of a wanted one.
func predecessor(old, table Table, column Column) (Column, bool) {
	for _, candidate := range old.Columns {
		if strings.EqualFold(candidate.Name, column.Name) || column.Role == roleSurrogateKey && candidate.Role == roleSurrogateKey {
			return candidate, true
		}
	}
	if _, stillWanted := table.Column(column.RenamedFrom); stillWanted {
		return Column{}, false
	}
	return old.Column(column.RenamedFrom)
}

func (f *differ) addColumn(table Table, column Column) {
	if column.Role == roleKey {
		f.refuse("%s.%s would join the key", table.Name, column.Name)
	}
	f.add(fmt.Sprintf("add %s.%s", table.Name, column.Name), false, columnAddition(f.dialect, table, column)...)
}

func (f *differ) dropColumn(table Table, column Column) {
	if column.Role == roleKey {
		f.refuse("%s.%s would leave the key", table.Name, column.Name)
	}
	f.add(fmt.Sprintf("drop %s.%s", table.Name, column.Name), !table.Derived, columnRemoval(f.dialect, table, column)...)
}

func (f *differ) alterColumn(table Table, old, column Column) {
	d, name, subject := f.dialect, placeholderName(f.dialect, table), table.Name+"."+column.Name
	if old.Role != column.Role && (old.Role != "" && column.Role != "" || old.Role == roleKey || column.Role == roleKey) {
		f.refuse("%s was %s and would be %s", subject, describeRole(old.Role), describeRole(column.Role))
	}
	if d.Quote(old.Name) != d.Quote(column.Name) {
		f.add(fmt.Sprintf("rename %s.%s to %s", table.Name, old.Name, column.Name), false,
			renaming(d, table, old.Name, column.Name))
	}
	if old.Type != column.Type {
		f.add(fmt.Sprintf("change %s from %s to %s", subject, old.Type, column.Type), !old.Type.WidensTo(column.Type), retyping(d, table, old, column)...)
		f.retyped[strings.ToLower(subject)] = true
	}
	if old.NotNull && !column.NotNull {
		f.add("allow NULL in "+subject, false, fmt.Sprintf("ALTER TABLE %s ALTER COLUMN %s DROP NOT NULL", name, d.Quote(column.Name)))
	}
	if old.Comment != column.Comment {
		f.add("describe "+subject, false, d.Comment(name, column.Name, column.Comment))
	}
	if table.Seeded && dialect.Literal(d, old.Seed, column.Type) != dialect.Literal(d, column.Seed, column.Type) {
		f.add("set the unknown member's "+subject, false, reseed(d, table, column))
	}
}

func describeRole(role string) string {
	if role == "" {
		return "an ordinary column"
	}
	return role
}
