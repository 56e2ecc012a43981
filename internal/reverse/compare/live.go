package compare

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/executor"
	"starloom/executor/engine"
	"starloom/internal/dialect"
	"starloom/internal/reverse/catalog"
	"starloom/spec"
)

// expectation is a table to look for.
type expectation struct {
	// Table is what the snapshot says of it, or else the model. It supplies what no engine knows, such as the roles of columns.
	ddl.Table
	wanted     ddl.Table
	isRecorded bool
}

// expectations come in the snapshot's order, so that a warehouse without drift gives the same changes as the snapshot.
func expectations(recorded, wanted []ddl.Table) (all []expectation) {
	successors, seen := map[string]ddl.Table{}, map[string]bool{}
	for _, table := range wanted {
		successors[strings.ToLower(table.RenamedFrom)] = table
	}
	for _, table := range wanted {
		successors[strings.ToLower(table.Name)] = table
	}
	add := func(table ddl.Table, isRecorded bool) {
		if name := strings.ToLower(table.Name); name != "" && !seen[name] {
			all, seen[name] = append(all, expectation{table, successors[name], isRecorded}), true
		}
	}
	for _, table := range recorded {
		add(table, true)
	}
	for _, table := range wanted {
		add(table, false)
	}
	for _, table := range wanted {
		table.Name, table.Constraints = table.RenamedFrom, nil
		add(table, false)
	}
	return all
}

func observe(ctx context.Context, driver engine.Driver, p *spec.Project, folder *ddl.Folder, wanted []ddl.Table) (base baseline, err error) {
	base.name = "target " + p.Target.Name
	w, err := executor.Connect(ctx, driver, p, engine.ReadOnly)
	if errors.Is(err, engine.ErrNoWarehouse) {
		base.notes = dueNotes(ctx, nil, folder)
		return base, nil
	} else if err != nil {
		return base, err
	}
	defer func() { err = errors.Join(err, w.Close()) }()
	expected := expectations(folder.Tables, wanted)
	found, err := readTables(ctx, w, expected)
	if err != nil {
		return base, err
	}
	for _, e := range expected {
		live := found(e.Table)
		// If a renamed table already exists under its new name, a table with the old name is someone else's.
		if live == nil || !e.isRecorded && e.Name != e.wanted.Name && found(e.wanted) != nil {
			continue
		}
		if key := live.Column(e.Columns[0].Name); e.Seeded && key != nil {
			if err := catalog.ReadUnknownMember(ctx, w, live, key); err != nil {
				return base, err
			}
			if live.Seed == nil {
				base.unseeded = append(base.unseeded, e.wanted.Name)
			}
		}
		probed, err := e.probe(ctx, w)
		if err != nil {
			return base, err
		}
		base.tables = append(base.tables, e.observed(w.Dialect, live, probed))
	}
	ledger := w
	if found(ddl.Migrations) == nil {
		ledger = nil
	}
	base.notes = dueNotes(ctx, ledger, folder)
	return base, nil
}

func readTables(ctx context.Context, w *executor.Warehouse, expected []expectation) (func(ddl.Table) *catalog.Table, error) {
	type place struct{ schema, name string }
	placeOf := func(t ddl.Table) place {
		return place{strings.ToLower(w.SchemaOf(t)), ddl.ModelName(t.Name)}
	}
	tables, schemas := map[place]*catalog.Table{}, []string{}
	for _, e := range append(expected, expectation{Table: ddl.Migrations}) {
		tables[placeOf(e.Table)], schemas = nil, append(schemas, placeOf(e.Table).schema)
	}
	slices.Sort(schemas)
	for _, schema := range slices.Compact(schemas) {
		found, err := catalog.Read(ctx, w, schema, func(name string) bool {
			_, isExpected := tables[place{schema, ddl.LiveName(w.Dialect, name)}]
			return isExpected
		})
		if err != nil {
			return nil, err
		}
		for _, t := range found {
			tables[place{schema, ddl.LiveName(w.Dialect, t.Name)}] = t
		}
	}
	return func(t ddl.Table) *catalog.Table { return tables[placeOf(t)] }, nil
}

