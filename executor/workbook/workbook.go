// Package workbook reads one sheet of an .xlsx file as rows of typed cells.
//
// excelize reads the workbook's outline: its sheets, styles and date system. The cells are streamed here, because
// excelize's own stream gives only text. It cannot tell a date from a number, an error from a word, or a formula
// that has no value from an empty cell, and it takes XML that is cut short for the end of the sheet.
package workbook

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"starloom/internal/fault"
)

// Sheet is a sheet that has been read into a temporary file.
type Sheet struct {
	Name string
	// Width and Height reach to the last column and row that hold anything.
	Width, Height int
	// HiddenRows counts those that hold anything.
	HiddenRows int

	spool  string
	merges []merge
}

// sheetPart is a worksheet in the archive.
type sheetPart struct {
	name     string
	isHidden bool
	file     *zip.File
}

// Read reads the named sheet or, without a name, the only visible one that holds anything. It leaves files in
// the folder `scratch`. The message of a fault is a predicate, for the caller to put after the file's name.
func Read(path, name, scratch string) (_ *Sheet, err error) {
	defer func() {
		if _, isSystem := errors.AsType[*fs.PathError](err); err != nil && !isSystem && !fault.Is(err) {
			err = fault.Errorf("is damaged or cut short: %v", err)
		}
	}()
	archive, err := openArchive(path)
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	book, err := readOutline(archive)
	if err != nil {
		return nil, err
	}
	chosen, err := choose(book.sheets, name)
	if err != nil {
		return nil, err
	}
	if book.texts, err = readSharedTexts(book.textsPart, scratch); err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, book.texts.discard()) }()
	return book.readSheet(chosen, scratch)
}

func choose(sheets []sheetPart, name string) (sheetPart, error) {
	if name != "" {
		// Spreadsheet programs tell no two names apart by case, and a space at the end of one cannot be seen.
		for _, isSame := range []func(sheetPart) bool{
			func(s sheetPart) bool { return s.name == name },
			func(s sheetPart) bool { return strings.EqualFold(strings.TrimSpace(s.name), strings.TrimSpace(name)) },
		} {
			if i := slices.IndexFunc(sheets, isSame); i >= 0 {
				return sheets[i], nil
			}
		}
		return sheetPart{}, fault.Errorf("has no sheet %q; set `sheet` to one of %s", name, listOf(sheets))
	}
	var filled, visible []sheetPart
	for _, sheet := range sheets {
		if hasValues, err := holdsAnything(sheet.file); err != nil {
			return sheetPart{}, err
		} else if hasValues {
			filled = append(filled, sheet)
		}
	}
	visible = slices.DeleteFunc(slices.Clone(filled), func(s sheetPart) bool { return s.isHidden })
	switch {
	case len(visible) == 1:
		return visible[0], nil
	case len(visible) > 1:
		return sheetPart{}, fault.Mark(SeveralSheets{visible})
	case len(filled) > 0:
		return sheetPart{}, fault.Errorf("has values only in hidden sheets; set `sheet` to one of %s", listOf(filled))
	case len(sheets) == 0:
		return sheetPart{}, fault.Errorf("has no sheet of cells")
	default:
		return sheets[0], nil
	}
}

// SeveralSheets reports a workbook in which nothing says which sheet to read.
type SeveralSheets struct{ sheets []sheetPart }

func (e SeveralSheets) Error() string {
	return fmt.Sprintf("has several sheets; set `sheet` on the source to one of %s", listOf(e.sheets))
}

// Names lists the visible sheets that hold anything.
func (e SeveralSheets) Names() (names []string) {
	for _, sheet := range e.sheets {
		names = append(names, sheet.name)
	}
	return names
}

func listOf(sheets []sheetPart) string {
	const shown = 20
	var names []string
	for _, sheet := range sheets[:min(len(sheets), shown)] {
		names = append(names, strconv.Quote(sheet.name))
	}
	if len(sheets) > shown {
		names = append(names, fmt.Sprintf("and %d more", len(sheets)-shown))
	}
	return strings.Join(names, ", ")
}
