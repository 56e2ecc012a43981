-- DuckDB's own casts round numbers and drop offsets without a word. These
-- macros give NULL instead. Tests on typeof() are settled when a statement is
-- planned, so a value that already has its type costs nothing.

CREATE TEMP MACRO starloom_text(v) AS trim(CAST(v AS VARCHAR));

CREATE TEMP MACRO starloom_is_lost(v, converted) AS
  CASE WHEN converted IS NULL THEN starloom_text(v) <> '' END;

CREATE TEMP MACRO starloom_is_exact(v, places) AS CASE
  WHEN regexp_full_match(typeof(v), 'U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER') THEN TRUE
  WHEN TRY_CAST(regexp_extract(typeof(v), '^DECIMAL\(\d+,(\d+)\)$', 1) AS INTEGER) <= places THEN TRUE
  WHEN regexp_full_match(CAST(v AS VARCHAR), '\s*[+-]?\d*(\.\d{0,' || places || '}0*)?\s*') THEN TRUE
  ELSE places > 0
    AND regexp_full_match(CAST(v AS VARCHAR), '\s*[+-]?[\d.]+[eE][+-]?\d+\s*')
    AND round(TRY_CAST(v AS DOUBLE), places) = TRY_CAST(v AS DOUBLE)
END;

CREATE TEMP MACRO starloom_boolean(v) AS CASE
  WHEN typeof(v) = 'BOOLEAN' THEN TRY_CAST(v AS BOOLEAN)
  WHEN lower(starloom_text(v)) IN ('true', 't', 'yes', 'y', '1') THEN TRUE
  WHEN lower(starloom_text(v)) IN ('false', 'f', 'no', 'n', '0') THEN FALSE
END;

CREATE TEMP MACRO starloom_is_time(v) AS regexp_full_match(typeof(v), 'DATE|TIMESTAMP.*');

CREATE TEMP MACRO starloom_utc(local_time, zone_name) AS CASE
  WHEN zone_name = 'UTC' THEN local_time
  ELSE CAST(timezone(zone_name, local_time) AS TIMESTAMP)
END;

CREATE TEMP MACRO starloom_timestamp(v, zone_name) AS CASE
  WHEN regexp_matches(typeof(v), 'ZONE|TZ') THEN TRY_CAST(v AS TIMESTAMP)
  WHEN starloom_is_time(v) THEN starloom_utc(TRY_CAST(v AS TIMESTAMP), zone_name)
  WHEN regexp_full_match(CAST(v AS VARCHAR), '\s*\d{4}[-/]\d\d?[-/]\d\d?([ T]\d\d?:\d\d(:\d\d(\.\d+)?)?)?\s*')
    THEN starloom_utc(TRY_CAST(v AS TIMESTAMP), zone_name)
  WHEN regexp_full_match(CAST(v AS VARCHAR), '\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d+)?(Z|\+00(:00)?)')
    THEN TRY_CAST(v AS TIMESTAMP)
  WHEN regexp_full_match(starloom_text(v), '\d{4}[-/]\d\d?[-/]\d\d?[ T]\d\d?:\d\d(:\d\d(\.\d+)?)? ?(Z|UTC|GMT|[+-]\d\d(:?\d\d)?)')
    THEN TRY_CAST(TRY_CAST(regexp_replace(regexp_replace(starloom_text(v), ' ?(Z|UTC|GMT)$', '+00'), ' ([+-])', '\1') AS TIMESTAMPTZ) AS TIMESTAMP)
  WHEN regexp_full_match(starloom_text(v), '\d{8}|.*\b\d{4}\b.*') THEN starloom_utc(try_strptime(starloom_text(v), [
    '%Y%m%d', '%Y.%m.%d', '%d %b %Y', '%d %B %Y', '%d-%b-%Y', '%b %d, %Y', '%B %d, %Y',
    '%d %b %Y %H:%M:%S', '%d %B %Y %H:%M:%S', '%d-%b-%Y %H:%M:%S', '%b %d, %Y %H:%M:%S', '%B %d, %Y %H:%M:%S',
    '%Y-%m-%d %I:%M:%S %p', '%Y-%m-%d %I:%M %p']), zone_name)
END;

CREATE TEMP MACRO starloom_formatted(v, layout, zone_name) AS CASE
  WHEN starloom_is_time(v) THEN starloom_timestamp(v, zone_name)
  WHEN contains(layout, '%Y') AND NOT regexp_matches(starloom_text(v), '\d{4}') THEN NULL
  WHEN regexp_matches(layout, '%[zZ]') THEN CAST(try_strptime(starloom_text(v), layout) AS TIMESTAMP)
  ELSE starloom_utc(CAST(try_strptime(starloom_text(v), layout) AS TIMESTAMP), zone_name)
END;

CREATE TEMP MACRO starloom_midnight(t) AS CASE WHEN t = date_trunc('day', t) THEN CAST(t AS DATE) END;

CREATE TEMP MACRO starloom_date(v) AS CASE
  WHEN typeof(v) = 'DATE' OR regexp_full_match(CAST(v AS VARCHAR), '\d{4}-\d\d-\d\d') THEN TRY_CAST(v AS DATE)
  ELSE starloom_midnight(starloom_timestamp(v, 'UTC'))
END;
