package main

import "fmt"

// lateShare is one in this many orders, whose customer comes after the order.
const lateShare = 50

// customers gives one version each of the customers in a range.
func customers(from, to, step int, changedAt string) string {
	return fmt.Sprintf(`
		SELECT 'C' || i AS customer_id, 'Customer ' || i AS name, 'City ' || hash(i, %[4]s) %% 5000 AS city,
		  ['bronze', 'silver', 'gold'][1 + i %% 3] AS tier, %[4]s AS changed_at
		FROM range(%[1]d, %[2]d, %[3]d) AS r (i)`, from, to, step, changedAt)
}

// knownCustomers gives a third of the customers a second version.
func (b *bench) knownCustomers() string {
	return customers(0, b.customers, 1, "TIMESTAMP '2025-01-01'") + " UNION ALL " +
		customers(0, b.customers, 3, "TIMESTAMP '2026-01-01' + to_minutes((hash(i) % 28800)::BIGINT)")
}

func (b *bench) lateCustomers() string {
	return customers(b.customers, b.customers+b.customers/lateShare, 1, "TIMESTAMP '2025-01-01'")
}

// orders gives one day's orders. Squaring skews them towards the first customers.
func (b *bench) orders(day, count int, someLate bool) string {
	return fmt.Sprintf(`
		SELECT i AS order_id, TIMESTAMP '2026-01-01' + to_days(%[1]d) + to_seconds((hash(i, 1) %% 86400)::BIGINT) AS ordered_at,
		  'C' || CASE WHEN %[5]t AND i %% %[4]d = 0 THEN %[3]d + (hash(i, 2) %% (%[3]d // %[4]d))::BIGINT
		    ELSE floor(%[3]d * pow(hash(i, 2) %% 1000003 / 1000003, 2))::BIGINT END AS customer_id,
		  (1 + i %% 7)::INTEGER AS quantity, (hash(i, 3) %% 100000 / 100)::DECIMAL(18,2) AS amount
		FROM range(%[1]d * %[2]d::BIGINT, (%[1]d + 1) * %[2]d::BIGINT) AS r (i)`, day, count, b.customers, lateShare, someLate)
}
