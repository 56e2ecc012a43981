package ddl

import (
	"fmt"
	"slices"
	"strings"

	"starloom/internal/dialect"
)

// admitHeldRows moves the held rows of each fact that no longer holds any into the fact. It comes before
// the facts are altered, while both tables have the same columns. The rows keep their places in the queues.
func (f *differ) admitHeldRows(existing map[string]Table, wanted []Table) {
	for _, table := range wanted {
		fact, exists := existing[strings.ToLower(table.Name)]
		if !exists || table.Kind != KindFact || f.keeps(table, KindHeld) {
			continue
		}
		for _, name := range []string{table.Name, f.formerNames[table.Name]} {
			key := strings.ToLower(sideTable(name, KindHeld, "").Name)
			if held, holds := existing[key]; holds {
				f.add(Rewrite, table, "", "admit the held rows to "+table.Name, Safe, admission(f.dialect, held, fact))
				f.add(Drop, held, "", "drop "+held.Name, Safe, removal(f.dialect, held)...)
				delete(existing, key)
			}
		}
	}
}

// keeps reports whether a table has a side table of some kind after the migration.
func (f *differ) keeps(owner Table, kind Kind) bool {
	return slices.ContainsFunc(f.wanted, func(t Table) bool { return t.Kind == kind && t.Owner() == owner.Name })
}

func admission(d dialect.Dialect, held, fact Table) string {
	var values, isSameGrain []string
	for _, c := range fact.Columns {
		value := "h." + d.Quote(c.Name)
		if c.Role.Kind == RoleKey {
			isSameGrain = append(isSameGrain, "f."+d.Quote(c.Name)+" = "+value)
		} else if c.Name == "_updated_at" {
			value = d.Clock()
		}
		values = append(values, value)
	}
	return fmt.Sprintf("INSERT INTO %[1]s\n  (%[2]s)\nSELECT %[3]s\nFROM %[4]s AS h\nWHERE NOT EXISTS (SELECT 1 FROM %[1]s AS f WHERE %[5]s)",
		placeholderName(d, fact), dialect.List(d, fact.ColumnNames()), strings.Join(values, ", "), placeholderName(d, held), strings.Join(isSameGrain, " AND "))
}

// lookupRemoval clears the queues of a lookup that a fact no longer has.
func (f *differ) lookupRemoval(fact Table, lookup string) (statements []string) {
	d := f.dialect
	if f.keeps(fact, KindPending) {
		for _, queue := range queuesOf(fact) {
			statements = append(statements, fmt.Sprintf("DELETE FROM %s WHERE _lookup = %s", placeholderName(d, queue), d.Text(lookup)))
		}
	}
	if f.keeps(fact, KindHeld) {
		// The lookups that remain decide again which rows are held.
		for _, c := range fact.Columns {
			if c.Lookup == c.Name {
				statements = append(statements, relinkAll(d, fact.Name, c.Lookup))
			}
		}
	}
	return statements
}
