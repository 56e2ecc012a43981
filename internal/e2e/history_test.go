package e2e

import (
	"fmt"
	"strings"
	"testing"

	"starloom/cmd/starloom/cli"
)

func TestHistory(t *testing.T) {
	t.Parallel()
	// A bar separates runs.
	cases := []struct{ name, dimension, runs, want string }{
		{"several changes in one run", changes, "red@1 red@2 blue@3", "A red 1-3, A blue 3-"},
		{"the same changes in three runs", changes, "red@1 | red@2 | blue@3", "A red 1-3, A blue 3-"},
		{"a value comes back", changes, "red@1 blue@2 red@3", "A red 1-2, A blue 2-3, A red 3-"},
		{"a late change splits a repeat", changes, "red@1 red@5 | blue@3", "A red 1-3, A blue 3-5, A red 5-"},
		{"null is a value", changes, "@1 Kochi@2 @3 @4", "A  1-2, A Kochi 2-3, A  3-"},
		{"a later run corrects", changes, "red@1 | blue@1", "A blue 1-"},
		{"a correction merges versions", changes, "red@1 blue@2 red@3 | red@2", "A red 1-"},
		{"identical rows collapse", changes, "red@1 red@1", "A red 1-"},
		{"sequence ranks within a run", changes + ", sequence: seq", "blue@1#2 red@1#1", "A blue 1-"},
		{"sequence ranks across runs", changes + ", sequence: seq", "blue@1#2 | red@1#1", "A blue 1-"},
		{"the later path wins", changes + ", sequence: _path", "blue@1 | red@1", "A red 1-"},
		{"a return opens a version after a gap", changes + ", " + deletes, "red@1 -@3 red@5", "A red 1-3, A red 5-"},
		{"a delete comes before its member", changes + ", " + deletes, "-@3 B=-@1 | red@1", "A red 1-3"},
		{"the run's clock dates changes", "scd: 2", "red@9 | red@8 | blue@7", "A red 1-3, A blue 3-"},
		{"present, absent, present", snapshots, "red@1 B=x@1 | B=x@2 | red@3 B=x@3", "A red 1-2, A red 3-, B x 1-"},
		{"only the absent key closes", snapshots, "J=x@1 K=x@1 L=x@1 | J=x@2 K=x@2", "J x 1-, K x 1-, L x 1-2"},
		{"snapshots in order", snapshots, "red@1 B=x@1 | blue@2 | red@3 B=x@3", "A red 1-2, A blue 2-3, A red 3-, B x 1-2, B x 3-"},
		{"snapshots out of order", snapshots, "red@1 B=x@1 red@3 B=x@3 | blue@2", "A red 1-2, A blue 2-3, A red 3-, B x 1-2, B x 3-"},
		{"an earlier snapshot comes last", snapshots, "red@3 | red@1 B=x@1", "A red 1-, B x 1-3"},
		{
			"a snapshot in two parts", snapshots, "A=x@1 B=x@1 C=x@1 D=x@1 E=x@1 | A=x@2 B=x@2 C=x@2 D=x@2 | E=x@2",
			"A x 1-, B x 1-, C x 1-, D x 1-, E x 1-",
		},
		{"a later part corrects a snapshot", snapshots, "red@1 B=x@1 | blue@1", "A blue 1-, B x 1-"},
		{"a snapshot marks a delete", snapshots + ", " + deletes, "red@1 | -@2 | red@3", "A red 1-2, A red 3-"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			onEachEngine(t, func(t *testing.T, e testEngine) {
				p := shop{dimension: c.dimension}.open(t, e)
				for i, run := range strings.Split(c.runs, "|") {
					p.items(fmt.Sprint(i), strings.Fields(run)...).apply()
				}
				p.history(strings.Split(c.want, ", ")...)
				p.expect("select item, color, valid_from, valid_to, is_current from dim_item where item_sk = -1",
					"UNKNOWN,Unknown,1970-01-01 00:00:00,9999-12-31 00:00:00,true")
				p.run("check")
			})
		})
	}
}

func TestVersionsKeepTheirKeys(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{}.open(t, e)
		p.items("a", "red@1", "blue@9").apply()
		before := p.keyOf("item = 'A'")
		p.items("b", "blue@4").apply()
		p.history("A red 1-4", "A blue 4-")
		p.same("after a backdated start", p.keyOf("item = 'A'"), before)

		p.items("c", "blue@1").apply()
		p.same("after a merge", p.keyOf("item = 'A'"), before[:1])
		p.items("d", "green@20").apply()
		p.same("a removed key is not used again", p.keyOf("color = 'green'"), []string{"3"})
	})
}

