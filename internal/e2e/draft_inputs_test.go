package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"starloom/cmd/starloom/cli"
	"starloom/internal/dialect"
)

func TestADraftOfNestedFiles(t *testing.T) {
	order := func(id, version int, lines string) string {
		return fmt.Sprintf(`{"id": %d, "version": %d, "placedAt": "2026-01-0%[1]dT10:00:00Z", "shipTo": {"street": "Hidden Lane"}, "codes": [{"pin": 1}],
			"seenBy": {"xenia@mail.example": 1}, "votes": {"Xenia %[1]d%[2]d": 1}, "lines": [%s]}`, id, version, lines)
	}
	p := emptyFolder(t).deliver("exports/orders.json",
		order(1, 2, `{"sku": "A", "price": 1.10, "login": {"token": "hunter"}}`), order(1, 1, `{"sku": "A", "price": 9}, {"sku": "B", "price": 9}`),
		order(2, 1, `{"sku": "B", "price": 2}`), order(3, 1, "")).
		write("exports/products.json", `{"count": 2, "data": [{"sku": "A", "title": "Awl"}, {"sku": "B", "title": "Bit"}]}`).
		parquet("exports/refunds.parquet", `select 1 as refund_no, {'order_id': 2} as claim, date '2026-02-01' as paid_on,
			[{'line': 1, 'tax': {'amount': 0.5}}, {'line': 2, 'tax': null}] as items`)
	p.draft().says("left out: login_token", "left out: codes", `"votes" stays a string of JSON`, "personal: ship_to_street, seen_by")
	p.hasTables("dim_date dim_product fact_order fact_order_line fact_refund fact_refund_item")
	p.expect("select order_id, title, price, placed_date_sk from fact_order_line join dim_product using (product_sk) order by 1", "1,Awl,1.10,20260101", "2,Bit,2.00,20260102")
	p.expect("select count(*) from fact_order", "3")
	p.expect("select line, tax_amount, paid_date_sk from fact_refund_item order by 1", "1,0.5,20260201", "2,,20260201")

	// What the draft left out was named by the first load, and is not named again.
	p.deliver("exports/orders.json", p.read("exports/orders.json"), order(4, 1, `{"sku": "A", "price": 3, "login": {"token": "hunter"}}`)).apply().omits("ignored")
	p.expect("select count(*) from fact_order_line", "3")
}

func TestADraftOfSeveralWorkbooks(t *testing.T) {
	p, day := emptyFolder(t), time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	p.write("exports/master.xlsx", p.newBook("Members", []any{"Member No", "Name", "Region ID", "PIN"}, []any{1, "Xenia", 2, 1980}).
		fill("Regions", []any{"Region ID", "Region"}, []any{1, "North"}, []any{2, "South"}).saved())
	p.write("exports/ledger.xlsx", p.newBook("Cover", []any{"Kept by Quirin"}).
		fill("Dues", []any{"Receipt No", "Member No", "Paid on", "Amount"}, []any{1, 1, day, 2.5}, []any{2, 1, day, 4}).saved())
	p.draft().says("left out: pin", `left out sheet "Cover"`)
	p.expect("select region, paid_date_sk, sum(amount) from fact_due join dim_member using (member_sk) group by all", "South,20260302,6.50")
}

func TestADraftOfUntidyFiles(t *testing.T) {
	p := emptyFolder(t).
		deliver("exports/clicks.csv", "year,month,day,order,note", "2026,1,2,1,", "2026,1,2,1,x", "2026,1,2,1,x").
		deliver("exports/customers/1.csv", "customer_id,name", "1,Xenia", "2,Quirin").deliver("exports/customers/2.csv", "customer_id,name", "1,Xenia Yardley").
		deliver("exports/customer_profiles.csv", "customer_id,age", "1,30").
		deliver("exports/products.csv", "product_code,name,valid_from,valid_to", "12,Old,2025-01-01,2026-01-01", "12,New,2026-01-01,", "B7,Bit,2025-01-01,").
		deliver("exports/sales_1.csv", "sale_id,customer_id,product,batch_id,sold_on", "1,1,12,1,2025-06-01").
		deliver("exports/sales_2.csv", "sale_id,customer_id,product,batch_id,sold_on", "2,2,12,2,2026-06-01").
		deliver("exports/logins.csv", "customer_id,ts", "1,1767348000000").
		deliver("exports/sales_notes.csv", "password", "hunter")
	p.draft().says("1 of its 3 rows repeat another exactly", "a digest of them all", "found no table for batch_id", "left out exports/sales_notes.csv")
	p.expect("select login_date_sk from fact_login", "20260102")
	p.expect("select click_date_sk, count(*) from fact_click group by 1", "20260102,2")
	p.expect("select c.name, age, p.name from fact_sale join dim_customer c using (customer_sk) join dim_product p using (product_sk) order by sale_id",
		"Xenia Yardley,30,Old", "Quirin,,New")
	p.holds("model/customers.yaml", "age: {from: customer_profiles.age, tags: [pii]")
}

