package e2e

import (
	"math/rand/v2"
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

func (p *project) copyIn(from, folder string) *project {
	content, err := os.ReadFile(from)
	p.must(err)
	return p.write(filepath.Join(folder, filepath.Base(from)), string(content))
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

// publicData finds files that are too large, or not ours, to keep in the repository.
func publicData(t *testing.T, pattern string) []string {
	onlyIfLong(t)
	root := os.Getenv("STARLOOM_TEST_DATA")
	files, _ := filepath.Glob(filepath.Join(root, pattern))
	if root == "" || len(files) == 0 {
		t.Skip("set STARLOOM_TEST_DATA to a folder that holds " + pattern)
	}
	return files
}

func TestNewYorkFlights(t *testing.T) {
	t.Parallel()
	p := newProject(t, binary(), `
sources:
  flights:
    path: landing/flights_*.csv
    null_values: [NA]
    columns: {year: int, month: int, day: int, carrier: string, flight: int, tailnum: string, origin: string, dest: string, distance: int, arr_delay: int}
  planes: {path: landing/planes.csv, null_values: [NA], columns: {tailnum: string, manufacturer: string, year: int}}
  airports: {path: landing/airports.csv, null_values: [NA], columns: {faa: string, name: string, lat: double}}
dimensions:
  dim_plane: {source: planes, key: [tailnum], columns: {manufacturer: , year: }}
  dim_airport: {source: airports, key: [faa], columns: {name: , lat: }}
facts:
  fact_flight:
    source: flights
    grain: [year, month, day, carrier, flight]
    columns: {distance: , arr_delay: }
    lookups:
      plane_sk: {dimension: dim_plane, copy: [manufacturer]}
      origin_sk: {dimension: dim_airport, key: [origin]}
      dest_sk: {dimension: dim_airport, key: [dest]}`)
	for _, pattern := range []string{"flights_*.csv", "airports.csv", "planes.csv"} {
		for _, file := range publicData(t, "nycflights13/"+pattern) {
			p.copyIn(file, "landing")
		}
		p.apply()
		p.expect("select count(*), sum(distance), sum(arr_delay) from fact_flight", "109119,110771244,764448")
	}
	p.expect("select _lookup, count(*) from fact_flight__pending group by 1 order by 1", "dest_sk,2682", "plane_sk,16730")
	p.run("status").says("SJU (1,969), BQN (336), STT (257), PSE (120)")
	p.run("check")
}

func TestIndexConstituentsInAnyOrder(t *testing.T) {
	files := publicData(t, "sp500/snapshots/*.csv")
	const model = `
sources:
  constituents:
    path: landing
    columns:
      {symbol: string, security: string, gics_sector: string, gics_sub_industry: {type: string, from: GICS Sub-Industry},
       headquarters_location: string, date_added: string, cik: string, founded: string,
       taken: {type: date, from_path: '_([\d-]+)\.csv'}}
dimensions:
  dim_company:
    {source: constituents, key: [symbol], scd: 2, feed: snapshots, snapshot_at: taken,
     columns: {security: , gics_sector: , gics_sub_industry: , headquarters_location: , date_added: , cik: , founded: }}`
	onEachEngine(t, func(t *testing.T, e testEngine) {
		const versions = "select * exclude (company_sk, _loaded_at, _updated_at) from dim_company order by all"
		atOnce, shuffled := newProject(t, e, model), newProject(t, e, model)
		for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(len(files)) {
			atOnce.copyIn(files[i], "landing")
			shuffled.copyIn(files[i], "landing").apply()
		}
		atOnce.apply()
		atOnce.expect("select count(distinct symbol), count(*), count(*) filter (is_current) from dim_company where company_sk > 0", "572,766,503")
		shuffled.expect(versions, atOnce.rows(versions)...)
		shuffled.run("check")
	})
}
