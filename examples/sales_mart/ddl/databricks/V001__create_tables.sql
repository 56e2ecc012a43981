-- Starloom migration, format 1. Review it, commit it, and never edit it once applied.

-- create dim_customer (safe)
CREATE SCHEMA IF NOT EXISTS {catalog}.{schema};
CREATE TABLE IF NOT EXISTS {catalog}.{schema}.`dim_customer` (
  `customer_sk` BIGINT NOT NULL COMMENT 'Surrogate key; -1 is the unknown member',
  `customer_id` STRING NOT NULL COMMENT 'The customer\u0027s number in the CRM',
  `full_name` STRING,
  `city` STRING COMMENT 'Where the customer lives',
  `valid_from` TIMESTAMP NOT NULL COMMENT 'Start of the version, inclusive',
  `valid_to` TIMESTAMP NOT NULL COMMENT 'End of the version, exclusive',
  `is_current` BOOLEAN NOT NULL COMMENT 'The version is open',
  _link_from TIMESTAMP COMMENT 'First event time to which this version is the nearest',
  _link_to TIMESTAMP COMMENT 'Last event time to which this version is the nearest',
  _retired BOOLEAN NOT NULL COMMENT 'Merged away; kept until no fact points here',
  _loaded_at TIMESTAMP NOT NULL COMMENT 'When the row was first loaded',
  _updated_at TIMESTAMP NOT NULL COMMENT 'When a load or repair last changed the row'
) USING delta COMMENT 'One row per version of a customer'
TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'delta.enableTypeWidening' = 'true', 'delta.dataSkippingNumIndexedCols' = '-1');
INSERT INTO {catalog}.{schema}.`dim_customer`
  (`customer_sk`, `customer_id`, `full_name`, `city`, `valid_from`, `valid_to`, `is_current`, _retired, _loaded_at, _updated_at)
SELECT -1, 'UNKNOWN', 'Unknown Customer', 'Unknown', CAST('1970-01-01 00:00:00' AS TIMESTAMP), CAST('9999-12-31 00:00:00' AS TIMESTAMP), TRUE, FALSE, CAST('1970-01-01 00:00:00' AS TIMESTAMP), CAST('1970-01-01 00:00:00' AS TIMESTAMP)
WHERE NOT EXISTS (SELECT 1 FROM {catalog}.{schema}.`dim_customer` WHERE `customer_sk` = -1);

-- create dim_customer__changes (safe)
CREATE SCHEMA IF NOT EXISTS {catalog}.{state_schema};
CREATE TABLE IF NOT EXISTS {catalog}.{state_schema}.`dim_customer__changes` (
  _change BIGINT,
  _was BIGINT,
  _from TIMESTAMP,
  _to TIMESTAMP,
  _column STRING,
  _retired BOOLEAN
) USING delta COMMENT 'Changes that some lookup has yet to pass'
TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'delta.enableTypeWidening' = 'true', 'delta.dataSkippingNumIndexedCols' = '-1');

-- create dim_customer__log (safe)
CREATE TABLE IF NOT EXISTS {catalog}.{state_schema}.`dim_customer__log` (
  `customer_id` STRING,
  `full_name` STRING,
  `city` STRING,
  _effective_at TIMESTAMP,
  _deleted BOOLEAN,
  _delivery BIGINT
) USING delta COMMENT 'What the feed said; the dimension is rebuilt from it'
TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'delta.enableTypeWidening' = 'true', 'delta.dataSkippingNumIndexedCols' = '-1');

-- create dim_product (safe)
CREATE TABLE IF NOT EXISTS {catalog}.{schema}.`dim_product` (
  `product_sk` BIGINT NOT NULL COMMENT 'Surrogate key; -1 is the unknown member',
  `product_id` STRING NOT NULL COMMENT 'The product\u0027s code in the catalog',
  `product_name` STRING,
  `category` STRING,
  _retired BOOLEAN NOT NULL COMMENT 'Merged away; kept until no fact points here',
  _loaded_at TIMESTAMP NOT NULL COMMENT 'When the row was first loaded',
  _updated_at TIMESTAMP NOT NULL COMMENT 'When a load or repair last changed the row'
) USING delta COMMENT 'One row per product, with its latest values'
TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'delta.enableTypeWidening' = 'true', 'delta.dataSkippingNumIndexedCols' = '-1');
INSERT INTO {catalog}.{schema}.`dim_product`
  (`product_sk`, `product_id`, `product_name`, `category`, _retired, _loaded_at, _updated_at)
