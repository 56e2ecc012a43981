package workbook

import (
	"archive/zip"
	"bufio"
	"cmp"
	"encoding/gob"
	"encoding/xml"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"starloom/internal/fault"
)

// sheetReader copies a sheet's rows to its spool. They cannot be used sooner, since the merged ranges are listed after them.
type sheetReader struct {
	*outline
	sheet *Sheet
	spool *gob.Encoder
	row   storedRow
	// column is that of the latest cell, counted from 1.
	column    int
	isHidden  bool
	textBytes int64
}

func (o *outline) readSheet(part sheetPart, scratch string) (*Sheet, error) {
	file, err := os.CreateTemp(scratch, "")
	if err != nil {
		return nil, err
	}
	out := bufio.NewWriterSize(file, 64<<10)
	r := &sheetReader{outline: o, sheet: &Sheet{Name: part.name, spool: file.Name()}, spool: gob.NewEncoder(out)}
	err = eachElement(part.file, r.visit)
	return r.sheet, cmp.Or(err, r.endRow(), out.Flush(), file.Close())
}

func (r *sheetReader) visit(t *tokens, start xml.StartElement) error {
	// Extensions at the end of a sheet may use the same names, deeper down.
	const rowDepth, cellDepth = 3, 4
	switch name := start.Name.Local; {
	case name == "c" && t.depth == cellDepth:
		return r.readCell(t, start)
	case name == "row" && t.depth == rowDepth:
		return r.startRow(start)
	case name == "mergeCell":
		m, err := parseMerge(attribute(start, "ref"))
		r.sheet.merges = append(r.sheet.merges, m)
		return err
	}
	return nil
}

func (r *sheetReader) startRow(start xml.StartElement) error {
	if err := r.endRow(); err != nil {
		return err
	}
	number := r.row.Number + 1
	if written := attribute(start, "r"); written != "" {
		// A number that cannot be read is 0, and so out of order.
		number, _ = strconv.Atoi(written)
	}
	if number <= r.row.Number {
		return fmt.Errorf("the row after row %d of sheet %q is out of order", r.row.Number, r.sheet.Name)
	} else if number > excelize.TotalRows {
		return fault.Errorf("has more than the %d rows that a sheet can have; save it as CSV", excelize.TotalRows)
	}
	hidden := attribute(start, "hidden")
	r.row.Number, r.column, r.isHidden = number, 0, hidden == "1" || hidden == "true"
	return nil
}

func (r *sheetReader) endRow() error {
	if len(r.row.Cells) == 0 {
		return nil
	}
	r.sheet.Width, r.sheet.Height = max(r.sheet.Width, r.row.Cells[len(r.row.Cells)-1].Column+1), r.row.Number
	if r.isHidden {
		r.sheet.HiddenRows++
	}
	err := r.spool.Encode(&r.row)
	r.row.Cells = r.row.Cells[:0]
	return err
}

func (r *sheetReader) readCell(t *tokens, start xml.StartElement) (err error) {
	column := r.column + 1
	if name := attribute(start, "r"); name != "" {
		column, err = excelize.ColumnNameToNumber(strings.TrimRight(name, "0123456789"))
	}
	if err != nil || column <= r.column || column > excelize.MaxColumns || r.row.Number == 0 {
		return fmt.Errorf("a cell in row %d of sheet %q is out of order", r.row.Number, r.sheet.Name)
	}
	r.column = column
	held, err := t.readContent()
	if err != nil {
		return err
	}
	cell, err := r.cellOf(held, attribute(start, "t"), attribute(start, "s"))
	if err != nil || cell.Kind == Empty {
		return err
	}
	// Cells that share one long text can come to far more than the workbook's own size.
	if r.textBytes += int64(len(cell.Text)); r.textBytes > MostBytes {
		return ErrTooLarge
	}
	r.row.Cells = append(r.row.Cells, storedCell{column - 1, cell.Kind, cell.Text})
	return nil
}

func (o *outline) cellOf(held content, storedType, style string) (cell Cell, err error) {
	isNumber := storedType == "" || storedType == "n"
	switch text := held.text; {
	// Libraries that write formulas cannot calculate them. They store no value or, like XlsxWriter, a 0 in its place.
	case held.hasFormula && (!held.hasValue || text == "" && storedType != "str" || isNumber && text == "0" && o.isUncalculated):
		return Cell{Kind: Uncalculated}, nil
	case text == "":
		return Cell{}, nil
	case isNumber:
		var format numberFormat
		if i, _ := strconv.Atoi(cmp.Or(style, "0")); i >= 0 && i < len(o.formats) {
			format = o.formats[i]
		}
		return numberCell(text, format, o.is1904), nil
	case storedType == "s":
		if text, err = o.texts.get(text); text == "" {
			return Cell{}, err
		}
		return Cell{Kind: Text, Text: text}, err
	case storedType == "b":
		return Cell{Kind: Text, Text: strings.ToUpper(strconv.FormatBool(text == "1" || text == "true"))}, nil
	case storedType == "e":
		return Cell{Kind: Error, Text: text}, nil
	case storedType == "d" && strings.Contains(text, "-"):
		return Cell{Kind: Date, Text: strings.Replace(text, "T", " ", 1)}, nil
	default:
		return Cell{Kind: Text, Text: text}, nil
	}
}

// holdsAnything reads a sheet only as far as its first value.
func holdsAnything(file *zip.File) (found bool, err error) {
	err = eachElement(file, func(t *tokens, start xml.StartElement) error {
		if start.Name.Local != "c" {
			return nil
		}
		held, err := t.readContent()
		if found = held.text != "" || held.hasFormula; found {
			return cmp.Or(err, io.EOF)
		}
		return err
	})
	return found, err
}
