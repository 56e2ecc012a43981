package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"starloom/cmd/starloom/cli"
	"starloom/spec"
)

const appModel = `
sources:
  customer: {connection: app, table: customer, columns: {id: int, name: string, city_id: int}}
  city: {connection: app, table: city, key: [city_id], columns: {city_id: int, city: string}}
  sale:
    connection: app
    query: SELECT id AS sale, customer_id, amount, changed_at FROM sale;
    cursor: changed_at
    lookback: 1h
    columns: {sale: int, customer_id: int, amount: "decimal(9,2)", changed_at: timestamp}
dimensions:
  dim_customer:
    {source: customer, key: [id], scd: 1, joins: {city: }, columns: {name: , city: {from: city.city}}}
facts:
  fact_sale:
    {source: sale, grain: [sale], columns: {amount: }, lookups: {customer_sk: {dimension: dim_customer, key: [customer_id], copy: [city]}}}
`

func (d *database) withApp() *database {
	return d.exec(`CREATE TABLE city (city_id int, city text); CREATE TABLE customer (id int, name text, city_id int, password text);
		CREATE TABLE sale (id int, customer_id int, amount decimal(9,2), changed_at ` + d.pick("datetime", "timestamp", "datetime") + `);
		INSERT INTO city VALUES (1, 'Graz'); INSERT INTO customer VALUES (1, 'Al', 1, 'x'), (2, 'Bo', 2, 'y');
		INSERT INTO sale VALUES (1, 1, 1.50, '2026-03-01 08:00:00'), (2, 2, 20, '2026-03-05 10:00:00')`)
}

const appSales = "select sale, amount, coalesce(city, '-') from fact_sale order by 1"

func followsADatabase(d *database, e testEngine) {
	p := d.withApp().project(e, appModel)
	p.apply()
	p.expect(appSales, "1,1.50,Graz", "2,20.00,-")
	// Sale 3 lies within the lookback, and sale 4 before it.
	d.exec(`INSERT INTO city VALUES (2, 'Oslo'); UPDATE sale SET amount = 2, changed_at = '2026-03-06 00:00:00' WHERE id = 1;
		INSERT INTO sale VALUES (3, 1, 3, '2026-03-05 09:00:00'), (4, 1, 4, '2026-03-05 08:59:59')`)
	p.apply()
	p.expect(appSales, "1,2.00,Graz", "2,20.00,Oslo", "3,3.00,Graz")
	p.exits(cli.ExitFault, "check", "--full").says("sale = 4", "--reload --select fact_sale")
	p.apply("--reload", "--select", "fact_sale", "--yes")
	p.expect(appSales, "1,2.00,Graz", "2,20.00,Oslo", "3,3.00,Graz", "4,4.00,Graz")
	p.run("check", "--full")
}

func TestAMartFollowsItsDatabase(t *testing.T) {
	onEachDatabase(t, func(_ *testing.T, d *database) { followsADatabase(d, embedded()) })
}

func TestRowsOfADatabaseAreUploaded(t *testing.T) {
	onEngines(t, func(t *testing.T, e testEngine) { followsADatabase(newDatabase(t, spec.SQLite), e) }, withUploads())
}

func TestRowsVanishFromADatabase(t *testing.T) {
	onEachDatabase(t, func(_ *testing.T, d *database) {
		p := d.withApp().project(embedded(), `
sources:
  sale: {connection: app, table: sale, columns: {id: int}}
  customer: {connection: app, table: customer, columns: {id: int, name: string}}
dimensions:
  dim_customer: {source: customer, key: [id], scd: 2, feed: snapshots, columns: {name: }}
facts:
  fact_sale: {source: sale, grain: [id]}`)
		p.apply()
		d.exec("DELETE FROM sale WHERE id = 1; DELETE FROM customer WHERE id = 2; UPDATE customer SET name = 'Ali'")
		p.applyExits(cli.ExitFault).says("now lacks 1 of the 2", "set `vanished_rows` on source sale")
		p.expect("select name, is_current from dim_customer where id > 0 order by id, valid_from", "Al,false", "Ali,true", "Bo,false")
		p.edit("table: sale,", "table: sale, vanished_rows: delete,").apply()
		p.expect("select id from fact_sale", "2")
	})
}

func TestEveryTableGetsTheSameRowsFromADatabase(t *testing.T) {
	onEachDatabase(t, func(_ *testing.T, d *database) {
		p := d.withApp().project(embedded(), `
sources:
  sale: {connection: app, query: "SELECT id, `+d.pick("random()", "random()", "rand()")+` AS luck FROM sale", cursor: id, columns: {id: int, luck: string}}
facts:
  fact_a: {source: sale, grain: [id], columns: {luck: }}
  fact_b: {source: sale, grain: [id], columns: {luck: }}`)
		// The one reading must also serve a table whose cursor is behind the other's.
		p.apply("--select", "fact_b")
		d.exec("INSERT INTO sale (id) VALUES (3), (4)")
		p.apply("--select", "fact_a")
		p.apply()
		p.expect("select id, a.luck = b.luck from fact_a a full join fact_b b using (id) order by 1", "1,false", "2,false", "3,false", "4,true")
	})
}

