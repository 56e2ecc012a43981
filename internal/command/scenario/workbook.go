package scenario

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/xuri/excelize/v2"

	"starloom/internal/fault"
)

// workbook gives the rows as one sheet of text cells, which the load judges as it would those of CSV.
func (d *delivery) workbook() (_ []byte, err error) {
	book := excelize.NewFile()
	defer func() { err = errors.Join(err, book.Close()) }()
	sheet := cmp.Or(d.Sheet, "Sheet1")
	if err := book.SetSheetName(book.GetSheetName(0), sheet); err != nil {
		return nil, fault.Errorf("no workbook can have the sheet %q: %v", sheet, err)
	}
	for i, record := range d.records() {
		if err := book.SetSheetRow(sheet, fmt.Sprint("A", i+1), &record); err != nil {
			return nil, err
		}
	}
	content, err := book.WriteToBuffer()
	if err != nil {
		return nil, err
	}
	return content.Bytes(), nil
}
