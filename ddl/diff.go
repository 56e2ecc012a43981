package ddl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"starloom/internal/dialect"
	"starloom/spec"
)

type differ struct {
	dialect  dialect.Dialect
	wanted   []Table
	changes  []Change
	refusals []string
	// retyped holds table.column in lower case.
	retyped map[string]bool
	created map[string]bool
	// added holds each new table.column, and formerNames each renamed table's old name.
	added       map[string]bool
	formerNames map[string]string
	// hasPlaceholders names the dimensions that could hold any before the migration.
	hasPlaceholders map[string]bool
	// recomputable holds each dropped table.column whose values are no loss, in the table or its side tables.
	recomputable map[string]bool
	// restarted names the tables that start over, and unfilled holds each new table.column that stored rows lack.
	restarted, unfilled map[string]bool
	logicEdits          map[string]notedLogic
	// afterwards adds the changes that need every table in its new form.
	afterwards []func()
	// required holds each table.column that this migration makes NOT NULL. Its side tables are then backfilled too.
	required map[string]bool
	rebuilt  []string
}

// Diff works out the migration from the tables before to the tables wanted. Its only error is a RefusedError.
func Diff(d dialect.Dialect, before, wanted []Table) (Migration, error) {
	f := &differ{
		dialect: d, wanted: wanted, retyped: map[string]bool{}, created: map[string]bool{}, required: map[string]bool{},
		added: map[string]bool{}, formerNames: map[string]string{}, hasPlaceholders: map[string]bool{},
		recomputable: map[string]bool{}, restarted: map[string]bool{}, unfilled: map[string]bool{}, logicEdits: map[string]notedLogic{},
	}
	existing, schemas := map[string]Table{}, map[string]bool{}
	for _, table := range before {
		existing[strings.ToLower(table.Name)] = table
		schemas[createSchema(d, table)] = true
	}
	f.renameTables(existing, wanted)
	f.admitHeldRows(existing, wanted)
	f.moveOwnRows(existing)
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
		f.add(Create, table, "", "create "+table.Name, Safe, append(statements, creation(d, table)...)...)
		after[i], f.created[table.Name] = table, true
	}
	for _, table := range before {
		if _, gone := existing[strings.ToLower(table.Name)]; gone {
			f.drop(table)
		}
	}
	if f.finish(); len(f.refusals) > 0 {
		return Migration{}, RefusedError{f.refusals}
	}
	return Migration{slices.Concat(f.constraintChanges(before, after, true), f.changes, f.constraintChanges(after, before, false)), after}, nil
}

func (f *differ) drop(table Table) {
	f.add(Drop, table, "", "drop "+table.Name, f.lossOf(table), removal(f.dialect, table)...)
	for _, owner := range f.wanted {
		if table.Kind == KindAdopted && (table.Owner() == owner.Name || table.Owner() == f.formerNames[owner.Name]) {
			f.rebuild(owner)
		}
	}
}

// finish adds the changes to stored rows and ledgers that follow from those to the structure.
func (f *differ) finish() {
	for _, add := range f.afterwards {
		add()
	}
	f.recordLogic()
	for _, name := range f.rebuilt {
		f.add(Rewrite, Table{Name: name}, "", "have the next run rebuild "+name+" from its log", Safe, RebuildRequest(f.dialect, name))
	}
}

func (f *differ) lossOf(t Table) Risk {
	if t.Derived || t.Kind.IsSide() && t.Kind != KindAdopted && f.restarted[t.Owner()] {
		return Safe
	}
	return Destructive
}

func (f *differ) add(action Action, t Table, column, summary string, risk Risk, statements ...string) *Change {
	if t.State && risk == Breaking {
		// Only Starloom reads a side table.
		risk = Safe
	}
	f.changes = append(f.changes, Change{Action: action, Table: t.Name, Column: column, Summary: summary, Risk: risk, Statements: statements, Side: t.Kind.IsSide()})
	return &f.changes[len(f.changes)-1]
}

