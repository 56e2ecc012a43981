package e2e

import (
	"os"
	"strings"
	"testing"

	"starloom/cmd/starloom/cli"
)

func (p *project) unload(args ...string) outcome {
	p.t.Helper()
	return p.run(append([]string{"unload", "--yes"}, args...)...)
}

func TestUnload(t *testing.T) {
	withAndWithoutTransactions(t, func(t *testing.T, e testEngine) {
		p := shop{fact: deletes}.open(t, e)
		p.items("a", "red@1", "B=grey@1").sales("a", "1=A@4", "2=B@4", "3=A@4").apply()
		keys := p.keyOf("true")
		p.items("wrong", "blue@3", "C=pink@1").sales("wrong", "1=C@4", "2=-@4", "4=X@4").apply()
		p.sales("b", "5=C@4").apply()
		p.links("1 pink", "3 blue", "4 ?", "5 pink")
		p.run("status", "--deliveries").says("sales/wrong.csv")

		p.exits(cli.ExitUsage, "unload", "--run", "2").says("3 stored rows from 1 delivery", "no data was changed")
		// What the wrong file outranked comes back without its own file.
		p.must(os.Remove(p.path("sales/a.csv")))
		p.unload("items/wrong.csv", p.path("sales/wrong.csv"))
		p.apply()
		p.history("A red 1-", "B grey 1-")
		p.links("1 red", "2 grey", "3 red", "5 ?")
		p.pending("5")
		p.same("the keys", p.keyOf("true"), keys)

		p.unload("sales/wrong.csv")
		p.sales("wrong", "6=B@4").apply()
		p.links("1 red", "2 grey", "3 red", "5 ?", "6 grey")
	})
}

func TestUnloadSetsABlockingFileAside(t *testing.T) {
	t.Parallel()
	p := shop{}.open(t, embedded())
	p.items("a", "red@1").sales("a", "1=A@1").apply()
	p.sales("a", "x=A@1").sales("b", "2=A@1").applyExits(cli.ExitFault)
	p.exits(cli.ExitFault, "unload", "-y", "sales/c.csv").says("neither loaded nor due")
	command := p.command("unload", "sales/a.csv")
	command.Stdin = strings.NewReader("y\n")
	if out, err := command.CombinedOutput(); err != nil || !strings.Contains(string(out), "set aside") {
		t.Fatalf("%v\n%s", err, out)
	}
	p.unload("sales/a.csv")
	p.apply()
	p.links("1 red", "2 red")
}

func TestAReplacedSnapshotCanBeDeliveredAgain(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{dimension: snapshots}.open(t, e)
		p.items("1", "red@1", "B=grey@1").items("3", "red@3", "B=grey@3").apply()
		p.items("1", "blue@1").items("2", "pink@2").apply()
		p.unload("--run", "2").says("does not come back")
		p.history("A red 3-", "B grey 3-")
		p.items("1", "red@1", "B=grey@1").apply()
		p.history("A red 1-", "B grey 1-")
	})
}

func TestReloadAfterTheLogicChanges(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{}.open(t, e).edit("{amount: }", "{amount: , gross: {type: int, sql: amount * 2}}")
		p.items("a", "red@1", "blue@3").sales("a", "1=A@2", "2=A@2", "3=X@2").apply()
		p.deliver("sales/b.csv", saleHeader, "2,A,2026-01-03 01:00:00,7,x,").apply()
		p.edit("amount * 2", "AMOUNT*2").apply().omits("older logic")

		p.edit("AMOUNT*2}", "amount * 3}, op: ").edit("{path: sales", "{timezone: Asia/Tokyo, path: sales")
		const notice = "older logic for gross, op, timezone computed 3 stored rows from 2 deliveries"
		p.run("plan").says(notice)
		p.run("migrate", "new").says("add fact_sale.op", "apply --reload")
		p.apply().says(notice)

		p.must(os.Rename(p.path("sales/b.csv"), p.path("b.csv")))
		p.applyExits(cli.ExitFault, "--reload", "--yes").says("sales/b.csv", "--from")
		p.apply("--reload", "--yes", "--to", "2026-06-01").says("1 stored row from 1 delivery")
		const sales = "select sale, gross, op, color from fact_sale order by 1"
		p.expect(sales, "1,30,,red", "2,14,,blue", "3,30,,")

		p.must(os.Rename(p.path("b.csv"), p.path("sales/b.csv")))
		p.apply("--reload", "--yes", "--select", "fact_sale").omits("older logic")
		p.expect(sales, "1,30,,red", "2,21,x,red", "3,30,,")
		p.expect("select sale, day(_queued_at) from fact_sale__pending", "3,1")
		p.run("check")

		p.edit("amount * 3", "amount").apply("--keep-old-rows").omits("older logic")
	})
}

func TestReloadOfDimensions(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		for _, feed := range []string{changes, snapshots, "scd: 2"} {
			p := shop{dimension: feed}.open(t, e)
			p.items("a", "red@1").sales("a", "1=A@2").apply()
			p.items("b", "blue@2").apply()
			keys := p.keyOf("true")
			p.edit("{color: }", "{color: {type: string, sql: upper(color)}}").apply().says("older logic for color")
			p.apply("--reload", "--yes", "--select", "dim_item+")
			p.history("A RED 1-2", "A BLUE 2-")
			p.same("the keys", p.keyOf("true"), keys)
			p.run("check")
		}
	})
}

func TestReplaceBy(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		const model = `
sources: {lines: {path: in, columns: {cart: int, line: int, item: string, seq: int}}, items: {path: items, columns: {item: string}}}
dimensions: {dim_item: {source: items, key: [item]}}
facts: {fact_line: {source: lines, grain: [cart, line], replace_by: [cart], lookups: {item_sk: {dimension: dim_item}}}}`
		const header, lines = "cart,line,item,seq", "select cart, line, item from fact_line order by 1, 2"
		p := newProject(t, e, model)
		p.deliver("in/a.csv", header, "1,1,A,", "1,2,B,", "2,1,C,").deliver("in/a2.csv", header, "1,3,D,").apply()
		p.deliver("in/b.csv", header, "1,1,A,").apply()
		p.expect(lines, "1,1,A", "2,1,C")
		p.expect("select count(*) from fact_line__pending", "2")
		p.unload("in/b.csv")
		p.expect(lines, "1,1,A", "1,2,B", "1,3,D", "2,1,C")

		p.deliver("in/c.csv", header, "3,1,A,", "3,2,A,").deliver("in/d.csv", header, "3,1,A,").applyExits(cli.ExitFault).says("in/c.csv:3: cart = 3", "sequence")
		many := []string{header}
		for line := range strings.FieldsSeq("1 2 3 4 5 6 7 8 9 10 11 12") {
			many = append(many, "3,"+line+",A,")
		}
		p.deliver("in/c.csv", many...).deliver("in/d.csv", header).apply()
		p.deliver("in/d.csv", header, "3,1,A,").applyExits(cli.ExitFault).says("would delete 11 of the 12 rows")
		p.run("check")

		ranked := newProject(t, e, strings.Replace(model, "replace_by", "sequence: seq, replace_by", 1))
		ranked.deliver("in/new.csv", header, "1,1,A,1", "1,3,C,5").apply()
		ranked.deliver("in/old.csv", header, "1,1,X,2", "1,2,B,2").apply()
		ranked.expect(lines, "1,1,A", "1,3,C")
	})
}
