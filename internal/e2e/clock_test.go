package e2e

import (
	"testing"

	"starloom/cmd/starloom/cli"
)

func TestTheLaterRunWinsAlthoughTheClockGoesBack(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, `
sources: {c: {path: c, columns: {k: string, city: string}}}
dimensions:
  latest: {source: c, key: [k], columns: {city: }}
  changes: {source: c, key: [k], scd: 2, columns: {city: }}
  snapshots: {source: c, key: [k], scd: 2, feed: snapshots, snapshot_at: _run_time, columns: {city: }}`)
		for _, run := range [][2]string{{"Pune", "10:00:05"}, {"Goa", "10:00:00"}, {"Agra", "10:00:05"}, {"Kochi", "11:00:00"}} {
			p.deliver("c/"+run[0]+".csv", "k,city", "A,"+run[0]).run("apply", "--now", "2026-06-02T"+run[1])
			p.expect("select city from latest where k = 'A'", run[0])
		}
		hasEveryVersion := func() {
			t.Helper()
			for _, table := range []string{"changes", "snapshots"} {
				p.expect("select city, valid_from::time from "+table+" where k = 'A' order by 2",
					"Pune,10:00:05", "Goa,10:00:05.000001", "Agra,10:00:05.000002", "Kochi,11:00:00")
			}
		}
		hasEveryVersion()
		p.run("apply", "--reload", "--yes", "--now", "2026-06-03")
		hasEveryVersion()
	})
}

func TestACursorNeverPassesTheClock(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, `
sources:
  by_time: {table: raw, cursor: sent, columns: {sale: int, sent: timestamp}}
  by_day: {table: raw, cursor: sold, columns: {sale: int, sold: date}}
facts:
  f: {source: by_time, grain: [sale]}
  g: {source: by_day, grain: [sale]}`)
		add := func(sale, day string) {
			p.sql("INSERT INTO raw SELECT " + sale + ", CAST('" + day + "' AS TIMESTAMP), CAST('" + day + "' AS DATE)")
		}
		have := func(now string, sales ...string) {
			t.Helper()
			p.run("apply", "--now", now)
			p.expect("select sale from f order by 1", sales...)
			p.expect("select sale from g order by 1", sales...)
		}
		p.sql("CREATE TABLE raw (sale INT, sent TIMESTAMP, sold DATE)")
		add("1", "2026-01-02")
		add("2", "2062-01-03")
		have("2026-01-04", "1", "2")
		// This row is older than the last run's clock, but newer than any row whose time had come.
		add("3", "2026-01-03")
		have("2026-01-05", "1", "2", "3")
		// A fast clock lets the cursor reach 2062.
		have("2070-01-01", "1", "2", "3")
		add("4", "2026-01-06")
		have("2026-01-07", "1", "2", "3", "4")
		p.run("apply", "--now", "2026-01-08")
		p.expect("select amount::int from metrics where run = 5 and figure = 'rows'", "2", "2")
	})
}

func TestAMovingWindowReachesBackOverAnOutage(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, `
sources: {o: {path: o, partitions: {column: day, last: 3d}, columns: {id: int, day: date}}}
facts: {f: {source: o, grain: [id]}}`)
		if !e.isRemote() {
			p.write("starloom.yaml", "name: test\ntargets: {dev: {engine: duckdb, batch_files: 1}}")
		}
		land := func(day, id string) { p.deliver("o/day=2026-06-"+day+"/a.csv", "id", id) }
		land("01", "1")
		land("05", "5")
		p.run("apply", "--now", "2026-06-05")
		land("03", "3")
		land("06", "x")
		land("07", "7")
		land("15", "15")
		p.run("plan", "--now", "2026-06-15").says("day=2026-06-03")
		// Neither a run that fails nor one that only repairs has caught up.
		p.exits(cli.ExitFault, "apply", "--now", "2026-06-15")
		p.run("reconcile", "--now", "2026-06-20")
		land("06", "6")
		p.run("apply", "--now", "2026-06-21")
		// Now it has, and the window is as short as the model says.
		land("18", "18")
		land("19", "19")
		p.run("apply", "--now", "2026-06-22")
		p.expect("select id from f order by 1", "3", "5", "6", "7", "15", "19")
	})
}
