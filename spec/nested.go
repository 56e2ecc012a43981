package spec

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Fold makes names that differ only in case, spacing or Unicode form the same.
func Fold(name string) string {
	return strings.Join(strings.Fields(strings.ToLower(norm.NFC.String(name))), "_")
}

// Parents gives the folded names of the fields that a header may be nested in: a and a.b for a.b.c.
func Parents(header string) (parents []string) {
	for i, letter := range header {
		if letter == '.' {
			parents = append(parents, Fold(header[:i]))
		}
	}
	return parents
}

// Headers lists the names under which a file may have the column. The first that it has counts.
func (c *SourceColumn) Headers() []string { return append([]string{c.Header}, c.OtherHeaders...) }

// IsNamed reports whether one of the column's headers names a field.
func (c *SourceColumn) IsNamed(field string) bool {
	return c.FromPath == nil && slices.Contains(mapped(c.Headers(), Fold), Fold(field))
}

// IsInside reports whether one of the column's headers names something that is nested in a field.
func (c *SourceColumn) IsInside(field string) bool {
	return c.FromPath == nil && slices.Contains(slices.Concat(mapped(c.Headers(), Parents)...), Fold(field))
}

// IsOfElement reports whether a column is an element of the exploded list, or one of an element's fields.
func (s *Source) IsOfElement(c *SourceColumn) bool {
	return s.Explode != "" && (c.IsNamed(s.Explode) || c.IsInside(s.Explode))
}

// ReadsElement reports whether a column's value depends on an element of the source's exploded list.
func (t *Table) ReadsElement(c *Column) bool {
	return slices.ContainsFunc(t.Inputs(c), t.Source.IsOfElement)
}

// mayBeNested reports whether the source may read more of its files than their outermost columns.
func (s *Source) mayBeNested() bool {
	return s.Explode != "" || slices.ContainsFunc(s.Columns, func(c *SourceColumn) bool { return strings.Contains(strings.Join(c.Headers(), ""), ".") })
}

func (r *resolver) resolveHeaders(c *SourceColumn, from *node, inFiles bool) {
	if from == nil || from.shape != sequence {
		return
	}
	if headers := from.texts(); len(headers) > 0 {
		c.Header, c.OtherHeaders = headers[0], headers[1:]
	}
	if !inFiles && len(c.OtherHeaders) > 0 {
		r.problems.Add(from.pos, CodeConflict, "name the one column that it has", "several headers do not apply to a table or query")
	}
}

func (r *resolver) resolveExplode(s *Source, n *node) {
	if s.Format != JSONL && s.Format != Parquet {
		r.forbid(n, "to "+string(s.Format)+" files", "explode")
		return
	}
	if s.Explode = n.get("explode").text(); s.Explode != "" && len(s.Columns) > 0 && !slices.ContainsFunc(s.Columns, s.IsOfElement) {
		r.problems.Add(n.get("explode").pos, CodeReference, "name a field of its elements, as in `from: "+s.Explode+".id`",
			"no column of source %q reads the list %q", s.Name, s.Explode)
	}
}
