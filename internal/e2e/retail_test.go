package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	retailSales = `
		select order_id, line, amount, order_date_sk, time_label, c.city, spend_band, f.region_name, p.product_name, promotion_name, g.payment, g.is_gift
		from fact_sale f join dim_time t on t.time_sk = order_time_sk join dim_customer c using (customer_sk) join dim_profile using (profile_sk)
		join dim_product p using (product_sk) join dim_promotion using (promotion_sk) join dim_order_flags g using (order_flags_sk) order by 1, 2`
	retailStores = `
		select store_id, store_format, previous_format, s.region_name, r.region_id
		from dim_store s join dim_region r using (region_sk) where store_sk > 0 order by 1`
	retailFulfilment = `
		select order_id, placed_at, shipped_at, delivered_at, carrier, is_delivered, order_date_sk, ship_date_sk, s.store_id
		from fact_fulfilment join dim_store s using (store_sk) order by 1`
	retailBrands = "select product_id, brand_name from dim_product where product_sk > 0 order by 1"
)

func TestRetail(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := retail(t, e)
		p.apply().omits(filepath.Join("ddl", "duckdb", "V002"))
		p.expect(retailSales,
			"O1,1,80.00,20260310,10:15:00,Pune,low,West,Kettle,Spring sale,card,false",
			"O1,2,25.00,20260310,10:15:00,Pune,low,West,Desk lamp,Not applicable,card,false",
			"O2,1,45.00,20260402,18:40:00,Mumbai,high,,Kettle,Not applicable,cash,true")
		p.expect(retailStores, "S1,flagship,kiosk,West,W", "S2,kiosk,,,UNKNOWN")
		p.expect(retailBrands, "P1,House brand", "P2,")
		p.expect(retailFulfilment, "O1,2026-03-10 10:15:30,,2026-03-13 16:00:00,,true,20260310,-2,S1", "O2,2026-04-02 18:40:00,,,,false,20260402,-2,S2")
		p.expect("select table_name, amount::int from metrics where figure in ('waiting_rows', 'pending_rows') and amount > 0 order by 1", "dim_product,1", "dim_store,1", "fact_sale,1")

		later, _ := filepath.Glob(p.path("later/*/*.csv"))
		for _, file := range later {
			p.copyIn(file, filepath.Join("landing", filepath.Base(filepath.Dir(file))))
		}
		p.apply()
		p.expect(retailSales,
			"O1,1,80.00,20260310,10:15:00,Pune,low,West,Kettle,Spring sale,card,false",
			"O1,2,25.00,20260310,10:15:00,Pune,low,West,Desk lamp,Not applicable,card,false",
			"O2,1,45.00,20260402,18:40:00,Mumbai,high,South,Kettle,Not applicable,cash,true",
			"O3,1,100.00,20260403,11:00:00,Kochi,low,West,Desk lamp,Not applicable,card,false")
		p.expect(retailStores, "S1,flagship,kiosk,West,W", "S2,kiosk,,South,S")
		p.expect(retailBrands, "P1,House brand", "P2,Guest brand")
		p.expect(retailFulfilment,
			"O1,2026-03-10 10:15:30,2026-03-11 08:00:00,2026-03-13 16:00:00,rail,true,20260310,20260311,S1", "O2,2026-04-02 18:40:00,,,,false,20260402,-2,S2")
		p.expect("select count(*) from metrics where run = 2 and figure in ('waiting_rows', 'pending_rows') and amount > 0", "0")
		expectRetailsOtherTables(p)
		if p.run("check"); e.name == embedded().name {
			_, sent := p.record("apply", "--now", "2026-06-03")
			p.same("the writes of a run with nothing new", lastingWrites(sent), nil)
		}
	})
}

func retail(t *testing.T, e testEngine) *project {
	p := copyOf(t, e, filepath.Join("..", "..", "examples", "retail"))
	if settings := e.settings(t); e.name != embedded().name {
		// The example's migrations are for DuckDB with transactions.
		p.must(os.RemoveAll(p.path("ddl")))
		p.write("starloom.yaml", settings)
	}
	p.must(os.RemoveAll(p.path(".starloom")))
	return p
}

func expectRetailsOtherTables(p *project) {
	p.t.Helper()
	p.expect(`select customer_id, first_channel, street, city, current_city, count(*) over (partition by customer_dk)
		from dim_customer where customer_sk > 0 order by 1, valid_from`,
		"C1,web,1 Hill Road,Pune,Mumbai,2", "C1,web,2 Sea Face,Mumbai,Mumbai,2", "C2,store,3 Fort Lane,Kochi,Kochi,2", "C2,store,4 Spice Street,Kochi,Kochi,2")
	p.expect("select street from fact_sale join dim_customer using (customer_sk) where order_id = 'O3'", "4 Spice Street")
	p.expect(`select h.customer_id, valid_from::date, p.spend_band, p.newsletter from dim_profile_history h join dim_profile p using (profile_sk)
		where profile_history_sk > 0 order by 1, 2`, "C1,2026-01-05,low,true", "C1,2026-04-01,high,true", "C2,2026-02-01,low,false")
	p.expect("select payment, is_gift from dim_order_flags where order_flags_sk > 0 order by 1", "card,false", "cash,true")
	p.expect("select date_sk, sum(on_hand) from fact_stock where least(store_sk, product_sk) > 0 group by 1 order by 1", "20260310,11", "20260311,8")
	p.expect(`select product_name from fact_display d join dim_product using (product_sk)
		join fact_sale s on (s.order_date_sk, s.store_sk, s.product_sk) = (d.date_sk, d.store_sk, d.product_sk) where s.promotion_sk <> d.promotion_sk`, "Desk lamp")
	p.expect(`select supplier_name, sum(amount * weight)::decimal(9,2) from fact_sale join bridge_product_supplier using (product_sk)
		join dim_supplier using (supplier_sk) group by 1 order by 1`, "Northern supplier,93.75", "Southern supplier,156.25")
	p.expect(`select category_name, max(depth), bool_and(is_root), bool_and(is_leaf), sum(amount) from fact_sale join dim_product p using (product_sk)
		join bridge_category on descendant_category_id = p.category_id join dim_category on category_sk = ancestor_sk group by 1 order by 1`,
		"Home,2,true,true,250.00", "Kettles,0,false,true,125.00", "Kitchen,1,false,true,125.00", "Lighting,0,false,true,125.00")
	// Views go through `query`, which runs on the engine itself.
	for sql, want := range map[string]string{
		"select city, sum(quantity) from fact_sale join dim_customer_current using (customer_dk) group by 1 order by 1":                 "Kochi,4\nMumbai,4\n",
		"select order_date_fiscal_year, count(*) from fact_sale join dim_order_date using (order_date_sk) group by 1 order by 1":        "2026,2\n2027,2\n",
		"select order_id, ship_date_day_name from fact_fulfilment f join dim_ship_date d on d.ship_date_sk = f.ship_date_sk order by 1": "O1,Wednesday\nO2,Not yet\n",
	} {
		_, got, _ := strings.Cut(p.run("query", "--format", "csv", sql).stdout, "\n")
		p.same(sql, []string{got}, []string{want})
	}
}

func TestRetailScenarios(t *testing.T) {
	onlyIfLong(t)
	t.Parallel()
	p := retail(t, embedded())
	p.run("test", "--shuffle=1").says("4 of 4 scenarios passed").omits("not shuffled")
}