func TestTypeOne(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{dimension: "scd: 1, effective_at: at, " + deletes}.open(t, e)
		const members = "select item_sk, color, is_deleted from dim_item where item_sk > 0"
		p.items("a", "blue@5").apply()
		p.items("b", "red@2", "B=-@1").apply()
		p.expect(members, "1,blue,false")
		p.items("c", "-@7").apply()
		p.expect(members, "1,blue,true")
		p.items("d", "green@8").apply()
		p.expect(members, "1,green,false")
	})
}

func TestTypeOneColumnInTypeTwoDimension(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{columns: "color: {scd: 1}, seq: "}.open(t, e)
		p.items("a", "red@1#1", "red@3#2").sales("a", "1=A@2").apply()
		p.items("b", "blue@5#2").apply()
		p.items("c", "green@4#2").apply()
		p.history("A blue 1-3", "A blue 3-")
		p.links("1 blue")
	})
}

func TestConflictInOneRunIsRefused(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{}.open(t, e)
		p.items("a", "B=x@1", "red@1").items("b", "blue@1")
		p.applyExits(cli.ExitFault).says("items/a.csv:3: item = A", "items/b.csv:2: item = A", "sequence: _path")
		p.history()
		p.edit("effective_at: at", "effective_at: at, sequence: _path").apply()
		p.history("A blue 1-", "B x 1-")
	})
}

func TestDeliveriesAreKnownByPathAndContent(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{}.open(t, e)
		p.items("a", "red@1").apply()
		p.items("a", "blue@1").apply()
		p.history("A blue 1-")
		p.items("a", "red@1").apply()
		p.history("A red 1-")

		before := p.rows("from dim_item order by all")
		p.items("a", "red@1").items("copy", "red@1").apply().says("skipped items/copy.csv (the same as items/a.csv)")
		moved := copyOf(t, e, p.dir)
		moved.apply().omits("skipped")
		moved.expect("from dim_item order by all", before...)
		moved.expect("select count(*) from deliveries where delivery > 0", "3")
	})
}

func TestCompositeKeys(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, `
sources: {s: {path: s, columns: {a: string, b: string}}}
dimensions: {dim_pair: {source: s, key: [a, b]}}`)
		p.deliver("s/1.csv", "a,b", "#1,x", "4,56", "45,6", "p-,q", "p,-q").apply()
		const members = "select a || '/' || b from dim_pair where pair_sk > 0 order by 1"
		p.expect(members, "#1/x", "4/56", "45/6", "p-/q", "p/-q")
		p.deliver("s/2.csv", "a,b", "8,8", "7,")
		for range 2 {
			p.applyExits(cli.ExitFault).says("s/2.csv:3: column b is empty")
		}
		p.expect("select count(*) from dim_pair", "6")
	})
}

func TestOffsetsAreConvertedInAnyMachineZone(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{items: "timezone: America/New_York", dimension: changes + ", " + deletes}.open(t, e)
		p.env = []string{"TZ=Asia/Kolkata"}
		p.items("a", "red@2026-01-01T14:00:00+04:00", "-@2026-01-01T11:00:00Z", "blue@2026-07-01 08:00").apply()
		p.expect("select valid_from, valid_to from dim_item where item_sk > 0 order by 1",
			"2026-01-01 10:00:00,2026-01-01 11:00:00", "2026-07-01 12:00:00,9999-12-31 00:00:00")
	})
}

// The query gives other values each time it runs.
func TestChangingSourceIsReadOnce(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, `
sources: {s: {query: "select 'A' as item, cast(current_timestamp as string) as color", columns: {item: string, color: string}}}
dimensions: {dim_item: {source: s, key: [item], scd: 2, feed: snapshots, columns: {color: }}}`)
		p.apply()
		p.apply()
		p.expect(`select count(*), count(*) filter (is_current), count(*) filter (color in (select color from dim_item__log))
			from dim_item where item_sk > 0`, "2,1,2")
	})
}

func TestRowOutrankedByADeleteLeavesNoValues(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		const header = "item,color,at,op,seq"
		p := newProject(t, e, `
sources:
  items: {path: items, columns: {item: string, color: string, at: timestamp, op: string, seq: int}}
dimensions:
  dim_item: {source: items, key: [item], effective_at: at, sequence: seq, deleted_when: op = 'D', columns: {color: }}`)
		p.deliver("items/a.csv", header, "A,red,2026-01-01,,1", "A,blue,2026-01-02,,2", "A,,2026-01-02,D,3", "B,pink,2026-01-02,,4").apply()
		p.deliver("items/b.csv", header, "B,,2026-01-02,D,5").apply()
		p.expect("select item, color, is_deleted from dim_item where item_sk > 0", "A,red,true")
	})
}
