package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zeebo/xxh3"

	"starloom/cmd/starloom/cli"
)

// prices is a fact that nothing ranks unless its settings do, so that a file which is loaded again undoes a correction.
func prices(t *testing.T, e testEngine, source, fact string) *project {
	return newProject(t, e, `
sources: {prices: {path: in, columns: {sku: string, price: int}, `+source+`}}
facts: {fact_price: {source: prices, grain: [sku], columns: {price: }, `+fact+`}}`)
}

func (p *project) prices(name string, rows ...string) *project {
	return p.deliver("in/"+name, append([]string{"sku,price"}, rows...)...)
}

func (p *project) hasPrices(want ...string) {
	p.t.Helper()
	p.expect("select sku, price from fact_price order by 1", want...)
}

// move renames files under in/, one pair of names after the other.
func (p *project) move(names ...string) *project {
	for i := 0; i < len(names); i += 2 {
		p.must(os.MkdirAll(filepath.Dir(p.path("in/"+names[i+1])), 0o755))
		p.must(os.Rename(p.path("in/"+names[i]), p.path("in/"+names[i+1])))
	}
	return p
}

func (p *project) discard(name string) *project {
	p.must(os.Remove(p.path("in/" + name)))
	return p
}

func (p *project) compress(name string) *project {
	return p.write("in/"+name+".gz", gzipped(p.read("in/"+name))).discard(name)
}

// standsAs requires the standing deliveries, in the order of their numbers, to have these paths.
func (p *project) standsAs(paths ...string) {
	p.t.Helper()
	p.expect("select path from deliveries where not skipped order by delivery", paths...)
}

func TestTidyingTheFolderChangesNothing(t *testing.T) {
	withAndWithoutTransactions(t, func(t *testing.T, e testEngine) {
		p := prices(t, e, "", "")
		p.prices("1.csv", "A,1", "B,1").apply()
		p.prices("2.csv", "A,2").apply()
		for _, step := range []struct {
			tidy  func()
			paths []string
		}{
			{func() { p.compress("1.csv") }, []string{"1.csv.gz", "2.csv"}},
			{func() { p.move("1.csv.gz", "old/first.csv.gz") }, []string{"old/first.csv.gz", "2.csv"}},
			{func() { p.discard("old/first.csv.gz").prices("9.csv", "A,1", "B,1") }, []string{"9.csv", "2.csv"}},
			{func() { p.move("9.csv", "spare", "2.csv", "9.csv", "spare", "2.csv") }, []string{"2.csv", "9.csv"}},
		} {
			step.tidy()
			p.run("plan").omits("in/")
			p.apply().omits("warning")
			p.hasPrices("A,2", "B,1")
			p.standsAs(step.paths...)
		}
		p.run("status", "--deliveries").says("in/2.csv (was in/1.csv)")

		// A reload finds a file that no run has seen under its new name.
		p.compress("2.csv").move("2.csv.gz", "3.csv.gz").apply("--reload", "--yes")
		p.hasPrices("A,2", "B,1")
		p.unload("in/9.csv")
		p.hasPrices("A,1", "B,1")
	})
}

func TestRotatedLogsAreLoadedOnce(t *testing.T) {
	t.Parallel()
	p := prices(t, embedded(), "", "")
	p.prices("a.csv", "A,1", "B,1").apply()
	p.move("a.csv", "a.1.csv").prices("a.csv", "A,2", "C,2").apply()
	p.move("a.1.csv", "a.2.csv", "a.csv", "a.1.csv").prices("a.csv", "A,3").apply()
	// The oldest log is dropped, which takes nothing back.
	p.move("a.1.csv", "a.2.csv", "a.csv", "a.1.csv").prices("a.csv", "D,4").apply().omits("warning")
	p.hasPrices("A,3", "B,1", "C,2", "D,4")
	p.standsAs("a.2.csv", "a.2.csv", "a.1.csv", "a.csv")
}

