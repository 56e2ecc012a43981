package sqlparse

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"starloom/spec"
)

func open(t *testing.T) *Session {
	s := &Session{}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

func parse(t *testing.T, s *Session, snippet spec.Snippet) spec.Syntax {
	t.Helper()
	parsed, err := s.Parse([]spec.Snippet{snippet})
	if err != nil {
		t.Fatal(err)
	}
	if !parsed[0].IsParsed {
		t.Fatalf("%s was not parsed: %s", snippet.Text, parsed[0].SyntaxError)
	}
	return parsed[0]
}

func TestColumnsOfAnExpression(t *testing.T) {
	s := open(t)
	for sql, want := range map[string]string{
		"shipped > day + interval 30 day":                  "shipped day",
		"extract(year from year) + month(date '2026-1-1')": "year",
		"cast(date as date) at time zone zone":             "date zone",
		`'é' || "é x" || ((value))`:                        "é x value",
		"{value: value}.value + value(1)":                  "value",
		"list_filter(l, lambda value: value > low)":        "l low",
		"list_filter(l, x -> x > low)":                     "l low",
		"json_type(value -> 'a')":                          "value",
		"name.upper() || s.field":                          "name s",
		"case kind when 1 then a when 2 then b end":        "kind a b",
		"'$run; value' is null":                            "",
	} {
		var names []string
		previous := -1
		for _, column := range parse(t, s, spec.Snippet{Text: sql}).Columns {
			if !strings.HasPrefix(strings.TrimPrefix(sql[column.Offset:], `"`), column.Text) {
				t.Errorf("%s: %s is not at byte %d", sql, column.Text, column.Offset)
			}
			// The parser repeats the operand of a CASE in each branch.
			if column.Offset != previous {
				names, previous = append(names, column.Text), column.Offset
			}
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s reads %q, not %q", sql, got, want)
		}
	}
}

func TestTablesOfAQuery(t *testing.T) {
	s := open(t)
	for sql, want := range map[string]string{
		"select a, o from l join s.t using (k), c.s.u":                              "l s.t c.s.u",
		"with o as (select 1) select * from o":                                      "",
		"with o as (from o), p as (from o, q), q as (from p) from q":                "o q",
		"with recursive o as (from o union all from o, p) from o":                   "o p",
		"select (with o as (select 1) from o), (from p) from o where a in (from q)": "p o q",
		"select extract(year from o), 'from p' from l":                              "l",
		"from o, range(3)":              "o and others",
		"from (from read_csv('a.csv'))": "and others",
	} {
		syntax := parse(t, s, spec.Snippet{Text: sql, IsQuery: true})
		var names []string
		for _, table := range syntax.Tables {
			names = append(names, strings.Join(append(table.Qualifiers, table.Text), "."))
		}
		if syntax.ReadsOthers {
			names = append(names, "and others")
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s reads %q, not %q", sql, got, want)
		}
	}
}

func TestWhatIsRowByRow(t *testing.T) {
	s := open(t)
	for _, sql := range []string{
		"from o",
		"select * exclude (a) replace (b + 1 as b), columns('c') from o",
		"select count, sum, first, sample, over from o",
		"select upper(a) || 'x', nullif(a, b), list_sum([a, b]), l[1], l[1:2], {a: a}.a, coalesce(a, b), if(a, b, c), now() from o",
		"select a::decimal(4, 2), try(a), a is distinct from b, -a, a like 'x%', a collate nocase, a + interval 3 day from o",
		"select extract(year from d), trim(a), substring(a from 1 for 2), list_transform(l, lambda x: x + 1) from o",
		"select 1 from o join p using (k) left join q on q.k = p.k cross join r natural join s, t join u on t.a < u.a where a in (1, 2) or not b between 1 and 2",
	} {
		if !parse(t, s, spec.Snippet{Text: sql, IsQuery: true}).IsRowByRow {
			t.Errorf("%s is row by row", sql)
		}
	}
	for _, sql := range []string{
		"select fsum(a) from o", "select 1 + kahan_sum(a) from o", "select count(*) from o", "select FAVG(a) from o",
		"select geomean(a) from o", "select wavg(a, b) from o", "select json_group_array(a) from o", "select a.sum() from o",
		"select unnest(l) from o", "select generate_subscripts(l, 1) from o", "select regexp_split_to_table(a, ',') from o",
		"select random() from o", "from o where uuid() is null", "select unheard_of(a) from o", "select mine.upper(a) from o",
		"select row_number() over () from o", "from o qualify rank() over (order by a) = 1", "select list_transform(l, lambda x: sum(a)) from o",
		"select distinct a from o", "select distinct on (a) b from o", "from o limit 1", "from o offset 1", "from o order by a",
		"select a from o group by a", "select a from o group by all", "select 1 from o group by ()", "select 1 from o having true",
		"from o using sample 1", "from o tablesample 10%", "from (from o)", "select (select 1) from o", "from o where exists (from p)",
		"from o join p on o.k in (from q)", "with p as (from o) from p", "from o union all from p", "from o as p (a, b)",
		"from o right join p using (k)", "from o full join p using (k)", "from o semi join p using (k)", "from o anti join p using (k)",
		"from o asof join p using (k)", "from o positional join p", "from o left join (p join q using (k)) using (k)",
		"from o, unnest(o.l)", "from o unpivot (v for k in (a, b))", "select $run from o", "select #1 from o", "from s.o",
	} {
		if parse(t, s, spec.Snippet{Text: sql, IsQuery: true}).IsRowByRow {
			t.Errorf("%s is not row by row", sql)
		}
	}
}

// Were the parser to read these in some way of its own, a column would be missed.
func TestRemoteSyntaxIsNotParsed(t *testing.T) {
	snippets := []spec.Snippet{{Text: "payload:email::string"}, {Text: "upper(payload:email)"}, {Text: "a rlike 'x'"}, {Text: "select top 1 a from o", IsQuery: true}}
	parsed, err := open(t).Parse(snippets)
	if err != nil || len(parsed) != len(snippets) {
		t.Fatal(parsed, err)
	}
	for i, syntax := range parsed {
		if syntax.IsParsed || syntax.SyntaxError == "" {
			t.Errorf("%s was parsed as %+v", snippets[i].Text, syntax)
		}
	}
}

func TestBindingTouchesNoFile(t *testing.T) {
	s, path := open(t), filepath.Join(t.TempDir(), "rows.csv")
	if err := os.WriteFile(path, []byte("private\n1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, query := range []string{"FROM read_csv('" + path + "')", "FROM '" + path + "'", "FROM read_text('" + path + "')"} {
		columns, err := s.Describe(t.Context(), query)
		if refusal, ok := errors.AsType[Refusal](err); !ok || !strings.Contains(refusal.Message, "disabled") {
			t.Errorf("%s gave %v, %v", query, columns, err)
		}
	}
	if err := s.Define(t.Context(), "SET autoload_known_extensions = true"); err == nil || !strings.Contains(err.Error(), "locked") {
		t.Errorf("changing a setting gave %v", err)
	}
}

func TestModelWithoutSQLStartsNoEngine(t *testing.T) {
	dir, s := t.TempDir(), open(t)
	model := "sources: {o: {path: o, columns: {id: int}}}\nfacts: {f: {source: o, grain: [id]}}"
	if err := os.Mkdir(filepath.Join(dir, "model"), 0o755); err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{spec.ProjectFile: "name: t", "model/m.yaml": model} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if _, problems, err := spec.Load(dir, "", s); err != nil || len(problems) > 0 || s.db != nil {
		t.Errorf("problems: %v; error: %v; engine: %v", problems, err, s.db)
	}
}
