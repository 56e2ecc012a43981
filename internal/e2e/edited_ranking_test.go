package e2e

import (
	"os"
	"testing"

	"starloom/cmd/starloom/cli"
)

const currentColors = "select item, color from dim_item where item_sk > 0 order by 1"

func TestANewRankingStopsOnlyItsTable(t *testing.T) {
	t.Parallel()
	for name, edit := range map[string][2]string{
		"sequence added":       {"scd: 1", "sequence: seq"},
		"sequence removed":     {"sequence: seq", "scd: 1"},
		"sequence changed":     {"sequence: at", "sequence: seq"},
		"effective_at added":   {"scd: 1", "effective_at: at"},
		"effective_at removed": {"effective_at: at", "scd: 1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			kept := shop{dimension: edit[0]}.open(t, embedded())
			kept.items("a", "red@5#5", "B=grey@5#5").apply()
			kept.edit(edit[0], edit[1]).items("b", "blue@2#2").sales("a", "1=A@2")
			kept.run("plan").says("loads nothing")
			kept.applyExits(cli.ExitFault).says("dim_item: ", "has changed", "--keep-old-rows")
			kept.links("1 red")

			reloaded := copyOf(t, embedded(), kept.dir)
			reloaded.run("apply", "--reload", "--yes", "--now", "2026-06-09").omits("older logic")
			if edit[1] == "scd: 1" {
				reloaded.links("1 blue")
			} else {
				reloaded.links("1 red")
			}

			kept.apply("--keep-old-rows").omits("older logic")
			kept.expect(currentColors, "A,blue", "B,grey")
			kept.links("1 blue")
		})
	}
}

func TestKeptHistoryEndsWhereTheNewBegins(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{dimension: "scd: 2"}.open(t, e)
		p.items("a", "red@1", "B=grey@1").run("apply", "--now", "2026-01-03")
		p.items("b", "blue@1").run("apply", "--now", "2026-01-07")
		p.edit("scd: 2", changes).items("c", "green@5").apply("--keep-old-rows")
		p.history("A red 3-5", "A green 5-", "B grey 3-")
		p.items("d", "pink@4").apply()
		p.history("A red 3-4", "A pink 4-5", "A green 5-", "B grey 3-")
		p.run("check")
	})
}

func TestKeptSnapshotsRankBelowNewOnes(t *testing.T) {
	t.Parallel()
	p := shop{dimension: "feed: snapshots, snapshot_at: at", columns: "color: , first: {from: color, scd: 0}, since: {type: date, sql: \"date '2026-01-01' + seq\"}"}.open(t, embedded())
	p.items("a", "red@8#1").items("b", "blue@9#1").apply()
	p.edit("snapshot_at: at", "snapshot_at: at, effective_at: since").items("c", "green@10#2").apply("--keep-old-rows")
	p.expect("select color, first from dim_item where item_sk > 0", "green,red")
}

func TestKeptFactsRankBelowNewOnes(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{fact: "sequence: amount, " + deletes, lookup: "missing: reject"}.open(t, e)
		p.items("a", "red@1", "B=blue@1").sales("a", "1=A@2#9", "2=-@2#9", "3=X@2#9").apply()
		p.edit("sequence: amount", "sequence: seq").sales("b", "1=B@2#1", "2=B@2#1", "3=B@2#1").applyExits(cli.ExitFault)
		p.links("1 red")
		p.apply("--keep-old-rows")
		p.links("1 blue", "2 blue", "3 blue")
	})
}

func TestANewRankingNeedsTheFilesWhoseRowsAllLost(t *testing.T) {
	t.Parallel()
	p := shop{}.open(t, embedded())
	p.items("a", "red@1", "B=blue@1").sales("a", "1=A@2#9").apply()
	p.sales("b", "1=B@2#1").apply()
	p.must(os.Rename(p.path("sales/a.csv"), p.path("a.csv")))
	p.apply("--reload", "--yes")
	p.edit("grain:", "sequence: seq, grain:")
	p.applyExits(cli.ExitFault, "--reload", "--yes").says("cannot be ranked again", "sales/a.csv")
	p.links("1 blue")
	p.must(os.Rename(p.path("a.csv"), p.path("sales/a.csv")))
	p.apply("--reload", "--yes")
	p.links("1 red")
}

func TestAPartialReloadMixesNoRankings(t *testing.T) {
	t.Parallel()
	p := shop{}.open(t, embedded())
	p.items("a", "red@1", "B=blue@1").sales("a", "1=A@2#9", "2=A@2#1").apply()
	p.sales("b", "1=B@2#1", "3=A@2#1").apply()
	p.edit("grain:", "sequence: seq, grain:")
	reload := func(code int, days ...string) outcome {
		return p.applyExits(code, append([]string{"--reload", "--yes", "--select", "fact_sale"}, days...)...)
	}
	reload(cli.ExitFault, "--from", "2026-06-02").says("would leave rows from 2026-06-01")
	p.apply("--keep-old-rows")
	reload(cli.ExitFault, "--to", "2026-06-01").says("would leave rows from 2026-06-02")
	reload(cli.ExitDone, "--from", "2026-06-02")
	p.links("1 blue", "2 red", "3 red")
	reload(cli.ExitDone)
	p.links("1 red", "2 red", "3 red")
}

func TestANewRankingOfAKeptSourceOrACursor(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), `
sources:
  lines: {path: lines, key: [id], sequence: a, columns: {id: int, a: int, b: int}}
  doubled: {query: "select id, b * 2 as b from lines", columns: {id: int, b: int}}
  staged: {table: staging, cursor: n, columns: {id: int, n: int, a: int, b: int}}
facts:
  fact_doubled: {source: doubled, grain: [id], columns: {b: }}
  fact_staged: {source: staged, grain: [id], sequence: a, columns: {b: }}`)
	const rows = "select b from fact_doubled union all select b from fact_staged"
	p.sql("create table staging as select 1 as id, 1 as n, 90 as a, 1 as b")
	p.deliver("lines/a.csv", "id,a,b", "1,90,1").apply()
	p.sql("update staging set n = 2, b = 2")
	p.edit("sequence: a", "sequence: b").edit("sequence: a", "sequence: b").deliver("lines/b.csv", "id,a,b", "1,0,2")
	p.applyExits(cli.ExitFault).says("kept_lines: ", "fact_staged: ")
	p.expect(rows, "2", "1")
	kept := copyOf(t, embedded(), p.dir)
	kept.run("apply", "--keep-old-rows")
	kept.expect(rows, "4", "2")
	p.apply("--reload", "--yes").omits("older logic")
	p.expect(rows, "4", "2")
}

func TestAReloadDatesByTheClockWhatAColumnDatedBefore(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{}.open(t, e)
		p.items("a", "red@2026-09-20").apply()
		p.edit(", effective_at: at", "").migrate().apply("--reload", "--yes")
		p.history("A red 1-")
	})
}