SELECT -1, 'UNKNOWN', 'Unknown', 'Unknown', FALSE, CAST('1970-01-01 00:00:00' AS TIMESTAMP), CAST('1970-01-01 00:00:00' AS TIMESTAMP)
WHERE NOT EXISTS (SELECT 1 FROM {catalog}.{schema}.`dim_product` WHERE `product_sk` = -1);

-- create dim_product__changes (safe)
CREATE TABLE IF NOT EXISTS {catalog}.{state_schema}.`dim_product__changes` (
  _change BIGINT,
  _was BIGINT,
  _from TIMESTAMP,
  _to TIMESTAMP,
  _column STRING,
  _retired BOOLEAN
) USING delta COMMENT 'Changes that some lookup has yet to pass'
TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'delta.enableTypeWidening' = 'true', 'delta.dataSkippingNumIndexedCols' = '-1');

-- create dim_product__log (safe)
CREATE TABLE IF NOT EXISTS {catalog}.{state_schema}.`dim_product__log` (
  `product_id` STRING,
  `product_name` STRING,
  `category` STRING,
  _effective_at TIMESTAMP,
  _deleted BOOLEAN,
  _delivery BIGINT
) USING delta COMMENT 'What the feed said; the dimension is rebuilt from it'
TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'delta.enableTypeWidening' = 'true', 'delta.dataSkippingNumIndexedCols' = '-1');

-- create fact_order_line (safe)
CREATE TABLE IF NOT EXISTS {catalog}.{schema}.`fact_order_line` (
  `order_id` STRING NOT NULL COMMENT 'The number on the receipt',
  `line_number` INT NOT NULL,
  `order_date` DATE,
  `quantity` INT COMMENT 'Units bought',
  `net_amount` DECIMAL(18,2),
  `order_ts` TIMESTAMP,
  `customer_id` STRING,
  `product_id` STRING COMMENT 'The product\u0027s code in the catalog',
  `customer_sk` BIGINT NOT NULL COMMENT 'Links to dim_customer',
  `product_sk` BIGINT NOT NULL COMMENT 'Links to dim_product',
  _delivery BIGINT NOT NULL COMMENT 'The delivery that the row came in',
  _loaded_at TIMESTAMP NOT NULL COMMENT 'When the row was first loaded',
  _updated_at TIMESTAMP NOT NULL COMMENT 'When a load or repair last changed the row'
) USING delta COMMENT 'One row per line of an order'
TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'delta.enableTypeWidening' = 'true', 'delta.dataSkippingNumIndexedCols' = '-1');

-- create fact_order_line__pending (safe)
CREATE TABLE IF NOT EXISTS {catalog}.{state_schema}.`fact_order_line__pending` (
  _lookup STRING,
  `order_id` STRING,
  `line_number` INT,
  `order_ts` TIMESTAMP,
  `customer_id` STRING,
  `product_id` STRING,
  _delivery BIGINT,
  _queued_at TIMESTAMP
) USING delta COMMENT 'Rows that wait for a member, per lookup'
TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'delta.enableTypeWidening' = 'true', 'delta.dataSkippingNumIndexedCols' = '-1');

-- create fact_order_line__given_up (safe)
CREATE TABLE IF NOT EXISTS {catalog}.{state_schema}.`fact_order_line__given_up` (
  _lookup STRING,
  `order_id` STRING,
  `line_number` INT,
  `order_ts` TIMESTAMP,
  `customer_id` STRING,
  `product_id` STRING,
  _delivery BIGINT,
  _queued_at TIMESTAMP,
  _given_up_at TIMESTAMP
) USING delta COMMENT 'Rows that are no longer retried, per lookup'
TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'delta.enableTypeWidening' = 'true', 'delta.dataSkippingNumIndexedCols' = '-1');

