CREATE TABLE IF NOT EXISTS {catalog}.mart.fact_ride_leg (
  ride_id        STRING NOT NULL COMMENT 'On the receipt',
  leg            INT NOT NULL,
  ride_date      DATE NOT NULL,
  rider_sk       BIGINT NOT NULL,
  start_dock_sk  BIGINT NOT NULL,
  end_dock_sk    BIGINT NOT NULL,
  minutes        INT NOT NULL,
  charge         DECIMAL(9,2) NOT NULL,
  CONSTRAINT leg_pk PRIMARY KEY (ride_id, leg),
  CONSTRAINT leg_rider FOREIGN KEY (rider_sk)
    REFERENCES {catalog}.mart.dim_rider (rider_sk),
  CONSTRAINT leg_start FOREIGN KEY (start_dock_sk) REFERENCES {catalog}.mart.dim_dock (dock_sk),
  CONSTRAINT leg_end FOREIGN KEY (end_dock_sk) REFERENCES {catalog}.mart.dim_dock
)
USING DELTA
CLUSTER BY (ride_date)
COMMENT 'One leg of a ride';

ALTER TABLE {catalog}.mart.fact_ride_leg
  ADD CONSTRAINT some_time CHECK (minutes > 0);
ALTER TABLE {catalog}.mart.fact_ride_leg
  ADD CONSTRAINT receipt_form CHECK (`ride_id` RLIKE '^R');
