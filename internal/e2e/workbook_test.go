package e2e

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"starloom/cmd/starloom/cli"
)

// book is a workbook that a test fills in.
type book struct {
	*excelize.File
	p *project
}

// formatted is a number with a cell format.
type formatted struct {
	value  float64
	format string
}

func (p *project) newBook(sheet string, rows ...[]any) book {
	b := book{excelize.NewFile(), p}
	p.must(b.SetSheetName("Sheet1", sheet))
	return b.fill(sheet, rows...)
}

func (b book) fill(sheet string, rows ...[]any) book {
	_, err := b.NewSheet(sheet)
	b.p.must(err)
	for i, row := range rows {
		for j, value := range row {
			cell := fmt.Sprintf("%c%d", 'A'+j, i+1)
			if number, ok := value.(formatted); ok {
				style, err := b.NewStyle(&excelize.Style{CustomNumFmt: &number.format})
				b.p.must(err)
				b.p.must(b.SetCellStyle(sheet, cell, cell, style))
				value = number.value
			}
			b.p.must(b.SetCellValue(sheet, cell, value))
		}
	}
	return b
}

// saved gives the file, with some texts in its XML replaced, for what only other programs write.
func (b book) saved(replacements ...string) string {
	written, err := b.WriteToBuffer()
	b.p.must(err)
	parts, err := zip.NewReader(bytes.NewReader(written.Bytes()), int64(written.Len()))
	b.p.must(err)
	var out bytes.Buffer
	packer := zip.NewWriter(&out)
	for _, part := range parts.File {
		from, err := part.Open()
		b.p.must(err)
		content, err := io.ReadAll(from)
		b.p.must(err)
		to, err := packer.Create(part.Name)
		b.p.must(err)
		_, err = strings.NewReplacer(replacements...).WriteString(to, string(content))
		b.p.must(err)
	}
	b.p.must(packer.Close())
	return out.String()
}

func paymentHeadings() []any { return []any{"Ref", "Payer", "Amount"} }

func TestAWorkbookAsPeopleLayItOut(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := payments(t, e, "format: xlsx")
		b := p.newBook("March",
			[]any{"Payments, by payer"}, nil,
			[]any{nil, "Ref ", "Payer", "Amount"},
			[]any{nil, "A1", "Ana\r\n\"Bo\" _x0041_", 1, nil, "a note at the side"},
			[]any{nil, "A2", "under the merge", 2}, nil,
			[]any{nil, "Ref", "Payer", "Amount"},
			[]any{nil, "A3", nil, 4},
			[]any{nil, nil, nil, nil, nil, "only a note"},
			[]any{nil, "Total", nil, 7},
		).fill("Empty").fill("Lists", []any{"x"})
		p.must(b.SetSheetVisible("Lists", false))
		p.must(b.SetRowVisible("March", 8, false))
		p.must(b.SetColVisible("March", "D", false))
		for _, merged := range [][2]string{{"A1", "D1"}, {"C4", "C5"}, {"B10", "C10"}} {
			p.must(b.MergeCell("March", merged[0], merged[1]))
		}
		p.must(b.ProtectSheet("March", &excelize.SheetProtectionOptions{Password: "x"}))
		p.write("in/a.xlsx", b.saved("&#xD;", "_x000D_", "_x0041_", "_x005F_x0041_")).write("in/~$a.xlsx", "x").write("in/empty.xlsx", p.newBook("A").saved())
		p.applyExits(cli.ExitFault).says(`in/a.xlsx, sheet "March", row 10: the row is labelled as a total`)
		p.edit("path: in,", "path: in, footer_rows: 1,").apply().says("1 hidden row").omits("looks like")
		p.expect("select ref, replace(replace(replace(payer, chr(13), 'R'), chr(10), 'N'), chr(34), 'Q'), amount from fact_payment order by 1",
			"A1,AnaRNQBoQ _x0041_,1", "A2,AnaRNQBoQ _x0041_,2", "A3,,4")
	})
}

