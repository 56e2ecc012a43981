package e2e

import (
	"encoding/csv"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"starloom/cmd/starloom/cli"
)

// markup is the description that testdata/publishing.yaml repeats.
const markup = `</title></script><img src=x onerror="document.title='run'"> <b>bold</b> & 'it''s' \ ` + "`a`" + ` %%{init: 1}%% direction LR
{{ env_var('X') }} {% if %} ~a~ #35; '''`

const landingToken = "hunter2"

func publishing(t *testing.T) *project {
	model, err := os.ReadFile("testdata/publishing.yaml")
	p := newProject(t, embedded(), string(model))
	p.must(err)
	p.env = []string{"LANDING_TOKEN=" + landingToken}
	return p
}

func TestALargeModelIsDrawnStarByStar(t *testing.T) {
	t.Parallel()
	const dimensions, facts = 140, 60
	model := "sources:\n  s: {path: s, columns: {id: int, a: int, b: int, label: string}}\ndimensions:\n"
	for i := range dimensions {
		model += fmt.Sprintf("  dim_d%d: {source: s, key: [id], columns: {label: }}\n", i)
	}
	model += "facts:\n"
	for i := range facts {
		model += fmt.Sprintf("  fact_f%d: {source: s, grain: [id], lookups: {shared_sk: {dimension: dim_d0, key: [a]}, own_sk: {dimension: dim_d%d, key: [b]}}}\n", i, i+1)
	}
	p := newProject(t, embedded(), model)
	p.run("docs").says("206 pages")
	names := found(`class="name"[^>]*>(.*?)<`, p.run("export", "--format", "svg").stdout)
	if copies := len(names) - len(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "dim_d0" })); copies != facts || len(names) != dimensions+2*facts-1 {
		t.Fatalf("%d boxes, of which %d are the shared dimension", len(names), copies)
	}
	p.same("the levels", found(`data-level="(\w+)"`, p.read("site/table-fact_f7.html")), []string{"conceptual", "logical", "physical"})
}

func TestManyEntitiesAreDrawnChildByChild(t *testing.T) {
	t.Parallel()
	entities, relationships := "entities:\n  E0:\n", "relationships:\n"
	for i := range 50 {
		entities += fmt.Sprintf("  E%d:\n", i+1)
		relationships += fmt.Sprintf("  - {parent: E%d, verb: has, child: E%d}\n", i, i+1)
	}
	svg := newProject(t, embedded(), entities+relationships).run("export", "--format", "svg", "--level", "conceptual").stdout
	if boxes, lines := strings.Count(svg, `class="box`), strings.Count(svg, `class="line`); boxes != 100 || lines != 50 {
		t.Fatalf("%d boxes and %d lines", boxes, lines)
	}
}

func TestAStarImpliesItsUpperLevels(t *testing.T) {
	t.Parallel()
	p := shop{}.open(t, embedded())
	p.run("export", "--format", "mermaid", "--level", "conceptual").says("erDiagram\n  \"Item\"\n  \"Sale\"\n  \"Item\" |o..o{ \"Sale\" : \"describes\"\n")
	p.run("export", "--format", "mermaid").says("BIGINT item_sk PK", `"dim_item" ||..o{ "fact_sale" : "item_sk"`).omits("_loaded_at")
	p.edit("grain: [sale]", "grain: [sale, item]")
	p.run("export", "--format", "mermaid", "--level", "logical").says("string Item PK, FK", `"Item" ||--o{ "Sale"`).omits("_sk")
}

func TestComputedTablesAreTraced(t *testing.T) {
	t.Parallel()
	p := copyOf(t, embedded(), "../../examples/retail")
	p.run("export", "--format", "csv").says("dim_store.store_format", "kept_order_events.happened_at", "kept_product_suppliers.share", "dim_category.parent_id",
		"kept_cities.city_name", "kept_orders.ordered_at", "kept_fact_sale_rows.quantity")
	p.run("export", "--format", "mermaid").says(`"dim_region" ||..o{ "dim_store"`, `"dim_profile" |o..o{ "fact_sale"`).omits("kept_")
	p.run("export", "--format", "dbt").says("A view of dim_date").omits("kept_")
	p.run("docs")
	p.same("shared by most", found(`scope="col"><a[^>]*>(.*?)<`, p.read("site/matrix.html"))[:3], []string{"dim_product", "dim_date", "dim_store"})
}

