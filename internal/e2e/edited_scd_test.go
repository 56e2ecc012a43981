package e2e

import (
	"os"
	"testing"

	"starloom/cmd/starloom/cli"
)

const danglingItems = "select sale from fact_sale where item_sk not in (select item_sk from dim_item)"

func TestADimensionsTypeChangesFromItsLog(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		for _, feed := range []string{"effective_at: at, " + deletes, "feed: snapshots, snapshot_at: at, " + deletes} {
			p := shop{dimension: "scd: 1, reserved_members: {None: -2}, roles: [gift], " + feed, lookup: "missing: infer"}.open(t, e)
			p.items("a", "red@1", "blue@3", "B=grey@1", "B=-@3").sales("a", "1=A@2", "2=A@4", "3=B@2", "4=C@2").apply()
			p.must(os.RemoveAll(p.path("items")))
			const keys = "select item, item_sk from dim_item where color <> 'red' order by 1"
			before := p.rows(keys)

			p.edit("scd: 1", "scd: 2").run("migrate", "new").says("dim_item was type 1 and becomes type 2").omits("destructive")
			p.apply().omits("older logic")
			p.expect("select item, color, day(valid_from), is_current from dim_item where item_sk > 0 and not is_inferred order by 1, 3", "A,red,1,false", "A,blue,3,true", "B,grey,1,false")
			p.links("1 red", "2 blue", "3 grey", "4 Unknown")
			p.same("the keys", p.rows(keys), before)
			p.matchesItsModel()

			p.edit("scd: 2", "scd: 1").exits(cli.ExitFault, "migrate", "new").says("only each member's latest version stays")
			p.migrated().apply().omits("older logic")
			p.expect("select item, color, is_deleted from dim_item where item_sk > 0 order by 1", "A,blue,false", "B,grey,true", "C,Unknown,false")
			p.links("1 blue", "2 blue", "3 grey", "4 Unknown")
			p.same("the keys", p.rows(keys), before)
			p.matchesItsModel()
		}
	})
}

func TestATypeChangeRedatesAFeedWithOnlyASequence(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{dimension: "scd: 1, sequence: seq"}.open(t, e)
		p.items("a", "red@1#5").apply()
		p.items("b", "blue@1#3").apply()
		p.edit("scd: 1", "scd: 2").apply()
		p.history("A red 1-2", "A blue 2-")
		p.edit("scd: 2", "scd: 1").migrated().apply()
		p.expect(currentColors, "A,red")
		p.items("c", "green@1#6").apply()
		p.expect(currentColors, "A,green")
	})
}

func TestFactsCanLoadBeforeADimensionIsRebuilt(t *testing.T) {
	t.Parallel()
	p := shop{}.open(t, embedded())
	p.items("a", "red@1", "blue@3").sales("a", "1=A@2").apply()
	p.edit("scd: 2", "scd: 1").migrated().run("migrate", "up")
	p.expect(danglingItems)
	p.sales("b", "2=A@2").apply("--select", "fact_sale")
	p.links("1 blue", "2 blue")
	p.edit("scd: 1", "scd: 2").run("migrate", "up")
	p.run("reconcile")
	p.links("1 red", "2 red")
}

func TestVersionsMergeWhenTheirColumnIsDropped(t *testing.T) {
	t.Parallel()
	p := shop{columns: "color: , seq: "}.open(t, embedded())
	p.items("a", "red@1#1", "red@3#2").sales("a", "1=A@4").apply()
	p.edit(", seq: }", "}").migrated().apply()
	p.history("A red 1-")
	p.links("1 red")
}

// crashInAnEdit dies at the statements of the apply that follows an edit, and requires the rerun to give what a clean run does.
func crashInAnEdit(t *testing.T, start *project, contents string) {
	apply := []string{"apply", "--now", "2026-06-20"}
	clean := copyOf(t, start.testEngine, start.migrated().dir)
	_, sent := clean.record(apply...)
	want := clean.rows(contents)
	crashSweep{start: start, command: apply, sent: sent, counts: allButWorkTables, afterEffect: everyOther, sample: 3}.run(t, func(p *project, fatal string) {
		p.same("dangling keys after dying at "+fatal, p.rows(danglingItems), nil)
		p.run(apply...)
		p.same("the rerun after dying at "+fatal, p.rows(contents), want)
		p.run("check")
	})
}

func TestCrashInAChangeOfTypeOrRule(t *testing.T) {
	t.Parallel()
	for name, edit := range map[string][2]string{"to type 1": {"scd: 2", "scd: 1"}, "to type 2": {"scd: 1", "scd: 2"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := shop{dimension: edit[0] + ", effective_at: at", lookup: "missing: reject"}.open(t, withoutTransactions())
			p.items("a", "red@1", "blue@3").sales("a", "1=A@2", "2=A@4", "3=B@2").apply()
			p.edit(edit[0], edit[1]).edit("missing: reject", "missing: unknown")
			crashInAnEdit(t, p, "select concat_ws(' ', sale, item_sk, color) from fact_sale union all select concat_ws(' ', item_sk, color) from dim_item order by 1")
		})
	}
}