func TestWorkbookValues(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), `
sources: {s: {path: in/*.xlsx, decimal_separator: ",", thousands_separator: ".", null_values: ["#N/A"],
  columns: {id: int, day: {type: date, format: "%d/%m/%Y"}, moment: timestamp, amount: "decimal(30,3)", label: string}}}
facts: {f: {source: s, grain: [id], columns: {day: , moment: , amount: , label: }}}`)
	headings, day := []any{"id", "day", "moment", "amount", "label"}, time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	p.write("in/1900.xlsx", p.newBook("A", headings,
		[]any{1, day, formatted{46083.604166666664, "m/d/yy"}, 0.30000000000000004, formatted{123, "00000"}},
		[]any{2, "03/04/2026", formatted{46083.5 + 0.25/86400, "h:mm"}, "1.200,5", formatted{0.75, "h:mm AM/PM"}},
		[]any{3, formatted{59, "mmm-yy"}, formatted{61, `[$-409]d\ mmmm`}, formatted{1.234, `0.0 "days";[Red]-0.0`}, formatted{1.5, "[h]:mm"}},
		[]any{4, nil, nil, 111, int64(1234567890123456789)},
		[]any{5, nil, 222, 333, true},
		[]any{6, nil, 444, 555, 666},
	).saved("<v>111<", "<v>1.5E+20<", "><v>222<", ` t="d"><v>2026-03-02T10:00:00<`, "<v>333<", "<f>1+1</f><v>2<",
		"><v>444<", ` t="e"><v>#N/A<`, "><v>555<", ` t="str"><f>""</f><v><`,
		"><v>666</v>", ` t="inlineStr"><is><r><t>a </t></r><r><t>b</t></r><rPh><t>c</t></rPh></is>`))
	mac := p.newBook("A", headings, []any{7, formatted{44621, "yyyy-mm-dd"}, formatted{0.5, "yyyy-mm-dd hh:mm"}, -1, formatted{44621, "d.m.yy"}})
	p.must(mac.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: new(true)}))
	// Excel's strict form differs in the names of its XML.
	p.write("in/1904.xlsx", mac.saved("schemas.openxmlformats.org/spreadsheetml/2006/main", "purl.oclc.org/ooxml/spreadsheetml/main",
		"schemas.openxmlformats.org/officeDocument/2006/relationships", "purl.oclc.org/ooxml/officeDocument/relationships")).apply()
	p.expect("select id, day, moment::text, amount::text, label from f order by 1",
		"1,2026-03-02,2026-03-02 14:30:00,0.300,00123",
		"2,2026-04-03,2026-03-02 12:00:00.25,1200.500,18:00:00",
		"3,1900-02-28,1900-03-01 00:00:00,1.234,36:00:00",
		"4,,,150000000000000000000.000,1234567890123456789",
		"5,,2026-03-02 10:00:00,2.000,TRUE",
		"6,,,,a b",
		"7,2026-03-02,1904-01-01 12:00:00,-1.000,2026-03-02")
	p.write("in/plain.xlsx", p.newBook("A", headings, []any{8, nil, 46083}, []any{9, "2026-03-02"}).saved()).
		applyExits(cli.ExitFault).says("cell C2 holds a plain number; give it a date format", `row 3: column day: "2026-03-02"`)
}

func TestBadCellsNameTheirSheetAndRow(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := payments(t, e, "format: xlsx, sheet: march")
		b := p.newBook("Cover", []any{"Payments"}).fill("March", []any{"Payments"}, append(paymentHeadings(), "Ignored"),
			[]any{"A3", "two\nlines", 1, 111}, nil,
			[]any{"A5", 111, 1},
			[]any{"A6", "#DIV/0!", 222},
			[]any{"A7", "and\nthree\nlines", 333},
			[]any{"A8", formatted{60, "yyyy-mm-dd"}, 1},
			[]any{"A9", "Ana", 5},
			[]any{"A10", "Bo"},
			[]any{"A heading"},
			[]any{"A12", "Cy", 1.5},
			[]any{"A13", "#DIV/0!", 2},
		)
		p.must(b.MergeCell("March", "C9", "C10"))
		p.must(b.MergeCell("March", "A11", "C11"))
		p.must(b.SetCalcProps(&excelize.CalcPropsOptions{FullCalcOnLoad: new(true)}))
		p.write("in/a.xlsx", b.saved("><v>111<", ` t="e"><f>1/0</f><v>#DIV/0!<`, "<v>222</v>", "<f>C5</f><v/>", "<v>333<", "<f>C5</f><v>0<"))
		const place = `in/a.xlsx, sheet "March", row `
		p.applyExits(cli.ExitFault).says(place+"5: column payer: cell B5 has the error #DIV/0!",
			place+"6: column amount: cell C6 has a formula with no stored value", place+"7: column amount: cell C7 has a formula",
			place+"8: column payer: cell B8 is formatted as a date", place+"10: column amount: cell C10 is merged with the cell above",
			place+"11: column payer: cell B11 is merged with the cell to its left", place+`12: column amount: "1.5"`)
		p.edit("path: in,", "path: in, bad_rows: quarantine,").apply()
		p.expect("select ref from fact_payment order by 1", "A13", "A3", "A9")
		p.expect("select line from quarantine order by 1", "5", "6", "7", "8", "10", "11", "12")
	})
}

