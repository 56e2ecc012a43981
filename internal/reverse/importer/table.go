package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/internal/reverse/catalog"
	"starloom/spec"
)

type column = catalog.Column

type kind string

const (
	dimension kind = "dimension"
	fact      kind = "fact"
	entity    kind = "entity"
)

// table is a catalog's table on its way into the model.
type table struct {
	*catalog.Table
	kind  kind
	notes []string
	// isOwn is set for a table that Starloom loads. Its side tables and what the project records of it are evidence.
	isOwn    bool
	sides    map[ddl.Kind]*catalog.Table
	recorded ddl.Table
	// isModelled is set where the project has the table already.
	isModelled bool

	// spelt holds the columns' names as they were declared.
	spelt      map[*column]string
	taken      nameSet
	primary    []*column
	uniques    [][]*column
	references []reference

	// stored are the columns that come from the source, and inputs the source's others.
	stored, inputs []*column
	key            []*column
	// extras are the columns of a dimension that Starloom works out, and derived describes those of them that no lookup fills.
	extras  []*column
	derived mapping
	// settings are those that say how the table is loaded.
	settings mapping

	surrogate  *column
	isVersions bool
	isExternal bool
	lookups    []*lookup
	eventTime  *column
}

// reference is a declared foreign key.
type reference struct {
	columns, parentColumns []*column
	parent                 *table
}

func (t *table) note(format string, args ...any) {
	t.notes = append(t.notes, fmt.Sprintf(format, args...))
}

// named gives nil if any of the columns is missing.
func (t *table) named(names []string) (columns []*column) {
	for _, name := range names {
		columns = append(columns, t.Column(name))
	}
	if slices.Contains(columns, nil) {
		return nil
	}
	return columns
}

func names(columns []*column) (names []string) {
	for _, c := range columns {
		names = append(names, c.Name)
	}
	return names
}

func listed(columns []*column) string { return strings.Join(names(columns), ", ") }

func where[T any](items []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !wanted(item) })
}

func first[T any](items []*T, wanted func(*T) bool) *T {
	if i := slices.IndexFunc(items, wanted); i >= 0 {
		return items[i]
	}
	return nil
}

func leading(columns []*column, wanted func(*column) bool) []*column {
	if end := slices.IndexFunc(columns, func(c *column) bool { return !wanted(c) }); end >= 0 {
		return slices.Clone(columns[:end])
	}
	return slices.Clone(columns)
}

func without(columns []*column, others ...*column) []*column {
	return where(columns, func(c *column) bool { return !slices.Contains(others, c) })
}

// input adds a column to the source that the table does not store.
func (t *table) input(name string, of spec.Type) string {
	c := &column{Name: t.taken.claim(name), Type: of}
	t.inputs = append(t.inputs, c)
	return c.Name
}

// withRole lists the stored columns to which the project gives a role.
func (t *table) withRole(role ddl.RoleKind) (columns []*column) {
	for _, recorded := range t.recorded.Columns {
		if c := t.Column(recorded.Name); recorded.Role.Kind == role && slices.Contains(t.stored, c) {
			columns = append(columns, c)
		}
	}
	return columns
}

// isStarlooms reports whether Starloom made a table, judging by its bookkeeping columns.
func isStarlooms(t *catalog.Table) bool {
	keys := len(leading(t.Columns, func(c *column) bool { return !spec.IsReserved(c.Name) }))
	if t.Column("_loaded_at") == nil || t.Column("_updated_at") == nil {
		return false
	} else if t.Column("_retired") != nil {
		// A key that Delta retyped has moved to the end.
		return keys > 0 && len(where(t.Columns, func(c *column) bool { return !spec.IsReserved(c.Name) })) > 1
	}
	return keys > 0 && t.Column("_delivery") != nil
}

// gather sets the side tables beside their owners, and links and names the rest.
func (d *draft) gather(found []*catalog.Table) {
	byName, wrapped := map[string][]*catalog.Table{}, map[*catalog.Table]*table{}
	sides := map[string]map[ddl.Kind]*catalog.Table{}
	for _, source := range found {
		spelt, sideKind := ddl.ParseName(source.Name)
		owner := strings.ToLower(spelt)
		isSide := source.Schema == catalog.StateSchema || strings.EqualFold(source.Schema, d.target.StateSchema)
		if sides[owner] == nil {
			sides[owner] = map[ddl.Kind]*catalog.Table{}
		}
		if isSide && sideKind != ddl.KindMirror {
			sides[owner][sideKind] = source
			continue
		}
		t := &table{Table: source, spelt: map[*column]string{}, taken: nameSet{}, settings: block(), derived: block(), isExternal: isSide}
		if isSide {
			t.Name, t.Schema, t.Comment = spelt, "", ""
		}
		if t.isOwn = isStarlooms(source); t.isOwn {
			t.sides = sides[owner]
		}
		if recorded := d.recorded[strings.ToLower(t.Name)]; t.Schema == "" || strings.EqualFold(t.Schema, cmp.Or(recorded.Schema, d.target.Schema)) {
			t.recorded = recorded
		}
		d.tables, wrapped[source] = append(d.tables, t), t
		byName[strings.ToLower(t.Name)] = append(byName[strings.ToLower(t.Name)], source)
	}
	for _, t := range d.tables {
		t.link(func(k catalog.Constraint) *table {
			return wrapped[catalog.Find(byName[strings.ToLower(k.Parent)], cmp.Or(k.ParentSchema, t.Schema))]
		})
	}
	d.nameTables()
}

