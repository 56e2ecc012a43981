package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// Each query gives the columns k and v. After three runs, the table must hold what the query gives on all the rows.
func TestQueriesThatNeedAllRows(t *testing.T) {
	t.Parallel()
	cases := []struct{ query, want string }{
		{`select 1 as k, fsum(amount)::int as v from lines`, "1=35"},
		{`select 1 as k, round(wavg(amount, amount))::int as v from lines`, "1=15"},
		{`select 1 as k, round(geomean(amount))::int as v from lines`, "1=10"},
		{`select order_id as k, sum(amount) over () as v from lines`, "1=35 2=35 3=35"},
		{`select distinct on (n) n as k, amount as v from lines order by amount desc`, "1=20"},
		{`select 1 as k, amount as v from lines order by amount desc limit 1`, "1=20"},
		{`select 1 as k, count(*) as v from lines using sample 3 rows`, "1=3"},
		{`select order_id as k, (select sum(amount) from lines) - amount as v from lines`, "1=25 2=15 3=30"},
		{`select a.order_id as k, b.amount as v from lines a join lines b on b.order_id = a.order_id + 1`, "1=20 2=5"},
		{`with lines as (select 1 as k, sum(amount) as v from lines) select * from lines`, "1=35"},
		{`with orders as (select 7 as v) select order_id as k, v from lines, orders`, "1=7 2=7 3=7"},
		{`select order_id as k, amount + floor(random())::int as v from lines`, "1=10 2=20 3=5"},
		{`select order_id as k, '$run;$whole;{marks}' as v from lines where amount = 5;`, "3=$run;$whole;{marks}"},
		{`select order_id as k, amount || buyer as v from lines natural join orders`, "1=10al 2=20bo"},
		{`select order_id as k, concat(*columns(*)) as v from "LINES"`, "1=1110 2=2120 3=315"},
	}
	model, facts := keptSources, "facts:\n"
	var got, want []string
	for i, c := range cases {
		model += fmt.Sprintf("  q%d: {query: %q, columns: {k: int, v: string}}\n", i, c.query)
		facts += fmt.Sprintf("  f%d: {source: q%[1]d, grain: [k], columns: {v: }}\n", i)
		got = append(got, fmt.Sprintf("select %d as i, string_agg(k || '=' || v, ' ' order by k) from f%[1]d", i))
		want = append(want, fmt.Sprintf("%d,%s", i, c.want))
	}
	p := newProject(t, embedded(), model+facts)
	p.lines("a", "1,1,10", "2,1,20").orders("a", "1,,al,").apply()
	p.lines("b", "3,1,5").apply()
	p.orders("b", "2,,bo,").apply()
	p.expect(strings.Join(got, " union all ")+" order by 1", want...)
	// A volatile query reads every row again, and one that is row by row only the new one.
	p.expect("select table_name, amount::int from metrics where run = 2 and figure = 'rows' and table_name in ('f11', 'f14') order by 1", "f11,3", "f14,1")
}

// Each query gives k and v. The second run changes only partners, and must read no more rows than it has to.
func TestChangedPartnersAreTracedToTheirRows(t *testing.T) {
	t.Parallel()
	const sources = `
sources:
  a: {path: a, key: id, columns: {id: int, code: string}}
  b: {path: b, key: b_id, columns: {b_id: int, code: string, c_id: int}}
  c: {path: c, key: c_id, columns: {c_id: int, code: string, label: string}}
`
	cases := []struct {
		query, want string
		rows        int
	}{
		// To one, directly, through WHERE, and through another partner.
		{`select id as k, label as v from a join c on c_id = id`, "1=one 2=TWO 3=three", 1},
		{`select id as k, label as v from a, c where c.c_id = a.id`, "1=one 2=TWO 3=three", 1},
		{`select id as k, label as v from a join b on b_id = id join c using (c_id)`, "1=TWO 2=one 3=three", 1},
		// To many, and without an equality.
		{`select c_id as k, label || id as v from a join c on c_id between id and id + 9 where id = 1`, "1=one1 2=TWO1 3=three1", 1},
		{`select id as k, label as v from a left join c on c_id + 0 = id`, "1=one 2=TWO 3=three", 3},
		// A correction moves c's row from code y to code z, and nothing leads from its key to the match that this undoes.
		{`select id as k, label as v from a left join c using (code)`, "1=one 2=none 3=TWO", 3},
		{`select id as k, label as v from a join b on b_id = id left join c on c.code = b.code`, "1=TWO 2=one 3=none", 3},
		{`select id as k, label as v from a left join c on c.code = a.code and label <> 'TWO'`, "1=one 2=none 3=none", 3},
		{`select id as k, label as v from a left join c on c_id = id and label <> 'TWO'`, "1=one 2=none 3=three", 1},
	}
	model, facts := sources, "facts:\n"
	var got, want []string
	for i, c := range cases {
		model += fmt.Sprintf("  q%d: {query: %q, columns: {k: int, v: string}}\n", i, c.query)
		facts += fmt.Sprintf("  f%d: {source: q%[1]d, grain: [k], columns: {v: }}\n", i)
		got = append(got, fmt.Sprintf(`select %d as i, string_agg(k || '=' || coalesce(v, 'none'), ' ' order by k),
			(select amount::int from metrics where run = 2 and figure = 'rows' and table_name = 'f%[1]d') from f%[1]d`, i))
		want = append(want, fmt.Sprintf("%d,%s,%d", i, c.want, c.rows))
	}
	p := newProject(t, embedded(), model+facts)
	p.deliver("a/1.csv", "id,code", "1,x", "2,y", "3,z").deliver("b/1.csv", "b_id,code,c_id", "1,z,2", "2,x,1", "3,y,3")
	p.deliver("c/1.csv", "c_id,code,label", "1,x,one", "2,y,two", "3,w,three").apply()
	p.deliver("c/2.csv", "c_id,code,label", "2,z,TWO").apply()
	p.expect(strings.Join(got, " union all ")+" order by 1", want...)
}

