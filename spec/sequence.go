package spec

import (
	"slices"
	"strings"
)

// resolveSequence gives the column that ranks rows. Several are made into one text that sorts as they do, so a load compares only one.
func (t *tableResolver) resolveSequence() *Column {
	names := t.node.get("sequence").items()
	parts := mapped(names, t.resolveRank)
	switch len(parts) {
	case 0:
		return nil
	case 1:
		return parts[0]
	}
	for i, part := range parts {
		if slices.Index(Names(parts), part.Name) < i {
			t.problems.Add(names[i].pos, CodeDuplicate, "list it once", "%q is in `sequence` twice", part.Name)
		} else if part.Type.Kind == Double {
			t.problems.Add(names[i].pos, CodeType, "declare it as a decimal or a bigint", "%q is a double, which cannot be one of several `sequence` columns", part.Name)
		}
	}
	return &Column{Name: strings.Join(Names(parts), ", then "), Pos: names[0].pos, Type: Type{Kind: String}, Uses: parts, IsCompound: true}
}

func (t *tableResolver) resolveRank(n *node) *Column {
	if n.text() != PathColumn {
		return t.named(n)
	}
	if source := t.table.Source; source != nil && (source.Table != nil || source.Query != nil || source.Extract != nil || source.Computed != nil) {
		t.problems.Add(n.pos, CodeConflict, "name a column instead", "source %q has no files, so it has no `_path`", source.Name)
	}
	return &Column{Name: PathColumn, Pos: n.pos, Type: Type{Kind: String}}
}

// SequenceColumns lists the columns that `sequence` names.
func (t *Table) SequenceColumns() []*Column {
	switch {
	case t.Sequence == nil:
		return nil
	case t.Sequence.IsCompound:
		return t.Sequence.Uses
	default:
		return []*Column{t.Sequence}
	}
}

// RanksByPath reports whether a file's path is one of them.
func (t *Table) RanksByPath() bool { return slices.Contains(Names(t.SequenceColumns()), PathColumn) }
