package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"starloom/cmd/starloom/cli"
	"starloom/ddl"
	"starloom/internal/sqlparse"
)

// erasureCase is a model in which the member 7 of dim_person is erased. In the files,
// each of that member's personal values has "secret" in it, and each of anyone else's "other".
type erasureCase struct {
	model string
	// runs has the files of each run. Each is a name and then its lines, parted by "|".
	runs [][]string
}

const plainPeople = `
  people: {path: people, columns: {person: int, mail: string}}`

const plainPerson = `
  dim_person: {source: people, key: [person], columns: {mail: {tags: [pii]}}}`

const twoPeople = "people/a.csv|person,mail|7,secret@x|8,other@x"

var erasureCases = map[string]erasureCase{
	"a query renames and retypes": {`
sources:
  raw: {path: raw, key: [id], columns: {id: string, first: string, last: string, phone: {type: string, tags: [pii]}, town: string}}
  people:
    query: with r as (select * rename (id as code) from raw) select cast(code as int) as person, "first" || ' ' || "last" as name, town from r
    columns: {person: int, name: string, town: string}
dimensions:
  dim_person: {source: people, key: [person], scd: 2, columns: {name: {tags: [pii], required: true}, town: }}`,
		[][]string{{"raw/a.csv|id,first,last,phone,town|007,secret,secret,secret,Oslo|8,other,other,other,Oslo"}, {"raw/b.csv|id,first,last,phone,town|007,secret,secret2,secret,Bern"}}},

	"bad rows spell the key otherwise": {`
sources:
  people: {path: people, bad_rows: quarantine, thousands_separator: "'", columns: {person: int, mail: string, age: int, desk: int}}
dimensions:
  dim_person: {source: people, key: [person], columns: {mail: {tags: [pii], check: mail like '%@%'}, age: }}
  dim_desk: {source: people, key: [desk], sequence: age}`,
		[][]string{{"people/a.csv|person,mail,age,desk|007,secret@x,1,1| 7,secret@x,x,1|+7,secret,2,1|77,other@x,x,2|8,other,3,3"}}},

	"bad rows of JSON": {`
sources:
  people: {path: people, format: jsonl, bad_rows: quarantine, columns: {code: string, mail: string, age: int}}
dimensions:
  dim_person: {source: people, key: [person], columns: {person: {type: int, sql: "substr(code, 2)"}, mail: {tags: [pii]}, age: }}`,
		[][]string{{`people/a.jsonl|{"code":"P07","mail":"secret","age":"x"}|{"code":"P8","mail":"other","age":"x"}|{"code":"P7","mail":"secret","age":1}`}}},

	"outriggers, and facts behind them": {`
sources:` + plainPeople + `
  accounts: {path: accounts, columns: {account: string, person: int, iban: string}}
  payments: {path: payments, columns: {payment: int, account: string, memo: string}}
dimensions:` + plainPerson + `
  dim_account: {source: accounts, key: [account], columns: {iban: {tags: [pii]}}, lookups: {person_sk: {dimension: dim_person, copy: [mail]}}}
facts:
  fact_payment: {source: payments, grain: [payment], columns: {memo: {tags: [pii]}}, lookups: {account_sk: {dimension: dim_account, copy: [iban, mail]}}}`,
		[][]string{
			{twoPeople, "accounts/a.csv|account,person,iban|A,7,secret|B,8,other", "payments/a.csv|payment,account,memo|1,A,secret|2,B,other|3,C,secret"},
			{"accounts/b.csv|account,person,iban|C,7,secret"},
		}},

	"events that name nobody": {`
sources:` + plainPeople + `
  events: {path: events, key: [cart, step], bad_rows: quarantine, columns: {cart: int, step: string, at: date, person: int, address: string}}
dimensions:` + plainPerson + `
facts:
  fact_cart: {source: events, grain: [cart], milestone_at: at, milestones: {placed: "step = 'a'"}, columns: {address: {tags: [pii]}}, lookups: {person_sk: {dimension: dim_person}}}`,
		[][]string{
			{twoPeople, "events/a.csv|cart,step,at,person,address|1,a,2026-01-01,7,|1,b,2026-01-02,,secret|1,c,never,,secret|2,a,2026-01-01,8,|2,b,2026-01-02,,other|3,b,2026-01-02,,secret"},
			{"events/b.csv|cart,step,at,person,address|3,a,2026-01-01,7,|1,d,2026-01-03,,secret"},
		}},

	"a query joins homes, one of them shared": {`
sources:
  raw: {path: raw, key: [person], columns: {person: int, home: int}}
  homes: {path: homes, key: [id], columns: {id: bigint, street: string, town: int, phone: {type: string, tags: [pii]}}}
  towns: {path: towns, key: [town], columns: {town: int, name: string}}
  people:
    query: select person, street, t.name as town from raw left join homes h on h.id = raw.home left join towns t using (town)
    columns: {person: int, street: string, town: string}
dimensions:
  dim_person: {source: people, key: [person], columns: {street: {tags: [pii]}, town: {tags: [pii]}}}`,
		[][]string{{
			"raw/a.csv|person,home|7,1|8,2", "towns/a.csv|town,name|1,secret|2,other",
			"homes/a.csv|id,street,town,phone|1,secret,1,secret|2,other,2,other|3,other,2,other",
		}}},

	"joins, to an earlier home and a shared town": {`
sources:
  people: {path: people, columns: {person: int, home: int, mail: string, at: date}}
  homes: {path: homes, key: [home], effective_at: at, columns: {home: int, street: string, town: int, at: date}}
  towns: {path: towns, key: [town], columns: {town: int, name: string}}
  visits: {path: visits, columns: {visit: int, person: int, home: int, at: date}}
dimensions:
  dim_person:
    source: people
    key: [person]
    scd: 2
    effective_at: at
    joins: {homes: , towns: {key: [homes.town]}}
    columns: {label: {type: string, sql: "mail || homes.street", tags: [pii]}, street: {from: homes.street, tags: [pii], required: true}, town: {from: towns.name, tags: [pii]}}
facts:
  fact_visit:
    {source: visits, grain: [visit], event_time: at, joins: {homes: }, columns: {street: {from: homes.street}}, lookups: {person_sk: {dimension: dim_person, copy: [label]}}}`,
		[][]string{
			{
				"people/a.csv|person,home,mail,at|7,1,secret,2026-01-01|7,2,secret,2026-01-05|8,3,other,2026-01-01", "towns/a.csv|town,name|1,secret|2,Oslo",
				"homes/a.csv|home,street,town,at|1,secret,1,2026-01-01|2,secret,2,2026-01-01|3,other,2,2026-01-01",
			},
			{"homes/b.csv|home,street,town,at|1,secret2,1,2026-01-03", "visits/a.csv|visit,person,home,at|1,7,1,2026-01-04|2,8,3,2026-01-04"},
		}},

	"a fact's own join": {`
sources:` + plainPeople + `
  visits: {path: visits, columns: {visit: int, person: int, card: int, note: string}}
  cards: {path: cards, key: [card], columns: {card: int, digits: string}}
dimensions:` + plainPerson + `
facts:
  fact_visit:
    {source: visits, grain: [visit], joins: {cards: }, columns: {digits: {from: cards.digits, tags: [pii]}, remark: {from: note, tags: [pii]}}, lookups: {person_sk: {dimension: dim_person}}}`,
		[][]string{{twoPeople, "visits/a.csv|visit,person,card,note|1,7,1,secret|2,8,2,other", "cards/a.csv|card,digits|1,secret|2,other"}}},

	"the lines of an order, and two roles": {`
sources:` + plainPeople + `
  orders: {path: orders, key: [cart], columns: {cart: int, buyer: int, payer: int, card: string}}
  lines: {path: lines, key: [cart, line], columns: {cart: int, line: int, gift: string}}
  sales: {query: "select * from lines join orders using (cart)", columns: {cart: int, line: int, gift: string, buyer: int, payer: int, card: string}}
dimensions:` + plainPerson + `
facts:
  fact_sale:
    source: sales
    grain: [cart, line]
    columns: {gift: {tags: [pii], about: buyer_sk}, card: {tags: [pii], about: payer_sk}}
    lookups: {buyer_sk: {dimension: dim_person, key: [buyer]}, payer_sk: {dimension: dim_person, key: [payer]}}`,
		[][]string{{twoPeople, "orders/a.csv|cart,buyer,payer,card|1,7,8,other|2,8,7,secret", "lines/a.csv|cart,line,gift|1,1,secret|2,1,other"}}},

	"one source feeds two kinds of people": {`
sources:
  calls: {path: calls, columns: {call: int, person: int, mail: string, clerk: int, clerk_mail: string}}
dimensions:
  dim_person: {source: calls, key: [person], sequence: call, columns: {mail: {tags: [pii]}}}
  dim_clerk: {source: calls, key: [clerk], sequence: call, columns: {clerk_mail: {tags: [pii]}}}
facts:
  fact_call: {source: calls, grain: [call], columns: {person: , clerk: , contact: {from: mail}, clerk_mail: {tags: [pii]}}}`,
		[][]string{{"calls/a.csv|call,person,mail,clerk,clerk_mail|1,7,secret,8,other|2,8,other,7,other"}}},

	"a table is joined to itself": {`
sources:
  raw: {path: raw, key: [person], columns: {person: int, name: string, boss: int}}
  people:
    query: select p.person, p.name, b.name as boss_name from raw p left join raw b on b.person = p.boss
    columns: {person: int, name: string, boss_name: string}
dimensions:
  dim_person: {source: people, key: [person], columns: {name: {tags: [pii]}, boss_name: }}`,
		[][]string{{"raw/a.csv|person,name,boss|7,secret,|8,other,7"}}},

	"a union has another kind of row with the same number": {`
sources:
  raw: {path: raw, key: [person], columns: {person: int, mail: string}}
  firms: {path: firms, key: [firm], columns: {firm: int, mail: string}}
  parties:
    query: select 'person' as kind, person as id, mail from raw union all select 'firm', firm, mail from firms
    columns: {kind: string, id: int, mail: string}
dimensions:
  dim_person: {source: raw, key: [person], columns: {mail: {tags: [pii]}}}
facts:
  fact_party: {source: parties, grain: [kind, id], columns: {mail: }}`,
		[][]string{{"raw/a.csv|person,mail|7,secret", "firms/a.csv|firm,mail|7,other"}}},

	"snapshots that differed only in personal values": {`
sources:
  people: {path: people, columns: {person: int, mail: string, town: string, day: date}}
  visits: {path: visits, columns: {visit: int, person: int, day: date}}
dimensions:
  dim_person:
    {source: people, key: [person], scd: 2, feed: snapshots, snapshot_at: day,
     columns: {mail: {tags: [pii], required: true}, town: , was: {previous: mail}, now: {current: mail}}}
facts:
  fact_visit: {source: visits, grain: [visit], event_time: day, lookups: {person_sk: {dimension: dim_person, copy: [mail, was]}}}`,
		[][]string{
			{"people/a.csv|person,mail,town,day|7,secret1,Oslo,2026-01-01|8,other,Oslo,2026-01-01", "people/b.csv|person,mail,town,day|7,secret2,Oslo,2026-01-03|8,other,Oslo,2026-01-03"},
			{"people/c.csv|person,mail,town,day|8,other2,Oslo,2026-01-05", "people/d.csv|person,mail,town,day|7,secret3,Bern,2026-01-07|8,other2,Oslo,2026-01-07"},
			{"visits/a.csv|visit,person,day|1,7,2026-01-02|2,7,2026-01-04|3,8,2026-01-06"},
		}},

	"held and outranked rows, and a personal link": {`
sources:` + plainPeople + `
  places: {path: places, columns: {place: string}}
  visits: {path: visits, columns: {visit: int, person: int, place: string, note: string, shop: string}}
dimensions:` + plainPerson + `
  dim_place: {source: places, key: [place]}
facts:
  fact_visit:
    source: visits
    grain: [visit]
    columns: {note: {tags: [pii]}, place: {tags: [pii]}}
    lookups: {person_sk: {dimension: dim_person}, place_sk: {dimension: dim_place, missing: infer}, shop_sk: {dimension: dim_place, key: [shop], missing: reject}}`,
		[][]string{
			{twoPeople, "places/a.csv|place|S|T", "visits/a.csv|visit,person,place,note,shop|1,,,secret,S|2,7,secret,secret,X|3,8,other,other,S|4,7,T,secret,S"},
			{"visits/b.csv|visit,person,place,note,shop|1,7,secret,secret,S|4,7,T,secret2,S"},
		}},

	"tables that are made from a fact": {`
sources:` + plainPeople + `
  visits: {path: visits, columns: {visit: int, person: int, shop: string, note: string}}
  notes: {query: "select shop, max(note) as note, max(mail) as mail from fact_visit group by shop", columns: {shop: string, note: string, mail: string}}
  latest: {query: "select person as who, max(note) as said from fact_visit group by person", columns: {who: string, said: string}}
dimensions:` + plainPerson + `
  dim_shop: {source: notes, key: [shop], columns: {note: , mail: }}
  dim_latest: {source: latest, key: [who], scd: 2, columns: {said: }}
facts:
  fact_visit: {source: visits, grain: [visit], columns: {shop: , note: {tags: [pii]}}, lookups: {person_sk: {dimension: dim_person, copy: [mail]}}}
  fact_note: {source: notes, grain: [shop], columns: {note: , mail: }}`,
		[][]string{{twoPeople, "visits/a.csv|visit,person,shop,note|1,7,S,secret|2,8,T,other"}, {"visits/b.csv|visit,person,shop,note|3,7,S,secret2"}}},

	"a dimension on the same source, and a column that only a summary reads": {`
sources:
  raw: {path: raw, key: [person], columns: {person: int, mail: string, card: string, pin: {type: string, tags: [pii]}, salary: {type: string, tags: [pii]}}}
  pay: {query: "select card, max(salary) as salary from raw group by card", columns: {card: string, salary: string}}
dimensions:
  dim_person: {source: raw, key: [person], columns: {mail: {tags: [pii]}}}
  dim_card: {source: raw, key: [card], columns: {holder: {from: person}, pin: }}
facts:
  fact_pay: {source: pay, grain: [card], columns: {salary: }}`,
		[][]string{{"raw/a.csv|person,mail,card,pin,salary|7,secret,A,secret,secret|8,other,B,other,other"}}},
}