func TestExportedDiagrams(t *testing.T) {
	t.Parallel()
	p := publishing(t)
	p.run("export", "--format", "mermaid", "--level", "logical").says(
		`"Order" ||--|{ "Order Line" : "lists"`, `"Customer" |o..o{ "Customer" : "refers"`, `"Customer" ||--o| "Passport" : "holds"`,
		`"The #34;R#38;D#34; #60;b#62;lab" }o..o{ "Product"`, `int _PK "PK"`, "direction#32;LR").omits("%%")
	p.run("export", "--format", "dbml").says(
		`Ref: "main"."dim_customer"."customer_sk" < "main"."fact_order"."payer_sk"`, `& \'it\'\'s\' \\ `, `direction LR\n{{`, `TableGroup "../Gold <b>"`)
	p.run("export", "--format", "dbml", "--level", "logical", "--select", "selling").says(
		`("Order Number", "Line Number") [pk]`, `"Größe \"cm\"" "int"`).omits(`Table "Customer"`)

	var svg struct {
		Texts []string `xml:"g>g>text"`
	}
	p.must(xml.Unmarshal([]byte(p.run("export", "--format", "svg", "--level", "conceptual", "--select", "lab,Product").stdout), &svg))
	p.same("the SVG's text", svg.Texts, []string{`<b>"tests" ›`, "Product", "entity", `The "R&D" <b>lab`, "entity"})
}

func TestExportedDictionaryAndSources(t *testing.T) {
	t.Parallel()
	p := publishing(t)
	rows, err := csv.NewReader(strings.NewReader(p.run("export", "--format", "csv").stdout)).ReadAll()
	p.must(err)
	cells := func(table, column string, titles ...string) (values []string) {
		row := rows[slices.IndexFunc(rows, func(row []string) bool { return row[1] == table && row[3] == column })]
		for _, title := range titles {
			values = append(values, row[slices.Index(rows[0], title)])
		}
		return values
	}
	p.same("a formula", cells("dim_customer", "city", "description"), []string{"'=HYPERLINK(A1)"})
	p.same("a table", cells("dim_customer", "", "kind", "description"), []string{"type 2 dimension", markup})
	p.same("a copy", cells("fact_order", "buyer_email", "tags", "comes_from"), []string{"pii", "dim_customer.email"})
	p.same("an expression", cells("fact_order", "net", "type", "comes_from"), []string{"DECIMAL(18,2)", "orders.quantity, orders.price"})

	var dbt struct {
		Sources []struct {
			Name, Schema string
			Tables       []struct{ Name string }
		}
	}
	sources := p.run("export", "--format", "dbt").says(`{{ '{{' }} env_var('X') }} {{ '{%' }} if %}`, "[unique, not_null]", "tags: [pii]")
	p.must(yaml.Unmarshal([]byte(sources.stdout), &dbt))
	p.same("the sources", []string{fmt.Sprint(dbt.Sources)}, []string{"[{test_silver silver [{customer}]} {test main [{dim_customer} {fact_order}]}]"})
}

func TestPublishingShowsNoSecret(t *testing.T) {
	t.Parallel()
	p := publishing(t)
	for _, format := range []string{"mermaid", "dbml", "svg", "csv", "dbt"} {
		p.run("export", "--format", format, "--out", "out/"+format)
	}
	p.run("docs", "--out", "out")
	files, _ := filepath.Glob(p.path("out/*"))
	all := outcome{t: t}
	for _, file := range files {
		all.stdout += p.read("out/" + filepath.Base(file))
	}
	all.says("landing/${env.LANDING_TOKEN}", "Signed with ${env.LANDING_TOKEN}").omits(landingToken)
}

func TestExportRefusals(t *testing.T) {
	t.Parallel()
	p := shop{}.open(t, embedded()).write("star.mmd", "mine")
	p.exits(cli.ExitFault, "export", "--format", "mermaid", "--out", "star.mmd").says("--force")
	p.same("the file", []string{p.read("star.mmd")}, []string{"mine"})
	p.run("export", "--format", "mermaid", "--out", "star.mmd", "--force")
	p.same("the file", []string{p.read("star.mmd")}, []string{p.run("export", "--format", "mermaid").stdout})
	p.exits(cli.ExitUsage, "export", "--out", "x").says("need a --format")
	p.exits(cli.ExitUsage, "export", "--format", "csv", "--level", "logical").says("no --level")
	p.exits(cli.ExitUsage, "export", "--format", "dbml", "--level", "conceptual").says("--level logical")
	p.exits(cli.ExitUsage, "export", "--format", "svg", "--select", "dim_itme").says("dim_item")
}

func TestBundle(t *testing.T) {
	t.Parallel()
	p := shop{}.open(t, embedded())
	p.exits(cli.ExitFault, "export").says("`engine: databricks`")
	p.write("starloom.yaml", "name: shop\ndefault_target: dev\ntargets: {dev: {engine: duckdb}, test: {engine: databricks}, prod: {engine: databricks}}")
	p.run("export").says("databricks.yml", "starloom_launch.py")
	matchesGolden(t, "databricks.yml", p.read("databricks.yml"))
	p.exits(cli.ExitFault, "export").says("--force")
	p.run("export", "--force")
}
