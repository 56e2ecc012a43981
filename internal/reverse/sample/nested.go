package sample

import (
	"slices"
	"strings"

	"starloom/executor/landing"
	"starloom/internal/reverse/star"
	"starloom/planner/reader"
	"starloom/spec"
)

// parquetFields lists the fields of Parquet files, with those of each struct in its place.
// A file's structs are opened only where a column looks into them, so this declares one for each, level by level.
func (p *profiler) parquetFields(batch *landing.Batch, files []*landing.File) ([][]landing.Field, error) {
	for {
		all, err := batch.Footers(p.ctx, p.conn, files)
		declared := len(p.source.Columns)
		for _, field := range slices.Concat(all...) {
			if isStruct(field) && !slices.ContainsFunc(p.source.Columns, func(c *spec.SourceColumn) bool { return c.IsInside(field.Name) }) {
				p.source.Columns = append(p.source.Columns, landing.Probe(field.Name))
			}
		}
		if err != nil || len(p.source.Columns) == declared {
			return all, err
		}
	}
}

func isStruct(field landing.Field) bool {
	return strings.HasPrefix(field.Type, "STRUCT(") && strings.HasSuffix(field.Type, ")")
}

func isListOfStructs(field landing.Field) bool {
	return strings.HasPrefix(field.Type, "STRUCT(") && strings.HasSuffix(field.Type, ")[]")
}

func isInside(header, parent string) bool {
	return slices.Contains(spec.Parents(header), spec.Fold(parent))
}

// isWanted leaves out of an exploded source what the table of its objects has, apart from their key.
func (p *profiler) isWanted(header string) bool {
	return p.source.Explode == "" || isInside(header, p.source.Explode) || p.outer(header) != nil
}

func (p *profiler) outer(header string) *Column {
	if at := slices.IndexFunc(p.Outer, func(c *Column) bool { return spec.Fold(c.Header) == spec.Fold(header) }); at >= 0 {
		return p.Outer[at]
	}
	return nil
}

func (p *profiler) addList(header string) {
	if !slices.Contains(p.Lists, header) {
		p.Lists = append(p.Lists, header)
	}
}

// relation is the SQL for a file's rows, and for the condition that leaves out those which are none.
func (p *profiler) relation(read reader.Files) string {
	switch {
	case read.IsBlank != "":
		return read.SQL(p.source.Format) + " AS delivered WHERE NOT " + read.IsBlank
	case p.source.Explode == "":
		return read.SQL(p.source.Format) + " AS delivered"
	case p.source.Format == spec.Parquet:
		return read.Exploded() + " AS delivered WHERE " + reader.Item + " > 0"
	default:
		return read.SQL(p.source.Format) + " AS delivered WHERE _item IS DISTINCT FROM 0"
	}
}

// tidyNested drops the column for an object that is NULL throughout one file, where another file shows its fields.
// It puts the outer columns of an exploded source first.
func (p *profiler) tidyNested() {
	all := slices.Clone(p.Columns)
	p.Columns = slices.DeleteFunc(p.Columns, func(c *Column) bool {
		return !p.source.Format.HasHeader() && slices.ContainsFunc(all, func(other *Column) bool { return strings.HasPrefix(other.Header, c.Header+".") }) &&
			len(p.rows("SELECT 1 FROM sample WHERE %s IS NOT NULL LIMIT 1", c.field)) == 0
	})
	if p.source.Format == spec.JSONL {
		p.closeMaps()
	}
	position := func(c *Column) int {
		if at := slices.Index(p.Outer, p.outer(c.Header)); at >= 0 {
			return at
		}
		return len(p.Outer)
	}
	slices.SortStableFunc(p.Columns, func(a, b *Column) int { return position(a) - position(b) })
}

// closeMaps makes one column of text again of each object whose keys seem to be data, such as people's names, and so must not be shown.
// The fields of a record recur, while no key of such an object is in most of its rows.
func (p *profiler) closeMaps() {
	const fewestKeys = 4
	var parents []string
	for _, c := range p.Columns {
		if at := strings.LastIndexByte(c.Header, '.'); at > 0 && c.Header[:at] != p.source.Explode && !slices.Contains(parents, c.Header[:at]) {
			parents = append(parents, c.Header[:at])
		}
		if top, _, isNested := strings.Cut(c.Header, "."); isNested && top != p.source.Explode && !slices.Contains(parents, top) {
			parents = append(parents, top)
		}
	}
	for _, parent := range parents {
		isMember := func(c *Column) bool { return strings.HasPrefix(c.Header, parent+".") }
		var fields, counts []string
		whole := &Column{Header: parent, stored: "VARCHAR", Optional: true}
		for _, c := range p.Columns {
			if isMember(c) {
				fields, counts = append(fields, c.field), append(counts, "count("+c.field+")")
				whole.field, whole.HasSecrets = c.field, whole.HasSecrets || star.IsSecret(c.Header)
			}
		}
		all := strings.Join(fields, ", ")
		if len(fields) < fewestKeys || len(p.rows("SELECT 1 FROM sample HAVING 2 * greatest(%s) < count(coalesce(%s))", strings.Join(counts, ", "), all)) == 0 {
			continue
		}
		p.rows("UPDATE sample SET %s = '{' || concat_ws(' ', %s) || '}'", whole.field, all)
		p.Columns = append(slices.DeleteFunc(p.Columns, func(c *Column) bool { return isMember(c) || c.Header == parent }), whole)
		p.Lists = slices.DeleteFunc(p.Lists, func(list string) bool { return strings.HasPrefix(list, parent+".") })
		p.note("%q stays a string of JSON, as its keys look like data", parent)
	}
}
