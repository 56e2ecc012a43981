MODEL (name star.dim_product, kind INCREMENTAL_BY_UNIQUE_KEY (unique_key product_id));

SELECT (hash(product_id) >> 1)::BIGINT AS product_sk, product_id::TEXT, title::TEXT, category::TEXT
FROM read_parquet('landing/products/*/*.parquet', hive_partitioning = true)
WHERE delivered BETWEEN @start_date AND @end_date
