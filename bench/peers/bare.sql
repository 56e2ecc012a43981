{{define "history"}}
SELECT (hash(customer_id, changed_at, name, city, tier) >> 1)::BIGINT AS customer_sk, customer_id, name, city, tier,
  changed_at AS valid_from, lead(changed_at, 1, TIMESTAMP '9999-12-31') OVER member AS valid_to
FROM (FROM changes QUALIFY (name, city, tier) IS DISTINCT FROM lag((name, city, tier)) OVER (PARTITION BY customer_id ORDER BY changed_at))
WINDOW member AS (PARTITION BY customer_id ORDER BY changed_at)
{{end}}

ATTACH 'warehouse.duckdb' AS w;
USE w;

{{if .First}}
CREATE TABLE dim_customer AS WITH changes AS (FROM 'landing/customers/*/*.parquet') {{template "history"}};
{{else if .Has "customers"}}
CREATE TEMP TABLE delivered AS FROM 'landing/customers/delivered={{.Day}}/*.parquet';
CREATE TEMP TABLE rebuilt AS
WITH changes AS (FROM 'landing/customers/*/*.parquet' SEMI JOIN delivered USING (customer_id)) {{template "history"}};
DELETE FROM dim_customer WHERE customer_id IN (SELECT customer_id FROM delivered);
INSERT INTO dim_customer FROM rebuilt;
CREATE TEMP TABLE moved AS
SELECT f.* REPLACE (c.customer_sk AS customer_sk, c.name AS name, c.city AS city, c.tier AS tier), f.rowid AS place
FROM fact_order AS f JOIN rebuilt AS c
  ON c.customer_id = f.customer_id AND c.customer_sk <> f.customer_sk AND f.ordered_at >= c.valid_from AND f.ordered_at < c.valid_to
WHERE f.ordered_at >= (SELECT min(changed_at) FROM delivered);
DELETE FROM fact_order WHERE rowid IN (SELECT place FROM moved);
INSERT INTO fact_order SELECT * EXCLUDE (place) FROM moved;
{{end}}

{{if .Has "products"}}
CREATE OR REPLACE TABLE dim_product AS
SELECT DISTINCT ON (product_id) (hash(product_id) >> 1)::BIGINT AS product_sk, product_id, title, category
FROM 'landing/products/*/*.parquet' ORDER BY product_id, changed_at DESC;
{{end}}

{{if .Has "orders"}}
{{if .First}}CREATE TABLE fact_order AS{{else}}INSERT INTO fact_order{{end}}
SELECT o.*, coalesce(c.customer_sk, -1) AS customer_sk, c.name, c.city, c.tier, coalesce(p.product_sk, -1) AS product_sk
FROM read_parquet('landing/orders/delivered={{.Day}}/*.parquet', hive_partitioning = false) AS o
LEFT JOIN dim_customer AS c ON c.customer_id = o.customer_id AND o.ordered_at >= c.valid_from AND o.ordered_at < c.valid_to
LEFT JOIN dim_product AS p ON p.product_id = o.product_id;
{{end}}