func (t *table) link(parentOf func(catalog.Constraint) *table) {
	for _, c := range t.Columns {
		if t.IsRequiredByCheck(c) {
			c.NotNull, t.Constraints = true, where(t.Constraints, func(k catalog.Constraint) bool { return !t.Requires(k, c) })
		}
	}
	for _, k := range t.Constraints {
		switch columns, parent := t.named(k.Columns), parentOf(k); {
		case k.Kind == catalog.Check:
		case columns == nil:
			t.note("left out a %s on columns that it lacks: %s", k.Kind, strings.Join(k.Columns, ", "))
		case slices.ContainsFunc(k.Columns, spec.IsReserved) && t.isOwn:
		case k.Kind == catalog.PrimaryKey:
			t.primary = columns
		case k.Kind == catalog.Unique:
			t.uniques = append(t.uniques, columns)
		case parent == nil:
			t.note("left out the foreign key on %s: %s is not among the tables", listed(columns), cmp.Or(k.Parent, "its parent"))
		default:
			t.references = append(t.references, reference{columns, parent.named(k.ParentColumns), parent})
		}
	}
}

// folded gives a name in lower case, unless it mixes cases or the project has its own spelling.
func folded(name, recorded string) string {
	if strings.EqualFold(name, recorded) {
		return recorded
	} else if name == strings.ToUpper(name) {
		return strings.ToLower(name)
	}
	return name
}

func (d *draft) nameTables() {
	taken := nameSet{}
	// Of two tables with one name, that in the target's schema keeps it.
	isElsewhere := func(t *table) bool { return t.Schema != "" && !strings.EqualFold(t.Schema, d.target.Schema) }
	for _, t := range slices.Concat(where(d.tables, func(t *table) bool { return !isElsewhere(t) }), where(d.tables, isElsewhere)) {
		declared := t.Name
		t.Name, t.Schema = folded(t.Name, t.recorded.Name), folded(t.Schema, t.recorded.Schema)
		if !isValidName(t.Name) || strings.Contains(t.Name+"_", "__") || words(t.Name) == "" {
			t.Name = strings.Replace(usable(t.Name), "column", "table", 1)
		}
		if taken.has(t.Name) {
			t.Name = usable(t.Schema + "_" + t.Name)
		}
		if t.Name = taken.claim(t.Name); !strings.EqualFold(t.Name, declared) {
			t.note("renamed from %q, which is taken or is no name for a model's table", declared)
		}
		if !isElsewhere(t) && t.recorded.Schema == "" {
			t.Schema = ""
		}
		t.isModelled = d.modelled.has(t.Name)
		t.nameColumns()
	}
}

func (t *table) nameColumns() {
	isFit := func(c *column) bool {
		return isValidName(c.Name) && words(c.Name) != "" && !strings.EqualFold(c.Name, "rowid") && (t.isOwn || !spec.IsReserved(c.Name))
	}
	for _, c := range t.Columns {
		recorded := t.recorded.ColumnNames()
		at := slices.IndexFunc(recorded, func(name string) bool { return strings.EqualFold(name, c.Name) })
		if t.spelt[c] = c.Name; isFit(c) {
			c.Name = t.taken.claim(folded(c.Name, append([]string{""}, recorded...)[at+1]))
		}
	}
	for _, c := range t.Columns {
		if !isFit(c) {
			c.Name = t.taken.claim(usable(c.Name))
			t.note("renamed the column %q to %s", t.spelt[c], c.Name)
		}
		switch c.Fit {
		case catalog.AsText:
			t.note("%s is a string, as a model has no type like %s", c.Name, c.Declared)
		case catalog.Sized:
			t.note("guessed %s for %s, which is declared %s", c.Type, c.Name, c.Declared)
		}
	}
	t.stored = where(t.Columns, func(c *column) bool { return !spec.IsReserved(c.Name) })
	for _, unused := range t.Unused {
		if !t.isOwn && t.recorded.Name == "" || unused != "TBLPROPERTIES" {
			t.note("left out: %s", unused)
		}
	}
}
