-- DuckDB's own casts of text round numbers and drop offsets without a word. These macros
-- give NULL instead. Each tries the commonest spelling first.
-- invoke(lambda _x: ..., value) computes a value once, however often _x is used.

CREATE TEMP MACRO starloom_is_lost(v, converted) AS
  CASE WHEN converted IS NULL THEN trim(CAST(v AS VARCHAR)) <> '' END;

CREATE TEMP MACRO starloom_boolean(v) AS CASE
  WHEN lower(trim(v)) IN ('true', 't', 'yes', 'y', '1') THEN TRUE
  WHEN lower(trim(v)) IN ('false', 'f', 'no', 'n', '0') THEN FALSE
END;

-- A number as plain digits, if some places are enough for it. An exponent moves the point in the text.
CREATE TEMP MACRO starloom_digits(v, places, may_be_rounded := FALSE) AS CASE
  WHEN regexp_full_match(v, '-?\d{1,38}(\.\d{0,' || places || '}0{0,9})?') THEN v
  WHEN may_be_rounded AND regexp_full_match(v, '{rounded}') THEN NULL
  WHEN regexp_full_match(v, '\s*[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?0*\d{1,3})?\s*') THEN invoke(
    lambda _sign, _digits, _point: CASE WHEN _digits = '' OR length(_digits) <= _point + places THEN
      _sign || '0' || rpad(_digits, greatest(_point, 0), '0') || '.' || right(repeat('0', places) || _digits, greatest(length(_digits) - _point, 0))
    END,
    regexp_extract(v, '^\s*(-?)', 1),
    regexp_replace(replace(regexp_extract(v, '[\d.]+'), '.', ''), '0+$', ''),
    CAST(length(regexp_extract(v, '^\s*[+-]?(\d*)', 1)) + coalesce(TRY_CAST(regexp_extract(v, '[eE](\S+)', 1) AS INTEGER), 0) AS INTEGER))
END;

-- The nearest double. A whole number, and one so small that a double has fewer digits for it,
-- must come back from that as it was written.
CREATE TEMP MACRO starloom_double(v) AS invoke(lambda _text, _double: CASE
  WHEN contains(_text, '_') OR contains(_text, '+-') THEN NULL
  WHEN abs(_double) BETWEEN 3e-308 AND 9e15 OR _text IN ('0', '0.0') THEN _double
  WHEN NOT isfinite(_double) THEN CASE WHEN regexp_full_match(_text, '(?i)\s*[+-]?(inf|infinity|nan)\s*') THEN _double END
  WHEN abs(_double) >= 2.2250738585072014e-308 AND NOT regexp_full_match(_text, '\s*[+-]?\d+(\.0*)?\s*') THEN _double
  WHEN invoke(
    lambda _digits: _digits = ''
      OR prefix(replace(printf('%.' || least(greatest(length(_digits) - 1, 0), 400) || 'e', abs(_double)), '.', ''), _digits || 'e'),
    trim(regexp_replace(_text, '[eE].*|\D', '', 'g'), '0')) THEN _double
END, v, TRY_CAST(v AS DOUBLE));

-- A time without an offset, whose year comes first or whose month is named.
CREATE TEMP MACRO starloom_clock(v) AS CASE
  WHEN regexp_full_match(v, '\s*{year}[-/]\d\d?[-/]\d\d?([ T]\d\d?:\d\d(:\d\d(\.\d+)?)?)?\s*') THEN TRY_CAST(v AS TIMESTAMP)
  WHEN regexp_full_match(trim(v), '{year}(\d{4}|\.[\d.]+|-.* [AaPp][Mm])|.*[A-Za-z].*[ -]{year}( +[\d:]+)?') THEN try_strptime(trim(v), [
    '%Y%m%d', '%Y.%m.%d', '%d %b %Y', '%d %B %Y', '%d-%b-%Y', '%b %d, %Y', '%B %d, %Y',
    '%d %b %Y %H:%M:%S', '%d %B %Y %H:%M:%S', '%d-%b-%Y %H:%M:%S', '%b %d, %Y %H:%M:%S', '%B %d, %Y %H:%M:%S',
    '%Y-%m-%d %I:%M:%S %p', '%Y-%m-%d %I:%M %p'])
END;

-- A time with an offset. The commonest one without is turned away first, which is quicker than a pattern.
CREATE TEMP MACRO starloom_instant(v) AS make_timestamp(epoch_us(TRY_CAST(CASE
  WHEN v LIKE '____-__-__ __:__:__' THEN NULL
  WHEN regexp_full_match(v, '{year}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d+)?(Z|{offset})') THEN v
  WHEN regexp_full_match(v, '[\s\p{Zs}]*{year}[-/]\d\d?[-/]\d\d?[ T]\d\d?:\d\d(:\d\d(\.\d+)?)? ?(Z|UTC|GMT|{offset})[\s\p{Zs}]*')
    THEN regexp_replace(regexp_replace(trim(v), '(Z|UTC|GMT)', '+00'), ' ([+-])', '\1')
END AS TIMESTAMPTZ)));

CREATE TEMP MACRO starloom_timestamp(v) AS CASE
  WHEN regexp_full_match(v, '{year}-\d\d-\d\d([ T]\d\d:\d\d:\d\d(\.\d+)?(Z|\+00(:00)?)?)?') THEN TRY_CAST(v AS TIMESTAMP)
  ELSE coalesce(starloom_instant(v), starloom_clock(v))
END;

CREATE TEMP MACRO starloom_midnight(t) AS
  invoke(lambda _time: CASE WHEN _time = date_trunc('day', _time) THEN CAST(_time AS DATE) END, t);

CREATE TEMP MACRO starloom_date(v) AS CASE
  WHEN regexp_full_match(v, '{year}-\d\d-\d\d') THEN TRY_CAST(v AS DATE)
  ELSE starloom_midnight(coalesce(starloom_instant(v), starloom_clock(v)))
END;

-- A clock's time is tried with the offset of the day before and with that of the day after.
-- Around a change of the clocks, neither or both may give that time back.
CREATE TEMP MACRO starloom_utc(local_time, zone_name, if_twice) AS invoke(lambda _local: invoke(
  lambda _earlier, _later: CASE
    WHEN _earlier = _later THEN _earlier
    WHEN NOT isfinite(_local) THEN _local
    WHEN timezone(zone_name, CAST(_earlier AS TIMESTAMPTZ)) <> _local
      THEN CASE WHEN timezone(zone_name, CAST(_later AS TIMESTAMPTZ)) = _local THEN _later END
    WHEN timezone(zone_name, CAST(_later AS TIMESTAMPTZ)) <> _local OR if_twice = 'earlier' THEN _earlier
    WHEN if_twice = 'later' THEN _later
  END,
  make_timestamp(epoch_us(timezone(zone_name, _local - INTERVAL 24 HOUR))) + INTERVAL 24 HOUR,
  make_timestamp(epoch_us(timezone(zone_name, _local + INTERVAL 24 HOUR))) - INTERVAL 24 HOUR), local_time);
