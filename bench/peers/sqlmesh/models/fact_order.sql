MODEL (name star.fact_order, kind INCREMENTAL_BY_TIME_RANGE (time_column delivered));

SELECT
  o.order_id::BIGINT, o.ordered_at::TIMESTAMP, o.customer_id::TEXT, o.product_id::TEXT, o.quantity::INT,
  o.amount::DECIMAL(18, 2), o.delivered::DATE,
  coalesce(c.customer_sk, -1)::BIGINT AS customer_sk, c.name::TEXT, c.city::TEXT, c.tier::TEXT,
  coalesce(p.product_sk, -1)::BIGINT AS product_sk
FROM read_parquet('landing/orders/*/*.parquet', hive_partitioning = true) AS o
LEFT JOIN star.dim_customer AS c ON c.customer_id = o.customer_id AND o.ordered_at >= c.valid_from AND o.ordered_at < c.valid_to
LEFT JOIN star.dim_product AS p ON p.product_id = o.product_id
WHERE o.delivered BETWEEN @start_date AND @end_date;

-- Earlier orders are relinked by a delete and an insert. Restating their days costs more, and DuckDB is slow to UPDATE text.
@IF(@runtime_stage = 'evaluating',
  CREATE OR REPLACE TEMP TABLE moved AS
  SELECT f.* REPLACE (c.customer_sk AS customer_sk, c.name AS name, c.city AS city, c.tier AS tier), f.rowid AS place
  FROM @this_model AS f, star.dim_customer AS c
  WHERE c.rebuilt >= @start_date AND f.delivered < @start_date
    AND c.customer_id = f.customer_id AND c.customer_sk <> f.customer_sk
    AND f.ordered_at >= c.valid_from AND f.ordered_at < c.valid_to
    AND f.ordered_at >= (
      SELECT min(t.changed_at) FROM read_parquet('landing/customers/*/*.parquet', hive_partitioning = true) AS t
      WHERE t.delivered BETWEEN @start_date AND @end_date
    )
);
@IF(@runtime_stage = 'evaluating', DELETE FROM @this_model WHERE rowid IN (SELECT place FROM moved));
@IF(@runtime_stage = 'evaluating', INSERT INTO @this_model SELECT * EXCLUDE (place) FROM moved);
