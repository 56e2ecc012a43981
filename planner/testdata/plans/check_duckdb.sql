-- ==== dim_customer.keys ====

-- gate
SELECT NULL, NULL, 'customer_sk = ' || coalesce(CAST("customer_sk" AS VARCHAR), 'NULL') || ': the key is repeated, or zero', count(*) OVER ()
FROM (
  SELECT "customer_sk" FROM "warehouse"."main"."dim_customer" AS r GROUP BY "customer_sk" HAVING count(*) > 1
  UNION
  SELECT "customer_sk" FROM "warehouse"."main"."dim_customer" WHERE "customer_sk" = 0
) AS offenders
ORDER BY "customer_sk"
LIMIT 5;

-- gate
SELECT NULL, NULL, 'customer_sk = ' || coalesce(CAST("customer_sk" AS VARCHAR), 'NULL') || ': the unknown member is missing', count(*) OVER ()
FROM (
  SELECT -1 AS "customer_sk" WHERE NOT EXISTS (SELECT 1 FROM "warehouse"."main"."dim_customer" WHERE "customer_sk" = -1)
) AS offenders
ORDER BY "customer_sk"
LIMIT 5;

-- ==== dim_customer.versions ==== (dim_customer.keys)

-- gate
SELECT NULL, NULL, 'customer = ' || coalesce(CAST("customer" AS VARCHAR), 'NULL')
  || ', valid_from = ' || coalesce(CAST("valid_from" AS VARCHAR), 'NULL') || ': the version is empty, overlaps the next, leaves a gap or is wrongly flagged', count(*) OVER ()
FROM (
  SELECT * FROM (
    SELECT "customer", valid_from, valid_to, is_current, _link_from AS _from, _link_to AS _to, lead(valid_from) OVER w AS _start,
      CASE WHEN lag(valid_from) OVER w IS NULL
        THEN TIMESTAMP '0001-01-01 00:00:00' ELSE valid_from END AS _link_from,
      coalesce(lead(valid_from) OVER w
        - INTERVAL '1 MICROSECOND', TIMESTAMP '9999-12-31 23:59:59.999999') AS _link_to
    FROM (SELECT * FROM "warehouse"."main"."dim_customer" WHERE "customer_sk" > 0 AND NOT _retired) AS d
    WINDOW w AS (PARTITION BY "customer" ORDER BY valid_from)
  ) AS v
  WHERE valid_to <= valid_from OR valid_to > _start OR is_current <> (valid_to = TIMESTAMP '9999-12-31 00:00:00') OR FALSE
    OR _from IS DISTINCT FROM _link_from OR _to IS DISTINCT FROM _link_to
) AS offenders
ORDER BY "customer", "valid_from"
LIMIT 5;

-- ==== dim_store.keys ====

-- gate
SELECT NULL, NULL, 'store_sk = ' || coalesce(CAST("store_sk" AS VARCHAR), 'NULL') || ': the key is repeated, or zero', count(*) OVER ()
FROM (
  SELECT "store_sk" FROM "warehouse"."main"."dim_store" AS r GROUP BY "store_sk" HAVING count(*) > 1
  UNION
  SELECT "store_sk" FROM "warehouse"."main"."dim_store" WHERE "store_sk" = 0
) AS offenders
ORDER BY "store_sk"
LIMIT 5;

-- gate
SELECT NULL, NULL, 'store_sk = ' || coalesce(CAST("store_sk" AS VARCHAR), 'NULL') || ': the unknown member is missing', count(*) OVER ()
FROM (
  SELECT -1 AS "store_sk" WHERE NOT EXISTS (SELECT 1 FROM "warehouse"."main"."dim_store" WHERE "store_sk" = -1)
) AS offenders
ORDER BY "store_sk"
LIMIT 5;

-- ==== dim_store.placeholders ==== (dim_store.keys)

-- probe
SELECT *, requested IS NOT NULL OR other_lookups AS sweeps
FROM (
  SELECT
    max(CASE WHEN table_name = 'dim_store' AND mark = 'sweep' THEN reached END) AS requested,
    max(CASE WHEN table_name = 'dim_store' AND mark = 'swept' THEN detail END) IS DISTINCT FROM 'fact_sale.store_sk' AS other_lookups
  FROM "warehouse"."starloom_main"."marks"
) AS marks;

