package e2e

import (
	"context"
	"crypto/rand"
	"os"
	"strings"
	"testing"

	"starloom/cmd/starloom/cli"
	"starloom/executor/engine"
	"starloom/executor/engine/duckdb"
)

// everyShape has most of what leaves a trace in a warehouse.
const everyShape = `
domains:
  money: {type: "decimal(18,2)", check: value >= 0}
sources:
  people: {path: people, columns: {region: int, person_id: string, name: string, city: string, score: int, at: timestamp, op: string, seq: int}}
  shops: {path: shops, columns: {shop_no: int, label: string, seen: date}}
  codes: {path: codes, columns: {code: string, meaning: string, op: string}}
  sales:
    path: sales
    columns: {sale: string, line: int, at: timestamp, region: int, person_id: string, payer: string, shop_no: int, code: string, paid: money, op: string, seq: bigint}
entities:
  Supplier: {schema: SILVER, key: Supplier Id, attributes: {Supplier Id: string, Name: {type: string, description: "a: b # c"}}}
  Part: {schema: SILVER, key: Part Id, attributes: {Part Id: int}}
relationships:
  - {parent: Supplier, child: Part}
dimensions:
  dim_person:
    description: "It's $${not} a variable\non two lines"
    source: people
    key: [region, person_id]
    scd: 2
    effective_at: at
    sequence: seq
    columns: {name: {scd: 1, required: true, tags: [pii]}, city: {description: Home}, score: {required: true}}
    unknown_member: {name: Nobody, city: null, score: 0}
  shop: {source: shops, key: [shop_no], surrogate_key: shop_key, scd: 2, feed: snapshots, snapshot_at: seen, columns: {label: , seen: }}
  dim_code: {source: codes, key: [code], deleted_when: op = 'D', columns: {meaning: }}
facts:
  fact_sale:
    source: sales
    grain: [sale, line]
    event_time: at
    sequence: seq
    deleted_when: op = 'D'
    columns: {paid: {required: true}}
    lookups:
      person_sk: {dimension: dim_person, copy: [city], late_flag: is_late}
      payer_sk: {dimension: dim_person, key: [region, payer], description: Who paid, copy: {payer_city: city}, version: current}
      shop_key: {dimension: shop, missing: reject, outside_history: unknown}
      code_sk: {dimension: dim_code, missing: infer}
`

// bare is another project on the same warehouse, with nothing but its settings.
func (p *project) bare(t *testing.T) *project {
	other := &project{t: t, testEngine: p.testEngine, dir: t.TempDir()}
	if p.isRemote() {
		return other.write("starloom.yaml", p.read("starloom.yaml"))
	}
	return other.write("starloom.yaml", "name: bare\ntargets: {dev: {engine: duckdb, path: "+p.path(".starloom/warehouse.duckdb")+"}}")
}

func (p *project) holds(name string, texts ...string) *project {
	p.t.Helper()
	outcome{t: p.t, stdout: p.read(name)}.says(texts...)
	return p
}

func TestImportOfAMigratedModelLeavesNoDifference(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		// Where projects share a catalog, they must not share a schema.
		silver := strings.ToLower("silver_" + rand.Text()[:8])
		p := newProject(t, withCatalog(t, e), strings.ReplaceAll(everyShape, "SILVER", silver)).migrate()
		fresh := p.bare(t)
		fresh.run("import").says("type 2 dimension dim_person", "fact fact_sale", "guessed that payer_sk links to dim_person", "name them with --schema")
		fresh.differs(nil)
		fresh.holds("model/dim_person.yaml", "key: [region, person_id]", "# guessed the key", "name: Nobody", "city: null", "score: 0").
			holds("model/shop.yaml", "feed: snapshots", "snapshot_at: seen", "surrogate_key: shop_key").
			holds("model/fact_sale.yaml", "grain: [sale, line]", "event_time: at", "copy: [city]", "key: [region, payer]", "copy: {payer_city: city}", "missing: reject", "missing: infer", "late_flag: is_late")

		// The snapshot knows the rest.
		p.must(os.RemoveAll(p.path("model")))
		p.run("import").omits("guessed the key code")
		p.differs(nil)
		p.differs([]string{"--against", "migrations"})
		p.holds("model/dim_person.yaml", "scd: 1").holds("model/entities.yaml", "schema: "+silver, "{parent: Supplier, child: Part}")
	})
}

