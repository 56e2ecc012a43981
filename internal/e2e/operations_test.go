package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"starloom/cmd/starloom/cli"
	"starloom/executor"
)

// webhook refuses a number of posts, and then keeps the text of each.
type webhook struct {
	mutex    sync.Mutex
	refusals int
	texts    []string
}

func (w *webhook) ServeHTTP(response http.ResponseWriter, request *http.Request) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	var message struct{ Text string }
	if w.refusals--; w.refusals >= 0 || json.NewDecoder(request.Body).Decode(&message) != nil {
		response.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	w.texts = append(w.texts, message.Text)
}

func (w *webhook) received() []string {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.texts
}

func TestUndeliveredAlertIsKept(t *testing.T) {
	t.Parallel()
	hook := &webhook{refusals: 4}
	server := httptest.NewServer(hook)
	defer server.Close()
	p := shop{}.open(t, binary())
	p.env = []string{"STARLOOM_WEBHOOK_URL=" + server.URL + "/secret-token"}

	p.sales("a", "1=A@1").apply().says("alerts are kept for the next run", "503").omits("secret-token")
	p.links("1 ?")
	p.run("status").says("owed 1 alert")
	p.items("a", "red@1").apply().omits("alerts are kept")
	p.apply()
	p.same("the posts", hook.received(), []string{"Starloom: test (dev)\nrun 1, warning: fact_sale: late_pct is 100 (threshold: late_pct &gt; 5)"})

	server.Close()
	p.sales("b", "x=A@1").applyExits(cli.ExitFault).says("could not be reached").omits("secret-token")
}

func TestEnvironmentValuesStayOutOfPlansAndLedgers(t *testing.T) {
	t.Parallel()
	p := shop{}.open(t, binary()).edit("{amount: }", `{amount: {check: "amount::varchar <> '${env.TOKEN}' and amount < 0"}}`)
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

func TestStatus(t *testing.T) {
	t.Parallel()
	p := shop{}.open(t, binary())
	p.run("status").says("nothing has run yet")
	if _, err := os.Stat(p.path(".starloom")); err == nil {
		t.Fatal("status wrote to the project")
	}
	p.sales("a", "1=A@1", "2=B@1", "3=B@1", "4=C@1").apply()
	p.items("a", "C=red@1").apply()

	p.run("status", "--now", "2026-06-03").says("3 pending, 0 given up; the oldest has waited 2 days", "missing most: B (2), A (1)", "falling")
	p.run("status", "--now", "2026-06-03", "--format", "prometheus").says(
		"# TYPE starloom_pending_rows gauge\n"+`starloom_pending_rows{table="fact_sale",lookup="item_sk",project="test",target="dev"} 3`+"\n",
		`starloom_last_run_reconciled_rows{table="fact_sale",project="test",target="dev"} 1`+"\n",
		`starloom_oldest_pending_seconds{table="fact_sale",lookup="item_sk",project="test",target="dev"} 172800`+"\n")
	p.write("status.json", p.run("status", "--format", "json").stdout)
	p.expect(`select f.name, f.rows, f.lookups[1].name, f.lookups[1].pending, f.lookups[1].given_up, f.trend[1].figures.late_pct
		from (select facts[1] as f from 'status.json')`, "fact_sale,4,item_sk,3,0,100")
}

func TestNewerFormatsAreRefused(t *testing.T) {
	t.Parallel()
	p := shop{}.open(t, binary())
	p.apply()
	for name, mark := range map[string]string{"ddl/duckdb/snapshot.json": `"format": `, "ddl/duckdb/V001__create_tables.sql": "migration, format "} {
		original := p.read(name)
		p.write(name, strings.Replace(original, mark, mark+"9", 1)).applyExits(cli.ExitFault).says(name, "newer Starloom")
		p.write(name, original)
	}
	p.sql("update starloom_main.format set version = 9")
	for _, command := range []string{"apply", "reconcile", "status", "check", "plan"} {
		p.exits(cli.ExitFailure, command).says("format 9, from a newer Starloom")
	}
}

func TestCheckFindsDamage(t *testing.T) {
	t.Parallel()
	sound := shop{columns: "color: , seq: {scd: 1}"}.open(t, binary())
	sound.items("a", "red@1", "blue@3").sales("a", "1=A@2", "2=B@2").apply()
	for rule, damage := range map[string]string{
		"dim_item.keys":                 "delete from dim_item where item_sk = -1",
		"dim_item.versions":             "update dim_item set valid_to = '2026-01-04' where color = 'red'",
		"dim_item.overwritten":          "update dim_item set seq = 1 where color = 'red'",
		"fact_sale.grain":               "insert into fact_sale from fact_sale",
		"fact_sale.foreign_key.item_sk": "update fact_sale set item_sk = 9 where sale = 1",
		"fact_sale.links.item_sk":       "update fact_sale set color = 'blue' where sale = 1",
		"fact_sale.queue.item_sk":       "delete from starloom_main.fact_sale__pending",
	} {
		p := copyOf(t, binary(), sound.dir)
		p.sql(damage)
		p.exits(cli.ExitFault, "check").says("FAILED  " + rule)
	}
}

func TestQueryOnlyReads(t *testing.T) {
	t.Parallel()
	p := shop{}.open(t, binary())
	p.sales("a", "1=A@1").apply()
	for _, sql := range []string{"delete from fact_sale", "select 1; delete from fact_sale", "copy fact_sale to 'out.csv'"} {
		p.exits(cli.ExitFault, "query", sql)
	}
	p.expect("select sale, color, 'a,\"b' from fact_sale;", `1,,"a,""b"`)
	p.run("query", "--format", "json", "select 12345678901234567.89 as n, color, true as b from fact_sale").says(`{"n": 12345678901234567.89, "color": null, "b": true}`)
}

func TestProfileNamesStatementsAndNoValues(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{}.open(t, e).items("a", "red@1").sales("private", "1=A@2")
		var report struct{ Profile []executor.Timing }
		p.must(json.Unmarshal([]byte(p.apply("--profile", "--format", "json").stdout), &report))
		var seen []string
		for _, timing := range report.Profile {
			if seen = append(seen, strings.ToLower(timing.Step+" "+timing.Statement)); timing.Seconds <= 0 || len(strings.Fields(timing.Statement)) > 2 {
				t.Errorf("the profile has %+v", timing)
			}
		}
		if all := strings.Join(seen, "\n") + "\n"; !strings.Contains(all, "fact_sale.load insert fact_sale\n") || strings.Contains(all, "private") {
			t.Errorf("the profile is:\n%s", all)
		}
		p.items("b", "blue@2").apply("--profile").says("all others")
		p.links("1 blue")
	})
}
