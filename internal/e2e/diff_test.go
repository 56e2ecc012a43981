package e2e

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"starloom/cmd/starloom/cli"
)

// differs requires these differences, each as "risk summary", and the exit code that goes with them.
func (p *project) differs(args []string, want ...string) {
	p.t.Helper()
	o := p.try(append([]string{"diff", "--format", "json"}, args...)...)
	var r struct {
		Drift       bool
		Differences []struct{ Summary, Risk string }
	}
	if err := json.Unmarshal([]byte(o.stdout), &r); err != nil || r.Drift != (len(r.Differences) > 0) || r.Drift != (o.code == cli.ExitFault) {
		p.t.Fatalf("%v: %s", err, o)
	}
	var got []string
	for _, d := range r.Differences {
		// The emulator keeps no comments on columns.
		if p.name != "snowflake_emulator" || !strings.HasPrefix(d.Summary, "describe ") {
			got = append(got, d.Risk+" "+d.Summary)
		}
	}
	p.same("the differences", slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
}

func (p *project) migrate() *project {
	p.t.Helper()
	p.run("migrate", "new")
	p.run("migrate", "up")
	return p
}

func withCatalog(t *testing.T, e testEngine) testEngine {
	if e.name == "databricks_stand_in" {
		t.Skip("the Spark behind the stand-in has no information schema")
	}
	return e
}

func TestDiffIsEmptyAfterEveryMigration(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{}.open(t, withCatalog(t, e))
		p.exits(cli.ExitFault, "diff").says("create dim_item", "create fact_sale__pending")
		p.migrate().differs(nil)
		p.sql("create table bystander (id int)")
		p.edit("color: }", "color: , op: {required: true}}").edit("amount: }", `amount: {type: "decimal(18,2)", required: true}}`)
		if e.name != "snowflake_emulator" {
			p.edit("color: ,", `color: {description: "it's \\ \"new\"\nhere"},`).edit("copy: [color]", "copy: [color], late_flag: is_late")
		}
		p.exits(cli.ExitFault, "diff").says("add dim_item.op", "add dim_item__log.op", "fact_sale.amount from int to decimal(18,2)")
		p.run("migrate", "new", "--allow-destructive")
		p.differs([]string{"--against", "migrations"})
		p.exits(cli.ExitFault, "diff").says("V002", "has not run on this target")
		p.migrate().differs(nil)
	})
}

func TestDiffFindsAndRepairsDrift(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{}.open(t, withCatalog(t, e)).migrate()
		p.sql("alter table fact_sale add column extra int", "alter table fact_sale alter column sale drop not null",
			"delete from dim_item", "comment on table fact_sale is 'mine'")
		want := []string{"destructive drop fact_sale.extra", "safe insert the unknown member of dim_item", "breaking require fact_sale.sale", "safe describe fact_sale"}
		switch e.name {
		case "snowflake_emulator":
			p.differs(nil, want[:3]...)
			t.Skip("the repair sets comments on columns, which the emulator cannot")
		case "spark":
			want[2] = "breaking add the requirement on sale to fact_sale"
		}
		p.differs(nil, want...)
		folders, _ := os.ReadDir(p.path("ddl"))
		script := "ddl/" + folders[0].Name() + "/V002__repair.sql"
		p.exits(cli.ExitFault, "diff", "--script", script).says("wrote "+script, "the script loses data: drop fact_sale.extra")
		p.exits(cli.ExitUsage, "diff", "--script", script).says("already exists")
		p.migrate().differs(nil)
		p.items("1", "red@1").sales("1", "1=A@2", "2=B@2").apply()
		p.links("1 red", "2 ?")
	})
}