-- probe, if not $sweeps
SELECT count(*) AS placeholders, min("store_sk") AS low_placeholder, max("store_sk") AS high_placeholder FROM (SELECT "store_sk" FROM "warehouse"."main"."dim_store" WHERE "store_sk" > 0 AND NOT _retired AND is_inferred) AS p;

-- gate, if not $sweeps and $placeholders
SELECT NULL, NULL, 'store = ' || coalesce(CAST("store" AS VARCHAR), 'NULL') || ': no row needs the placeholder', count(*) OVER ()
FROM (
  SELECT "store" FROM "warehouse"."main"."dim_store" WHERE "store_sk" IN (
    SELECT "store_sk" FROM (SELECT "store_sk" FROM "warehouse"."main"."dim_store" WHERE "store_sk" > 0 AND NOT _retired AND is_inferred) AS p
    WHERE NOT EXISTS (
      SELECT 1 FROM (
        SELECT "store_sk" FROM "warehouse"."main"."fact_sale" WHERE "store_sk" BETWEEN $low_placeholder AND $high_placeholder
      ) AS f WHERE f."store_sk" = p."store_sk"
    )
  )
) AS offenders
ORDER BY "store"
LIMIT 5;

-- ==== dim_store.members ==== (dim_store.placeholders)

-- gate
SELECT NULL, NULL, 'store = ' || coalesce(CAST("store" AS VARCHAR), 'NULL') || ': the member has several rows', count(*) OVER ()
FROM (
  SELECT "store" FROM (SELECT * FROM "warehouse"."main"."dim_store" WHERE "store_sk" > 0 AND NOT _retired) AS d GROUP BY "store" HAVING count(*) > 1
) AS offenders
ORDER BY "store"
LIMIT 5;

-- ==== fact_sale.grain ====

-- gate
SELECT NULL, NULL, 'order_id = ' || coalesce(CAST("order_id" AS VARCHAR), 'NULL')
  || ', line = ' || coalesce(CAST("line" AS VARCHAR), 'NULL') || ': the grain has several rows', count(*) OVER ()
FROM (
  SELECT "order_id", "line" FROM "warehouse"."main"."fact_sale" AS r GROUP BY "order_id", "line" HAVING count(*) > 1
) AS offenders
ORDER BY "order_id", "line"
LIMIT 5;

-- ==== fact_sale.values ==== (fact_sale.grain)

-- warn
SELECT NULL, NULL, 'stored rows in which amount breaks the check amount >= 0: ' || count(*), 1 FROM "warehouse"."main"."fact_sale" WHERE NOT (amount >= 0) HAVING count(*) > 0;

-- ==== fact_sale.foreign_key.customer_sk ==== (fact_sale.values)

-- gate
SELECT NULL, NULL, 'customer_sk = ' || coalesce(CAST("customer_sk" AS VARCHAR), 'NULL') || ': dim_customer has no such row', count(*) OVER ()
FROM (
  SELECT DISTINCT "customer_sk" FROM "warehouse"."main"."fact_sale" AS f WHERE NOT EXISTS (SELECT 1 FROM "warehouse"."main"."dim_customer" AS d WHERE d."customer_sk" = f."customer_sk")
) AS offenders
ORDER BY "customer_sk"
LIMIT 5;

-- ==== fact_sale.links.customer_sk ==== (fact_sale.foreign_key.customer_sk)

-- probe
SELECT *, last_change <> passed OR relink_all AS behind
FROM (
  SELECT
    coalesce(max(CASE WHEN table_name = 'dim_customer' AND mark = 'change' THEN reached END), 0) AS last_change,
    coalesce(max(CASE WHEN table_name = 'fact_sale' AND mark = 'lookup:customer_sk' THEN reached END), 0) AS passed,
    max(CASE WHEN table_name = 'fact_sale' AND mark = 'lookup:customer_sk' THEN detail END)
      IS DISTINCT FROM 'dim_customer [customer ordered_at] by_time=true nearest=true reject=false copy=[city=city]' AS relink_all
  FROM "warehouse"."starloom_main"."marks"
) AS marks;

