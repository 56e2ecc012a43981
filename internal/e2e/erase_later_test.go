package e2e

import (
	"slices"
	"strings"
	"testing"

	"starloom/cmd/starloom/cli"
	"starloom/spec"
)

func TestErasureOutlivesEditsToTheModel(t *testing.T) {
	withAndWithoutTransactions(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, `
sources:
  people: {path: people, bad_rows: quarantine, columns: {person: int, mail: string, phone: string}}
  visits: {path: visits, columns: {visit: int, person: int, note: string}}
dimensions:
  dim_person: {source: people, key: [person], columns: {mail: {tags: [pii]}, phone: }}
facts:
  fact_visit: {source: visits, grain: [visit], columns: {person: , note: {check: length(note) < 12}}}`)
		const people = "person,mail,phone"
		p.deliver("people/a.csv", people, "7,secret,555 hidden", "8,other,other").deliver("visits/a.csv", "visit,person,note", "1,7,a hidden remark")
		p.applyExits(cli.ExitFault).says("a hidden remark")
		p.deliver("visits/a.csv", "visit,person,note", "1,7,hidden", "2,8,other").apply()
		p.erase("7")
		p.same("what holds the untagged values", p.holding("hidden"), []string{"alerts", "dim_person", "dim_person__log", "fact_visit"})

		p.edit("phone: }", "phone: {tags: [pii]}}").edit("note: {check", "note: {tags: [pii], check")
		p.edit("columns: {person: , note", "lookups: {person_sk: {dimension: dim_person}}, columns: {person: , note")
		p.edit("facts:", "facts:\n  fact_contact: {source: people, grain: [person], columns: {mail: }}").apply()
		p.same("what holds those that were tagged later", p.holding("hidden"), nil)
		p.expect("select person, mail from fact_contact order by 1", "7,", "8,other")

		p.edit("dim_person: {source: people, key: [person], columns: {", "dim_client: {renamed_from: dim_person, surrogate_key: person_sk, source: people, key: [client], columns: {client: {from: person, renamed_from: person}, ")
		p.edit("dimension: dim_person", "dimension: dim_client, key: [person]").deliver("people/b.csv", people, "7,secret,secret").apply()
		p.edit(", renamed_from: person}", "}").edit("renamed_from: dim_person, ", "").deliver("people/c.csv", people, "7,secret2,secret").apply()
		p.same("what holds them after the renamings", p.holding("secret"), nil)

		p.edit("{person: int, mail", "{person: string, mail").edit("person: int, note", "person: string, note").run("migrate", "new", "--allow-destructive")
		p.deliver("people/d.csv", people, "007,secret3,secret", "seven,other,other").apply()
		p.same("what holds them after the key became text", p.holding("secret"), nil)
		p.run("erase", "dim_client", "--key", "seven", "--yes")
		p.expect("select client from dim_client where mail = 'other'", "8")

		p.edit("facts:", "facts:\n  fact_phone: {source: people, grain: [phone], columns: {mail: }}")
		p.applyExits(cli.ExitFault).says("dim_client has erased members, and this model could not keep them erased", "fact_phone.mail")
		p.same("what holds them after a refusal", p.holding("secret"), nil)
	})
}

func TestAJoinedRowIsErasedWhileNobodyElseHasIt(t *testing.T) {
	withAndWithoutTransactions(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, `
sources:
  raw: {path: raw, key: [person], columns: {person: int, home: int}}
  homes: {path: homes, key: [home], columns: {home: int, street: string}}
  people: {query: "select person, street from raw left join homes using (home)", columns: {person: int, street: string}}
dimensions:
  dim_person: {source: people, key: [person], columns: {street: {tags: [pii]}}}`)
		const homes, people = "select street from kept_homes order by home", "select person, street from dim_person where person_sk > 0 order by 1"
		p.deliver("homes/a.csv", "home,street", "1,Elm", "2,Oak", "3,Ash").deliver("raw/a.csv", "person,home", "6,1", "7,1", "8,2").apply()
		p.erase("7")
		p.expect(homes, "Elm", "Oak", "Ash")
		p.expect(people, "6,Elm", "7,", "8,Oak")
		p.erase("6")
		p.expect(homes, "", "Oak", "Ash")

		p.deliver("raw/b.csv", "person,home", "7,3").apply()
		p.expect(homes, "", "Oak", "")
		p.apply()
		p.expect("select command from runs order by run desc limit 2", "apply", "reconcile")

		p.deliver("raw/c.csv", "person,home", "9,3").apply()
		p.expect(homes, "", "Oak", "Ash")
		p.expect(people, "6,", "7,", "8,Oak", "9,Ash")

		p.run("unload", "raw/a.csv", "--yes")
		p.apply("--reload", "--yes")
		p.expect(homes, "", "Oak", "Ash")
		p.run("check", "--full")
	})
}

