-- Starloom migration, format 1. Review it, commit it, and never edit it once applied.

-- add dim_customer.loyalty_tier (safe)
ALTER TABLE {catalog}.{schema}."dim_customer" ADD COLUMN "loyalty_tier" VARCHAR;
COMMENT ON COLUMN {catalog}.{schema}."dim_customer"."loyalty_tier" IS 'Bronze, Silver or Gold';
UPDATE {catalog}.{schema}."dim_customer" SET "loyalty_tier" = 'Unknown' WHERE "customer_sk" = -1;

-- add dim_customer__log.loyalty_tier (safe)
ALTER TABLE {catalog}.{state_schema}."dim_customer__log" ADD COLUMN "loyalty_tier" VARCHAR;
