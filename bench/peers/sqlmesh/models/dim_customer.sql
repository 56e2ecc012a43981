-- The SCD_TYPE_2 kinds cannot splice in a backdated change, so each delivered customer's history is replaced.
MODEL (name star.dim_customer, kind INCREMENTAL_BY_PARTITION, partitioned_by customer_id);

WITH changes AS (
  SELECT customer_id, name, city, tier, changed_at
  FROM read_parquet('landing/customers/*/*.parquet', hive_partitioning = true)
  WHERE customer_id IN (
    SELECT t.customer_id FROM read_parquet('landing/customers/*/*.parquet', hive_partitioning = true) AS t
    WHERE t.delivered BETWEEN @start_date AND @end_date
  )
  QUALIFY (name, city, tier) IS DISTINCT FROM lag((name, city, tier)) OVER (PARTITION BY customer_id ORDER BY changed_at)
)
SELECT
  (hash(customer_id, changed_at, name, city, tier) >> 1)::BIGINT AS customer_sk,
  customer_id::TEXT, name::TEXT, city::TEXT, tier::TEXT,
  changed_at::TIMESTAMP AS valid_from,
  lead(changed_at, 1, TIMESTAMP '9999-12-31') OVER (PARTITION BY customer_id ORDER BY changed_at)::TIMESTAMP AS valid_to,
  @end_date::DATE AS rebuilt
FROM changes