func TestANameThatRanksRowsOutlastsArchiving(t *testing.T) {
	t.Parallel()
	p := prices(t, embedded(), "", "sequence: _path")
	p.prices("1.csv", "A,1").prices("2.csv", "A,2").apply()
	p.compress("1.csv").move("1.csv.gz", "archive/1.csv.gz").apply()
	p.apply("--reload", "--yes")
	p.hasPrices("A,2")
	p.standsAs("archive/1.csv.gz", "2.csv")

	// Any other name is a new rank, also where old files are cleared away.
	p.discard("archive/1.csv.gz").prices("3.csv", "A,1").apply()
	p.hasPrices("A,1")
}

func TestOtherValuesFromThePathMakeAnotherDelivery(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), `
sources:
  prices: {path: in, partitions: {column: day, last: 2d}, columns: {sku: string, price: int, day: date, shop: {type: string, from_path: '(\w+)\.csv$'}}}
facts: {fact_price: {source: prices, grain: [sku, day, shop], columns: {price: }}}`)
	const rows = "select day, shop, price from fact_price order by all"
	p.prices("day=2026-05-31/north.csv", "A,1").apply()
	p.move("day=2026-05-31/north.csv", "day=2026-06-01/north.csv").apply()
	p.expect(rows, "2026-05-31,north,1", "2026-06-01,north,1")

	// The pattern does not match the compressed name, and the window has passed the folder.
	p.apply()
	p.apply()
	p.compress("day=2026-06-01/north.csv").apply()
	p.apply("--reload", "--yes")
	p.expect(rows, "2026-05-31,north,1", "2026-06-01,north,1")
}

func TestContentThatWasTakenBackLoadsUnderAnotherName(t *testing.T) {
	t.Parallel()
	p := prices(t, embedded(), "", "")
	p.prices("mon.csv", "T,2").apply()
	p.unload("in/mon.csv")
	p.compress("mon.csv").apply()
	p.hasPrices()
	p.discard("mon.csv.gz").prices("mon.csv", "M,1").prices("tue.csv", "T,2").apply()
	p.hasPrices("M,1", "T,2")
}

func TestASkippedCopyStandsInForItsOriginal(t *testing.T) {
	t.Parallel()
	start := func() *project {
		p := prices(t, embedded(), "vanished_rows: delete", "")
		p.prices("a.csv", "A,1").apply()
		p.prices("b.csv", "A,1").apply().says("skipped in/b.csv (the same as in/a.csv)")
		return p
	}
	p := start()
	p.unload("in/a.csv")
	p.apply()
	p.hasPrices("A,1")
	p.standsAs("b.csv")

	p = start()
	p.prices("a.csv", "B,2").apply()
	p.hasPrices("A,1", "B,2")
	p.expect("select path from deliveries where delivery = 3", "b.csv")

	p = start()
	p.prices("c.csv", "A,2").apply()
	p.compress("b.csv").apply().omits("warning")
	p.discard("a.csv").apply()
	p.hasPrices("A,2")
	p.standsAs("b.csv.gz", "c.csv")
}

func TestACopyThatWouldUndoACorrectionStops(t *testing.T) {
	withAndWithoutTransactions(t, func(t *testing.T, e testEngine) {
		p := prices(t, e, "", "")
		p.prices("1.csv", "A,1").apply()
		p.prices("2.csv", "B,1").prices("3.csv", "A,1").apply().says("skipped in/3.csv (the same as in/1.csv)")
		p.prices("4.csv", "A,2").prices("5.csv", "A,1").applyExits(cli.ExitFault).says("in/5.csv (the same as in/1.csv)", "sequence: _path", "unload")
		p.run("plan").says("in/5.csv")
		p.unload("in/5.csv").says("set aside")
		p.apply()
		p.hasPrices("A,2", "B,1")

		p.unload("in/1.csv", "in/4.csv").says("in/3.csv")
		p.apply()
		p.hasPrices("A,1", "B,1")
	})
}

