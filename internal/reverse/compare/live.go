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

// stored gives a name of the model's as the engine compares it with its own.
func stored(d dialect.Dialect, name string, isLive bool) string {
	if d.Engine() == spec.Snowflake && isLive {
		return name
	}
	return strings.ToUpper(name)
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
		// A table that has a former name of the model's, beside that of the new name, is someone else's.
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
		return place{strings.ToLower(w.SchemaOf(t)), stored(w.Dialect, t.Name, false)}
	}
	tables, schemas := map[place]*catalog.Table{}, []string{}
	for _, e := range append(expected, expectation{Table: ddl.Migrations}) {
		tables[placeOf(e.Table)], schemas = nil, append(schemas, placeOf(e.Table).schema)
	}
	slices.Sort(schemas)
	for _, schema := range slices.Compact(schemas) {
		found, err := catalog.Read(ctx, w, schema, func(name string) bool {
			_, isExpected := tables[place{schema, stored(w.Dialect, name, true)}]
			return isExpected
		})
		if err != nil {
			return nil, err
		}
		for _, t := range found {
			tables[place{schema, stored(w.Dialect, t.Name, true)}] = t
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
	for _, c := range live.Columns {
		column := e.column(d, c)
		if declared := strings.ToUpper(c.Declared); !isStoredAs(d, declared, column.Type) {
			// A type that the model lacks stands under its own name.
			if column.Type = c.Type; !isStoredAs(d, declared, c.Type) {
				column.Type = spec.Type{Kind: spec.Kind(strings.ToLower(declared))}
			}
		}
		// Without a snapshot, nothing says which of Starloom's own columns came later, and so allow NULL.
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

// column finds what is expected of a live column.
func (e expectation) column(d dialect.Dialect, live *catalog.Column) ddl.Column {
	name := stored(d, live.Name, true)
	for _, c := range e.Columns {
		if stored(d, c.Name, false) == name {
			return c
		}
	}
	for _, c := range e.wanted.Columns {
		if stored(d, c.Name, false) == name {
			return c
		} else if stored(d, c.RenamedFrom, false) == name {
			if c.Lookup == c.Name {
				c.Lookup = c.RenamedFrom
			}
			c.Name = c.RenamedFrom
			return c
		}
	}
	if d.Engine() == spec.Snowflake && name == strings.ToUpper(name) {
		return ddl.Column{Name: strings.ToLower(name)}
	}
	return ddl.Column{Name: live.Name}
}

func isStoredAs(d dialect.Dialect, declared string, t spec.Type) bool {
	if d.Engine() != spec.Snowflake {
		return declared == d.Type(t)
	}
	// Snowflake reports its types under other names than it takes them by.
	nearest, fit := catalog.TypeOf(declared)
	if t.Kind == spec.Timestamp {
		return declared == "TIMESTAMP_NTZ"
	}
	return fit == catalog.Holds && nearest == t || declared == "NUMBER(38,0)" && d.Stores("DECIMAL(38,0)", t)
}

func isSameValue(a, b *string, of spec.Type) bool {
	if a == nil || b == nil {
		return a == b
	}
	ours, ok := catalog.Canonical(*a, of)
	theirs, _ := catalog.Canonical(*b, of)
	return *a == *b || ok && ours == theirs
}
