package main

import "fmt"

const (
	// One order in every lateShare names a customer who is delivered after the order.
	lateShare = 50
	// today is the day of the first load, counted from 1 January 2026.
	today = 19
)

// workload writes the queries that generate the data. The same sizes always give the same rows.
type workload struct{ rows, customers, products int }

func newWorkload(rows int) workload { return workload{rows, rows / 10, rows / 200} }

func midnight(day int) string { return fmt.Sprintf("(TIMESTAMP '2026-01-01' + to_days(%d))", day) }

// customers gives one version each of the customers in a range.
func customers(from, to, step int, changedAt string) string {
	return fmt.Sprintf(`
		SELECT 'C' || i AS customer_id, 'Customer ' || i AS name, 'City ' || hash(i, %[4]s) %% 5000 AS city,
		  ['bronze', 'silver', 'gold'][1 + i %% 3] AS tier, %[4]s AS changed_at
		FROM range(%[1]d, %[2]d, %[3]d) AS r (i)`, from, to, step, changedAt)
}

// knownCustomers gives a third of the customers a second version, by the end of today.
func (w workload) knownCustomers() string {
	return customers(0, w.customers, 1, "TIMESTAMP '2025-01-01'") + " UNION ALL " +
		customers(0, w.customers, 3, midnight(0)+" + to_minutes((hash(i) % 28800)::BIGINT)")
}

func (w workload) changedCustomers() string {
	return customers(1, w.customers, 100, midnight(today+1)+" + to_minutes((hash(i) % 1440)::BIGINT)")
}

func (w workload) lateCustomers() string {
	return customers(w.customers, w.customers+w.customers/lateShare, 1, "TIMESTAMP '2025-01-01'")
}

// backdatedCustomers changes 1 % of customers as of noon today. Half of them are also
// in changedCustomers, so their new version goes between two stored ones.
func (w workload) backdatedCustomers() string {
	noon := midnight(today) + " + to_seconds(43201)"
	return customers(1, w.customers, 200, noon) + " UNION ALL " + customers(2, w.customers, 200, noon)
}

// catalogue gives the products as of a day: all of them if step is 1, or one in a hundred if it is 100.
func (w workload) catalogue(day, step int) string {
	return fmt.Sprintf(`
		SELECT 'P' || i AS product_id, 'Product ' || i AS title, 'Category ' || hash(i, %d) %% 200 AS category, %s AS changed_at
		FROM range(0, %d, %d) AS r (i)`, day, midnight(day), w.products, step)
}

// orders gives one day's orders. Squaring skews them towards the first customers and products.
func (w workload) orders(day, count int, someLate bool) string {
	return fmt.Sprintf(`
		SELECT i AS order_id, %[7]s + to_seconds((hash(i, 1) %% 86400)::BIGINT) AS ordered_at,
		  'C' || CASE WHEN %[5]t AND i %% %[4]d = 0 THEN %[3]d + (hash(i, 2) %% (%[3]d // %[4]d))::BIGINT
		    ELSE floor(%[3]d * pow(hash(i, 2) %% 1000003 / 1000003, 2))::BIGINT END AS customer_id,
		  'P' || floor(%[6]d * pow(hash(hash(i), 4) %% 1000003 / 1000003, 2))::BIGINT AS product_id,
		  (1 + i %% 7)::INTEGER AS quantity, (hash(i, 3) %% 100000 / 100)::DECIMAL(18,2) AS amount
		FROM range(%[1]d * %[2]d::BIGINT, (%[1]d + 1) * %[2]d::BIGINT) AS r (i)`,
		day, count, w.customers, lateShare, someLate, w.products, midnight(day))
}

// lateOrders counts the orders of that day whose customer is late.
func lateOrders(day, count int) int {
	before := func(id int) int { return (id + lateShare - 1) / lateShare }
	return before((day+1)*count) - before(day*count)
}