func TestADraftTakesNoValueForAName(t *testing.T) {
	p := emptyFolder(t).deliver("a.csv", "Xenia,xenia@mail.example", "Quirin,quirin@mail.example").write("b.json", `{"xenia@mail.example": 1}`)
	p.exits(cli.ExitFault, "import", "a.csv").says("field 2 of the header is a value").omits("enia")
	p.exits(cli.ExitFault, "import", "b.json").says("its keys are values").omits("enia")

	// A source that is drafted without a table says by itself what is personal.
	p.deliver("guests.csv", "id,name,passcode,pass_mark,token_count", "1,Xenia,hunter,A,2").
		run("import", "guests.csv", "--out", "-").says("name: {type: string, tags: [pii]}", "left out: passcode\n", "pass_mark: string", "token_count: bigint")
}

// bakery has names that say nothing in English, so that only its declared keys tell what refers to what.
const bakery = `create table land (kz char(2) primary key, name text);
create table kunde (nr int primary key, name text not null, pwd text, heimat char(2) references land (kz));
create table auftrag (nr int primary key, besteller int references kunde (nr), datum date not null);
create table posten (zu int references auftrag (nr), pos int, menge int, primary key (zu, pos));`

const bakeryQuestion = "select menge, datum_date_sk, heimat_land_name from fact_posten join dim_kunde on kunde_sk = besteller_sk"

func (p *project) deliverBakery(file string) *project {
	for table, rows := range map[string]string{
		"land": "kz,name AT,Austria", "kunde": "nr,name,pwd,heimat 1,Xenia,hunter, 2,Quirin,hunter,AT", "auftrag": "nr,besteller,datum 1,2,2026-01-05", "posten": "zu,pos,menge 1,1,6",
	} {
		p.deliver(fmt.Sprintf(file, table), strings.Fields(rows)...)
	}
	return p
}

func TestADraftOfANormalisedScript(t *testing.T) {
	p := emptyFolder(t).write("in.sql", bakery)
	p.run("import", "in.sql", "--as-entities", "--out", "-").says("entities:").omits("facts:")
	p.run("import", "in.sql").says("left out: pwd")
	p.deliverBakery("landing/%s/1.csv").apply()
	p.expect(bakeryQuestion, "6,20260105,Austria")
}

func TestADraftTakesTheKeysOfAScriptBesideItsFiles(t *testing.T) {
	p := emptyFolder(t).write("exports/schema.sql", bakery).deliverBakery("exports/%s.csv")
	p.draft()
	p.expect(bakeryQuestion, "6,20260105,Austria")
}

func TestADraftOfANormalisedSchemaReadsItWhereItIs(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), "")
	p.sql(`create schema "Old Shop"; use "Old Shop";` + bakery + `insert into land values ('AT', 'Austria'); insert into kunde values (2, 'Xenia', 'hunter', 'AT');
		insert into auftrag values (1, 2, '2026-01-05'); insert into posten values (1, 1, 6)`)
	p.run("import", "--schema", "Old Shop").says("left out: pwd")
	p.apply()
	p.run("check")
	p.expect(bakeryQuestion, "6,20260105,Austria")
}

func TestADraftOfTPCH(t *testing.T) {
	onlyIfLong(t)
	p, statements := emptyFolder(t), []string{"CALL dbgen(sf = 0.01)"}
	for table := range strings.FieldsSeq("customer lineitem nation orders part partsupp region supplier") {
		file := "exports/" + table + ".csv"
		statements = append(statements, fmt.Sprintf("COPY %s TO %s", table, dialect.DuckDB{}.Text(p.write(file, "").path(file))))
	}
	var want []string
	for _, row := range p.inMemory(append(statements, `SELECT concat_ws(',', r_name, year(o_orderdate), sum(l_extendedprice)) FROM lineitem, orders, customer, nation, region
		WHERE l_orderkey = o_orderkey AND o_custkey = c_custkey AND c_nationkey = n_nationkey AND n_regionkey = r_regionkey GROUP BY r_name, year(o_orderdate) ORDER BY 1`)...) {
		want = append(want, row.Text(0))
	}
	p.draft()
	p.hasTables("dim_customer dim_date dim_part dim_supplier fact_lineitem fact_order fact_partsupp")
	p.expect(`select region_name, year, sum(l_extendedprice) from fact_lineitem join dim_customer using (customer_sk)
		join dim_date on date_sk = order_date_sk group by all order by 1, 2`, want...)
}

func TestADraftKeepsApartTablesThatShareColumns(t *testing.T) {
	p := emptyFolder(t).deliver("exports/countries.csv", "id,name", "1,Peru").deliver("exports/cities.csv", "id,name,country_id", "1,Lima,1")
	p.draft()
	p.expect("select name, country_name from dim_city where id = 1", "Lima,Peru")
}