-- warn, if $behind
SELECT NULL, NULL, 'customer_sk is behind dim_customer, so rows that await repair were not checked; run `starloom reconcile`', 1;

-- probe, if not $relink_all: Sorting is the faster join if some member has many versions
SELECT EXISTS (
  SELECT 1 FROM "warehouse"."main"."dim_customer"
  WHERE NOT is_current
  GROUP BY hash("customer") HAVING count(*) > 64
) AS deep_history;

-- gate, if not $relink_all and not $deep_history
SELECT NULL, NULL, 'order_id = ' || coalesce(CAST("order_id" AS VARCHAR), 'NULL')
  || ', line = ' || coalesce(CAST("line" AS VARCHAR), 'NULL') || ': the row''s link or copies are not those of its member', count(*) OVER ()
FROM (
  SELECT f."order_id", f."line"
  FROM (
    SELECT f.* FROM "warehouse"."main"."fact_sale" AS f
    LEFT JOIN (
      SELECT * FROM "warehouse"."main"."dim_customer" AS d
      WHERE "customer_sk" > 0 AND NOT _retired
    ) AS d1 ON d1."customer" = f."customer" AND f."ordered_at" BETWEEN d1._link_from AND d1._link_to
    WHERE ((coalesce(d1."customer_sk", -1)) IS DISTINCT FROM f."customer_sk"
      OR (d1."city") IS DISTINCT FROM f."city")
  ) AS f
  LEFT JOIN (
    SELECT * FROM "warehouse"."starloom_main"."dim_customer__changes"
    WHERE _change > $passed AND _change <= $last_change AND (_column IS NULL OR _column = 'city')
  ) AS m ON m._was = f."customer_sk" AND f."ordered_at" BETWEEN m._from AND m._to
  WHERE m._was IS NULL AND NOT ($behind AND f."customer_sk" = -1)
    AND NOT EXISTS (SELECT 1 FROM "warehouse"."starloom_main"."fact_sale__given_up" AS g WHERE g._lookup = 'customer_sk' AND g."order_id" = f."order_id" AND g."line" = f."line")
) AS offenders
ORDER BY "order_id", "line"
LIMIT 5;

-- gate, if not $relink_all and $deep_history
SELECT NULL, NULL, 'order_id = ' || coalesce(CAST("order_id" AS VARCHAR), 'NULL')
  || ', line = ' || coalesce(CAST("line" AS VARCHAR), 'NULL') || ': the row''s link or copies are not those of its member', count(*) OVER ()
FROM (
  SELECT f."order_id", f."line"
  FROM (
    SELECT f.* FROM "warehouse"."main"."fact_sale" AS f
    ASOF LEFT JOIN (
      SELECT * FROM "warehouse"."main"."dim_customer" AS d
      WHERE "customer_sk" > 0 AND NOT _retired
    ) AS d1 ON d1."customer" = f."customer" AND f."ordered_at" >= d1._link_from
    WHERE ((coalesce(d1."customer_sk", -1)) IS DISTINCT FROM f."customer_sk"
      OR (d1."city") IS DISTINCT FROM f."city")
  ) AS f
  LEFT JOIN (
    SELECT * FROM "warehouse"."starloom_main"."dim_customer__changes"
    WHERE _change > $passed AND _change <= $last_change AND (_column IS NULL OR _column = 'city')
  ) AS m ON m._was = f."customer_sk" AND f."ordered_at" BETWEEN m._from AND m._to
  WHERE m._was IS NULL AND NOT ($behind AND f."customer_sk" = -1)
    AND NOT EXISTS (SELECT 1 FROM "warehouse"."starloom_main"."fact_sale__given_up" AS g WHERE g._lookup = 'customer_sk' AND g."order_id" = f."order_id" AND g."line" = f."line")
) AS offenders
ORDER BY "order_id", "line"
LIMIT 5;

-- ==== fact_sale.queue.customer_sk ==== (fact_sale.links.customer_sk)

