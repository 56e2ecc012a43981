package ddl

import (
	"fmt"
	"slices"
	"strings"

	"starloom/internal/dialect"
	"starloom/spec"
)

// predecessor finds the column that holds the values of a wanted one.
func predecessor(old, table Table, column Column) (Column, bool) {
	for _, candidate := range old.Columns {
		if strings.EqualFold(candidate.Name, column.Name) || column.Role.Kind == RoleSurrogateKey && candidate.Role.Kind == RoleSurrogateKey {
			return candidate, true
		}
	}
	if _, stillWanted := table.Column(column.RenamedFrom); stillWanted {
		return Column{}, false
	}
	return old.Column(column.RenamedFrom)
}

func (f *differ) addColumn(table Table, column Column) {
	statements := columnAddition(f.dialect, table, column)
	if table.Seeded && column.Seed != nil && column.Fill == nil {
		statements = append(statements, f.reseed(table, column)...)
	}
	f.add(Create, table, column.Name, fmt.Sprintf("add %s.%s", table.Name, column.Name), Safe, statements...)
	f.added[table.Name+"."+column.Name] = true
	switch {
	case column.FromLog:
		f.rebuild(table)
	case column.Name == sequenceName:
		f.noteLogic(table, spec.LogicEmptied(spec.SequencePart))
	case isFromSource(table, column):
		f.noteLogic(table, spec.LogicMissing(column.Name))
	}
}

// adviseOn tells the user how to fill those new columns of a fact that the migration leaves NULL.
func (f *differ) adviseOn(table Table, unfilled []Column) {
	for _, column := range unfilled {
		i := slices.IndexFunc(f.changes, func(c Change) bool { return c.Action == Create && c.Table == table.Name && c.Column == column.Name })
		if i >= 0 && table.Kind == KindFact && column.Lookup == "" && !f.keeps(table, KindWaiting) && !f.restarted[table.Name] {
			f.changes[i].Advice = "it is NULL in stored rows until `starloom apply --reload --select " + table.Name + "` reads their deliveries again"
		}
	}
}

func (f *differ) dropColumn(old, table Table, column Column) {
	statements, risk := []string{columnRemoval(f.dialect, table, column)}, f.lossOf(table)
	switch {
	case column.Lookup == column.Name:
		statements = append(statements, f.lookupRemoval(table, column.Name)...)
	case column.Name == spec.IsInferred && column.isFlag():
		statements = append(retirement(f.dialect, table, spec.IsInferred), statements...)
	case column.Role.Kind == RoleTracked:
		// Versions that differed only in it merge.
		f.rebuild(table)
	}
	if column.Lookup != "" || column.Name == sequenceName || isDimensionsOwn(old, column) {
		// No delivered value goes: a run can work out the others again, and a sequence that is no longer named ranks nothing.
		f.recomputable[table.Owner()+"."+column.Name] = true
	}
	if f.recomputable[table.Owner()+"."+column.Name] && risk == Destructive {
		risk = Breaking
	}
	f.add(Drop, table, column.Name, fmt.Sprintf("drop %s.%s", table.Name, column.Name), risk, statements...)
	if column.Name == sequenceName {
		f.noteLogic(table, spec.LogicMissing(spec.SequencePart))
	}
}

