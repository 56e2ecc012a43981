INSERT INTO {catalog}.mart.dim_rider (rider_sk, badge, rider_name, district, valid_from, valid_to, is_current)
VALUES (-1, 'UNKNOWN', 'A guest', 'Unknown', TIMESTAMP'1970-01-01', TIMESTAMP'9999-12-31', true);
INSERT INTO {catalog}.mart.dim_dock VALUES (-1, 0, 'Unknown');
INSERT INTO {catalog}.mart.dim_rider (rider_sk, badge) VALUES (7, 'B-SECRET');
ALTER TABLE {catalog}.mart.dim_rider ADD COLUMN plan STRING COMMENT 'Day or year' AFTER rider_name;
