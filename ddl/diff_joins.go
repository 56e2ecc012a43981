package ddl

import (
	"fmt"
	"slices"
	"strings"

	"starloom/internal/dialect"
	"starloom/spec"
)

// A fact with joins leaves its deliveries to a kept table. When it gains its first join or loses its last, its rows
// and all that is known of their deliveries move from the one to the other. No file is read for that, so
// none need be there any more, and one that was unloaded stays out.

// moveOwnRows comes before the tables are altered, and makes `existing` what they then are.
func (f *differ) moveOwnRows(existing map[string]Table) {
	for _, table := range f.wanted {
		old, exists := existing[strings.ToLower(table.Name)]
		_, hadJoins := f.formerSide(existing, table.Name, KindWaiting)
		switch hasJoins := f.keeps(table, KindWaiting); {
		case !exists || old.Kind != table.Kind || hadJoins == hasJoins:
		case table.Kind == KindFact && compareKeys(old, table).isChanged:
			f.refuse("%s would gain or lose its joins or `unchanged_values` along with a new grain; make one change, apply it, and then make the other", table.Name)
		case table.Kind == KindFact && hasJoins:
			f.handOver(existing, old)
		case table.Kind == KindFact:
			f.takeBack(existing, table)
		case table.Kind == KindDimension && hadJoins:
			f.add(Rewrite, table, "", "forget the joins of "+table.Name, Safe, f.clearMarks(table.Name, MarkJoined)).Side = true
			f.rebuild(table)
		}
	}
}

// formerSide finds a side table that may not have followed its owner to a new name, since it is no longer wanted.
func (f *differ) formerSide(existing map[string]Table, owner string, kind Kind) (Table, bool) {
	if side, exists := existing[strings.ToLower(sideTable(owner, kind, "").Name)]; exists {
		return side, true
	}
	side, exists := existing[strings.ToLower(sideTable(f.formerNames[owner], kind, "").Name)]
	return side, exists
}

// handOver makes the kept table in the shape that the fact has, so that altering it does whatever else the model asks.
func (f *differ) handOver(existing map[string]Table, fact Table) {
	d, name := f.dialect, spec.OwnRowsName(fact.Name)
	wanted := f.wanted[slices.IndexFunc(f.wanted, func(t Table) bool { return t.Name == name })]
	kept := Table{Name: name, State: true, Kind: KindFact, Comment: wanted.Comment}
	for _, c := range fact.Columns {
		isWanted := slices.ContainsFunc(wanted.Columns, func(own Column) bool { return strings.EqualFold(own.Name, c.Name) || own.RenamedFrom == c.Name })
		if c.Lookup == "" && (isWanted || c.Role.Kind == RoleKey) {
			kept.Columns = append(kept.Columns, c)
		} else {
			// The fact itself answers for the loss of such a column.
			f.recomputable[name+"."+c.Name] = true
		}
	}
	columns := dialect.List(d, kept.ColumnNames())
	rows := "SELECT " + columns + " FROM " + placeholderName(d, fact)
	statements := []string{f.renumbering(fact)}
	for _, kind := range []Kind{KindHeld, KindPending, KindGivenUp} {
		if side, exists := f.formerSide(existing, fact.Name, kind); exists {
			if statements = append(statements, f.renumbering(side)); kind == KindHeld {
				rows += "\n  UNION ALL\n  SELECT " + columns + " FROM " + placeholderName(d, side)
			}
		}
	}
	copying := fmt.Sprintf("INSERT INTO %[1]s\n  (%[2]s)\nSELECT * FROM (\n  %[3]s\n) AS f\nWHERE NOT EXISTS (SELECT 1 FROM %[1]s)", placeholderName(d, kept), columns, rows)
	f.add(Create, kept, "", "create "+name, Safe,
		slices.Concat(creation(d, kept), []string{copying}, f.ledgerMoving(fact.Name, name), statements, []string{f.clearMarks(fact.Name, MarkComputed)})...).
		Advice = "it takes over the rows and deliveries of " + fact.Name
	existing[strings.ToLower(name)] = kept
	f.moveSides(existing, fact.Name, name)
}

// renumbering takes rows out of the deliveries that have moved away, as the fact's own are numbered from 1 again.
func (f *differ) renumbering(t Table) string {
	return "UPDATE " + placeholderName(f.dialect, t) + " SET _delivery = 0"
}

