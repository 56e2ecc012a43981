package validate

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"starloom/spec"
)

const shop = `
sources:
  o: {path: o, key: [id], columns: {id: int, amount: int, sold: date}}
  kept: {query: select id from o, columns: {id: int}}
facts:
  f: {source: o, grain: [id], columns: {amount: }}
  g: {source: kept, grain: [id]}
`

func querySource(query string) string {
	return fmt.Sprintf("sources: {q: {query: %s, columns: {id: int, extra: {type: int, optional: true}}}}\nfacts: {h: {source: q, grain: [id]}}", query)
}

func column(sql string) string {
	return fmt.Sprintf("facts: {h: {source: o, grain: [id], columns: {x: {type: int, sql: %s}}}}", sql)
}

// check validates the shop with more files, and gives the project, or its problems as text.
func check(t *testing.T, engine string, more map[string]string) (*spec.Project, string) {
	t.Helper()
	dir := t.TempDir()
	more[spec.ProjectFile], more["model/shop.yaml"] = "name: t\ntargets: {only: {engine: "+engine+", catalog: dw}}", shop
	for name, content := range more {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	p, err := Project(t.Context(), dir, "")
	problems, ok := errors.AsType[spec.Diagnostics](err)
	if err != nil && !ok {
		t.Fatal(err)
	}
	var said []string
	for _, problem := range problems {
		said = append(said, problem.Message+"; "+problem.Fix)
	}
	return p, strings.Join(said, "\n")
}

func TestBinding(t *testing.T) {
	for _, c := range []struct{ engine, model, problem string }{
		{spec.DuckDB, querySource("select amuont as id from o"), `there is no column "amuont"; did you mean "amount"`},
		{spec.DuckDB, querySource("select o.amuont as id from o"), `there is no column "amuont"`},
		{spec.DuckDB, querySource("select _delivery as id from o"), `there is no column "_delivery"`},
		{spec.DuckDB, querySource("select amount as idd from o"), `does not give the column "id"`},
		{spec.DuckDB, querySource("select uper(id) as id from o"), `did you mean "upper"`},
		{spec.DuckDB, querySource("select id from o wher id > 1"), "does not parse"},
		{spec.DuckDB, querySource("select id from o join main.f using (sold)"), "does not bind"},
		{spec.DuckDB, querySource("select sold as id from f"), `there is no column "sold"`},
		{spec.DuckDB, "assertions: {a: select * from f where amuont < 0}", `there is no column "amuont"`},
		{spec.DuckDB, "assertions: {a: select * from f natural join kept_o where _delivery < 0}", ""},
		{spec.DuckDB, querySource("select ID from o join main.f using (id)"), ""},
		{spec.DuckDB, querySource("select theirs as id from o join elsewhere using (id)"), ""},
		{spec.DuckDB, querySource("select theirs as id from other.f"), ""},
		{spec.DuckDB, querySource(`"select theirs as id from o, read_csv('absent.csv')"`), ""},
		{spec.DuckDB, querySource("pivot o on sold using sum(amount) group by id"), ""},

		{spec.Snowflake, querySource("select amuont as id from o"), `there is no column "amuont"`},
		{spec.Snowflake, querySource("select o.amuont as id from o"), `there is no column "amuont"`},
		{spec.Snowflake, querySource("select amount from o"), `does not give the column "id"`},
		{spec.Spark, querySource("'select `amuont` as id from `o`'"), `there is no column "amuont"`},
		{spec.Snowflake, column("abs(amuont)"), `there is no column "amuont"`},
		{spec.Snowflake, column("{snowflake: amount, default: amuont}"), `there is no column "amuont"`},
		{spec.Snowflake, column("{snowflake: amount, duckdb: unheard_of(amount)}"), "unheard_of does not exist"},
		{spec.Snowflake, column("{snowflake: amount, default: unheard_of(amount)}"), ""},
		{spec.Snowflake, column(`"iff(amount > 0, 1, 0)"`), ""},
		{spec.Snowflake, column(`"datediff(day, sold, current_date) + date_part(dayofweek, sold)"`), ""},
		{spec.Snowflake, column(`"amount::number(9, 0)"`), ""},
		{spec.Snowflake, column(`"parse_json(amount):total::int"`), ""},
		{spec.Snowflake, querySource(`"select id, amount:total from o"`), ""},
		{spec.Snowflake, querySource("select top 5 id from o"), ""},
		{spec.Snowflake, querySource("select column1 as id from (values (1))"), ""},
		{spec.Spark, column(`length("some text") + amount div 2`), ""},
		{spec.Spark, column(`length("some text")`), ""},
		{spec.Spark, column(`"aggregate(sequence(1, amount), 0, (total, x) -> total + x)"`), ""},
		{spec.Spark, querySource("select cast(id as int) from o"), ""},
	} {
		_, said := check(t, c.engine, map[string]string{"model/more.yaml": c.model})
		if !strings.Contains(said, c.problem) || c.problem == "" && said != "" {
			t.Errorf("on %s, %s\ngot  %q\nwant %q", c.engine, c.model, said, c.problem)
		}
	}
}

func TestQueryMayUseWhatAMigrationMakes(t *testing.T) {
	_, said := check(t, spec.DuckDB, map[string]string{
		"model/more.yaml":           querySource("select total(amount) as id from o") + "\nassertions: {a: select note from f}",
		"ddl/duckdb/V1__macros.sql": "CREATE MACRO total(x) AS sum(x); ALTER TABLE f ADD COLUMN note VARCHAR;",
	})
	if said != "" {
		t.Error(said)
	}
}

func TestRemoteSyntaxIsReadWhole(t *testing.T) {
	for query, want := range map[string]string{
		"select id from O":                     "[{O O}] incremental=true everyRun=false",
		`"select iff(id > 0, 1, 0) id from o"`: "[{o o}] incremental=false everyRun=false",
		`select top 5 a.id from o a join "o"`:  `[{o o} {o "o"}] incremental=false everyRun=true`,
	} {
		p, said := check(t, spec.Snowflake, map[string]string{"model/more.yaml": querySource(query)})
		if said != "" {
			t.Fatal(said)
		}
		source := p.Sources[len(p.Sources)-1]
		got := fmt.Sprintf("%v incremental=%t everyRun=%t", source.Query.Bindings(), source.Computed.IsIncremental, source.Computed.EveryRun)
		if got != want || source.Computed.Joined["o"] == nil {
			t.Errorf("%s: got %s, want %s", query, got, want)
		}
	}
}