-- probe
SELECT *, last_change <> passed OR relink_all AS behind
FROM (
  SELECT
    coalesce(max(CASE WHEN table_name = 'dim_customer' AND mark = 'change' THEN reached END), 0) AS last_change,
    coalesce(max(CASE WHEN table_name = 'fact_sale' AND mark = 'lookup:customer_sk' THEN reached END), 0) AS passed,
    max(CASE WHEN table_name = 'fact_sale' AND mark = 'lookup:customer_sk' THEN detail END)
      IS DISTINCT FROM 'dim_customer [customer ordered_at] by_time=true nearest=true reject=false copy=[city=city]' AS relink_all
  FROM "warehouse"."starloom_main"."marks"
) AS marks;

-- gate, if not $relink_all
SELECT NULL, NULL, 'order_id = ' || coalesce(CAST("order_id" AS VARCHAR), 'NULL')
  || ', line = ' || coalesce(CAST("line" AS VARCHAR), 'NULL') || ': the row and its entry in the queue disagree', count(*) OVER ()
FROM (
  SELECT "order_id", "line"
  FROM (SELECT *, TRUE AS _known FROM "warehouse"."main"."fact_sale" AS f WHERE "customer_sk" = -1 AND "customer" IS NOT NULL AND "ordered_at" IS NOT NULL) AS f
  FULL JOIN (
    SELECT "order_id", "line", _queued_at, NULL AS _given_up_at FROM "warehouse"."starloom_main"."fact_sale__pending" WHERE _lookup = 'customer_sk'
    UNION ALL
    SELECT "order_id", "line", _queued_at, _given_up_at FROM "warehouse"."starloom_main"."fact_sale__given_up" WHERE _lookup = 'customer_sk'
  ) AS q USING ("order_id", "line")
  WHERE _known IS NULL OR _queued_at IS NULL OR "is_late" <> (_given_up_at IS NULL)
) AS offenders
ORDER BY "order_id", "line"
LIMIT 5;

-- ==== fact_sale.foreign_key.store_sk ==== (fact_sale.queue.customer_sk)

-- gate
SELECT NULL, NULL, 'store_sk = ' || coalesce(CAST("store_sk" AS VARCHAR), 'NULL') || ': dim_store has no such row', count(*) OVER ()
FROM (
  SELECT DISTINCT "store_sk" FROM "warehouse"."main"."fact_sale" AS f WHERE NOT EXISTS (SELECT 1 FROM "warehouse"."main"."dim_store" AS d WHERE d."store_sk" = f."store_sk")
) AS offenders
ORDER BY "store_sk"
LIMIT 5;

-- ==== fact_sale.links.store_sk ==== (fact_sale.foreign_key.store_sk)

-- probe
SELECT *, last_change <> passed OR relink_all AS behind
FROM (
  SELECT
    coalesce(max(CASE WHEN table_name = 'dim_store' AND mark = 'change' THEN reached END), 0) AS last_change,
    coalesce(max(CASE WHEN table_name = 'fact_sale' AND mark = 'lookup:store_sk' THEN reached END), 0) AS passed,
    max(CASE WHEN table_name = 'fact_sale' AND mark = 'lookup:store_sk' THEN detail END)
      IS DISTINCT FROM 'dim_store [store] by_time=false nearest=true reject=false copy=[] -2 if store = 0' AS relink_all
  FROM "warehouse"."starloom_main"."marks"
) AS marks;

-- warn, if $behind
SELECT NULL, NULL, 'store_sk is behind dim_store, so rows that await repair were not checked; run `starloom reconcile`', 1;

-- gate, if not $relink_all
SELECT NULL, NULL, 'order_id = ' || coalesce(CAST("order_id" AS VARCHAR), 'NULL')
  || ', line = ' || coalesce(CAST("line" AS VARCHAR), 'NULL') || ': the row''s link or copies are not those of its member', count(*) OVER ()