func TestDiffReadsTypesSideTablesAndTheUnknownMember(t *testing.T) {
	t.Parallel()
	p := shop{}.open(t, embedded()).migrate()
	p.sql("alter table fact_sale alter amount type smallint", "alter table fact_sale alter color set not null", "alter table dim_item drop column _link_to",
		"drop table starloom_main.fact_sale__given_up", "update dim_item set color = 'none'", "comment on column dim_item.item is 'x'")
	p.differs(nil, "destructive change fact_sale.amount from smallint to int", "safe allow NULL in fact_sale.color", "safe add dim_item._link_to",
		"safe create fact_sale__given_up", "safe set the unknown member's dim_item.color", "safe describe dim_item.item")
	p.differs([]string{"--against", "migrations"})
	p.exits(cli.ExitFault, "diff", "--script", "ddl/duckdb/V002__repair.sql")
	p.migrate().differs(nil)
	// The repair is harmless where nothing drifted.
	p.must(os.RemoveAll(p.path(".starloom")))
	p.migrate().differs(nil)
}

func TestDiffScriptServesAsTheNextMigration(t *testing.T) {
	t.Parallel()
	p := shop{}.open(t, embedded()).items("1", "red@1")
	p.apply()
	p.edit("color: }", "color: , op: }").edit("dim_item: {", "dim_thing: {renamed_from: dim_item, surrogate_key: item_sk, ").edit("dimension: dim_item", "dimension: dim_thing")
	p.exits(cli.ExitFault, "diff", "--script", "ddl/duckdb/V002__mine.sql").says("rename dim_item to dim_thing", "add dim_thing.op").omits("warning")
	p.apply().omits("V003")
	p.differs(nil)
	p.run("diff", "--script", "none.sql").says("no difference")
	if _, err := os.Stat(p.path("none.sql")); err == nil {
		t.Fatal("there is a script without drift")
	}
}

func TestDiffListsWhatNoMigrationCanDo(t *testing.T) {
	t.Parallel()
	p := shop{}.open(t, embedded()).migrate()
	p.edit("grain: [sale]", "grain: [sale], schema: moved").edit("color: }", "color: , op: }")
	for _, against := range []string{"live", "migrations"} {
		p.differs([]string{"--against", against}, "refused fact_sale would move to another schema, or be spelt in another letter case",
			"safe add dim_item.op", "safe add dim_item__log.op")
	}
	p.exits(cli.ExitFault, "diff", "--script", "alter.sql").says("wrote no script")
}

func TestDiffAgainstARevision(t *testing.T) {
	t.Parallel()
	repository := &project{t: t, dir: t.TempDir()}
	p := &project{t: t, testEngine: embedded(), dir: repository.path("marts/shop")}
	git, commit := repository.git, repository.commit
	git("init", "-q")
	repository.write("shared/domains.yaml", "domains: {units: int}")
	commit()
	p.write("starloom.yaml", "name: shop\ninclude: ../../shared").model(shop{}.yaml()).edit("amount: int", "amount: units")
	commit()
	p.differs([]string{"--against", "HEAD"})
	repository.write("shared/domains.yaml", "domains: {units: bigint}")
	p.differs([]string{"--against", "HEAD"}, "safe widen fact_sale.amount from int to bigint", "safe widen fact_sale__outranked.amount from int to bigint")
	p.exits(cli.ExitFault, "diff", "--against", "HEAD~1").says("create dim_item", "HEAD~1 has no marts/shop/starloom.yaml")
	p.exits(cli.ExitUsage, "diff", "--against", "nowhere").says(`"nowhere" is not`)
	p.exits(cli.ExitUsage, "diff", "--against=--output=x").says("git revision")
	p.edit("key: [item]", "key: [nothing]")
	commit()
	p.edit("key: [nothing]", "key: [item]").exits(cli.ExitFault, "diff", "--against", "HEAD").says("the model at HEAD is not valid: model/model.yaml:5")
}

// matchesItsModel requires an empty diff, except from the emulator, which forgets comments and NOT NULL on a rename or clone.
func (p *project) matchesItsModel(args ...string) {
	if p.t.Helper(); p.name != "snowflake_emulator" {
		p.run(append([]string{"diff"}, args...)...)
	}
}
