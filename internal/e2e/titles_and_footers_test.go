package e2e

import (
	"fmt"
	"strings"
	"testing"

	"starloom/cmd/starloom/cli"
)

func payments(t *testing.T, e testEngine, settings string) *project {
	return newProject(t, e, `
sources: {s: {path: in, columns: {ref: string, payer: string, amount: int}, `+settings+`}}
facts: {fact_payment: {source: s, grain: [ref], columns: {payer: , amount: }}}`)
}

const (
	paymentHeader  = "ref,payer,amount\n"
	storedPayments = "select string_agg(ref, ' ' order by ref), sum(amount) from fact_payment"
)

func TestTitlesAndRepeatedHeadersAreNoRows(t *testing.T) {
	t.Parallel()
	p := payments(t, embedded(), "")
	for name, content := range map[string]string{
		"titles.csv": "Payments,,\nPrinted:,2026-03-01,\n\"March, by payer\",,\nPayments, March\nPeriod,2026,\n,,\n" + paymentHeader + "A1,Ana,1\n",
		"groups.csv": "Payment,From,Money\n" + paymentHeader + "B1,Ana,1\n",
		"named.csv":  "Payer,Ana,Amount\n\n" + paymentHeader + "C1,Ana,1\n",
		"joined.csv": "\ufeff" + paymentHeader + "D1,Ana,1\n\ufeff\"REF\",\"Payer\",\"amount\"\r\nD2,Ana,1\r\n" + paymentHeader,
		"pages.csv":  "Page 1\n" + paymentHeader + "E1,Ana,1\n,\nPage 2\n" + paymentHeader + "E2,Ana,1\n",
		"values.csv": paymentHeader + "F1,\"x\n" + paymentHeader + "\",1\nTotal,Ana,1\nref,payer,1\nF2,Total,1\n",
	} {
		p.write("in/"+name, content)
	}
	p.apply().omits("warning")
	p.expect(storedPayments, "A1 B1 C1 D1 D2 E1 E2 F1 F2 Total ref,11")
}

func TestRowsThatWouldBeLostOrMisreadStopTheBatch(t *testing.T) {
	t.Parallel()
	const rows, aboveHeader = "A1,Ana,10\nA2,Bo,20\n", "this looks like a row of data, but the header comes later"
	p := payments(t, embedded(), "")
	for content, message := range map[string]string{
		rows + paymentHeader:                                      ":1: " + aboveHeader + ", at in/a.csv:3",
		"Payments\nA0,Cy,ten\n" + paymentHeader + rows:            ":2: " + aboveHeader,
		"first,Cy,\n\n" + paymentHeader + rows:                    ":1: " + aboveHeader,
		"A0,,\r" + paymentHeader + rows:                           ":1: " + aboveHeader,
		"x,\"Cy\nDee\",5\n" + paymentHeader + rows:                ":1: " + aboveHeader,
		paymentHeader + rows + "payer,ref,amount\nCy,A3,5\n":      ":4: this is a second header, whose columns differ",
		paymentHeader + rows + "Total,,30\n":                      ":4: the row is labelled as a total; set `footer_rows: 1`",
		paymentHeader + rows + ",Gesamt:,30\n\nPrinted,by,Ana\n":  ":4: the row is labelled as a total; set `footer_rows: 2`",
		paymentHeader + rows + "Total for March,,30\n,,\n":        ":4: the row is labelled as a total",
		paymentHeader + rows + "Sum,,30\n" + paymentHeader + rows: ":4: the row is labelled as a total",
		paymentHeader + rows + ",,\nSource: the ledger,,\n":       ":5: the row looks like a note",
		paymentHeader + rows + "END,2\n":                          ":4: the row has 2 values, but the header has 3; if it starts a footer, set `footer_rows: 1`",
		"Payments\n" + paymentHeader + paymentHeader + "A,B,x\n":  `:4: column amount: "x"`,
	} {
		p.write("in/a.csv", content).applyExits(cli.ExitFault).says("in/a.csv" + message)
	}
	p.expect("select count(*) from fact_payment", "0")
}

func TestALineThatMayBeATitleOrARow(t *testing.T) {
	t.Parallel()
	p := payments(t, embedded(), "")
	p.write("in/a.csv", "one, Cy,\n"+paymentHeader+"two, Ana,1\n").applyExits(cli.ExitFault).says("in/a.csv:1: this looks like a row of data")
	p.write("in/a.csv", "Payments,,\n"+paymentHeader+"two,Ana,1\n").apply().says("took in/a.csv:1 for a title")
	p.write("in/b.csv", "Payments,,\n\n"+paymentHeader+"three,Ana,1\n").apply().omits("warning")
}

