-- Starloom migration, format 1. Review it, commit it, and never edit it once applied.

-- describe dim_customer.customer_id (safe)
COMMENT ON COLUMN {catalog}.{schema}."dim_customer"."customer_id" IS 'The customer''s number in the CRM';

-- describe dim_customer.city (safe)
COMMENT ON COLUMN {catalog}.{schema}."dim_customer"."city" IS 'Where the customer lives';

-- describe dim_product.product_id (safe)
COMMENT ON COLUMN {catalog}.{schema}."dim_product"."product_id" IS 'The product''s code in the catalog';

-- describe fact_order_line.order_id (safe)
COMMENT ON COLUMN {catalog}.{schema}."fact_order_line"."order_id" IS 'The number on the receipt';

-- describe fact_order_line.quantity (safe)
COMMENT ON COLUMN {catalog}.{schema}."fact_order_line"."quantity" IS 'Units bought';

-- describe fact_order_line.product_id (safe)
COMMENT ON COLUMN {catalog}.{schema}."fact_order_line"."product_id" IS 'The product''s code in the catalog';

-- create product (safe)
CREATE SCHEMA IF NOT EXISTS {catalog}."silver";
CREATE TABLE {catalog}."silver"."product" (
  "product_id" VARCHAR NOT NULL,
  "product_name" VARCHAR,
  "category" VARCHAR,
  _delivery BIGINT NOT NULL,
  _loaded_at TIMESTAMP NOT NULL,
  _updated_at TIMESTAMP NOT NULL
);
COMMENT ON TABLE {catalog}."silver"."product" IS 'Something that the shop sells';
COMMENT ON COLUMN {catalog}."silver"."product"."product_id" IS 'The product''s code in the catalog';
COMMENT ON COLUMN {catalog}."silver"."product"._delivery IS 'The delivery that the row came in';
COMMENT ON COLUMN {catalog}."silver"."product"._loaded_at IS 'When the row was first loaded';
COMMENT ON COLUMN {catalog}."silver"."product"._updated_at IS 'When a load or repair last changed the row';
