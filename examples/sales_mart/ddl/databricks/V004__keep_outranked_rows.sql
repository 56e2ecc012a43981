-- Starloom migration, format 1. Review it, commit it, and never edit it once applied.

-- create fact_order_line__outranked (safe)
CREATE TABLE IF NOT EXISTS {catalog}.{state_schema}.`fact_order_line__outranked` (
  `order_id` STRING,
  `line_number` INT,
  `order_date` DATE,
  `quantity` INT,
  `net_amount` DECIMAL(18,2),
  `order_ts` TIMESTAMP,
  `customer_id` STRING,
  `product_id` STRING,
  _state STRING,
  _delivery BIGINT
) USING delta COMMENT 'Delivered rows that others outrank or repeat'
TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'delta.enableTypeWidening' = 'true', 'delta.dataSkippingNumIndexedCols' = '-1');

-- create product__outranked (safe)
CREATE TABLE IF NOT EXISTS {catalog}.{state_schema}.`product__outranked` (
  `product_id` STRING,
  `product_name` STRING,
  `category` STRING,
  _state STRING,
  _delivery BIGINT
) USING delta COMMENT 'Delivered rows that others outrank or repeat'
TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'delta.enableTypeWidening' = 'true', 'delta.dataSkippingNumIndexedCols' = '-1');