func TestNoLaterRunBringsAnErasedValueBack(t *testing.T) {
	withAndWithoutTransactions(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, `
sources:
  people: {path: people, bad_rows: quarantine, columns: {person: int, region: string, mail: string, age: int}}
  visits: {path: visits, columns: {visit: int, person: int, region: string, note: string}}
dimensions:
  dim_person: {source: people, key: [person], columns: {region: , mail: {tags: [pii]}, age: }}
facts:
  fact_visit: {source: visits, grain: [visit], columns: {region: , note: {tags: [pii]}}, lookups: {person_sk: {dimension: dim_person}}}`)
		const people, visits = "person,region,mail,age", "visit,person,region,note"
		p.deliver("people/a.csv", people, "7,N,secret,1", "07,N,secret,x", "8,N,other,1", "8,N,other,x").deliver("visits/a.csv", visits, "1,7,N,secret", "2,8,N,other").apply()
		p.deliver("people/b.csv", people, "7,N,secret2,2").deliver("visits/b.csv", visits, "1,8,N,other").apply()
		p.edit("people, bad_rows: quarantine, columns: {person: int", "people, bad_rows: quarantine, columns: {code: {type: int, from: person}")
		p.edit("columns: {region: , mail", "columns: {person: {from: code}, region: , mail").apply()
		p.erase("7")
		p.same("what holds the values", p.holding("secret"), nil)
		p.expect("select count(*) from quarantine where contains(content, 'other')", "1")

		p.run("unload", "visits/b.csv", "people/b.csv", "--yes")
		p.expect("select visit, person, note from fact_visit order by 1", "1,7,", "2,8,other")
		p.same("what holds them after an unload", p.holding("secret"), nil)

		p.edit("key: [person]", "key: [region, person]").run("migrate", "new", "--allow-destructive")
		p.deliver("people/c.csv", people, "7,S,secret3,3").deliver("visits/c.csv", visits, "3,7,S,secret").apply()
		p.expect("select region, person, mail from dim_person where person_sk > 0 order by all", "N,7,", "N,8,other", "S,7,")
		p.same("what holds them after the key has changed", p.holding("secret"), nil)
		p.run("check", "--full")
	})
}

func TestAnAdoptedTableIsErasedToo(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), "sources:"+plainPeople+"\ndimensions:"+plainPerson).edit("key: [person]", "key: [person], adopt: {table: legacy}")
	p.sql("CREATE TABLE legacy AS SELECT * FROM (VALUES (1, 7, 'secret'), (2, 9, 'other')) AS v (person_sk, person, mail)")
	p.run("migrate", "new")
	p.run("migrate", "up")
	p.erase("7")
	p.deliver("people/a.csv", "person,mail", "8,other").apply()
	p.expect("select person, mail from dim_person where person_sk > 0 order by 1", "7,", "8,other", "9,other")
	p.same("what holds the values", p.holding("secret"), nil)
}

func TestStarloomsOwnTablesCarryTheTag(t *testing.T) {
	t.Parallel()
	p := offline(newProject(t, embedded(), `
sources:
  raw: {path: raw, key: [id], bad_rows: quarantine, columns: {id: int, given: string, mail: string, town: string}}
  people: {query: "select id as person, upper(given) as name, mail as contact, town from raw", columns: {person: int, name: string, contact: string, town: string}}
dimensions:
  dim_person: {source: people, key: [person], columns: {name: {tags: [pii]}, contact: {tags: [pii]}, town: }}`), spec.Databricks)
	p.run("migrate", "new")
	tagged := found("`([a-z_]+` ALTER COLUMN `[a-z]+)` SET TAGS \\('pii'", p.read("ddl/databricks/V001__create_tables.sql"))
	for i, column := range tagged {
		tagged[i] = strings.Replace(column, "` ALTER COLUMN `", ".", 1)
	}
	p.same("the tagged columns", slices.Sorted(slices.Values(tagged)), []string{
		"dim_person.contact", "dim_person.name", "dim_person__log.contact", "dim_person__log.name", "kept_raw.given", "kept_raw.mail",
		"kept_raw__outranked.given", "kept_raw__outranked.mail", "quarantine.content",
	})
}

func TestAboutMustNameSomething(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), "sources:"+plainPeople+"\ndimensions:"+plainPerson)
	p.edit("tags: [pii]", "tags: [pii], about: dim_persn").exits(cli.ExitFault, "validate").says("neither a lookup of dim_person nor a dimension")
	p.edit("tags: [pii], about: dim_persn", "about: dim_person").exits(cli.ExitFault, "validate").says("add `tags: [pii]`")
}

func TestErasureEmptiesTheBadRowsOfAJoinedDimension(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), `
sources:
  people: {path: people, bad_rows: quarantine, columns: {person: int, mail: string, age: int, town: string}}
  towns: {path: towns, key: [town], columns: {town: string, state: string}}
dimensions: {dim_person: {source: people, key: [person], joins: {towns: }, columns: {mail: {tags: [pii]}, age: , state: {from: towns.state}}}}`)
	const header = "person,mail,age,town"
	p.deliver("people/a.csv", header, "7,hers,old,Pune", "8,his,old,Pune").apply()
	p.run("erase", "dim_person", "--key", "7", "--yes")
	p.deliver("people/b.csv", header, "7,hers,young,Pune").apply()
	p.expect("select contains(content, 'hers'), contains(content, 'his') from quarantine order by 2", "false,false", "false,false", "false,true")
}
