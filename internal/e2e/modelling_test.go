package e2e

import (
	"os"
	"strings"
	"testing"

	"starloom/cmd/starloom/cli"
)

const entities = `
standards: {glossary: {Identifier: id, Postal Code: zip, The: }}
domains: {code: {type: string, description: A code, tags: [pii]}}
entities:
  Customer: {table: true, key: [Customer Identifier], attributes: {Customer Identifier: code, The Postal Code: string}}
  Order: {schema: silver, name: purchase, key: [Order Identifier], attributes: {Order Identifier: {type: int, name: ref}}}
  Order Line: {table: true, key: [Line], attributes: {Line: int}}
  Parcel: {table: true, key: [Piece], attributes: {Piece: int}}
relationships:
  - {parent: Order Line, child: Parcel, identifying: true}
  - {parent: Order, verb: lists, child: Order Line, identifying: true}
  - {parent: Customer, verb: places, child: Order}
  - {parent: Customer, verb: pays for, child: Order, role: Billing, optional: true}
sources: {customers: {entity: customer}}
dimensions: {dim_customer: {source: customers, key: [customer_id], columns: {zip: }}}
subject_areas: {Sales Mart: {tables: [dim_*]}}
`

func TestEntitiesBecomeTablesThatSourcesRead(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), entities)
	p.run("migrate", "up")
	p.expect(`select table_name, string_agg(concat(column_name, ' ', data_type, if(is_nullable, '?', '')), '; ' order by column_index) from duckdb_columns()
		where table_name in ('customer', 'purchase', 'parcel') group by 1 order by 1`,
		"customer,customer_id VARCHAR; zip VARCHAR?", "parcel,ref INTEGER; line INTEGER; piece INTEGER",
		"purchase,ref INTEGER; customer_id VARCHAR; billing_customer_id VARCHAR?")
	p.sql("insert into customer values ('C1', '0150')")
	p.apply("--select", "sales mart")
	p.expect("select customer_id, zip from dim_customer where customer_sk > 0", "C1,0150")
	p.edit("A code", "Another").run("migrate", "new").says("describe dim_customer.customer_id", "describe purchase.billing_customer_id")
}

func TestMistakesInALogicalModel(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), "")
	for _, c := range [][3]string{
		{"name: purchase, ", "", `model.yaml:6:3: SL106 "order" is a reserved word`},
		{"{zip: }", "{postal_code: {from: zip}}", "write zip"},
		{"{zip: }", "{Zip: {from: zip}}", "not in lower case"},
		{"The: }", "The: }, max_length: 12", `"billing_customer_id" is longer than 12`},
		{"The: }", "The: }, names: {dimensions: d_*}", `"dim_customer" is not like d_*`},
		{", role: Billing", "", "add a `role:`"},
		{"verb: places", "cardinality: many_to_many", "name it with `through:`"},
		{"verb: places", "through: Parcel", "no child of Customer"},
		{"verb: lists, child: Order Line", "child: Order", "entities identify each other: Order → Order"},
		{"child: Parcel", "child: Parcels", `did you mean "Parcel"`},
		{"{Line: int}", "{Line: int, Order Identifier: string}", "the key of Order has type int"},
		{"{Piece: int}", "{Piece: }", `"Piece" has no type`},
		{"[dim_*]", "[fact_*]", `there is no table "fact_*"`},
		{"subject_areas", "grants: {a: [nothing]}\nsubject_areas", `no table or subject area "nothing"`},
	} {
		p.model(entities).edit(c[0], c[1]).exits(cli.ExitFault, "validate").says(c[2])
	}
	p.model(entities).edit("name: purchase, ", "").edit("The: }", "The: }, exempt: [order]").run("validate")
}

func TestProjectsShareStandards(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), "")
	shared, own, _ := strings.Cut(entities, "entities:")
	p.write("standards/all.yaml", shared).write("mart/model/a.yaml", "standards: {glossary: {Identifier: key}}\nentities:"+strings.ReplaceAll(own, "customer_id", "customer_key"))
	p.dir = p.path("mart")
	p.write("starloom.yaml", "name: mart\ninclude: [../standards]").run("validate").says("4 entities")
	p.must(os.Remove(p.path("../standards/all.yaml")))
	p.exits(cli.ExitFault, "validate").says("starloom.yaml:2", "nothing to include")
}

func TestLoyaltyTierIsAMigrationOfItsOwn(t *testing.T) {
	t.Parallel()
	p := example(t, embedded(), "sales_mart")
	p.run("migrate", "new").says("nothing to write")
	for _, file := range []string{"duckdb/V003", "snowflake/V002", "databricks/V002", "spark/V002"} {
		script := strings.ToLower(p.read("ddl/" + file + "__add_loyalty_tier.sql"))
		if strings.Count(script, ";\n") != 4 || strings.Count(script, "add column") != 2 || strings.Count(script, "loyalty_tier") != 6 {
			t.Errorf("%s does more than add the column to the dimension and its log:\n%s", file, script)
		}
	}
}
