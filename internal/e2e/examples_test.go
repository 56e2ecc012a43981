package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func example(t *testing.T, e testEngine, name string) *project {
	if e.name == withoutTransactions().name {
		t.Skip("the examples' migrations are for DuckDB with transactions")
	}
	p := copyOf(t, e, filepath.Join("..", "..", "examples", name))
	if settings := e.settings(t); e.isRemote() {
		if _, err := os.Stat(p.path("standards")); err == nil {
			settings += "include: [standards]\n"
		}
		p.write("starloom.yaml", settings).run("migrate", "new")
	}
	p.must(os.RemoveAll(p.path(".starloom")))
	return p
}

func TestSalesMart(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := example(t, e, "sales_mart")
		p.apply().omits("wrote")
		p.expect(`select city, sum(net_amount) from fact_order_line join dim_customer using (customer_sk) join dim_product using (product_sk)
		where category = 'Home' group by 1 order by 1`, "Mumbai,50.00", "Pune,200.00", "Unknown,70.00")
		p.expect("select full_name from dim_customer where customer_sk = -1", "Unknown Customer")
		const tables = `select t::varchar from fact_order_line t union all select t::varchar from dim_customer t
		union all select t::varchar from dim_product t union all select t::varchar from dim_product__log t order by 1`
		before := p.rows(tables)
		p.apply()
		p.expect(tables, before...)
		p.run("check")
	})
}

func TestLateOrders(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := example(t, e, "late_orders")
		const late = "select order_id, customer_name, city, tier from fact_order where customer_sk = -1 order by 1"
		p.apply().says("late_pct is 40").omits("wrote")
		p.expect(late, "ORD-90003,,,", "ORD-90004,,,")
		p.copyIn(p.path("later/2-ravi.csv"), "landing/customers").apply()
		p.expect(late, "ORD-90004,,,")
		p.copyIn(p.path("later/3-sunita.csv"), "landing/customers").apply()
		p.expect("select count(*), count(city), sum(amount) from fact_order", "5,5,193500.00")
		p.run("reconcile", "--format", "json").says(`"run": 4`)
		p.expect("select count(*) from metrics where run = 4 and amount > 0", "0")
	})
}

func TestTeaShop(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := example(t, e, "tea_shop")
		const margins = `select coalesce(f.city, '?'), coalesce(delivery_notes, '?'), sum(amount - packs * pack_cost)
		from fact_order_line f join dim_tea using (tea_sk) join dim_customer using (customer_sk) group by 1, 2 order by 3`
		p.apply().omits("wrote")
		p.expect(margins, `Leeds,"Side door, past the bins",11.30`, "Bath,Leave with the porter,12.20", "?,Unknown,19.20")
		p.copyIn(p.path("later/0002.jsonl"), "landing/customers").apply()
		p.expect(margins, "York,Ring twice,11.30", "Bath,Leave with the porter,12.20", "Truro,?,19.20")
		p.expect("select delivery_notes, credit_limit from dim_customer where customer_id = 1 and is_current", "Ring twice,400.00")
	})
}

func TestDemo(t *testing.T) {
	t.Parallel()
	out, err := exec.Command("../../examples/late_orders/demo.sh").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if waiting := strings.Count(string(out), " true\n"); waiting != 2+1+0 {
		t.Fatalf("%d late rows in the three listings:\n%s", waiting, out)
	}
}
