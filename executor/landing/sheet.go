package landing

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/xuri/excelize/v2"

	"starloom/executor/workbook"
	"starloom/internal/display"
	"starloom/internal/fault"
	"starloom/spec"
)

// A sheet is written out as CSV, so that its header, titles and footer are found, and its values typed, as any CSV file's are.
// Each row gets one more field than the header names. That field is empty, or says why the row is bad.

// lineShift says that from a line of that CSV on, so many lines have been the later lines of cells.
type lineShift struct{ line, extra int }

// workbookBeginning is Beginning for a workbook. It reads the whole sheet, once.
func (b *Batch) workbookBeginning(f *File) ([]byte, error) {
	if f.sheet == nil {
		scratch, err := b.Scratch()
		if err != nil {
			return nil, err
		}
		if f.sheet, err = workbook.Read(f.Readable, b.source.Sheet, scratch); err != nil {
			return nil, f.blame(err)
		}
	}
	return f.sheetBeginning(f.sheet.Width)
}

// blame puts the file's name before what package workbook says is wrong with it.
func (f *File) blame(err error) error {
	if fault.Is(err) {
		return fmt.Errorf("%s %w", f.Shown, err)
	}
	return err
}

// sheetBeginning gives the first rows of some columns as CSV, each on the line that has its number.
func (f *File) sheetBeginning(width int) ([]byte, error) {
	const mostRows, longestCell = mostTitleLines + 200, 1 << 10
	var text bytes.Buffer
	out, fields, line := csv.NewWriter(&text), make([]string, width+1), 1
	err := f.sheet.Rows(width, func(number int, cells []workbook.Cell) bool {
		if number > mostRows && line > 1 || text.Len() > beginningBytes {
			return false
		}
		text.WriteString(strings.Repeat("\n", number-line))
		for i, cell := range cells {
			fields[i] = strings.Join(strings.Fields(strings.ToValidUTF8(cell.Text[:min(len(cell.Text), longestCell)], "")), " ")
		}
		// Nothing can fail to be written to memory.
		_ = out.Write(fields)
		out.Flush()
		line = number + 1
		return true
	})
	return text.Bytes(), f.blame(err)
}

// prepareSheet is prepareCSV for a workbook.
func (b *Batch) prepareSheet(f *File) (hasContent bool, err error) {
	beginning, err := b.workbookBeginning(f)
	if err != nil || f.sheet.Width == 0 {
		return false, err
	}
	defer func() { err = cmp.Or(err, f.sheet.Discard()) }()
	// What stands to the right of the header, such as a note or a small summary, is no part of the table.
	names := findHeader(b.source, f, beginning).names
	width := len(names)
	for width > 0 && names[width-1] == "" {
		width--
	}
	if width == 0 {
		return false, fault.Errorf("%s has no header in the first %d rows of sheet %q", f.Shown, mostTitleLines+1, f.sheet.Name)
	}
	if beginning, err = f.sheetBeginning(width); err != nil {
		return false, err
	}
	if hidden := f.sheet.HiddenRows; hidden > 0 {
		b.warn("%s has %s in sheet %q; hidden rows are loaded like any others", f.Shown, display.Count(hidden, "hidden row"), f.sheet.Name)
	}
	return true, b.prepareTable(f, beginning, func(t table) error {
		if int64(width)*int64(f.sheet.Height) > workbook.MostBytes {
			return f.blame(workbook.ErrTooLarge)
		}
		return b.replaceReadable(f, func(out *bufio.Writer) error { return f.writeSheet(out, t) })
	})
}

// writeSheet writes the header and all that is under it, with an empty line for each empty row.
func (f *File) writeSheet(out *bufio.Writer, t table) error {
	width := len(t.names) - 1
	readers := make([][]*spec.SourceColumn, width)
	for _, column := range t.source.Columns {
		if at, ok := t.positions[column.Name]; ok {
			readers[at] = append(readers[at], column)
		}
	}
	// The CSV writer shares `out`, which keeps its first error for the caller's flush.
	records, fields := csv.NewWriter(out), make([]string, width+1)
	_ = records.Write(t.names)
	last, extra := t.line+1, 0
	return f.blame(f.sheet.Rows(width, func(number int, cells []workbook.Cell) bool {
		if number <= last {
			return true
		}
		_, _ = out.WriteString(strings.Repeat("\n", number-last-1))
		last, fields[width] = number, ""
		breaks := 0
		for i, cell := range cells {
			fields[i] = cell.Text
			for _, column := range readers[i] {
				fields[i] = spelling(t.source, column, cell)
				if problem := problemOf(t.source, column, cell); problem != "" && fields[width] == "" {
					name, _ := excelize.CoordinatesToCellName(i+1, number)
					fields[width] = fmt.Sprintf("column %s: cell %s %s", column.Name, name, problem)
				}
			}
			breaks += strings.Count(fields[i], "\n")
		}
		if extra += breaks; breaks > 0 {
			f.shifts = append(f.shifts, lineShift{number + extra + 1, extra})
		}
		return records.Write(fields) == nil
	}))
}

// spelling writes a number or a date so that the settings for the column's text cells do not misread it.
func spelling(source *spec.Source, column *spec.SourceColumn, cell workbook.Cell) string {
	switch {
	case cell.Kind == workbook.Number && column.Type.IsNumber():
		return strings.Replace(cell.Text, ".", cmp.Or(source.DecimalSeparator, "."), 1)
	case cell.Kind == workbook.Date && column.Format != "":
		// The plan knows this form, and reads it without the column's format.
		day, clock, _ := strings.Cut(cell.Text, " ")
		return day + "T" + cmp.Or(clock, "00:00:00")
	default:
		return cell.Text
	}
}

// problemOf says what makes a cell unfit for a column, other than its value's not converting.
func problemOf(source *spec.Source, column *spec.SourceColumn, cell workbook.Cell) string {
	switch {
	case cell.Kind == workbook.Error && !slices.Contains(source.NullValues, cell.Text):
		return fmt.Sprintf("has the error %s; mend it or, if it means NULL, add it to `null_values`", cell.Text)
	case cell.Kind == workbook.Uncalculated:
		return "has a formula with no stored value; recalculate the workbook in a spreadsheet program, and save it"
	case cell.Kind == workbook.NoDate && !slices.Contains(source.NullValues, cell.Text):
		return "is formatted as a date, but holds none from 1900 to 9999"
	case cell.Kind == workbook.Number && column.Type.IsTime() && column.Format == "" && len(cell.Text) != len("20260302") && !slices.Contains(source.NullValues, cell.Text):
		return "holds a plain number; give it a date format in the workbook or, if it counts from 1970, set `format` on the column"
	case cell.Merging == workbook.MergedLeft:
		return "is merged with the cell to its left; unmerge them"
	case cell.Merging == workbook.MergedUp && column.Type.IsNumber():
		return "is merged with the cell above, whose number may be for each row or for all of them together; unmerge them"
	default:
		return ""
	}
}

// rowAt gives the row of the sheet that starts on a line. For any other file it is the line itself.
func (f *File) rowAt(line int) int {
	if i := sort.Search(len(f.shifts), func(i int) bool { return f.shifts[i].line > line }); i > 0 {
		return line - f.shifts[i-1].extra
	}
	return line
}
