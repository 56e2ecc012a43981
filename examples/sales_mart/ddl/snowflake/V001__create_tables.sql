-- Starloom migration, format 1. Review it, commit it, and never edit it once applied.

-- create dim_customer (safe)
CREATE SCHEMA IF NOT EXISTS {catalog}.{schema};
CREATE TABLE IF NOT EXISTS {catalog}.{schema}."DIM_CUSTOMER" (
  "CUSTOMER_SK" BIGINT NOT NULL COMMENT 'Surrogate key; -1 is the unknown member',
  "CUSTOMER_ID" VARCHAR NOT NULL COMMENT 'The customer''s number in the CRM',
  "FULL_NAME" VARCHAR,
  "CITY" VARCHAR COMMENT 'Where the customer lives',
  "VALID_FROM" TIMESTAMP_NTZ(6) NOT NULL COMMENT 'Start of the version, inclusive',
  "VALID_TO" TIMESTAMP_NTZ(6) NOT NULL COMMENT 'End of the version, exclusive',
  "IS_CURRENT" BOOLEAN NOT NULL COMMENT 'The version is open',
  _link_from TIMESTAMP_NTZ(6) COMMENT 'First event time to which this version is the nearest',
  _link_to TIMESTAMP_NTZ(6) COMMENT 'Last event time to which this version is the nearest',
  _retired BOOLEAN NOT NULL COMMENT 'Merged away; kept until no fact points here',
  _loaded_at TIMESTAMP_NTZ(6) NOT NULL COMMENT 'When the row was first loaded',
  _updated_at TIMESTAMP_NTZ(6) NOT NULL COMMENT 'When a load or repair last changed the row'
) COMMENT = 'One row per version of a customer';
INSERT INTO {catalog}.{schema}."DIM_CUSTOMER"
  ("CUSTOMER_SK", "CUSTOMER_ID", "FULL_NAME", "CITY", "VALID_FROM", "VALID_TO", "IS_CURRENT", _retired, _loaded_at, _updated_at)
SELECT -1, 'UNKNOWN', 'Unknown Customer', 'Unknown', CAST('1970-01-01 00:00:00' AS TIMESTAMP_NTZ(6)), CAST('9999-12-31 00:00:00' AS TIMESTAMP_NTZ(6)), TRUE, FALSE, CAST('1970-01-01 00:00:00' AS TIMESTAMP_NTZ(6)), CAST('1970-01-01 00:00:00' AS TIMESTAMP_NTZ(6))
WHERE NOT EXISTS (SELECT 1 FROM {catalog}.{schema}."DIM_CUSTOMER" WHERE "CUSTOMER_SK" = -1);

-- create dim_customer__changes (safe)
CREATE SCHEMA IF NOT EXISTS {catalog}.{state_schema};
CREATE TABLE IF NOT EXISTS {catalog}.{state_schema}."DIM_CUSTOMER__CHANGES" (
  _change BIGINT,
  _was BIGINT,
  _from TIMESTAMP_NTZ(6),
  _to TIMESTAMP_NTZ(6),
  _column VARCHAR,
  _retired BOOLEAN
) COMMENT = 'Changes that some lookup has yet to pass';

-- create dim_customer__log (safe)
CREATE TABLE IF NOT EXISTS {catalog}.{state_schema}."DIM_CUSTOMER__LOG" (
  "CUSTOMER_ID" VARCHAR,
  "FULL_NAME" VARCHAR,
  "CITY" VARCHAR,
  _effective_at TIMESTAMP_NTZ(6),
  _deleted BOOLEAN,
  _delivery BIGINT
) COMMENT = 'What the feed said; the dimension is rebuilt from it';

-- create dim_product (safe)
CREATE TABLE IF NOT EXISTS {catalog}.{schema}."DIM_PRODUCT" (
  "PRODUCT_SK" BIGINT NOT NULL COMMENT 'Surrogate key; -1 is the unknown member',
  "PRODUCT_ID" VARCHAR NOT NULL COMMENT 'The product''s code in the catalog',
  "PRODUCT_NAME" VARCHAR,
  "CATEGORY" VARCHAR,
  _retired BOOLEAN NOT NULL COMMENT 'Merged away; kept until no fact points here',
  _loaded_at TIMESTAMP_NTZ(6) NOT NULL COMMENT 'When the row was first loaded',
  _updated_at TIMESTAMP_NTZ(6) NOT NULL COMMENT 'When a load or repair last changed the row'
) COMMENT = 'One row per product, with its latest values';
INSERT INTO {catalog}.{schema}."DIM_PRODUCT"
  ("PRODUCT_SK", "PRODUCT_ID", "PRODUCT_NAME", "CATEGORY", _retired, _loaded_at, _updated_at)
SELECT -1, 'UNKNOWN', 'Unknown', 'Unknown', FALSE, CAST('1970-01-01 00:00:00' AS TIMESTAMP_NTZ(6)), CAST('1970-01-01 00:00:00' AS TIMESTAMP_NTZ(6))
WHERE NOT EXISTS (SELECT 1 FROM {catalog}.{schema}."DIM_PRODUCT" WHERE "PRODUCT_SK" = -1);

-- create dim_product__changes (safe)
CREATE TABLE IF NOT EXISTS {catalog}.{state_schema}."DIM_PRODUCT__CHANGES" (
  _change BIGINT,
  _was BIGINT,
  _from TIMESTAMP_NTZ(6),
  _to TIMESTAMP_NTZ(6),
  _column VARCHAR,
  _retired BOOLEAN
) COMMENT = 'Changes that some lookup has yet to pass';

