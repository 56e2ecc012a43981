package ledger

import (
	"cmp"
	"context"
	"slices"

	"starloom/ddl"
	"starloom/executor/engine"
)

// Standing picks the deliveries that are loaded, in the order of their numbers.
func Standing(deliveries []Delivery) []Delivery {
	standing := slices.DeleteFunc(slices.Clone(deliveries), func(d Delivery) bool { return d.State != Loaded })
	slices.SortFunc(standing, func(a, b Delivery) int { return cmp.Compare(a.Number, b.Number) })
	return standing
}

// OutrankedBy finds the standing deliveries of which only their files have all the rows, because some others outranked
// those before format 3 began to keep them. They overlap the others, directly or through deliveries that have gone.
func (l Ledgers) OutrankedBy(ctx context.Context, table string, standing []Delivery, others []int64) ([]Delivery, error) {
	pairs, err := read(ctx, l, l.sql("SELECT DISTINCT delivery, other FROM %s WHERE table_name = %s", ddl.Overlaps, table),
		func(row engine.Row) [2]int64 { return [2]int64{row.Int(0), row.Int(1)} })
	neighbours, stays := map[int64][]int64{}, map[int64]bool{}
	for _, pair := range pairs {
		a, b := pair[0], pair[1]
		neighbours[a], neighbours[b] = append(neighbours[a], b), append(neighbours[b], a)
	}
	for _, d := range standing {
		stays[d.Number] = true
	}
	for _, number := range others {
		stays[number] = false
	}
	reached := map[int64]bool{}
	for queue := slices.Clone(others); len(queue) > 0; queue = queue[1:] {
		for _, next := range neighbours[queue[0]] {
			if !reached[next] && !stays[next] {
				queue = append(queue, next)
			}
			reached[next] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(standing), func(d Delivery) bool { return !reached[d.Number] || !stays[d.Number] }), err
}