FROM (
  SELECT f."order_id", f."line"
  FROM (
    SELECT f.* FROM (
      SELECT *,
        CASE WHEN (store = 0) THEN -2 END AS "store_sk#reserved"
      FROM "warehouse"."main"."fact_sale" AS ruled
    ) AS f
    LEFT JOIN (
      SELECT * FROM "warehouse"."main"."dim_store" AS d
      WHERE "store_sk" > 0 AND NOT _retired
    ) AS d2 ON d2."store" = f."store"
    WHERE (coalesce(f."store_sk#reserved", coalesce(d2."store_sk", -1))) IS DISTINCT FROM f."store_sk"
  ) AS f
  LEFT JOIN (
    SELECT * FROM "warehouse"."starloom_main"."dim_store__changes"
    WHERE _change > $passed AND _change <= $last_change
      AND _column IS NULL
      AND _to = TIMESTAMP '9999-12-31 23:59:59.999999'
  ) AS m ON m._was = f."store_sk"
  WHERE m._was IS NULL AND NOT ($behind AND f."store_sk" = -1)
    AND NOT EXISTS (SELECT 1 FROM "warehouse"."starloom_main"."fact_sale__given_up" AS g WHERE g._lookup = 'store_sk' AND g."order_id" = f."order_id" AND g."line" = f."line")
) AS offenders
ORDER BY "order_id", "line"
LIMIT 5;

-- ==== fact_sale.queue.store_sk ==== (fact_sale.links.store_sk)

-- probe
SELECT *, last_change <> passed OR relink_all AS behind
FROM (
  SELECT
    coalesce(max(CASE WHEN table_name = 'dim_store' AND mark = 'change' THEN reached END), 0) AS last_change,
    coalesce(max(CASE WHEN table_name = 'fact_sale' AND mark = 'lookup:store_sk' THEN reached END), 0) AS passed,
    max(CASE WHEN table_name = 'fact_sale' AND mark = 'lookup:store_sk' THEN detail END)
      IS DISTINCT FROM 'dim_store [store] by_time=false nearest=true reject=false copy=[] -2 if store = 0' AS relink_all
  FROM "warehouse"."starloom_main"."marks"
) AS marks;

-- gate, if not $relink_all
SELECT NULL, NULL, 'order_id = ' || coalesce(CAST("order_id" AS VARCHAR), 'NULL')
  || ', line = ' || coalesce(CAST("line" AS VARCHAR), 'NULL') || ': the row and its entry in the queue disagree', count(*) OVER ()
FROM (
  SELECT "order_id", "line"
  FROM (SELECT *, TRUE AS _known FROM "warehouse"."main"."fact_sale" AS f WHERE "store_sk" = -1 AND "store" IS NOT NULL) AS f
  FULL JOIN (
    SELECT "order_id", "line", _queued_at, NULL AS _given_up_at FROM "warehouse"."starloom_main"."fact_sale__pending" WHERE _lookup = 'store_sk'
    UNION ALL
    SELECT "order_id", "line", _queued_at, _given_up_at FROM "warehouse"."starloom_main"."fact_sale__given_up" WHERE _lookup = 'store_sk'
  ) AS q USING ("order_id", "line")
  WHERE _known IS NULL OR _queued_at IS NULL OR FALSE
) AS offenders
ORDER BY "order_id", "line"
LIMIT 5;

-- ==== kept_lines.grain ====

-- gate
SELECT NULL, NULL, 'order_id = ' || coalesce(CAST("order_id" AS VARCHAR), 'NULL')
  || ', line = ' || coalesce(CAST("line" AS VARCHAR), 'NULL') || ': the grain has several rows', count(*) OVER ()
FROM (
  SELECT "order_id", "line" FROM "warehouse"."starloom_main"."kept_lines" AS r GROUP BY "order_id",
    "line" HAVING count(*) > 1
) AS offenders
ORDER BY "order_id", "line"
LIMIT 5;

-- ==== kept_orders.grain ====

-- gate
SELECT NULL, NULL, 'order_id = ' || coalesce(CAST("order_id" AS VARCHAR), 'NULL') || ': the grain has several rows', count(*) OVER ()
FROM (
  SELECT "order_id" FROM "warehouse"."starloom_main"."kept_orders" AS r GROUP BY "order_id" HAVING count(*) > 1
) AS offenders
ORDER BY "order_id"
LIMIT 5;
