package e2e

import (
	"os"
	"strings"
	"testing"
)

// privateValues are in the personal and secret columns of every made-up system.
var privateValues = []string{"hunter", "Xenia", "xenia", "Quirin", "quirin", "Yardley", "Hidden Lane", "555-01", "1980"}

// draft starts a project from exports/, and proves that it loads those files and shows none of their private values.
func (p *project) draft() outcome {
	p.t.Helper()
	said := p.run("init", "--from", "exports")
	files, err := os.ReadDir(p.path("model"))
	p.must(err)
	for _, value := range privateValues {
		said.omits(value)
		for _, file := range files {
			outcome{t: p.t, stdout: p.read("model/" + file.Name())}.omits(value)
		}
	}
	p.apply().omits("late_pct")
	p.run("check")
	return said
}

// hasTables lists them in the order of their names.
func (p *project) hasTables(names string) {
	p.t.Helper()
	p.expect("select table_name from information_schema.tables where table_schema = 'main' order by 1", strings.Fields(names)...)
}

func TestADraftOfARentalShop(t *testing.T) {
	p := emptyFolder(t).export(rentalShop)
	p.draft().says("guessed to be secret, and left out: password", "lookups cannot form a cycle")
	p.hasTables(`bridge_film_actor bridge_film_category dim_actor dim_category dim_customer dim_date dim_film dim_staff dim_store fact_payment fact_rental`)
	p.holds("model/rental.yaml", "# guessed a fact", "grain: [rental_id]", "event_time: rental_date").
		holds("model/film_category.yaml", "grain: [film_id, category_id]").
		holds("model/customer.yaml", "email: {tags: [pii], about: dim_customer}")
	p.expect(`select amount, calendar_date, title, language_name, c.city, c.country, s.store_id from fact_payment
		join dim_date on date_sk = payment_day_sk join dim_film using (film_sk) join dim_customer c using (customer_sk)
		join dim_store s on s.store_sk = fact_payment.store_sk where payment_id = 14`, "14.50,2026-01-16,Film 8,Tongue 1,Town 4,Land 2,2")
	p.expect("select count(*) from information_schema.columns where column_name like '%password%'", "0")
}

func TestADraftCanEraseAValueThatItFoldedIn(t *testing.T) {
	onlyIfLong(t)
	p := emptyFolder(t).export(rentalShop)
	p.draft()
	p.run("erase", "dim_staff", "--key", "1", "--yes")
	p.run("erase", "dim_customer", "--key", "3", "--yes")
	p.expect("select first_name, email, address, phone, city from dim_customer where customer_id in (3, 4) order by customer_id",
		",,,,Town 4", "Xenia4,xenia4@mail.example,4 Hidden Lane,555-014,Town 5")
}

func TestADraftOfAnOrderSystem(t *testing.T) {
	p := emptyFolder(t).export(orderSystem)
	p.draft().says("left out: access_api_key, legacy", "guessed to be personal: name, contact, home_street")
	p.hasTables("bridge_product_tag dim_customer dim_date dim_product dim_shipper dim_tag fact_order fact_order_item")
	p.holds("model/orders.yaml", "ship_name: {tags: [pii], about: customer_sk}").holds("model/order_items.yaml", "unit_price: {additive: none}")
	p.expect(`select order_date_sk, c.name, country_name, home_town, category_name, parent_category_name, company_name from fact_order_item
		join dim_customer c using (customer_sk) join dim_product using (product_sk) join dim_shipper on shipper_sk = ship_via_sk where id = 1`,
		"20260303,Xenia 3,Land 2,Ulm,Range 3,Range 1,Carrier 1")
	p.run("erase", "dim_customer", "--key", "3", "--yes")
	p.expect("select count(*), count(ship_name) from fact_order", "20,16")
}

func TestADraftWithRolesAndSelfReferences(t *testing.T) {
	p := emptyFolder(t).export(parcelService)
	p.draft().says("manager_id refers to employees", "referred_by refers to clients", "left out: reset_token")
	p.hasTables("dim_client dim_date dim_depot dim_employee fact_scan fact_shipment")
	p.expect(`select s.name, r.name, o.code, d.code, full_name from fact_shipment join dim_client s on s.client_sk = sender_sk
		join dim_client r on r.client_sk = recipient_sk join dim_depot o on o.depot_sk = origin_sk join dim_depot d on d.depot_sk = destination_sk
		join dim_employee on employee_sk = approved_by_sk where tracking_no = 'S2'`, "Xenia 3,Xenia 7,D3,D4,Quirin 3")
	p.holds("model/shipments.yaml", "recipient_phone: {tags: [pii], about: recipient_sk}").holds("model/scans.yaml", "grain: [tracking_no, scanned_at]")

	hierarchy := found("`(hierarchy: .*)`", p.read("model/employees.yaml"))
	p.write("model/chain.yaml", "facts:\n  bridge_chain:\n    "+hierarchy[0]).apply()
	p.expect("select max(depth) from bridge_chain", "2")
	p.run("erase", "dim_client", "--key", "7", "--yes")
	p.expect("select recipient_phone from fact_shipment where tracking_no = 'S2'", "")
}