// takeBack is the reverse. It gives the kept table the fact's new shape, and then puts its rows in place of the joined ones.
func (f *differ) takeBack(existing map[string]Table, fact Table) {
	d, key := f.dialect, strings.ToLower(spec.OwnRowsName(fact.Name))
	if _, exists := existing[key]; !exists {
		key = strings.ToLower(spec.OwnRowsName(f.formerNames[fact.Name]))
	}
	kept := existing[key]
	delete(existing, key)
	// The fact's own tombstones stand for deletes that a join decided.
	if tombstones, exists := f.formerSide(existing, fact.Name, KindTombstones); exists {
		f.add(Drop, tombstones, "", "drop "+tombstones.Name, Safe, removal(d, tombstones)...)
		delete(existing, strings.ToLower(tombstones.Name))
	}
	for _, c := range kept.Columns {
		if _, isStored := existing[strings.ToLower(fact.Name)].Column(c.Name); !isStored {
			// It was kept only for the joins to read.
			f.recomputable[kept.Name+"."+c.Name], f.recomputable[fact.Name+"."+c.Name] = true, true
		}
	}
	shaped := kept
	shaped.Model = fact.Model
	shaped.Columns = slices.DeleteFunc(slices.Clone(fact.Columns), func(c Column) bool { return c.Lookup != "" })
	f.alter(kept, shaped)
	f.moveSides(existing, kept.Name, fact.Name)
	f.afterwards = append(f.afterwards, func() {
		var refilling, statements []string
		// Partial changes are no rows of the fact. It keeps those that it has until the next run has read its files again.
		if !compareKeys(kept, shaped).isChanged {
			refilling = f.refilling(fact, kept)
		}
		for _, ledger := range []Table{Deliveries, Quarantine} {
			statements = append(statements, fmt.Sprintf("DELETE FROM %s WHERE table_name = %s", placeholderName(d, ledger), d.Text(fact.Name)))
		}
		f.add(Rewrite, fact, "", "have "+fact.Name+" take back its rows and deliveries from "+kept.Name, Safe,
			slices.Concat(refilling, statements, f.ledgerMoving(kept.Name, fact.Name))...)
		f.add(Drop, kept, "", "drop "+kept.Name, Safe, removal(d, kept)...)
	})
}

// refilling puts a kept table's rows in place of a fact's. They link to the unknown member until the next run links them.
func (f *differ) refilling(fact, kept Table) (statements []string) {
	d := f.dialect
	for _, t := range f.wanted {
		if t.Owner() == fact.Name && slices.Contains([]Kind{KindFact, KindHeld, KindPending}, t.Kind) {
			statements = append(statements, "DELETE FROM "+placeholderName(d, t))
		}
	}
	values := make([]string, len(fact.Columns))
	for i, c := range fact.Columns {
		switch values[i] = d.Quote(c.Name); {
		case c.Name == "_updated_at":
			values[i] = d.Clock()
		case c.Lookup != "":
			values[i] = dialect.Literal(d, c.Fill, c.Type)
		}
		if c.Lookup == c.Name {
			statements = append(statements, relinkAll(d, fact.Name, c.Lookup))
		}
	}
	return append(statements, fmt.Sprintf("INSERT INTO %[1]s\n  (%[2]s)\nSELECT %[3]s\nFROM %[4]s\nWHERE NOT EXISTS (SELECT 1 FROM %[1]s)",
		placeholderName(d, fact), dialect.List(d, fact.ColumnNames()), strings.Join(values, ", "), placeholderName(d, kept)))
}

// moveSides gives one table the other's outranked rows and tombstones.
func (f *differ) moveSides(existing map[string]Table, from, to string) {
	for _, kind := range []Kind{KindOutranked, KindTombstones} {
		if side, exists := f.formerSide(existing, from, kind); exists {
			moved := side
			moved.Name = sideTable(to, kind, "").Name
			f.add(Rename, moved, "", "rename "+side.Name+" to "+moved.Name, Safe, tableRenaming(f.dialect, side, moved.Name)...)
			delete(existing, strings.ToLower(side.Name))
			existing[strings.ToLower(moved.Name)] = moved
		}
	}
}

// ledgerMoving gives one table all that the ledgers say of how the other has read its source.
func (f *differ) ledgerMoving(from, to string) (statements []string) {
	d := f.dialect
	move := func(ledger Table) string {
		return fmt.Sprintf("UPDATE %s SET table_name = %s WHERE table_name = %s", placeholderName(d, ledger), d.Text(to), d.Text(from))
	}
	isOfReading := fmt.Sprintf("(mark LIKE %s OR mark = %s)", d.Text(MarkCursor+":%"), d.Text(MarkListed))
	return []string{move(Deliveries), move(Overlaps), move(Quarantine), move(Marks) + " AND " + isOfReading}
}

func (f *differ) clearMarks(table, prefix string) string {
	d := f.dialect
	return fmt.Sprintf("DELETE FROM %s WHERE table_name = %s AND mark LIKE %s", placeholderName(d, Marks), d.Text(table), d.Text(prefix+"%"))
}
