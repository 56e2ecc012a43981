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

-- Cheaper than restating the earlier days.
@IF(@runtime_stage = 'evaluating',
  UPDATE @this_model AS f SET customer_sk = c.customer_sk, name = c.name, city = c.city, tier = c.tier
  FROM star.dim_customer AS c
  WHERE c.rebuilt >= @start_date AND f.delivered < @start_date
    AND c.customer_id = f.customer_id AND c.customer_sk <> f.customer_sk
    AND f.ordered_at >= c.valid_from AND f.ordered_at < c.valid_to
    AND f.ordered_at >= (
      SELECT min(t.changed_at) FROM read_parquet('landing/customers/*/*.parquet', hive_partitioning = true) AS t
      WHERE t.delivered BETWEEN @start_date AND @end_date
    )
);