func TestADatabaseIsOnlyRead(t *testing.T) {
	onEachDatabase(t, func(_ *testing.T, d *database) {
		d.withApp().exec(d.pick("SELECT 1",
			"CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM sale; SELECT 1'",
			"CREATE FUNCTION wipe() RETURNS int BEGIN DELETE FROM sale; RETURN 1; END"))
		p := d.project(embedded(), `
sources:
  a: {connection: app, query: DELETE FROM sale RETURNING id, columns: {id: int}}
  b: {connection: app, query: SELECT wipe() AS id, columns: {id: int}}
  c: {connection: app, table: sales, columns: {id: int}}
  d: {connection: app, table: sale, columns: {id: int, amont: int}}
  e: {connection: app, query: "SELECT id FROM sale WHERE id > `+d.pick("?", "$1", "?")+`", columns: {id: int}}
  f: {connection: app, query: "SELECT id, `+d.pick("printf('%.*c', 17000000, 'x')", "repeat('x', 17000000)", "repeat('x', 17000000)")+` AS x FROM sale", columns: {id: int, x: string}}
  z: {connection: app, query: "SELECT id FROM sale -- it's all there", columns: {id: int}}
facts:
  {fa: {source: a, grain: [id]}, fb: {source: b, grain: [id]}, fc: {source: c, grain: [id]}, fd: {source: d, grain: [id]},
   fe: {source: e, grain: [id]}, ff: {source: f, grain: [id]}, fz: {source: z, grain: [id]}}`)
		faults := []string{
			"model/model.yaml:3:3: a cannot be read from connection app", "c cannot be read from connection app",
			d.pick("no such function", "read-only transaction", "READ ONLY transaction"), `column amont is missing; if it is "amount"`, "the query has a parameter",
		}
		p.applyExits(cli.ExitFault).says(faults...).says("a row is longer than 16 MiB")
		p.expect("select id from fz order by 1", "1", "2")
		p.exits(cli.ExitFailure, "connect").says(faults...).says("ok      open connection app", "ok      read source z from app", "FAILED  read source d")
	})
}

func TestADatabaseThatIsDownHoldsNoOtherFactsBack(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, d *database) {
		p := d.withApp().project(embedded(), appModel).edit("connection: app\n    query:", "path: sales\n    #").edit("cursor: changed_at\n    lookback: 1h", "")
		p.deliver("sales/1.csv", "sale,customer_id,amount,changed_at", "1,1,5,2026-03-01")
		down := d.url + ".gone"
		if d.driver != spec.SQLite {
			down = d.behindProxy(0, func() bool { return false }).url
		}
		d.serve(p, down).applyExits(cli.ExitFailure).says("connection app cannot be opened")
		p.expect("select sale, customer_sk from fact_sale", "1,-1")
		if _, err := os.Stat(down); err == nil {
			t.Error("the missing file was created")
		}
		d.serve(p, d.url).apply()
		p.expect(appSales, "1,5.00,Graz")
	})
}

func TestOnlyALoadNeedsTheDatabase(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), strings.Replace(appModel, "SELECT id AS sale,", "\"SELECT SQL_NO_CACHE id AS sale, 'it\\\\'s' # isn't DuckDB\\n\" #", 1))
	p.write("starloom.yaml", "name: test\nconnections: {app: {driver: mysql, url: \"${env.TEST_UNSET_URL}\"}}")
	p.write("tests/sales.yaml", `
runs:
  - deliver:
      city: [{city_id: 1, city: Graz}]
      customer: [{id: 1, name: Al, city_id: 1}]
      sale: [{sale: 1, customer_id: 1, amount: 5, changed_at: 2020-01-01}]
expect:
  fact_sale: [{sale: 1, city: Graz}]`)
	p.run("validate")
	p.run("plan", "--offline").says("table customer in connection app", `'it\'s' # isn't DuckDB`)
	p.run("plan", "--all").says("FROM $extracted")
	p.run("test").says("1 of 1 scenario passed")
	p.run("docs")
	p.applyExits(cli.ExitFailure).says("starloom.yaml:2:15: `url` of connection app needs ${env.TEST_UNSET_URL}, which is not set")

	for _, url := range []string{"mysql://me:hunter2@db/app", "mysql://me:hun/ter2@db/app", "mysql://db/app?password=hunter2", "me:hunter2@tcp(db)/app"} {
		p.write("starloom.yaml", fmt.Sprintf("name: test\nconnections: {app: {driver: mysql, url: %q}}", url))
		p.exits(cli.ExitFault, "validate").says("the password in `url` is a secret").omits("ter2")
	}
	for _, driver := range []string{"mysql", "postgres"} {
		for _, url := range []string{driver + "://me:hun@ter2/x@127.0.0.1/app", driver + "://me:hunter2%zz@127.0.0.1/app", "hunter2"} {
			p.write("starloom.yaml", fmt.Sprintf("name: test\nconnections: {app: {driver: %s, url: \"${env.%s}\"}}", driver, inEnvironment(t, url)))
			p.exits(cli.ExitFailure, "connect").says("its `url` is").omits("ter2")
		}
	}
	p.edit("connection: app, table: city", "connection: ap, table: city").exits(cli.ExitFault, "validate").says(`there is no connection "ap"`)
}

