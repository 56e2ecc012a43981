package workbook

import (
	"bufio"
	"cmp"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"starloom/internal/fault"
)

// Kind is what a cell holds.
type Kind uint8

// The kinds.
const (
	Empty Kind = iota
	// Text also covers truth values, times of day and lengths of time.
	Text
	// Number is written with a decimal point, and without an exponent.
	Number
	// Date is written like 2026-03-02 or 2026-03-02 14:30:00.25.
	Date
	// Error is one such as #DIV/0!.
	Error
	// Uncalculated is a formula with no stored value.
	Uncalculated
	// NoDate is a number that is formatted as a date, and stands for none.
	NoDate
)

// Merging says how a cell is covered by another.
type Merging uint8

// A cell that is merged with the one above it has that one's value. One that is merged to its left is empty.
const (
	NotMerged Merging = iota
	MergedUp
	MergedLeft
)

// Cell is a value.
type Cell struct {
	Kind    Kind
	Text    string
	Merging Merging
}

// storedRow is a row in the spool, which has only the cells that hold anything.
type storedRow struct {
	Number int
	Cells  []storedCell
}

type storedCell struct {
	Column int
	Kind   Kind
	Text   string
}

// merge is a range of cells that shows the value of its first. Rows count from 1, and columns from 0.
type merge struct{ top, bottom, left, right int32 }

func parseMerge(reference string) (merge, error) {
	from, to, _ := strings.Cut(reference, ":")
	left, top, fromErr := excelize.CellNameToCoordinates(from)
	right, bottom, toErr := excelize.CellNameToCoordinates(cmp.Or(to, from))
	return merge{int32(min(top, bottom)), int32(max(top, bottom)), int32(min(left, right) - 1), int32(max(left, right) - 1)}, cmp.Or(fromErr, toErr)
}

// openMerge is one that the rows have reached.
type openMerge struct {
	merge
	value Cell
}

// Rows visits, in order and until told to stop, the rows that hold anything in their first `width` columns.
// The cells are overwritten by the next row.
func (s *Sheet) Rows(width int, visit func(number int, cells []Cell) bool) error {
	file, err := os.Open(s.spool)
	if err != nil {
		return err
	}
	defer file.Close()
	slices.SortFunc(s.merges, func(a, b merge) int { return cmp.Compare(a.top, b.top) })
	spool, cells, merges := gob.NewDecoder(bufio.NewReaderSize(file, 64<<10)), make([]Cell, width), mergeWalk{ahead: s.merges}
	var row storedRow
	for {
		// The decoder leaves alone the fields that it finds no value for.
		clear(row.Cells)
		if err := spool.Decode(&row); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if row.Cells[0].Column >= width {
			continue
		}
		clear(cells)
		for _, cell := range row.Cells {
			if cell.Column < width {
				cells[cell.Column] = Cell{Kind: cell.Kind, Text: cell.Text}
			}
		}
		if err := merges.apply(int32(row.Number), cells); err != nil {
			return err
		}
		if !visit(row.Number, cells) {
			return nil
		}
	}
}

// Discard removes the sheet's temporary file.
func (s *Sheet) Discard() error { return os.Remove(s.spool) }

// mergeWalk keeps up with the rows through merges that are sorted by their top.
type mergeWalk struct {
	ahead []merge
	open  []openMerge
}

// apply marks the cells that a value is merged over. What such a cell holds itself cannot be seen, and does not count.
func (w *mergeWalk) apply(row int32, cells []Cell) error {
	for ; len(w.ahead) > 0 && w.ahead[0].top <= row; w.ahead = w.ahead[1:] {
		if m := (openMerge{merge: w.ahead[0]}); int(m.left) < len(cells) {
			if m.top == row {
				m.value = cells[m.left]
			}
			w.open = append(w.open, m)
		}
	}
	w.open = slices.DeleteFunc(w.open, func(m openMerge) bool { return m.bottom < row })
	covered := 0
	for _, m := range w.open {
		span := cells[m.left:min(int(m.right)+1, len(cells))]
		if covered += len(span); covered > len(cells) {
			return fault.Errorf("is damaged: its merged cells overlap in row %d", row)
		}
		if clear(span); m.value.Kind == Empty {
			continue
		}
		for i := range span {
			span[i].Merging = MergedLeft
		}
		if span[0] = m.value; row > m.top {
			span[0].Merging = MergedUp
		}
	}
	return nil
}