func TestImportAndDiffOfDimensionPatterns(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := newProject(t, withCatalog(t, e), shop{
			columns:   "color: , op: , was: {previous: color}, now: {current: color}",
			dimension: "scd: 7, effective_at: at, roles: [gift], reserved_members: {Not sold: -2}, lookups: {op_sk: {dimension: dim_op, copy: [seq]}}",
		}.yaml()).edit("facts:", "  dim_op: {source: items, key: [op], columns: {seq: }}\nfacts:").edit("amount: }", "amount: {additive: semi}}").migrate()
		p.differs(nil)
		if e.name != "snowflake_emulator" {
			// Without a snapshot, these are known by their comments.
			fresh := p.bare(t)
			fresh.run("import")
			fresh.holds("model/dim_item.yaml", "was: {previous: color}", "now: {current: color}", "durable_key: item_dk", "dimension: dim_op\n        copy: [seq]").
				holds("model/fact_sale.yaml", "amount: {additive: semi}").differs(nil)
			p.must(os.RemoveAll(p.path("model")))
			p.run("import")
			p.holds("model/dim_item.yaml", "roles: [gift]", "reserved_members: {Not sold: -2}").differs(nil)
		}
		p.sql("drop view dim_gift", "delete from dim_item where item_sk = -2")
		p.differs(nil, "safe add the view dim_gift to dim_item", "safe add the member Not sold to dim_item")
	})
}

func TestImportReadsTheMarksOfALoadedWarehouse(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), everyShape).deliver("sales/1.csv", "sale,line,at,region,person_id,payer,shop_no,code,paid,op,seq", "S,1,2026-01-01,1,A,B,2,C,1.50,,1")
	p.apply()
	p.edit("columns: {paid:", "columns: {op: , paid:").edit("copy: [city],", "copy: {city: city, who: name},").edit("      code_sk:", "      other_sk: {dimension: dim_code, description: Later}\n      code_sk:")
	p.apply()
	fresh := p.bare(t)
	fresh.run("import").omits("is a copy of")
	fresh.differs(nil)
	fresh.holds("model/fact_sale.yaml", "copy: {city: city, who: name}", "version: current", "outside_history: unknown", "other_sk:\n        dimension: dim_code\n        description: Later")

	fresh.run("import").says("as the model has them already: dim_code, dim_person, fact_sale, shop").omits("wrote")
	fresh.run("import", "--out", "copy").says("wrote copy/shop.yaml")
	fresh.write("copy/shop.yaml", "mine").exits(cli.ExitUsage, "import", "--out", "copy").says("already exists, so nothing was written")
	fresh.holds("copy/shop.yaml", "mine").run("import", "--force")
	fresh.differs(nil)
	fresh.exits(cli.ExitUsage, "import", "--schema", "silve").says(`there is no schema "silve"`, "SILVER")

	scripts := &project{t: t, testEngine: p.testEngine, dir: t.TempDir()}
	scripts.run("import", p.path("ddl/duckdb"))
	scripts.write("starloom.yaml", fresh.read("starloom.yaml")).differs(nil)
}

func TestSparkRoundTrip(t *testing.T) {
	p := onSpark(t)
	p.must(os.RemoveAll(p.path("ddl")))
	p.model(shop{columns: `color: {tags: [pii], description: "it's \\ here"}`, fact: "cluster_by: [at]"}.yaml()).
		edit("amount: }", `amount: {check: "amount >= 0 and item <> 'x'"}}`).migrate()
	fresh := p.bare(t)
	fresh.run("import")
	fresh.holds("model/fact_sale.yaml", "cluster_by: [at]", "check: amount >= 0 and item <> 'x'").holds("model/dim_item.yaml", "tags: [pii]").differs(nil)
	p.sql("alter table fact_sale drop constraint fact_sale__amount_check_1", "alter table dim_item unset tblproperties ('starloom.tag.pii.color')")
	p.differs(nil, "breaking add a check to fact_sale", "safe add the tag pii on color to dim_item")
}