func TestADatabasesPasswordStaysSecret(t *testing.T) {
	onDatabases(t, func(t *testing.T, d *database) {
		const password = "p@ss/w:rd?#% hunter2"
		address := d.withApp().address()
		user := address.Path[1:]
		d.exec(fmt.Sprintf(d.pick("",
			"CREATE ROLE %[1]s LOGIN PASSWORD '%[2]s'; GRANT SELECT ON sale, city TO %[1]s; GRANT SELECT (id, name, city_id) ON customer TO %[1]s",
			"CREATE USER %[1]s IDENTIFIED BY '%[2]s'; GRANT SELECT ON %[1]s.* TO %[1]s"), user, password))
		p := newProject(t, embedded(), appModel)
		logIn := func(password string) *project {
			return p.write("starloom.yaml", fmt.Sprintf("name: test\nconnections: {app: {driver: %s, url: \"%[1]s://%[2]s:${env.%[3]s}@%[4]s/%[2]s\"}}",
				d.driver, user, inEnvironment(t, password), address.Host))
		}
		logIn(password + "x").applyExits(cli.ExitFailure).says("connection app cannot be opened").omits("hunter2")
		logIn(password).apply()
		p.expect(appSales, "1,1.50,Graz", "2,20.00,-")
		p.run("plan", "--all").omits("hunter2")
		p.expect("select count(*) > 0, count(*) filter (message like '%hunter2%') from starloom_main.alerts", "true,0")
	}, spec.Postgres, spec.MySQL)
}

func TestADatabasesComplaintShowsNoPersonalValue(t *testing.T) {
	onDatabases(t, func(_ *testing.T, d *database) {
		p := d.withApp().exec("UPDATE customer SET name = 'Zebedee'").project(embedded(), `
sources:
  customer:
    connection: app
    query: SELECT id, `+d.pick("", "CAST(name AS uuid)", "uuid_to_bin(name)")+` AS name FROM customer
    columns: {id: int, name: string}
dimensions:
  dim_customer: {source: customer, key: [id], scd: 1, columns: {name: {tags: [label]}}}`)
		p.applyExits(cli.ExitFault).says("Zebedee")
		p.edit("tags: [label]", "tags: [pii]").applyExits(cli.ExitFault).says("customer cannot be read").omits("Zebedee")
		p.exits(cli.ExitFailure, "connect").says("customer cannot be read").omits("Zebedee")
	}, spec.Postgres, spec.MySQL)
}

const manyRowsModel = `
sources:
  a: {connection: app, table: city, columns: {city_id: int}}
  b: {connection: app, table: many, cursor: id, columns: {id: int, filler: string}}
  c: {connection: app, table: sale, columns: {id: int}}
facts: {fa: {source: a, grain: [city_id]}, fb: {source: b, grain: [id]}, fc: {source: c, grain: [id]}}`

const manyRowsCounts = "select (select count(*) from fa), (select count(*) from fb), (select count(*) from fc)"

// withManyRows adds a table of about a megabyte.
func (d *database) withManyRows() *database {
	return d.withApp().exec(`CREATE TABLE many AS WITH RECURSIVE n (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < 1000)
		SELECT id, repeat('x', 1000) AS filler FROM n`)
}

func TestALostDatabaseLoadsNothing(t *testing.T) {
	onDatabases(t, func(_ *testing.T, d *database) {
		p := d.withManyRows().project(embedded(), manyRowsModel)
		d.serve(p, d.behindProxy(500_000, func() bool { return false }).url).applyExits(cli.ExitFailure).says("reading source b from connection app failed")
		p.expect(manyRowsCounts, "0,0,0")
		d.serve(p, d.url).apply()
		p.expect(manyRowsCounts, "1,1000,2")
	}, spec.Postgres, spec.MySQL)
}

func TestARunSeesOneMomentOfADatabase(t *testing.T) {
	onDatabases(t, func(t *testing.T, d *database) {
		p := d.withManyRows().project(embedded(), manyRowsModel)
		between := d.behindProxy(500_000, func() bool { return d.try("INSERT INTO sale (id) VALUES (3)") == nil })
		d.serve(p, between.url).apply()
		p.expect(manyRowsCounts, "1,1000,2")
		between.received.Store(0)
		p.apply()
		p.expect(manyRowsCounts, "1,1000,3")
		if sent := between.received.Load(); sent > 50_000 {
			t.Errorf("the server sent %d bytes for the one row at the cursor", sent)
		}
	}, spec.Postgres, spec.MySQL)
}
