package e2e

import (
	"strings"
	"testing"

	"starloom/cmd/starloom/cli"
)

func TestEnvironmentValuesStayOutOfPlansAndLedgers(t *testing.T) {
	t.Parallel()
	p := shop{}.open(t, embedded()).edit("{amount: }", `{amount: {check: "amount::varchar <> '${env.TOKEN}' and amount < 0"}}`)
	p.edit("grain: [sale]", `grain: [sale], mirror: "late/${env.TOKEN}"`)
	p.env = []string{"TOKEN=hunter2hunter2"}
	p.sales("a", "1=A@1").applyExits(cli.ExitFault).says("${env.TOKEN}").omits("hunter2")
	for _, format := range []string{"text", "json", "markdown"} {
		p.run("plan", "--format", format).says("${env.TOKEN}").omits("hunter2")
	}
	if strings.Contains(p.read(".starloom/warehouse.duckdb")+p.read("ddl/duckdb/V001__create_tables.sql"), "hunter2") {
		t.Fatal("the value was stored")
	}
}

func TestPersonalValuesStayOutOfMessages(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, `
domains: {private: {type: string, tags: [pii]}}
sources:
  people: {path: people, columns: {email: private, born: date, name: string}}
  visits: {path: visits, columns: {visit: int, email: string}}
dimensions:
  dim_person: {source: people, key: [email], columns: {born: {tags: [pii]}, name: {tags: [pii], check: length(name) < 9}}}
facts:
  fact_visit: {source: visits, grain: [visit], lookups: {person_sk: {dimension: dim_person, missing: fail}}}`)
		const header = "email,born,name"
		p.deliver("people/a.csv", header, "a,secret,x", "b,2000-01-01,secret name").deliver("visits/a.csv", "visit,email", "1,secret@mail")
		p.applyExits(cli.ExitFault).says(`a.csv:2: column born: "(pii)"`, `column name: "(pii)" breaks`, "no member for email = (pii)").omits("secret")
		p.deliver("people/a.csv", header, "secret,,x", "secret,,y").edit(", missing: fail", "")
		p.applyExits(cli.ExitFault).says("email = (pii) has rows that differ").omits("secret")
		p.run("status").says("(pii)").omits("secret")
		p.expect("select count(*) from alerts where contains(message, 'secret')", "0")

		p.deliver("people/a.csv", header, "a,,secret").apply()
		p.edit("name: {tags: [pii], check: length(name) < 9}", "name: {tags: [pii], type: int}").run("migrate", "new", "--allow-destructive")
		p.applyExits(cli.ExitFault).says("may be pii").omits("secret")
	})
}