-- create dim_product__log (safe)
CREATE TABLE IF NOT EXISTS {catalog}.{state_schema}."DIM_PRODUCT__LOG" (
  "PRODUCT_ID" VARCHAR,
  "PRODUCT_NAME" VARCHAR,
  "CATEGORY" VARCHAR,
  _effective_at TIMESTAMP_NTZ(6),
  _deleted BOOLEAN,
  _delivery BIGINT
) COMMENT = 'What the feed said; the dimension is rebuilt from it';

-- create fact_order_line (safe)
CREATE TABLE IF NOT EXISTS {catalog}.{schema}."FACT_ORDER_LINE" (
  "ORDER_ID" VARCHAR NOT NULL COMMENT 'The number on the receipt',
  "LINE_NUMBER" INTEGER NOT NULL,
  "ORDER_DATE" DATE,
  "QUANTITY" INTEGER COMMENT 'Units bought',
  "NET_AMOUNT" DECIMAL(18,2),
  "ORDER_TS" TIMESTAMP_NTZ(6),
  "CUSTOMER_ID" VARCHAR,
  "PRODUCT_ID" VARCHAR COMMENT 'The product''s code in the catalog',
  "CUSTOMER_SK" BIGINT NOT NULL COMMENT 'Links to dim_customer',
  "PRODUCT_SK" BIGINT NOT NULL COMMENT 'Links to dim_product',
  _delivery BIGINT NOT NULL COMMENT 'The delivery that the row came in',
  _loaded_at TIMESTAMP_NTZ(6) NOT NULL COMMENT 'When the row was first loaded',
  _updated_at TIMESTAMP_NTZ(6) NOT NULL COMMENT 'When a load or repair last changed the row'
) COMMENT = 'One row per line of an order';

-- create fact_order_line__pending (safe)
CREATE TABLE IF NOT EXISTS {catalog}.{state_schema}."FACT_ORDER_LINE__PENDING" (
  _lookup VARCHAR,
  "ORDER_ID" VARCHAR,
  "LINE_NUMBER" INTEGER,
  "ORDER_TS" TIMESTAMP_NTZ(6),
  "CUSTOMER_ID" VARCHAR,
  "PRODUCT_ID" VARCHAR,
  _delivery BIGINT,
  _queued_at TIMESTAMP_NTZ(6)
) COMMENT = 'Rows that wait for a member, per lookup';

-- create fact_order_line__given_up (safe)
CREATE TABLE IF NOT EXISTS {catalog}.{state_schema}."FACT_ORDER_LINE__GIVEN_UP" (
  _lookup VARCHAR,
  "ORDER_ID" VARCHAR,
  "LINE_NUMBER" INTEGER,
  "ORDER_TS" TIMESTAMP_NTZ(6),
  "CUSTOMER_ID" VARCHAR,
  "PRODUCT_ID" VARCHAR,
  _delivery BIGINT,
  _queued_at TIMESTAMP_NTZ(6),
  _given_up_at TIMESTAMP_NTZ(6)
) COMMENT = 'Rows that are no longer retried, per lookup';

-- create product (safe)
CREATE SCHEMA IF NOT EXISTS {catalog}."SILVER";
CREATE TABLE IF NOT EXISTS {catalog}."SILVER"."PRODUCT" (
  "PRODUCT_ID" VARCHAR NOT NULL COMMENT 'The product''s code in the catalog',
  "PRODUCT_NAME" VARCHAR,
  "CATEGORY" VARCHAR,
  _delivery BIGINT NOT NULL COMMENT 'The delivery that the row came in',
  _loaded_at TIMESTAMP_NTZ(6) NOT NULL COMMENT 'When the row was first loaded',
  _updated_at TIMESTAMP_NTZ(6) NOT NULL COMMENT 'When a load or repair last changed the row'
) COMMENT = 'Something that the shop sells';

-- add clustering to fact_order_line (safe)
ALTER TABLE {catalog}.{schema}."FACT_ORDER_LINE" CLUSTER BY ("ORDER_DATE");

-- add the tag pii on full_name to dim_customer (safe)
CREATE TAG IF NOT EXISTS {catalog}.{schema}."PII";
ALTER TABLE {catalog}.{schema}."DIM_CUSTOMER" MODIFY COLUMN "FULL_NAME" SET TAG {catalog}.{schema}."PII" = 'true';

-- add the tag pii on full_name to dim_customer__log (safe)
CREATE TAG IF NOT EXISTS {catalog}.{schema}."PII";
ALTER TABLE {catalog}.{state_schema}."DIM_CUSTOMER__LOG" MODIFY COLUMN "FULL_NAME" SET TAG {catalog}.{schema}."PII" = 'true';

-- add schema access for analysts to dim_customer (safe)
GRANT USAGE ON SCHEMA {catalog}.{schema} TO ROLE "ANALYSTS";

-- add read access for analysts to dim_customer (safe)
GRANT SELECT ON TABLE {catalog}.{schema}."DIM_CUSTOMER" TO ROLE "ANALYSTS";

-- add read access for analysts to dim_product (safe)
GRANT SELECT ON TABLE {catalog}.{schema}."DIM_PRODUCT" TO ROLE "ANALYSTS";

-- add read access for analysts to fact_order_line (safe)
GRANT SELECT ON TABLE {catalog}.{schema}."FACT_ORDER_LINE" TO ROLE "ANALYSTS";