func (f *differ) refuse(format string, args ...any) {
	f.refusals = append(f.refusals, fmt.Sprintf(format, args...))
}

// renameTables comes first, as a change to a table may write to its side tables.
func (f *differ) renameTables(existing map[string]Table, wanted []Table) {
	for _, table := range wanted {
		former, name := strings.ToLower(table.RenamedFrom), strings.ToLower(table.Name)
		old, wasThere := existing[former]
		if _, isThere := existing[name]; isThere || !wasThere || slices.ContainsFunc(wanted, func(t Table) bool { return strings.EqualFold(t.Name, former) }) {
			continue
		}
		f.add(Rename, table, "", "rename "+old.Name+" to "+table.Name, Breaking, tableRenaming(f.dialect, old, table.Name)...)
		delete(existing, former)
		f.formerNames[table.Name], old.Name = old.Name, table.Name
		existing[name] = old
	}
}

// alter returns the table as the migration leaves it.
func (f *differ) alter(old, table Table) Table {
	if old.Kind != table.Kind {
		f.refuse("%s was %s and would be %s", table.Name, old.Describe(), table.Describe())
		return table
	}
	if old.Name != table.Name || old.Schema != table.Schema {
		f.refuse("%s would move to another schema, or be spelt in another letter case", old.Name)
	}
	f.hasPlaceholders[table.Name] = slices.ContainsFunc(old.Columns, func(c Column) bool { return c.Name == spec.IsInferred && c.isFlag() })
	f.changeKey(old, table)
	if old.History.SCD != table.History.SCD {
		f.changeType(old, table)
	}
	table.Columns = f.alterColumns(old, table)
	if old.Comment != table.Comment {
		f.add(Alter, table, "", "describe "+table.Name, Safe, f.dialect.Comment(placeholderName(f.dialect, table), "", table.Comment))
	}
	table.Constraints = slices.Concat(table.Constraints, declarer{Dialect: f.dialect, table: table}.requirements())
	return table
}

// alterColumns returns the columns as the migration leaves them.
func (f *differ) alterColumns(old, table Table) []Column {
	table.Columns = slices.Clone(table.Columns)
	kept := map[string]bool{}
	var unfilled []Column
	var tightened []*Column
	for i := range table.Columns {
		column := &table.Columns[i]
		previous, exists := predecessor(old, table, *column)
		if kept[previous.Name] = exists; exists {
			previous = f.alterColumn(old, table, previous, *column)
		} else {
			f.addColumn(table, *column)
			previous.RequiredBy = RequiredByLoads
		}
		isDeclared := column.Backfill != nil && column.Backfill.Declared
		tightens := column.NotNull && !previous.NotNull && (previous.RequiredBy == "" || previous.RequiredBy == RequiredByLoads && isDeclared)
		if f.restarted[table.Name] && column.Role.Kind == RoleKey && !previous.NotNull {
			// The rows that lack it are about to be replaced.
			tightens, previous.RequiredBy = f.declaresKey(table, *column), cmp.Or(previous.RequiredBy, RequiredByLoads)
		}
		if !exists && column.Fill == nil || isDeclared && (tightens || f.required[table.Owner()+"."+column.Name]) {
			unfilled = append(unfilled, *column)
		}
		if tightens {
			tightened = append(tightened, column)
		} else if column.NotNull && !previous.NotNull {
			column.NotNull, column.RequiredBy = false, previous.RequiredBy
		}
	}
	unfilled = f.backfill(table, unfilled)
	for _, column := range unfilled {
		f.unfilled[table.Name+"."+column.Name] = true
	}
	f.adviseOn(table, unfilled)
	for _, column := range tightened {
		if f.restarted[table.Name] && f.declaresKey(table, *column) {
			f.standIn(table, *column)
		}
		f.require(table, column)
	}
	for _, column := range old.Columns {
		if !kept[column.Name] {
			f.dropColumn(old, table, column)
		}
	}
	return table.Columns
}
