CREATE TABLE IF NOT EXISTS `dw`.`gold`.`dim_item` (
  `item_sk` BIGINT NOT NULL COMMENT 'Surrogate key; -1 is the unknown member',
  `item` STRING NOT NULL,
  `color` STRING,
  `valid_from` TIMESTAMP NOT NULL COMMENT 'Start of the version, inclusive',
  `valid_to` TIMESTAMP NOT NULL COMMENT 'End of the version, exclusive',
  `is_current` BOOLEAN NOT NULL COMMENT 'The version is open',
  _link_from TIMESTAMP COMMENT 'First event time to which this version is the nearest',
  _link_to TIMESTAMP COMMENT 'Last event time to which this version is the nearest',
  _retired BOOLEAN NOT NULL COMMENT 'Merged away; kept until no fact points here',
  _loaded_at TIMESTAMP NOT NULL COMMENT 'When the row was first loaded',
  _updated_at TIMESTAMP NOT NULL COMMENT 'When a load or repair last changed the row'
) USING delta COMMENT 'It\u0027s an item'
TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'delta.enableTypeWidening' = 'true', 'delta.dataSkippingNumIndexedCols' = '-1',
  'delta.enableDeletionVectors' = 'true');

CREATE TABLE IF NOT EXISTS `dw`.`starloom_gold`.`dim_item__changes` (
  _change BIGINT,
  _was BIGINT,
  _from TIMESTAMP,
  _to TIMESTAMP,
  _column STRING,
  _retired BOOLEAN
) USING delta COMMENT 'Changes that some lookup has yet to pass'
TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'delta.enableTypeWidening' = 'true', 'delta.dataSkippingNumIndexedCols' = '-1');

CREATE TABLE IF NOT EXISTS `dw`.`starloom_gold`.`dim_item__log` (
  `item` STRING,
  `color` STRING,
  _effective_at TIMESTAMP,
  _deleted BOOLEAN,
  _delivery BIGINT
) USING delta COMMENT 'What the feed said; the dimension is rebuilt from it'
TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'delta.enableTypeWidening' = 'true', 'delta.dataSkippingNumIndexedCols' = '-1');

ALTER TABLE `dw`.`gold`.`dim_item` ADD CONSTRAINT `dim_item__pk` PRIMARY KEY (`item_sk`) RELY;

ALTER TABLE `dw`.`gold`.`fact_sale` ADD CONSTRAINT `fact_sale__pk` PRIMARY KEY (`sale`) RELY;

ALTER TABLE `dw`.`gold`.`fact_sale` ADD CONSTRAINT `fact_sale__item_sk_fk` FOREIGN KEY (`item_sk`) REFERENCES `dw`.`gold`.`dim_item` (`item_sk`) RELY;

ALTER TABLE `dw`.`gold`.`fact_sale` ADD CONSTRAINT `fact_sale__amount_check_1` CHECK (coalesce((amount > 0), TRUE));

ALTER TABLE `dw`.`gold`.`fact_sale` CLUSTER BY (`at`);

CREATE OR REPLACE TABLE `dw`.`starloom_gold`.`dim_item__work_typed` AS
SELECT
  `item#typed` AS `item`,
  `color#typed` AS `color`,
  `at#typed` AS `at`,
  _delivery, _record, _problem
FROM (
  SELECT *,
    CASE
      WHEN _delivery IS NULL
        THEN 'the engine read a file that is not due; rename any whose path holds * ? [ ] { } or a comma'
      WHEN :misfit_in_item THEN 'column item holds bytes that are not UTF-8 text'
      WHEN :misfit_in_color THEN 'column color holds bytes that are not UTF-8 text'
      WHEN :misfit_in_at
        THEN 'column at: "' || CAST(`at` AS STRING) || '" does not fit timestamp' || CASE
          WHEN CAST(`at` AS STRING) RLIKE '^(?:[^1-9]*)\\z'
            THEN '; if it stands for no value, add it to `null_values` on the source'
          WHEN CAST(`at` AS STRING) RLIKE '^(?:\\s*-?\\d+(\\.\\d+)?([eE]\\+?\\d+)?\\s*)\\z'
            THEN '; if it counts from 1970, set `format` on the column to epoch_s (10 digits today), epoch_ms (13), epoch_us (16), epoch_ns (19) or epoch_days (5)'
          WHEN TRUE THEN '; if it is valid, set `format` on the column, such as "%d/%m/%Y %H:%M:%S"'
        END
    END AS _problem
  FROM (
    SELECT *,
      :value_of_item AS `item#typed`,
      :value_of_color AS `color#typed`,
      :value_of_at AS `at#typed`
    FROM (
      SELECT
        :from_item AS `item`,
        :from_color AS `color`,
        :from_at AS `at`,
        CAST(listed._delivery AS BIGINT) AS _delivery, delivered._record
      FROM (
        SELECT *, _metadata.row_index AS _record,
          url_decode(replace(regexp_replace(_metadata.file_path, '^[^/]+//[^/]+/', ''), '+', '%2B')) AS _object
        FROM :objects
      ) AS delivered
      LEFT JOIN :listed AS listed ON listed._object = delivered._object
    ) AS as_written
  ) AS converted
) AS checked;

CREATE OR REPLACE TEMP VIEW `fact_sale__typed` AS
SELECT
  CAST(`sale` AS INT) AS `sale`,
  CAST(`item` AS STRING) AS `item`,
  CAST(`at` AS TIMESTAMP) AS `at`,
  CAST(`amount` AS INT) AS `amount`,
  CAST(_problem AS STRING) AS _problem,
  CAST(_delivery AS BIGINT) AS _delivery,
  CAST(_record AS BIGINT) AS _record
FROM :uploaded;

CREATE TABLE `dw`.`starloom_gold`.`fact_sale__work_mirror` USING parquet PARTITIONED BY (`queue_state`, `queued_on`) LOCATION :destination AS
SELECT f.`sale`, f.`amount`, f.`at`, f.`item`, e._lookup, e._queued_at, e.queue_state, CAST(e._queued_at AS DATE) AS queued_on
FROM `dw`.`gold`.`fact_sale` AS f
JOIN (
  SELECT `sale`, _lookup, _delivery, _queued_at, 'pending' AS queue_state FROM `dw`.`starloom_gold`.`fact_sale__pending`
  UNION ALL
  SELECT `sale`, _lookup, _delivery, _queued_at, 'given_up' FROM `dw`.`starloom_gold`.`fact_sale__given_up`
) AS e ON e.`sale` = f.`sale`
WHERE f.`item_sk` = -1;
