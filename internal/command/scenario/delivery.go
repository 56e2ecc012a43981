package scenario

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"starloom/ddl"
	"starloom/spec"
)

// delivery is a file, or all that a table holds from its run on.
type delivery struct {
	*input
	run int
	now time.Time
	// path is under the source's root. isNamed is set if the scenario chose it.
	path    string
	isNamed bool
	// fixture is a file to deliver as it is, in place of rows.
	fixture string
	rows    []givenRow
}

type givenRow struct {
	pos    spec.Pos
	values map[*spec.SourceColumn]string
	event  event
}

func (d *delivery) String() string { return path.Join(d.name, d.path) }

func (b *binder) bindDelivery(set *spec.RowSet, run int, now time.Time) *delivery {
	name, file, isNamed := strings.Cut(set.Name, "/")
	in, names := pick(b.inputs, name, func(in *input) string { return in.name })
	if in == nil {
		b.problems.Add(set.Pos, spec.CodeReference, spec.Suggest(name, names), "there is no source %q that takes deliveries", name)
		return nil
	}
	d := &delivery{input: in, run: run, now: now, path: file, isNamed: isNamed}
	if in.IsFiles() && set.File != "" {
		set.HasFixture(b.project, b.problems)
		d.fixture = set.File
	} else {
		set.ReadFixture(b.project, b.problems)
	}
	switch {
	case in.IsFiles():
		b.placeFile(d, set)
	case isNamed:
		b.problems.Add(set.Pos, spec.CodeConflict, "write only "+name, "%s is not read from files, so its rows have no path", name)
	case in.isAdopted() && run > 1:
		b.problems.Add(set.Pos, spec.CodeConflict, "move it to the first run", "%s adopts its table once, in the first run", name)
	}
	columns := map[string]*spec.SourceColumn{}
	for _, cell := range set.Columns() {
		columns[cell.Column] = b.givenColumn(d, cell)
	}
	for _, row := range set.Rows {
		given, seen := givenRow{pos: row.Pos, values: map[*spec.SourceColumn]string{}}, map[*spec.SourceColumn]bool{}
		for _, cell := range row.Cells {
			column := columns[cell.Column]
			if column != nil && seen[column] {
				b.problems.Add(cell.NamePos, spec.CodeDuplicate, "remove one of them", "column %s is given twice", column.Name)
			}
			if seen[column] = true; column != nil && cell.Value != nil {
				if given.values[column] = *cell.Value; d.isTyped(column) && slices.Contains(d.NullValues, *cell.Value) {
					delete(given.values, column)
				} else if d.isTyped(column) {
					b.normal(cell, column.Type, column.Personal)
				}
			}
		}
		if in.Envelope != "" {
			given.event = b.bindEvent(d, given)
		}
		d.rows = append(d.rows, given)
	}
	if in.dimension != nil {
		b.numberMembers(d)
	}
	return d
}

func (in *input) isAdopted() bool { return in.dimension != nil && in.dimension.Adopt != nil }

// isTyped reports whether a column is delivered as a number. Any other is text for the load to judge.
func (in *input) isTyped(c *spec.SourceColumn) bool {
	return c.Type.IsNumber() && (!in.IsFiles() || in.Format == spec.Parquet)
}

func (b *binder) placeFile(d *delivery, set *spec.RowSet) {
	if !d.isNamed {
		// The default names sort in the order of their runs, as `sequence: _path` needs.
		d.path = cmp.Or(strings.TrimPrefix(path.Clean("/"+set.Fixture), "/"), fmt.Sprintf("run-%03d.%s", d.run, d.Format))
	}
	fix := "name the file, as in `" + d.name + "/2026-05-31." + string(d.Format) + ":`"
	for part := range strings.SplitSeq(d.path, "/") {
		if part == "" || part[0] == '.' || part[0] == '_' && !strings.Contains(part, "=") || strings.HasPrefix(part, "~$") || !filepath.IsLocal(part) {
			b.problems.Add(set.Pos, spec.CodeBadValue, fix, "a load would not read %q: a name in it is empty, or starts with `.`, `_` or `~$`", d)
			return
		}
	}
	for _, c := range d.Columns {
		if c.FromPath != nil && !c.Optional && !c.FromPath.MatchString(d.path) && !c.FromPath.MatchString(d.String()) {
			b.problems.Add(set.Pos, spec.CodeBadValue, fix, "the path %q does not match %s, the `from_path` of column %s", d.path, c.FromPath, c.Name)
		}
	}
}

// isInPath reports whether the file's path supplies a column.
func (d *delivery) isInPath(c *spec.SourceColumn) bool {
	return c.FromPath != nil || strings.Contains("/"+fold(path.Dir(d.path)), "/"+fold(c.Header)+"=")
}

func (b *binder) givenColumn(d *delivery, cell spec.Cell) *spec.SourceColumn {
	byName, names := pick(d.Columns, cell.Column, func(c *spec.SourceColumn) string { return c.Name })
	byHeader, _ := pick(d.Columns, cell.Column, func(c *spec.SourceColumn) string { return c.Header })
	column := cmp.Or(byName, byHeader)
	switch {
	case column == nil && cell.Column != spec.PathColumn:
		b.problems.Add(cell.NamePos, spec.CodeReference, spec.Suggest(cell.Column, names), "%s has no column %q", d.name, cell.Column)
	case column == nil || d.isInPath(column):
		b.problems.Add(cell.NamePos, spec.CodeConflict, "give it only in the delivery's name, as in `"+d.name+"/<path>:`", "%s comes from the file's path", cell.Column)
	}
	return column
}

// numberMembers supplies what another tool's table needs and a scenario rarely cares for:
// a surrogate key that each version keeps from run to run, and the row -1.
func (b *binder) numberMembers(d *delivery) {
	const firstNumber = 1_000_000_001
	key, hasUnknown := d.Column(d.dimension.SurrogateKey), false
	for _, row := range d.rows {
		if _, ok := row.values[key]; !ok {
			version := []string{d.name}
			for _, name := range append(spec.Names(d.dimension.Key), spec.ValidFrom) {
				if c := d.Column(name); c != nil {
					value, _ := c.Type.Normal(row.values[c])
					version = append(version, value)
				}
			}
			identity := fmt.Sprintf("%q", version)
			b.members[identity] = cmp.Or(b.members[identity], strconv.Itoa(firstNumber+len(b.members)))
			row.values[key] = b.members[identity]
		}
		hasUnknown = hasUnknown || row.values[key] == ddl.UnknownKey
	}
	if !hasUnknown {
		d.rows = append(d.rows, givenRow{values: map[*spec.SourceColumn]string{key: ddl.UnknownKey}})
	}
}

func fold(name string) string { return strings.Join(strings.Fields(strings.ToLower(name)), "_") }

// pick finds an item by its name, as a header is found, and lists all the names.
func pick[T any](items []*T, wanted string, name func(*T) string) (*T, []string) {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = name(item)
	}
	if i := slices.IndexFunc(names, func(name string) bool { return fold(name) == fold(wanted) }); i >= 0 {
		return items[i], names
	}
	return nil, names
}
