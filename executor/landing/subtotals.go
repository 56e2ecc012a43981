package landing

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"starloom/internal/fault"
)

// refuseSubtotals reads again a file that ends in a total, as a report that has one may have others between its rows.
// No setting could say that such a row is data, so its label is not enough: it must also hold the sum of the rows above it.
func (s *body) refuseSubtotals() error {
	type runningSum struct {
		field int
		sum   float64
	}
	var sums []runningSum
	for field, kind := range s.table.kinds {
		if kind.IsNumber() {
			sums = append(sums, runningSum{field: field})
		}
	}
	if len(sums) == 0 {
		return nil
	}
	source := s.batch.source
	plain := strings.NewReplacer(cmp.Or(source.ThousandsSeparator, " "), "", cmp.Or(source.DecimalSeparator, "."), ".")
	return s.file.eachRecord(func(r *record) error {
		if _, isOmitted := slices.BinarySearch(s.omitted, r.line); isOmitted {
			return nil
		}
		cells, holdsSum := s.table.cellsOf(r.text), false
		for i, above := range sums {
			if above.field >= len(cells) {
				continue
			}
			// The figures of a report are often rounded after they were added up.
			const tolerance = 1e-3
			if value, err := strconv.ParseFloat(plain.Replace(strings.TrimSpace(cells[above.field])), 64); err == nil {
				holdsSum = holdsSum || value != 0 && math.Abs(value-above.sum) <= tolerance*math.Abs(value)
				sums[i].sum += value
			}
		}
		if holdsSum && (row{cells: cells}).isTotal() {
			return fault.Errorf("%s: the row is a subtotal of those above it, and would count them twice; save the file without subtotals", s.file.placeOfLine(r.line))
		}
		return nil
	})
}