// alterColumn returns the old column as these changes leave it.
func (f *differ) alterColumn(oldTable, table Table, old, column Column) Column {
	d, name, subject := f.dialect, placeholderName(f.dialect, table), table.Name+"."+column.Name
	if d.Quote(old.Name) != d.Quote(column.Name) {
		f.add(Rename, table, column.Name, fmt.Sprintf("rename %s.%s to %s", table.Name, old.Name, column.Name), Breaking,
			append([]string{renaming(d, table, old.Name, column.Name)}, lookupRenaming(d, table, old, column)...)...)
		if isFromSource(table, column) && column.Role.Kind != RoleSurrogateKey {
			f.noteLogic(table, spec.LogicRenamed(old.Name, column.Name))
		}
	}
	if isFromSource(table, column) && (old.Lookup != "" || old.Role.Of != "") {
		f.add(Alter, table, column.Name, "take "+subject+" from the source", Breaking)
		f.noteLogic(table, spec.LogicMissing(column.Name))
	}
	// A change of the table's type or key speaks for those of its columns.
	isSpokenFor := oldTable.History.SCD != table.History.SCD || old.Role.Kind == RoleKey || column.Role.Kind == RoleKey
	if old.Role != column.Role && (!isSpokenFor || old.Role.Kind == RoleSurrogateKey || column.Role.Kind == RoleSurrogateKey) {
		f.changeRole(table, old, column)
	}
	if old.Type != column.Type && !f.changeColumnType(table, old, column) {
		// The values went to a new column, which allows NULL.
		old.NotNull = false
	}
	if old.NotNull && !column.NotNull {
		f.add(Alter, table, column.Name, "allow NULL in "+subject, Safe, fmt.Sprintf("ALTER TABLE %s ALTER COLUMN %s DROP NOT NULL", name, d.Quote(column.Name)))
	}
	if old.Comment != column.Comment {
		f.add(Alter, table, column.Name, "describe "+subject, Safe, d.Comment(name, column.Name, column.Comment))
	}
	if table.Seeded && dialect.Literal(d, old.Seed, column.Type) != dialect.Literal(d, column.Seed, column.Type) {
		f.add(Rewrite, table, column.Name, "set the unknown member's "+subject, Safe, f.reseed(table, column)...)
	}
	return old
}

// changeColumnType reports whether the column was altered where it stands.
func (f *differ) changeColumnType(table Table, old, column Column) (inPlace bool) {
	subject, verb, risk := table.Name+"."+column.Name, "change", Destructive
	if old.Type.WidensTo(column.Type) {
		if verb, risk = "widen", Breaking; old.Type.Kind == column.Type.Kind || column.Type.IsInteger() {
			risk = Safe
		}
	} else {
		// Values that differed may now be the same.
		f.rebuild(table)
	}
	statements := retyping(f.dialect, table, old, column)
	isEmptied := column.Name == sequenceName && risk == Destructive
	if isEmptied {
		// No value of one sequence can stand for one of another.
		statements, risk = append([]string{columnRemoval(f.dialect, table, old)}, columnAddition(f.dialect, table, column)...), Breaking
	}
	f.add(Alter, table, column.Name, fmt.Sprintf("%s %s from %s to %s", verb, subject, old.Type, column.Type), risk, statements...)
	if f.retyped[strings.ToLower(subject)] = true; isEmptied {
		f.noteLogic(table, spec.LogicMissing(spec.SequencePart))
	}
	return len(statements) == 1
}

// changeRole can change how an attribute keeps history, as the log holds every value that it had.
func (f *differ) changeRole(table Table, old, column Column) {
	was := fmt.Sprintf("%s.%s was %s", table.Name, column.Name, old.Role)
	if old.Role.identifiesRows() || column.Role.identifiesRows() {
		f.refuse("%s and would be %s", was, column.Role)
		return
	}
	summary, risk := fmt.Sprintf("%s and becomes %s", was, column.Role), Breaking
	if old.Role.Kind == RoleTracked {
		summary, risk = summary+", so versions that differ only in it merge", Destructive
	}
	f.add(Alter, table, column.Name, summary, risk)
	f.rebuild(table)
}

// require makes the engine refuse NULL, by a check where it cannot alter the column.
func (f *differ) require(table Table, column *Column) {
	f.required[table.Name+"."+column.Name] = true
	statement := f.dialect.Require(placeholderName(f.dialect, table), column.Name)
	if statement == "" {
		column.NotNull, column.RequiredBy = false, RequiredByCheck
		return
	}
	f.add(Alter, table, column.Name, "require "+table.Name+"."+column.Name, Breaking, statement).Advice = requireAdvice
}

const requireAdvice = "this fails if a stored row holds NULL; `backfill` on the column gives those rows a value"
