package e2e

import (
	"strings"
	"testing"

	"starloom/cmd/starloom/cli"
	"starloom/spec"
)

func (d *database) withRentals() *database {
	types := strings.NewReplacer("TIME", d.pick("text", "timestamptz", "datetime"), "BYTES", d.pick("blob", "bytea", "blob"),
		"MONEY", d.pick("", "numeric", "decimal(40,2)"), "ODD", d.pick(`"Tool Kit"`, `"Tool Kit"`, "`Tool Kit`"), "NEVER", d.pick("NULL", "'infinity'", "'0000-00-00'"))
	return d.exec(types.Replace(`
		CREATE TABLE city (id int PRIMARY KEY, name varchar(20));
		CREATE TABLE customer (id int PRIMARY KEY, home int, contact varchar(40), password text, extra text, photo BYTES, FOREIGN KEY (home) REFERENCES city (id));
		CREATE TABLE ODD (maker int, model int, title text, PRIMARY KEY (maker, model));
		CREATE TABLE rental (id int PRIMARY KEY, customer_id int, kit_model int, kit_maker int, rented_at TIME NOT NULL, returned_at TIME, amount MONEY,
		  FOREIGN KEY (customer_id) REFERENCES customer (id), FOREIGN KEY (kit_maker, kit_model) REFERENCES ODD (maker, model));
		CREATE VIEW busy AS SELECT * FROM rental;
		INSERT INTO city VALUES (1, 'Graz'); INSERT INTO ODD VALUES (1, 2, 'Drill'), (2, 1, 'Saw');
		INSERT INTO customer VALUES (7, 1, 'al@example.com', 'hunter2', '$2b$12$hunter2', NULL);
		INSERT INTO rental VALUES (1, 7, 2, 1, '1985-03-01 10:00:00', NEVER, 12.5)`))
}

func TestAModelIsDraftedFromADatabase(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, d *database) {
		from := d.withRentals().url
		p := &project{t: t, testEngine: embedded(), dir: t.TempDir()}
		if d.driver != spec.SQLite {
			p.exits(cli.ExitUsage, "init", "--from", d.url).says("env:APP_URL").omits("any-password")
			from = "env:" + inEnvironment(t, d.url)
		}
		p.run("init", "--from", from).says("left out: password", "secret from its values, and left out: extra", "photo, which is binary", "personal: contact").omits("hunter2")
		if settings := p.read("starloom.yaml"); strings.Contains(settings, "any-password") || p.has("model/busy.yaml") {
			t.Errorf("the draft has a view, or a password:\n%s", settings)
		}
		p.apply()
		p.expect(`select amount::double, returned_at, title, year(rented_at), home_city_name
			from fact_rental join dim_customer using (customer_sk) join dim_tool_kit using (tool_kit_sk) where rented_date_sk > 0`, "12.5,,Drill,1985,Graz")

		d.exec("CREATE TABLE shop (id int PRIMARY KEY, town text)")
		p.run("import", "--connection", "app").says("wrote model/shop.yaml", "the model has them already")
		p.run("connect").says("ok      read source shop from app")
		p.exits(cli.ExitUsage, "import", "--connection", "ap").says(`there is no connection "ap"`)
	})
}

func TestASchemaOfADatabaseIsImported(t *testing.T) {
	onDatabases(t, func(t *testing.T, d *database) {
		schema := d.address().Path[1:] + "_sales"
		p := d.exec("CREATE SCHEMA "+schema+"; CREATE TABLE "+schema+".shop (id int PRIMARY KEY, town text)").project(embedded(), "")
		p.exits(cli.ExitFault, "import", "--connection", "app").says("found no table to import", "--schema")
		p.run("import", "--connection", "app", "--schema", schema)
		p.run("connect").says("ok      read source shop from app")
	}, spec.Postgres, spec.MySQL)
}
