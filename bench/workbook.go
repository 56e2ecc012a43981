package main

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/xuri/excelize/v2"

	"starloom/internal/display"
)

// These make this program write a workbook, or read one with excelize alone. Like SQL, each has a process of its own.
const (
	writeWorkbookCommand = "write-workbook"
	readWorkbookCommand  = "read-workbook"
)

const workbookModel = `
sources:
  orders:
    path: landing/orders.xlsx
    columns: {order_id: bigint, ordered_at: timestamp, customer_id: string, quantity: int, amount: "decimal(18,2)"}
facts:
  fact_order: {source: orders, grain: [order_id], columns: {ordered_at: , customer_id: , quantity: , amount: }}
`

// workbook times the load of a sheet against excelize's reading of its raw values, at a tenth of a sheet's limit and near it.
func (b *bench) workbook() {
	large := min(b.rows/10, 1_000_000)
	for _, rows := range []int{large / 10, large} {
		p := b.newProject("workbook", strconv.Itoa(rows))
		p.write("model/model.yaml", workbookModel)
		path := p.pathFor("landing/orders.xlsx")
		p.self(writeWorkbookCommand, path, strconv.Itoa(rows))
		b.letFilesAge()
		var bare samples
		for range b.slowRepeats {
			bare = append(bare, p.self(readWorkbookCommand, path))
			p.expectEqual("the bare read", bare[len(bare)-1].answer, strconv.Itoa(rows+1))
		}
		load := p.repeat(b.slowRepeats, "apply")
		p.expect("SELECT count(*) FROM fact_order WHERE amount * 100 = order_id % 10000 AND ordered_at = TIMESTAMP '2026-01-01' + to_seconds(order_id)", strconv.Itoa(rows))
		b.record("A workbook of "+display.Count(rows, "row")+", read by excelize", bare)
		b.record("The same with apply", load)
		b.atMost("A workbook of "+display.Count(rows, "row")+" against its bare read", load.median()/bare.median(), 2, "x")
	}
}

// self runs one of this program's own commands.
func (p *project) self(args ...string) sample {
	var self string
	p.do(func() (err error) { self, err = os.Executable(); return err })
	return p.run(append([]string{self}, args...)...)
}

func writeWorkbook(path, count string) error {
	book := excelize.NewFile()
	defer book.Close()
	sheet, err := book.NewStreamWriter("Sheet1")
	if err != nil {
		return err
	}
	rows, err := strconv.Atoi(count)
	err = cmp.Or(err, sheet.SetRow("A1", []any{"order_id", "ordered_at", "customer_id", "quantity", "amount"}))
	for i := 0; i < rows && err == nil; i++ {
		orderedAt := time.Date(2026, 1, 1, 0, 0, i, 0, time.UTC)
		err = sheet.SetRow(fmt.Sprint("A", i+2), []any{i, orderedAt, fmt.Sprint("C", i%50_000), 1 + i%9, float64(i%10_000) / 100})
	}
	return cmp.Or(err, sheet.Flush(), book.SaveAs(path))
}

// readWorkbook prints the number of rows.
func readWorkbook(path string) error {
	book, err := excelize.OpenFile(path, excelize.Options{RawCellValue: true})
	if err != nil {
		return err
	}
	defer book.Close()
	rows, err := book.Rows(book.GetSheetName(0))
	count := 0
	for ; err == nil && rows.Next(); count++ {
		_, err = rows.Columns()
	}
	fmt.Println(count)
	return err
}
