package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/executor"
	"starloom/executor/engine"
	"starloom/internal/dialect"
	"starloom/internal/fault"
	"starloom/internal/reverse/catalog"
	"starloom/internal/reverse/naming"
	"starloom/spec"
)

func everyTable(string) bool { return true }

// readWarehouse reads some schemas or, if none is named, the target's and whatever else Starloom loads for it.
func (d *draft) readWarehouse(ctx context.Context, driver engine.Driver, p *spec.Project, schemas []string) (tables []*catalog.Table, err error) {
	w, err := executor.Connect(ctx, driver, p, engine.ReadOnly)
	if errors.Is(err, engine.ErrNoWarehouse) {
		return nil, fault.Errorf("there is no warehouse at %s; name it with `path` in %s, or name scripts or sample files", p.Target.Path, spec.ProjectFile)
	} else if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, w.Close()) }()
	sides, err := catalog.Read(ctx, w, w.StateSchema, func(name string) bool {
		_, kind := ddl.ParseName(name)
		if kind == ddl.KindFact {
			d.skipped = append(d.skipped, catalog.Skipped{Place: w.StateSchema, Statement: name, Reason: "it holds a source that another was computed from, and the warehouse does not say how"})
		}
		return kind.IsSide() || strings.EqualFold(name, ddl.Marks.Name) || strings.EqualFold(name, ddl.Deliveries.Name)
	})
	if err != nil {
		return nil, err
	}
	owners, err := d.readLedgers(ctx, w, sides)
	if err != nil {
		return nil, err
	}
	if tables, err = d.readSchemas(ctx, w, schemas, owners); err != nil {
		return nil, err
	}
	if len(tables) == 0 && !slices.ContainsFunc(sides, isMirror) {
		return nil, fault.Errorf("found no tables in %s; name their schema with --schema", cmp.Or(strings.Join(schemas, ", "), w.Schema))
	}
	for _, t := range tables {
		if key := t.Columns[0]; t.Column("_retired") != nil || dimensionName.MatchString(naming.Table(t.Name)) || surrogateName.MatchString(naming.Column(key.Name)) && !factName.MatchString(naming.Table(t.Name)) {
			err = errors.Join(err, catalog.ReadUnknownMember(ctx, w, t, key))
		}
	}
	if tables = append(tables, sides...); w.Dialect.Capabilities().HidesTagsAndGrants {
		for _, t := range tables {
			completeFromSnapshot(w.Dialect, t, d.recorded[strings.ToLower(t.Name)])
		}
	}
	return tables, err
}

func isMirror(t *catalog.Table) bool {
	_, kind := ddl.ParseName(t.Name)
	return kind == ddl.KindMirror
}

// completeFromSnapshot adds what an engine's catalog does not tell: tags, grants, and the sizes of integers that it stores alike.
func completeFromSnapshot(d dialect.Dialect, t *catalog.Table, recorded ddl.Table) {
	for _, was := range recorded.Columns {
		if c := t.Column(was.Name); c != nil && c.Type.IsInteger() && d.Stores(c.Stored, was.Type) {
			c.Type = was.Type
		}
	}
	for _, constraint := range recorded.Constraints {
		declared, _ := catalog.Declared(t, constraint.Add, d.Capabilities().BackslashEscapes)
		t.Tags, t.Readers = append(t.Tags, declared.Tags...), append(t.Readers, declared.Readers...)
		for i, c := range declared.Columns {
			t.Columns[i].Tags = append(t.Columns[i].Tags, c.Tags...)
		}
	}
}

// readLedgers learns how lookups link, and gives the names of the tables that Starloom keeps.
func (d *draft) readLedgers(ctx context.Context, w *executor.Warehouse, sides []*catalog.Table) (owners nameSet, err error) {
	owners = nameSet{}
	for name, table := range d.recorded {
		owners[name] = !table.Kind.IsSide()
	}
	for _, side := range sides {
		switch owner, kind := ddl.ParseName(strings.ToLower(side.Name)); {
		case kind == ddl.KindLog || kind == ddl.KindPending || kind == ddl.KindTombstones:
			owners[owner] = true
		case owner == ddl.Deliveries.Name && kind == ddl.KindOther:
			tables, err := w.Ledgers().DeliveredTables(ctx)
			if err != nil {
				return nil, err
			}
			for _, table := range tables {
				owners[strings.ToLower(table)] = true
			}
		case owner == ddl.Marks.Name && kind == ddl.KindOther:
			lookups, err := w.Ledgers().LookupRules(ctx)
			if err != nil {
				return nil, err
			}
			for _, l := range lookups {
				if r := parseRules(l.Table, l.Lookup, l.Rules); r != nil {
					d.rules = append(d.rules, r)
				}
			}
		}
	}
	return owners, nil
}

func (d *draft) readSchemas(ctx context.Context, w *executor.Warehouse, named []string, owners nameSet) (tables []*catalog.Table, err error) {
	existing, err := catalog.Schemas(ctx, w)
	if err != nil {
		return nil, err
	}
	done := nameSet{strings.ToLower(w.StateSchema): true}
	read := func(schema string, wanted func(string) bool) {
		if err != nil || done.has(schema) {
			return
		}
		var found []*catalog.Table
		found, err = catalog.Read(ctx, w, done.claim(schema), wanted)
		for _, t := range where(found, func(t *catalog.Table) bool { return len(t.Columns) > 0 }) {
			tables, owners[strings.ToLower(t.Name)] = append(tables, t), false
		}
	}
	for _, schema := range named {
		if !slices.ContainsFunc(existing, func(s string) bool { return strings.EqualFold(s, schema) }) {
			return nil, UsageError{fmt.Errorf("there is no schema %q; %s", schema, spec.Suggest(schema, existing))}
		}
		read(schema, everyTable)
	}
	if len(named) == 0 {
		read(w.Schema, everyTable)
		d.unread = where(existing, func(schema string) bool {
			return !done.has(schema) && !slices.Contains([]string{"main", "default", "PUBLIC"}, schema)
		})
		for _, schema := range existing {
			if slices.Contains(slices.Collect(maps.Values(owners)), true) {
				read(schema, owners.has)
			}
		}
	}
	return tables, err
}
