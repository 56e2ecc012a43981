package main

import (
	"fmt"
	"strings"
)

// digestQuery hashes the star by business keys and versions, because each tool numbers its surrogate keys differently.
// Its row starts with three counts: all orders, orders with the unknown customer, and orders whose
// keys or copied columns differ from those of the rows that they link to.
const digestQuery = `
WITH c AS (
  SELECT customer_sk, customer_id, name, city, tier, %[1]s AS h FROM dim_customer WHERE customer_sk <> -1 AND valid_from < valid_to
), p AS (
  SELECT product_sk, product_id, %[2]s AS h FROM dim_product WHERE product_sk <> -1
), f AS (
  SELECT count(*) AS orders, count(CASE WHEN f.customer_sk = -1 THEN 1 END) AS waiting,
    count(CASE WHEN f.name IS DISTINCT FROM c.name OR f.city IS DISTINCT FROM c.city OR f.tier IS DISTINCT FROM c.tier
      OR (f.customer_sk <> -1 AND f.customer_id IS DISTINCT FROM c.customer_id) OR f.product_id IS DISTINCT FROM p.product_id THEN 1 END) AS stale,
    sum((1 + (f.order_id * 7919 + %[3]s + f.quantity * 31 + CAST(f.amount * 100 AS BIGINT) * 257) %% 999999937)
      * (1 + coalesce(c.h, 0) + 3 * coalesce(p.h, 0)) %% 1000000007) AS links
  FROM fact_order AS f LEFT JOIN c ON c.customer_sk = f.customer_sk LEFT JOIN p ON p.product_sk = f.product_sk
)
SELECT concat_ws(' ', orders, waiting, stale, links, versions, history, products, catalogue) AS digest
FROM f, (SELECT count(*) AS versions, sum(h) AS history FROM c) AS cs, (SELECT count(*) AS products, sum(h) AS catalogue FROM p) AS ps`

// digest spells the query for DuckDB or Spark, which give the same text for the same star.
func digest(onSpark bool) string {
	micros, number := "epoch_us(%s)", "('0x' || %s)::BIGINT"
	if onSpark {
		micros, number = "unix_micros(CAST(%s AS TIMESTAMP))", "CAST(conv(%s, 16, 10) AS BIGINT)"
	}
	at := func(column string) string { return fmt.Sprintf(micros, column) }
	hash := func(values ...string) string {
		return fmt.Sprintf(number, "substr(md5(concat_ws('|', "+strings.Join(values, ", ")+")), 1, 7)")
	}
	return fmt.Sprintf(digestQuery, hash("customer_id", "name", "city", "tier", at("valid_from"), at("valid_to")),
		hash("product_id", "title", "category"), at("f.ordered_at"))
}
