ALTER TABLE mart.dim_rider RENAME COLUMN plan TO tariff;
ALTER TABLE {catalog}.mart.dim_rider ALTER COLUMN rider_name SET TAGS ('pii' = 'true');
GRANT USE SCHEMA ON SCHEMA {catalog}.mart TO `city planners`;
GRANT SELECT ON TABLE {catalog}.mart.dim_dock TO `city planners`;
GRANT SELECT ON TABLE {catalog}.mart.fact_ride_leg TO `city planners`;
CREATE VIEW {catalog}.mart.long_rides AS SELECT * FROM {catalog}.mart.fact_ride_leg WHERE minutes > 60;