func TestColumnsNamedLikeKeywords(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, `
sources:
  o: {path: o, columns: {id: int, day: date, shipped: date, year: int, date: string, code: string}}
  codes: {path: codes, columns: {code: string, year: int}}
dimensions:
  dim_code: {source: codes, key: [code], columns: {year: }, reserved_members: {Slow: -2, Odd: -3, Dated: -4}}
facts:
  f:
    source: o
    grain: [id]
    lookups:
      code_sk:
        dimension: dim_code
        missing: infer
        reserved:
          Slow: shipped > day + interval '30' day
          Odd: extract(year from shipped) <> year
          Dated: cast(date as date) = day and code = 'c'
assertions:
  no_placeholder_for_a_reserved_row: select 1 as one from f join Dim_Code d using (code) where f.code_sk < -1
`)
		p.deliver("o/1.csv", "id,day,shipped,year,date,code",
			"1,2026-01-01,2026-03-01,2026,,a", "2,2026-01-01,2026-01-02,2025,,b", "3,2026-01-01,2026-01-02,2026,2026-01-01,c", "4,2026-01-01,2026-01-02,2026,,d").apply()
		p.deliver("codes/1.csv", "code,year", "d,1999").apply()
		p.expect("select id, code_sk from f order by id", "1,-2", "2,-3", "3,-4", "4,1")
		p.run("check")
	})
}

func TestDomainCheckSubstitutesOnlyTheValue(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), `
domains:
  small: {type: int, check: "{value: value}.value < 10 and list_bool_and(list_transform([1], lambda value: value = 1))"}
sources: {o: {path: o, bad_rows: quarantine, columns: {id: int, n: small}}}
facts: {f: {source: o, grain: [id], columns: {n: }}}
`)
	p.deliver("o/1.csv", "id,n", "1,5", "2,50").apply()
	p.expect("select id, n from f", "1,5")
	p.run("plan", "--offline", "--format", "json").says(`{value: \"n\"}.value`, "lambda value: value = 1")
}

// The WITH around a query must mean the same on every engine, also where the query has a WITH of its own.
func TestQueriesAreBoundOnEveryEngine(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, `
sources:
  a: {path: a, key: id, columns: {id: int, code: string}}
  b: {path: b, key: b_id, columns: {b_id: int, code: string}}
  to_many: {query: "select b_id as k, id as v from A join b using (code)", columns: &columns {k: int, v: int}}
  unmatched: {query: "select id as k, b_id as v from a natural left join b", columns: *columns}
  shadowed: {query: "with b as (select 1 as k, sum(b_id) as v from b) select * from b", columns: *columns}
facts:
  f_to_many: {source: to_many, grain: [k], columns: {v: }}
  f_unmatched: {source: unmatched, grain: [k], columns: {v: }}
  f_shadowed: {source: shadowed, grain: [k], columns: {v: }}
`)
		p.deliver("a/1.csv", "id,code", "1,x", "2,y", "3,z").deliver("b/1.csv", "b_id,code", "10,x").apply()
		p.deliver("b/2.csv", "b_id,code", "10,y", "20,z").apply()
		p.expect("select k, v from f_to_many order by k", "10,2", "20,3")
		p.expect("select k, coalesce(v, 0) from f_unmatched order by k", "1,0", "2,10", "3,20")
		p.expect("select v from f_shadowed", "30")
	})
}