// dueNotes explains drift that `migrate up` would remove.
func dueNotes(ctx context.Context, w *executor.Warehouse, folder *ddl.Folder) (notes []string) {
	if len(folder.Files) == 0 {
		return nil
	}
	migrations, err := w.Migrations(ctx, folder.Files)
	if err != nil {
		return []string{w.Project.Redact(err.Error())}
	}
	for _, m := range migrations {
		if !m.Finished {
			notes = append(notes, m.Path+" has not run on this target; see `starloom migrate up`")
		}
	}
	return notes
}

// observed is the live table in the form that migrations compare.
func (e expectation) observed(d dialect.Dialect, live *catalog.Table, probed map[string]bool) ddl.Table {
	table := e.Table
	table.Comment, table.Columns, table.Constraints = live.Comment, nil, e.constraints(d, live, probed)
	for i, column := range e.liveColumns(d, live) {
		c := live.Columns[i]
		// Starloom's own columns allow NULL if a later migration added them. Without a snapshot
		// nothing says which those are, so none of them counts as drift.
		isAsGoodAsRequired := column.NotNull && (!e.isRecorded && column.Fill != nil || live.IsRequiredByCheck(c))
		column.NotNull, column.Comment = c.NotNull || isAsGoodAsRequired, c.Comment
		if value := live.Seed[strings.ToLower(c.Name)]; live.Seed != nil && !spec.IsReserved(c.Name) && !isSameValue(value, column.Seed, c.Type) {
			column.Seed = value
		}
		table.Columns = append(table.Columns, column)
	}
	order := e.ColumnNames()
	slices.SortStableFunc(table.Columns, func(a, b ddl.Column) int {
		return cmp.Compare(slices.Index(order, a.Name), slices.Index(order, b.Name))
	})
	return table
}

// candidates lists the columns that the live table may have: those of the snapshot,
// then those of the model, each under its present name and its former one.
func (e expectation) candidates() []ddl.Column {
	columns := slices.Clone(e.Columns)
	for _, c := range e.wanted.Columns {
		if columns = append(columns, c); c.RenamedFrom == "" {
			continue
		}
		if c.Lookup == c.Name {
			c.Lookup = c.RenamedFrom
		}
		c.Name = c.RenamedFrom
		columns = append(columns, c)
	}
	return columns
}

// liveColumns gives what is expected of each live column, but with the type that it really has.
func (e expectation) liveColumns(d dialect.Dialect, live *catalog.Table) []ddl.Column {
	fields := make([]dialect.Field, len(live.Columns))
	for i, c := range live.Columns {
		fields[i] = dialect.Field{Name: c.Name, Type: c.Stored}
	}
	candidates, columns := e.candidates(), make([]ddl.Column, len(fields))
	for i, match := range ddl.MatchColumns(d, candidates, fields) {
		c := live.Columns[i]
		switch {
		case match.Expected >= 0:
			columns[i] = candidates[match.Expected]
		case d.Capabilities().UpperCaseNames && c.Name == strings.ToUpper(c.Name):
			columns[i].Name = strings.ToLower(c.Name)
		default:
			columns[i].Name = c.Name
		}
		switch {
		case match.SameType:
		case d.Stores(c.Stored, c.Type):
			columns[i].Type = c.Type
		default:
			// A model has no such type, so it is shown under the engine's name.
			columns[i].Type = spec.Type{Kind: spec.Kind(strings.ToLower(c.Declared))}
		}
	}
	return columns
}

func isSameValue(a, b *string, of spec.Type) bool {
	if a == nil || b == nil {
		return a == b
	}
	ours, ok := catalog.Canonical(*a, of)
	theirs, _ := catalog.Canonical(*b, of)
	return *a == *b || ok && ours == theirs
}