// unityCatalog has the documented columns of the views that are read.
const unityCatalog = `
create table tables as from (values ('main', 'site', 'Places', 'MANAGED'), ('main', 'visit', null, 'EXTERNAL'), ('main', 'recent', null, 'VIEW'),
  ('other', 'stray', null, 'MANAGED')) t(table_schema, table_name, comment, table_type);
create table columns as select 'main' as table_schema, *, null::text as comment from (values
  ('site', 'land', 1, 'string', 'NO'), ('site', 'plot', 2, 'int', 'NO'), ('visit', 'at_plot', 1, 'int', 'NO'), ('visit', 'in_land', 2, 'string', 'NO'),
  ('visit', 'guest', 3, 'string', 'YES'), ('recent', 'x', 1, 'int', 'YES')) t(table_name, column_name, ordinal_position, full_data_type, is_nullable);
create table table_constraints as from (values ('main', 'site__pk', 'site', 'PRIMARY KEY'), ('main', 'to_site', 'visit', 'FOREIGN KEY'))
  t(constraint_schema, constraint_name, table_name, constraint_type);
create table key_column_usage as select 'main' as constraint_catalog, 'main' as constraint_schema, 'main' as table_schema, * from (values
  ('site__pk', 'site', 'plot', 2, null), ('site__pk', 'site', 'land', 1, null), ('to_site', 'visit', 'in_land', 1, 1), ('to_site', 'visit', 'at_plot', 2, 2))
  t(constraint_name, table_name, column_name, ordinal_position, position_in_unique_constraint);
create table referential_constraints as select 'main' as constraint_schema, 'to_site' as constraint_name,
  'main' as unique_constraint_catalog, 'main' as unique_constraint_schema, 'site__pk' as unique_constraint_name;
create table table_tags as select 'main' as schema_name, 'site' as table_name, 'tier' as tag_name, 'gold' as tag_value;
create table column_tags as select 'main' as schema_name, 'visit' as table_name, 'guest' as column_name, 'pii' as tag_name, 'true' as tag_value;
create table table_privileges as from (values ('main', 'site', 'rangers', 'SELECT'), ('main', 'site', 'clerks', 'MODIFY')) t(table_schema, table_name, grantee, privilege_type);
create table schemata as select 'main' as schema_name;`

func TestDatabricksCatalogIsRead(t *testing.T) {
	t.Parallel()
	db, err := duckdb.InMemory()
	p := &project{t: t, dir: t.TempDir(), env: []string{"STARLOOM_TEST_PASSWORD=" + standInToken}}
	p.must(err)
	defer db.Close()
	conn, err := db.Connect(t.Context())
	p.must(err)
	defer conn.Close()
	p.must(conn.Exec(t.Context(), unityCatalog))
	server := newStandIn(func() (engine.Conn, error) {
		return answering{answer: func(ctx context.Context, sql string) (engine.Rows, error) {
			if !strings.Contains(sql, ".information_schema.") {
				sql = "select '' as key, '' as value"
			}
			return conn.Query(ctx, strings.ReplaceAll(sql, "`main`.information_schema.", "memory.main."))
		}}, nil
	})
	defer server.Close()
	p.write("starloom.yaml", "name: test\ntargets: {dev: {"+server.target("/Volumes/v")+"}}").run("import").omits("recent")
	p.holds("model/entities.yaml", "key: [Land, Plot]", "tags: [tier=gold]", "Guest: {type: string, tags: [pii]}", "{parent: Site, child: Visit, key: [In Land, At Plot]}").
		holds("model/grants.yaml", "grants:\n  rangers: [site]\n")
	p.differs(nil)
	p.must(conn.Exec(t.Context(), "delete from column_tags; delete from table_privileges; delete from key_column_usage"))
	p.differs(nil, "safe add the tag pii on guest to visit", "safe add read access for rangers to site", "safe add a primary key to site", "safe add a foreign key to visit")
}

func TestImportOfAnotherToolsTables(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), "")
	p.exits(cli.ExitFault, "import").says("there is no warehouse at")
	p.sql(`create schema crm; create view crm.v as select 1;
create table crm."Client" (id int primary key, "Full Name" text not null, boss int, tags text[]);
create table crm.orders (client_id int not null references crm."Client" (id), order_no int, primary key (client_id, order_no));
create table crm.notes (body text, order_no int, client_id int, foreign key (client_id, order_no) references crm.orders (client_id, order_no));
create sequence s;
create table store (store_key int primary key default nextval('s'), code text unique, town text, effective_from date, effective_to date);
insert into store values (-1, 'none', 'Nowhere', null, null);
create table takings (day date, store_key int references store (store_key), town text, total decimal(9,2) check (total > 0), primary key (day, store_key))`)
	p.run("import", "--schema", "main,crm").says("type 2 dimension store", "fact takings", "entity Client", `renamed the column "Full Name"`, "no type like VARCHAR[]").omits(" v\n")
	p.holds("model/store.yaml", "key: [code]", "surrogate_key: store_key", "town: Nowhere").
		holds("model/takings.yaml", "grain: [day, code]", "copy: [town]", "check: total > 0", "event_time: day").
		holds("model/entities.yaml", "{parent: Client, child: Orders, identifying: true, key: [Client Id]}", "{parent: Orders, child: Notes, optional: true}")
}
