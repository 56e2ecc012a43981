package e2e

import (
	"fmt"
	"testing"

	"starloom/cmd/starloom/cli"
)

const datedByName = `
sources:
  items:
    path: items
    columns: {item: string, color: string, taken: {type: date, from_path: '(\d{4}-\d\d-\d\d)'}}
dimensions:
  dim_item: {source: items, key: [item], scd: 2, feed: snapshots, snapshot_at: taken, columns: {color: }}
`

func population(size int) []string {
	lines := []string{"item,color"}
	for i := range size {
		lines = append(lines, fmt.Sprintf("I%d,red", i))
	}
	return lines
}

func TestMassDeleteGuard(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, datedByName)
		const open = "select count(*) from dim_item where is_current and item_sk > 0"
		p.deliver("items/2026-01-01.csv", population(100)...).apply()
		p.deliver("items/2026-01-02.csv", population(3)...).applyExits(cli.ExitFault).says("would delete 97 of the 100")
		p.deliver("items/2026-01-02.csv", population(0)...).applyExits(cli.ExitFault).says("would delete 100 of the 100")
		p.write("items/2026-01-02.csv", "").applyExits(cli.ExitFault).says("would delete 100 of the 100")
		p.expect(open, "100")
		p.expect("select count(*) from dim_item__snapshots", "1")

		p.deliver("items/2026-01-02.csv", population(3)...)
		p.edit("scd: 2,", "scd: 2, thresholds: [{when: deleted_pct > 96, action: fail}],").applyExits(cli.ExitFault).says("deleted_pct is 97")
		p.edit("> 96", "> 98").apply()
		p.expect(open, "3")
	})
}

func TestGuardCoversTheSnapshotAfterALateOne(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, datedByName)
		p.deliver("items/2026-01-05.csv", population(3)...).apply()
		p.deliver("items/2026-01-01.csv", population(100)...).applyExits(cli.ExitFault).says("2026-01-05", "would delete 97")
	})
}

func TestSnapshotsAreStoredAsDifferences(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, datedByName)
		for _, date := range []string{"3", "1", "2"} {
			p.deliver("items/"+day(date)+".csv", population(50)...).apply()
		}
		p.expect("select (select count(*) from dim_item__log), (select count(*) from dim_item__snapshots)", "50,3")
	})
}

func TestRewrittenSnapshotReplacesItsRows(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{dimension: snapshots}.open(t, e)
		p.items("1", "red@1", "B=x@1").items("2", "red@2", "B=x@2", "C=x@2").sales("a", "1=C@2").apply()
		p.items("2", "blue@2").apply()
		p.history("A red 1-2", "A blue 2-", "B x 1-2")
		p.links("1 ?")
		p.pending("1")
	})
}

func TestQuarantinedKeyIsNotAbsent(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{items: "bad_rows: quarantine", dimension: snapshots}.open(t, e)
		p.items("1", "red@1", "B=x@1").apply()
		p.items("2", "B=x@2", "blue@2#oops").apply()
		p.history("A red 1-", "B x 1-")
		p.expect("select path, line from quarantine", "items/2.csv,3")
		p.items("3", "B=x@3").apply()
		p.history("A red 1-3", "B x 1-")
	})
}

func TestSnapshotWithItsOwnEffectiveTimes(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, datedByName).edit("color: string", "color: string, at: date").edit("scd: 2,", "scd: 2, effective_at: at,")
		p.deliver("items/2026-01-20.csv", "item,color,at", "A,blue,2026-01-08", "B,x,2026-01-01").apply()
		p.deliver("items/2026-01-05.csv", "item,color,at", "A,red,2026-01-02", "B,x,2026-01-01").apply()
		p.deliver("items/2026-01-10.csv", "item,color,at", "A,blue,2026-01-08").apply()
		p.history("A red 2-8", "A blue 8-", "B x 1-10", "B x 20-")
	})
}

func TestSnapshotsDatedByTheRun(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{dimension: "scd: 2, feed: snapshots, snapshot_at: _run_time"}.open(t, e)
		p.items("a", "red@1", "B=x@1").apply()
		p.items("b", "red@1").apply()
		p.items("c", "red@1", "B=x@1").apply()
		p.history("A red 1-", "B x 1-2", "B x 3-")
		p.items("d", "red@1").items("e", "blue@1").applyExits(cli.ExitFault).says("only one file a run")
	})
}

// The cases share two runs, for engines where a run takes long.
func TestManyCasesOfSnapshotsAtOnce(t *testing.T) {
	withAndWithoutTransactions(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, datedByName)
		p.deliver("items/2026-01-01.csv", "item,color", "A,red", "B,x", "C,x", "L,x", "P,x").deliver("items/2026-01-03.csv", "item,color", "A,red", "B,x", "C,x", "W,x").apply()
		p.deliver("items/2026-01-02.csv", "item,color", "A,blue", "C,x", "P,x").deliver("items/rest/2026-01-03.csv", "item,color", "P,x")
		p.deliver("items/2026-01-03.csv", "item,color", "A,red", "B,x", "C,x").write("items/2026-01-09.csv", "").apply()
		p.history("A red 1-2", "A blue 2-3", "A red 3-9", "B x 1-2", "B x 3-9", "C x 1-9", "L x 1-2", "P x 1-9")
	})
}