-- create product (safe)
CREATE SCHEMA IF NOT EXISTS {catalog}.`silver`;
CREATE TABLE IF NOT EXISTS {catalog}.`silver`.`product` (
  `product_id` STRING NOT NULL COMMENT 'The product\u0027s code in the catalog',
  `product_name` STRING,
  `category` STRING,
  _delivery BIGINT NOT NULL COMMENT 'The delivery that the row came in',
  _loaded_at TIMESTAMP NOT NULL COMMENT 'When the row was first loaded',
  _updated_at TIMESTAMP NOT NULL COMMENT 'When a load or repair last changed the row'
) USING delta COMMENT 'Something that the shop sells'
TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'delta.enableTypeWidening' = 'true', 'delta.dataSkippingNumIndexedCols' = '-1');

-- add a primary key to dim_customer (safe)
ALTER TABLE {catalog}.{schema}.`dim_customer` ADD CONSTRAINT `dim_customer__pk` PRIMARY KEY (`customer_sk`);

-- add a primary key to dim_product (safe)
ALTER TABLE {catalog}.{schema}.`dim_product` ADD CONSTRAINT `dim_product__pk` PRIMARY KEY (`product_sk`);

-- add a primary key to fact_order_line (safe)
ALTER TABLE {catalog}.{schema}.`fact_order_line` ADD CONSTRAINT `fact_order_line__pk` PRIMARY KEY (`order_id`, `line_number`);

-- add a primary key to product (safe)
ALTER TABLE {catalog}.`silver`.`product` ADD CONSTRAINT `product__pk` PRIMARY KEY (`product_id`);

-- add a foreign key to fact_order_line (safe)
ALTER TABLE {catalog}.{schema}.`fact_order_line` ADD CONSTRAINT `fact_order_line__customer_sk_fk` FOREIGN KEY (`customer_sk`) REFERENCES {catalog}.{schema}.`dim_customer` (`customer_sk`);

-- add a foreign key to fact_order_line (safe)
ALTER TABLE {catalog}.{schema}.`fact_order_line` ADD CONSTRAINT `fact_order_line__product_sk_fk` FOREIGN KEY (`product_sk`) REFERENCES {catalog}.{schema}.`dim_product` (`product_sk`);

-- add a check to fact_order_line (safe)
ALTER TABLE {catalog}.{schema}.`fact_order_line` ADD CONSTRAINT `fact_order_line__quantity_check_1` CHECK (coalesce((quantity > 0), TRUE));

-- add a check to fact_order_line (safe)
ALTER TABLE {catalog}.{schema}.`fact_order_line` ADD CONSTRAINT `fact_order_line__net_amount_check_1` CHECK (coalesce((`net_amount` >= 0), TRUE));

-- add clustering to fact_order_line (safe)
ALTER TABLE {catalog}.{schema}.`fact_order_line` CLUSTER BY (`order_date`);

-- add the tag pii on full_name to dim_customer (safe)
ALTER TABLE {catalog}.{schema}.`dim_customer` ALTER COLUMN `full_name` SET TAGS ('pii' = 'true');

-- add the tag pii on full_name to dim_customer__log (safe)
ALTER TABLE {catalog}.{state_schema}.`dim_customer__log` ALTER COLUMN `full_name` SET TAGS ('pii' = 'true');

-- add schema access for analysts to dim_customer (safe)
GRANT USE SCHEMA ON SCHEMA {catalog}.{schema} TO `analysts`;

-- add read access for analysts to dim_customer (safe)
GRANT SELECT ON TABLE {catalog}.{schema}.`dim_customer` TO `analysts`;

-- add read access for analysts to dim_product (safe)
GRANT SELECT ON TABLE {catalog}.{schema}.`dim_product` TO `analysts`;

-- add read access for analysts to fact_order_line (safe)
GRANT SELECT ON TABLE {catalog}.{schema}.`fact_order_line` TO `analysts`;