func (p *project) deliverRuns(runs ...[]string) *project {
	p.t.Helper()
	for _, files := range runs {
		for _, file := range files {
			lines := strings.Split(file, "|")
			p.deliver(lines[0], lines[1:]...)
		}
		p.apply()
	}
	return p
}

func (p *project) erase(key string) {
	p.t.Helper()
	p.run("erase", "dim_person", "--key", key, "--yes")
}

// contents gives the rows of every table and of the quarantine, without the numbers and times that depend on the runs.
func (p *project) contents() []string {
	p.t.Helper()
	model, _, err := sqlparse.Load(p.dir, "")
	p.must(err)
	parts := []string{"select concat_ws(' ', 'quarantine', table_name, line, reason, content) from quarantine"}
	for _, table := range ddl.Tables(model) {
		values := []string{"'" + table.Name + "'"}
		for _, name := range table.ColumnNames() {
			switch {
			case strings.HasSuffix(name, "_sk"):
				values = append(values, "sign("+name+")")
			case name == "_effective_at" && table.Kind == ddl.KindLog:
			case !slices.Contains([]string{"_loaded_at", "_updated_at", "_delivery", "_queued_at"}, name):
				values = append(values, fmt.Sprintf(`coalesce("%s"::varchar, '-')`, name))
			}
		}
		parts = append(parts, "select concat_ws(' ', "+strings.Join(values, ", ")+") from "+table.Name)
	}
	return p.rows(strings.Join(parts, " union all ") + " order by 1")
}