func TestWorkbooksThatCannotBeReadSayWhy(t *testing.T) {
	t.Parallel()
	p := payments(t, embedded(), "format: xlsx")
	rows := [][]any{paymentHeadings(), {"A1", "Ana", 1}}
	good := p.newBook("March", rows...)
	var encrypted, bomb, other bytes.Buffer
	p.must(p.newBook("March", rows...).Write(&encrypted, excelize.Options{Password: "x"}))
	for out, part := range map[*bytes.Buffer]*zip.FileHeader{&bomb: {Name: "xl/worksheets/sheet1.xml", UncompressedSize64: 3 << 30}, &other: {Name: "mimetype"}} {
		packer := zip.NewWriter(out)
		_, err := packer.CreateRaw(part)
		p.must(err)
		p.must(packer.Close())
	}
	// An old workbook is the same kind of container as an encrypted one, with other streams in it.
	old := strings.Replace(encrypted.String(), "P\x00a\x00c\x00k\x00", "B\x00o\x00o\x00k\x00", 1)
	for content, message := range map[string]string{
		encrypted.String():                  " is protected by a password",
		old:                                 " is an old .xls workbook; save it as .xlsx",
		bomb.String():                       " is larger than 2 GiB when unpacked",
		other.String():                      " is not an .xlsx workbook, but another kind of archive",
		paymentHeader:                       " is not an .xlsx workbook; save it as one or, if it is CSV, set `format: csv`",
		good.saved()[:900]:                  " is damaged or cut short",
		good.saved("</worksheet>", ""):      " is damaged or cut short",
		good.saved("<v>3</v>", "<v>99</v>"): " is damaged or cut short: a cell refers to a text",
		good.saved(`r="C2"`, `r="A2"`):      ` is damaged or cut short: a cell in row 2 of sheet "March" is out of order`,
		good.saved("Amount", "Sum"):         `, sheet "March", row 1: column amount is missing`,
		good.saved("Ana", strings.Repeat("x", 5<<20)):              " has a cell that is larger than 4 MiB",
		p.newBook("March", rows[1], rows[0]).saved():               `, sheet "March", row 1: this looks like a row of data`,
		p.newBook("March", rows...).fill("April", rows...).saved(): " has several sheets; set `sheet` on the source to one of \"March\", \"April\"",
	} {
		p.write("in/a.xls", content).applyExits(cli.ExitFault).says("in/a.xls" + message)
	}
	p.write("in/a.xls", good.saved()).edit("path: in,", "path: in, sheet: 2026,").applyExits(cli.ExitFault).says(`has no sheet "2026"`, `one of "March"`)
	p.edit("sheet: 2026", "sheet: March").apply()
	p.expect(storedPayments, "A1,1")
}

func TestMoreTextThanIsHeldInMemory(t *testing.T) {
	t.Parallel()
	p, rows := payments(t, embedded(), "format: xlsx"), [][]any{paymentHeadings()}
	for i := range 300 {
		rows = append(rows, []any{fmt.Sprint("A", i), fmt.Sprint(strings.Repeat("x", 32_000), "A", i), 1})
	}
	p.write("in/a.xlsx", p.newBook("A", rows...).saved()).apply()
	p.expect("select count(*) from fact_payment where payer = repeat('x', 32000) || ref", "300")
}

func TestWorkbookOnS3(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := payments(t, e, "format: xlsx")
		b := newBucket(t, p)
		p.edit("path: in", "path: "+b.url+"in").write("in/a.xlsx", p.newBook("A", paymentHeadings(), []any{"A1", "Ana", 1}).saved())
		b.send("in")
		p.apply()
		p.expect("select ref, amount from fact_payment", "A1,1")
	})
}

func TestAProjectFromAWorkbook(t *testing.T) {
	p := emptyFolder(t)
	day := time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	p.write("books.xlsx", p.newBook("Cover", []any{2026}).
		fill("Payers", []any{"Payer ID", "Name", nil, nil, nil, nil}, []any{"P1", "Ana"}, []any{"P2", "Bo", nil, nil, nil, "a note"}).
		fill("Payments", []any{"All payments"}, nil, []any{"Payment ID", "Payer ID", "Paid on", "Amount"},
			[]any{1, "P1", day, 10.5}, []any{2, "P1", day, 2}, []any{"Total", nil, nil, 12.5}).saved())
	p.run("init", "--from", "books.xlsx").says(`left out sheet "Cover"`)
	p.holds("model/payments.yaml", "sheet: Payments", "footer_rows: 1", "paid_on: date").apply()
	p.expect("select name, paid_on, sum(amount) from fact_payment join dim_payer using (payer_id) group by all", "Ana,2026-03-02,12.50")
	p.write("tests/rows.yaml", `deliver:
  payments:
    - {payment_id: 1, paid_on: 2026-01-01, amount: 1.5}
expect: {fact_payment: [{payment_id: 1, amount: 1.5}]}`).write("tests/file.yaml", `deliver: {payments: books.xlsx}
expect: {fact_payment: [{payment_id: 1}, {payment_id: 2}]}`).write("tests/books.xlsx", p.read("books.xlsx")).run("test")
	p.write("tests/rows.yaml", strings.Replace(p.read("tests/rows.yaml"), "2026-01-01", "soon", 1)).exits(cli.ExitFault, "test").says("tests/rows.yaml:3: column paid_on")
}