func TestUnloadKnowsMovesThatNoRunHasSeen(t *testing.T) {
	t.Parallel()
	p := prices(t, embedded(), "", "")
	p.prices("a.csv", "A,1").prices("b.csv", "B,1").prices("c.csv", "C,1").prices("d.csv", "D,1").prices("e.csv", "D,1").apply()
	p.move("a.csv", "x.csv").compress("b.csv").move("c.csv", "c.1.csv").prices("c.csv", "C,2")
	p.unload("in/x.csv", "in/b.csv", "in/c.csv", "in/d.csv", "in/e.csv")
	p.apply()
	p.hasPrices("C,1")
	p.standsAs("c.1.csv")
}

func TestARewriteIsKnownUnderTheNewName(t *testing.T) {
	t.Parallel()
	p := prices(t, embedded(), "", "")
	p.write("in/a.csv", "price,sku\n1,A\n2,B").apply()
	p.move("a.csv", "b.csv").apply()
	// The writer had stopped in the middle of a key.
	p.write("in/b.csv", "price,sku\n1,A\n2,BB\n").compress("b.csv").apply()
	p.hasPrices("A,1", "BB,2")
	p.run("status", "--deliveries").shows("in/b.csv.gz (was in/a.csv) replaced")

	p.discard("b.csv.gz").prices("b.csv", "A,1").applyExits(cli.ExitFault).says("vanished_rows")
	p.edit("path: in,", "path: in, vanished_rows: delete,").apply()
	p.hasPrices("A,1")
	p.standsAs("b.csv")
}

func TestASnapshotsPartsFollowTheirFiles(t *testing.T) {
	t.Parallel()
	p := shop{dimension: snapshots, items: "vanished_rows: delete"}.open(t, embedded()).edit("path: items", "path: in")
	p.deliver("in/part.csv", itemHeader, "A,red,2026-01-01,,").apply()
	p.move("part.csv", "first.csv").deliver("in/part.csv", itemHeader, "B,blue,2026-01-01,,").apply()
	p.history("A red 1-", "B blue 1-")
	p.deliver("in/first.csv", itemHeader, "C,pink,2026-01-01,,").apply()
	p.history("B blue 1-", "C pink 1-")
	p.compress("first.csv").move("part.csv", "second.csv").run("check", "--full").omits("cannot")
}

func TestAFileKeptInBothFormsIsARepeat(t *testing.T) {
	t.Parallel()
	p := prices(t, embedded(), "", "")
	p.prices("1.csv", "A,1").apply()
	p.prices("2.csv", "A,2").apply()
	packed := gzipped(p.read("in/1.csv"))
	p.write("in/1.csv.gz", packed[:len(packed)-6]).applyExits(cli.ExitFault).says("damaged or cut short")
	p.write("in/1.csv.gz", packed).apply().says("skipped in/1.csv.gz")
	p.hasPrices("A,2")
}

func TestFingerprintsOfOlderFormatsAreBroughtUpToDate(t *testing.T) {
	t.Parallel()
	p := prices(t, embedded(), "", "")
	const first = "sku,price\nA,1\n"
	p.write("in/1.csv.gz", gzipped(first)).apply()
	p.prices("2.csv", "A,2").apply()
	const entries = "select path, fingerprint, content_size from deliveries order by delivery"
	current := p.rows(entries)
	p.sql(strings.ReplaceAll(`update starloom_main.deliveries
		set content_size = null, fingerprint = case delivery when 1 then 'OLD' else fingerprint end`, "OLD", hashOfBytes(gzipped(first))))
	p.apply()
	p.expect(entries, current...)
	p.discard("1.csv.gz").write("in/3.csv", first).apply()
	p.hasPrices("A,2")
}

// hashOfBytes is how formats 1 and 2 knew a local file.
func hashOfBytes(stored string) string {
	return fmt.Sprintf("xxh3:%x", xxh3.HashString128(stored).Bytes())
}
