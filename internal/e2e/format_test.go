package e2e

import (
	"slices"
	"strings"
	"testing"

	"starloom/cmd/starloom/cli"

	"golang.org/x/tools/txtar"
)

func TestEarlierFormatsStillOpen(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"1", "2"} {
		t.Run(format, func(t *testing.T) { goOnFromFormat(t, format) })
	}
}

func goOnFromFormat(t *testing.T, format string) {
	p := newProject(t, embedded(), "")
	stored, err := txtar.ParseFile("testdata/formats/" + format + ".txtar")
	p.must(err)
	for _, file := range stored.Files {
		p.write(file.Name, string(file.Data))
	}
	p.sql(p.read("warehouse.sql"))
	before := p.everything()
	p.run("migrate", "new")
	p.run("migrate", "up", "--now", "2026-06-02")
	p.same("the stored rows", p.everything(), before)

	// Sale 5 was let in by a placeholder that another lookup had made. The first run holds it back, and changes nothing else.
	isOfSale5 := func(row string) bool { return strings.Contains(row, "'sale': 5,") }
	p.run("apply", "--now", "2026-06-02")
	p.same("the other rows", slices.DeleteFunc(p.everything(), isOfSale5), slices.DeleteFunc(before, isOfSale5))
	p.expect("select sale from fact_sale__held order by 1", "2", "5")
	p.run("check", "--full")

	// These need the log, the snapshots' differences, the held rows and the queue.
	p.items("c", "blue@2", "B=grey@1").deliver("stores/c.csv", "store,city,at", "Z,Graz,2026-01-04").run("apply", "--now", "2026-06-02")
	p.history("A red 1-2", "A blue 2-3", "A red 3-6", "A green 6-", "B grey 1-3", "B pink 3-", "C Unknown 1-")
	p.expect("select sale, color, city from fact_sale order by 1", "1,red,Bern", "2,grey,Rome", "3,green,", "6,pink,Rome", "7,red,Graz")
	p.run("check")

	// The files share grains. Format 1 does not say which do, so there an unload needs all of them.
	p.unload("sales/b.csv").says("sales/a.csv")
	p.expect("select sale, item, store from fact_sale order by 1", "1,A,N", "2,B,S", "3,A,X", "4,A,N", "5,A,Y")
	p.run("check", "--full")
}

func TestNewerFormatsAreRefused(t *testing.T) {
	t.Parallel()
	p := shop{}.open(t, embedded())
	p.apply()
	for name, mark := range map[string]string{"ddl/duckdb/snapshot.json": `"format": `, "ddl/duckdb/V001__create_tables.sql": "migration, format "} {
		original := p.read(name)
		p.write(name, strings.Replace(original, mark, mark+"9", 1)).applyExits(cli.ExitFault).says(name, "newer Starloom")
		p.write(name, original)
	}
	p.sql("update starloom_main.format set version = 9")
	for _, command := range []string{"apply", "reconcile", "status", "check", "plan"} {
		p.exits(cli.ExitFailure, command).says("format 9, from a newer Starloom")
	}
}
