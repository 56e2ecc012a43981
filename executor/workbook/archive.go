package workbook

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"

	"github.com/richardlehane/mscfb"
	"github.com/xuri/excelize/v2"

	"starloom/internal/fault"
)

// MostBytes is the limit on a workbook's unpacked size, and on the text of a sheet's cells.
const MostBytes = 2 << 30

// mostOutlineBytes is the limit on each part that is held in memory.
const mostOutlineBytes = 32 << 20

// ErrTooLarge is the fault of a workbook that is past MostBytes.
var ErrTooLarge = fault.Errorf("is larger than %d GiB when unpacked; split it, or save the sheet as CSV", MostBytes>>30)

// archive is the zip file that a workbook is. Its parts are listed in lower case, as their names ignore it.
type archive struct {
	io.Closer
	parts map[string]*zip.File
}

// openArchive checks the sizes that the archive declares. The zip reader refuses a part that turns out to be larger.
func openArchive(name string) (archive, error) {
	zipped, err := zip.OpenReader(name)
	if err != nil {
		return archive{}, whyNoArchive(name, err)
	}
	a, room := archive{zipped, map[string]*zip.File{}}, uint64(MostBytes)
	for _, file := range zipped.File {
		if file.UncompressedSize64 > room {
			return archive{}, errors.Join(ErrTooLarge, zipped.Close())
		}
		room -= file.UncompressedSize64
		a.parts[strings.ToLower(strings.ReplaceAll(file.Name, `\`, "/"))] = file
	}
	return a, nil
}

// whyNoArchive tells a damaged workbook from a sound file of another kind.
func whyNoArchive(name string, cause error) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	start := make([]byte, 2)
	if _, err := file.ReadAt(start, 0); err != nil || string(start) == "PK" {
		return cause
	}
	if string(start) == "\x1f\x8b" {
		return fault.Errorf("is compressed with gzip, which a workbook cannot be; decompress it")
	}
	// An encrypted workbook and one of the old format are both compound files.
	compound, err := mscfb.New(file)
	if err != nil {
		if string(start) == "\xd0\xcf" {
			return fault.Errorf("is an old .xls workbook, or is protected by a password; save it as .xlsx without one")
		}
		return fault.Errorf("is not an .xlsx workbook; save it as one or, if it is CSV, set `format: csv`")
	}
	for _, stream := range compound.File {
		if stream.Name == "EncryptedPackage" {
			return fault.Errorf("is protected by a password; save a copy without one")
		}
	}
	return fault.Errorf("is an old .xls workbook; save it as .xlsx")
}

// relationship leads from one part to another.
type relationship struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

// related is a part that another refers to. kind is the last word of the relationship's type, and file is nil if the part is missing.
type related struct {
	id, kind string
	file     *zip.File
}

// relatedTo follows the relationships of a part, or of the archive itself if the name is empty.
func (a archive) relatedTo(name string) ([]related, error) {
	folder, base := path.Split(strings.ToLower(strings.ReplaceAll(name, `\`, "/")))
	list := a.parts[folder+"_rels/"+base+".rels"]
	if list == nil {
		return nil, nil
	}
	content, err := readSmall(list)
	if err != nil {
		return nil, err
	}
	var parts []related
	var listed struct{ Relationship []relationship }
	err = xml.Unmarshal(content, &listed)
	for _, r := range listed.Relationship {
		target, isAbsolute := strings.CutPrefix(strings.ToLower(strings.ReplaceAll(r.Target, `\`, "/")), "/")
		if !isAbsolute {
			target = path.Join(folder, target)
		}
		parts = append(parts, related{r.ID, path.Base(r.Type), a.parts[target]})
	}
	return parts, err
}

func ofKind(parts []related, kind string) *zip.File {
	for _, part := range parts {
		if part.kind == kind {
			return part.file
		}
	}
	return nil
}

func readSmall(file *zip.File) ([]byte, error) {
	if file.UncompressedSize64 > mostOutlineBytes {
		return nil, fault.Errorf("has a part, %q, that is larger than %d MiB; copy the sheet to a new workbook", file.Name, mostOutlineBytes>>20)
	}
	content, err := file.Open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(content)
}

// outline is what must be known of a workbook to read its cells.
type outline struct {
	sheets []sheetPart
	// formats has that of each style.
	formats []numberFormat
	is1904  bool
	// isUncalculated is set if the program that wrote the workbook has left its formulas for the next one to calculate.
	isUncalculated bool
	textsPart      *zip.File
	texts          *sharedTexts
}

func readOutline(a archive) (*outline, error) {
	roots, err := a.relatedTo("")
	main := ofKind(roots, "officeDocument")
	switch {
	case err != nil:
		return nil, err
	case main == nil || !strings.Contains(strings.ToLower(main.Name), "workbook") || strings.HasSuffix(main.Name, ".bin"):
		return nil, fault.Errorf("is not an .xlsx workbook, but another kind of archive, such as .xlsb or .ods; save it as .xlsx")
	}
	parts, err := a.relatedTo(main.Name)
	if err != nil {
		return nil, err
	}
	book, err := openWithoutCells(main, ofKind(parts, "styles"))
	if err != nil {
		return nil, err
	}
	defer book.Close()
	properties, err := book.GetWorkbookProps()
	if err != nil {
		return nil, err
	}
	calculation, err := book.GetCalcProps()
	isSet := func(flag *bool) bool { return flag != nil && *flag }
	o := &outline{formats: formatsOf(book), is1904: isSet(properties.Date1904), isUncalculated: isSet(calculation.FullCalcOnLoad), textsPart: ofKind(parts, "sharedStrings")}
	byID := map[string]related{}
	for _, part := range parts {
		byID[part.id] = part
	}
	for _, sheet := range book.WorkBook.Sheets.Sheet {
		if part := byID[sheet.ID]; part.file == nil {
			return nil, fmt.Errorf("the sheet %q is missing", sheet.Name)
		} else if part.kind == "worksheet" {
			o.sheets = append(o.sheets, sheetPart{sheet.Name, sheet.State != "" && sheet.State != "visible", part.file})
		}
	}
	return o, err
}

// openWithoutCells gives excelize only the parts of the outline, as it would unpack all others, and hold most in memory.
func openWithoutCells(main, styles *zip.File) (*excelize.File, error) {
	const root = `<Relationships xmlns="` + relationshipsSpace + `"><Relationship Id="main" Type="` +
		excelize.SourceRelationshipOfficeDocument + `" Target="xl/workbook.xml"/></Relationships>`
	contents := map[string][]byte{"_rels/.rels": []byte(root)}
	for name, file := range map[string]*zip.File{"xl/workbook.xml": main, "xl/styles.xml": styles} {
		if file != nil {
			var err error
			if contents[name], err = readSmall(file); err != nil {
				return nil, err
			}
		}
	}
	var packed bytes.Buffer
	packer := zip.NewWriter(&packed)
	for name, content := range contents {
		part, err := packer.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
		if err == nil {
			_, err = part.Write(content)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := packer.Close(); err != nil {
		return nil, err
	}
	return excelize.OpenReader(&packed)
}

const relationshipsSpace = "http://schemas.openxmlformats.org/package/2006/relationships"
