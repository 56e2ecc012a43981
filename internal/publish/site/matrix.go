package site

import (
	"cmp"
	"slices"

	"starloom/internal/publish/design"
)

// matrix is the bus matrix: which facts share which dimensions.
type matrix struct {
	Dimensions []*design.Object
	Rows       []matrixRow
}

type matrixRow struct {
	Fact *design.Object
	// Lookups names the fact's keys into each dimension.
	Lookups [][]string
}

// busMatrix puts the most shared dimensions first, and leaves out those that no fact uses.
func busMatrix(objects []*design.Object) (m matrix) {
	uses := map[*design.Object]int{}
	for _, o := range objects {
		if o.Kind != design.Fact && o.Kind != design.Bridge {
			continue
		}
		m.Rows = append(m.Rows, matrixRow{Fact: o})
		for _, dimension := range o.LooksUp() {
			if uses[dimension]++; uses[dimension] == 1 {
				m.Dimensions = append(m.Dimensions, dimension)
			}
		}
	}
	slices.SortStableFunc(m.Dimensions, func(a, b *design.Object) int { return cmp.Compare(uses[b], uses[a]) })
	for i, row := range m.Rows {
		lookups := make([][]string, len(m.Dimensions))
		for _, r := range row.Fact.Relationships {
			column := slices.Index(m.Dimensions, r.Parent)
			lookups[column] = append(lookups[column], r.Lookup.Name)
		}
		m.Rows[i].Lookups = lookups
	}
	return m
}