func TestALongLastRowIsRefusedAtAnyLength(t *testing.T) {
	t.Parallel()
	p := payments(t, embedded(), "")
	for _, last := range []string{strings.Repeat("x", 40<<20) + ",1\n", `"` + strings.Repeat("x\n", 20<<20) + `",1`} {
		p.write("in/a.csv", paymentHeader+"A1,Ana,1\nA2,"+last).applyExits(cli.ExitFault).says("in/a.csv:3: the line is longer than 2 MiB")
	}
}

func TestFooterRows(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := payments(t, e, "footer_rows: 1")
		p.write("in/a.csv.gz", gzipped(paymentHeader+"A1,Ana,10\n\nTotal,,10\n\"Printed\nby Bo\"\n,,\n"))
		p.applyExits(cli.ExitFault).says("in/a.csv.gz:4: the row is labelled as a total; set `footer_rows: 2`")
		p.edit("footer_rows: 1", "footer_rows: 2")
		p.write("in/joined.csv", paymentHeader+"B1,Ana,1\nTotal,,1\nEnd\n"+paymentHeader+"B2,Ana,1\n"+paymentHeader+"B3,Ana,1\nTotal,,2\nEnd")
		p.apply().omits("warning")
		p.expect("select count(*), sum(amount) from fact_payment", "4,13")
		p.write("in/bare.csv", paymentHeader+"C1,Ana,1\nC2,Ana,1\nC3,Ana,1\n").apply().says("`footer_rows` left out in/bare.csv:3, which looks like data")
	})
}

func TestSubtotalsAreToldFromRowsOfTheSameName(t *testing.T) {
	t.Parallel()
	const report = paymentHeader + "A1,Ana,10\nA2,Ana,20\nAna total,,30\nA3,Bo,5\nGrand total,,35\n"
	p := payments(t, embedded(), "footer_rows: 1")
	p.write("in/a.csv", report).applyExits(cli.ExitFault).says("in/a.csv:4: the row is a subtotal")
	p.write("in/a.csv", strings.Replace(report, "Ana total,,30", "Total,Cy,7", 1)).apply()
	p.expect(storedPayments, "A1 A2 A3 Total,42")
}

func TestATotalThatIsData(t *testing.T) {
	t.Parallel()
	p := payments(t, embedded(), "").write("in/a.csv", paymentHeader+"Shell,Ana,10\nTotal,Bo,20\n")
	p.applyExits(cli.ExitFault).says("`footer_rows: 0` if it is data")
	p.edit("path: in,", "path: in, footer_rows: 0,").apply()
	p.expect(storedPayments, "Shell Total,30")
	p.edit("footer_rows: 0", "footer_rows: 1").apply().says("footer_rows", "--reload")
}

func TestFootersInDraftsAndScenarios(t *testing.T) {
	p := emptyFolder(t).write("payments/1.csv", "Payments\n"+paymentHeader+"A1,Ana,10\nA2,Bo,20\nTotal,,30\n")
	p.run("import", "payments").says("guessed `footer_rows: 1`")
	p.write("sorted.csv", "Payments\n"+paymentHeader+"A1,Ana,1\npayer,ref,amount\n").exits(cli.ExitFault, "import", "sorted.csv").says("sorted.csv:4: this is a second header")
	p.apply()
	p.expect("select count(*), sum(amount) from fact_payment", "2,30.00")
	p.write("tests/a.yaml", "deliver: {payments: [{ref: A1, amount: 1}]}\nexpect: {fact_payment: [{ref: A1}]}").run("test")
}

func TestAnIgnoredColumnIsReportedOnce(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := payments(t, e, "")
		deliver := func(number int, extra, amount string) *project {
			return p.deliver(fmt.Sprintf("in/%d.csv", number), "ref,payer,amount,"+extra, fmt.Sprintf("A%d,Ana,%s,x,y", number, amount))
		}
		deliver(1, "note,clerk", "ten").applyExits(cli.ExitFault)
		deliver(1, "note,clerk", "10").apply().says(`does not declare: "clerk", "note"`)
		deliver(2, "Note,branch", "10").apply().says(`does not declare: "branch"` + "\n")
		deliver(3, "branch,clerk", "10").apply().omits("ignored")
	})
}