// The warehouse must come out the same whether the member is erased before the deliveries or after them.
func TestErasureFollowsLineage(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		for name, c := range erasureCases {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				p := newProject(t, e, c.model).deliverRuns(c.runs...)
				others := p.holding("other")
				if len(p.holding("secret")) == 0 || len(others) == 0 {
					t.Fatal("the case stores no values to tell apart")
				}
				before := strings.Count(strings.Join(p.contents(), "\n"), "other")
				p.erase("7")
				p.same("what holds the member's values", p.holding("secret"), nil)
				p.run("check", "--full")
				erased := p.contents()
				if after := strings.Count(strings.Join(erased, "\n"), "other"); after != before {
					t.Fatalf("%d of other people's %d values are left:\n%s", after, before, strings.Join(erased, "\n"))
				}

				fresh := newProject(t, e, c.model)
				fresh.run("migrate", "new")
				fresh.run("migrate", "up")
				fresh.erase("7")
				p.same("a warehouse that had the erasure first", fresh.deliverRuns(c.runs...).contents(), erased)
				p.apply("--reload", "--yes")
				p.same("what holds them after a reload", p.holding("secret"), nil)
			})
		}
	})
}

func TestErasureRefusesToGuess(t *testing.T) {
	const visits = `
  visits: {path: visits, columns: {visit: int, person: int, guest: int, note: string}}`
	const kept = `
  raw: {path: raw, key: [id], columns: {id: int, mail: string, boss: int}}`
	for says, model := range map[string]string{
		"fact_visit.note is pii, and its rows name several people; say whose it is with `about: guest_sk` or `about: person_sk`": `
sources:` + plainPeople + visits + `
dimensions:` + plainPerson + `
facts:
  fact_visit: {source: visits, grain: [visit], columns: {note: {tags: [pii]}}, lookups: {guest_sk: {dimension: dim_person, key: [guest]}, person_sk: {dimension: dim_person}}}`,
		"`about: guest_sk` or `about: person_sk`": `
sources:` + plainPeople + visits + `
dimensions:` + plainPerson + `
  dim_guest: {source: visits, key: [guest], columns: {card: {type: string, sql: "'x'", tags: [pii]}}}
facts:
  fact_visit: {source: visits, grain: [visit], columns: {note: {tags: [pii]}}, lookups: {guest_sk: {dimension: dim_guest}, person_sk: {dimension: dim_person}}}`,
		"fact_visit.note holds personal values of dim_person, but nothing in fact_visit says whose": `
sources:` + visits + `
dimensions:
  dim_person: {source: visits, key: [person], columns: {note: {tags: [pii]}}}
facts:
  fact_visit: {source: visits, grain: [visit], columns: {note: }}`,
		"fact_visit.memo holds personal values of dim_person": `
sources:
  visits: {path: visits, columns: {visit: int, person: int, memo: {type: string, tags: [pii]}}}
dimensions:
  dim_person: {source: visits, key: [person]}
facts:
  fact_visit: {source: visits, grain: [visit], columns: {memo: }}`,
		"dim_note.note holds personal values of dim_person, but identifies": `
sources:` + visits + `
dimensions:
  dim_person: {source: visits, key: [person], columns: {note: {tags: [pii]}}}
  dim_note: {source: visits, key: [note]}`,
		"dim_person.mail is made from kept_raw.mail, but nothing says which of those rows are a member's; select the key of kept_raw (id)": `
sources:` + kept + `
  people: {query: "select id + 100 as person, mail from raw", columns: {person: int, mail: string}}
dimensions:` + plainPerson,
		"fact_mail.mail identifies or dates rows, but would be empty": `
sources:` + kept + `
  people: {query: "select id as person, mail from raw", columns: {person: int, mail: string}}
  mails: {query: "select mail, count(*) as uses from raw group by mail", columns: {mail: string, uses: int}}
dimensions:` + plainPerson + `
facts:
  fact_mail: {source: mails, grain: [mail], columns: {uses: }}`,
		"say whose it is with `about: dim_person` or `about: dim_boss`": `
sources:` + kept + `
  bosses: {path: bosses, key: [boss], columns: {boss: int, mail: string}}
  people: {query: "select id as person, b.mail from raw join bosses b using (boss)", columns: {person: int, mail: string}}
dimensions:` + plainPerson + `
  dim_boss: {source: bosses, key: [boss], columns: {mail: {tags: [pii]}}}`,
	} {
		t.Run(says[:20], func(t *testing.T) {
			t.Parallel()
			p := newProject(t, embedded(), model)
			p.run("migrate", "new")
			p.run("migrate", "up")
			p.exits(cli.ExitFault, "erase", "dim_person", "--key", "7", "--yes").says("nothing was erased", says)
			p.expect("select count(*) from erasures", "0")
		})
	}
}
