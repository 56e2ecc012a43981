package e2e

import (
	"strings"
	"testing"

	"starloom/cmd/starloom/cli"
)

const (
	cartModel = `
sources: {lines: {path: in, bad_rows: quarantine, columns: {cart: int, line: int, units: int, seq: int, op: string}}}
facts: {fact_line: {source: lines, grain: [cart, line], replace_by: [cart], sequence: seq, deleted_when: "op = 'D'", columns: {units: }}}`
	cartHeader = "cart,line,units,seq,op"
	cartLines  = "select cart, line, units from fact_line order by 1, 2"
)

func TestAGroupIsItsTopRevisionInAnyOrder(t *testing.T) {
	files := map[string][]string{
		"first":    {"1,1,10,1,", "1,2,20,1,", "1,3,30,1,", "2,1,10,1,", "3,1,10,1,"},
		"one_part": {"1,1,11,2,", "1,2,many,2,"},
		"another":  {"1,4,41,2,"},
		"emptied":  {"2,9,,2,D", "3,1,lots,2,"},
	}
	withAndWithoutTransactions(t, func(t *testing.T, e testEngine) {
		for _, runs := range []string{"first+one_part+another+emptied", "first one_part another emptied", "emptied another first one_part"} {
			p := newProject(t, e, cartModel)
			for run := range strings.FieldsSeq(runs) {
				for name := range strings.SplitSeq(run, "+") {
					p.deliver("in/"+name+".csv", append([]string{cartHeader}, files[name]...)...)
				}
				p.apply()
			}
			p.expect(cartLines, "1,1,11", "1,4,41")
			p.run("check", "--full")
			p.unload("in/emptied.csv", "in/one_part.csv")
			p.expect(cartLines, "1,4,41", "2,1,10", "3,1,10")
		}
	})
}

func TestUnloadBringsBackAGroupWithItsDeletes(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, strings.Replace(cartModel, "sequence: seq, ", "", 1))
		p.deliver("in/right.csv", cartHeader, "1,1,10,,", "1,2,,,D").apply()
		p.deliver("in/wrong.csv", cartHeader, "1,2,20,,", "1,3,30,,").apply()
		p.expect(cartLines, "1,2,20", "1,3,30")
		p.unload("in/wrong.csv")
		p.expect(cartLines, "1,1,10")
	})
}

func TestARowThatMovesBetweenGroups(t *testing.T) {
	withAndWithoutTransactions(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, strings.Replace(cartModel, "grain: [cart, line]", "grain: [line]", 1))
		p.deliver("in/a.csv", cartHeader, "1,1,10,1,", "1,2,20,1,").apply()
		p.deliver("in/b.csv", cartHeader, "2,2,21,2,").apply()
		p.expect(cartLines, "1,1,10", "2,2,21")
		p.deliver("in/c.csv", cartHeader, "2,3,30,3,").apply()
		p.expect(cartLines, "1,1,10", "1,2,20", "2,3,30")
		p.run("check", "--full")
	})
}

func TestACopyOfOnePartWouldReplaceItsGroup(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), strings.Replace(cartModel, "sequence: seq, ", "", 1))
	p.deliver("in/a.csv", cartHeader, "1,1,10,,").deliver("in/b.csv", cartHeader, "1,2,20,,").apply()
	p.deliver("in/c.csv", cartHeader, "1,2,20,,").applyExits(cli.ExitFault).says("in/c.csv (the same as in/b.csv)", "line = 1")
}
