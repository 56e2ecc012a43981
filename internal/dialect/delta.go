package dialect

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"starloom/internal/sqltext"
	"starloom/spec"
)

// Delta is Spark SQL on Delta Lake tables.
type Delta struct {
	// Databricks adds what Unity Catalog has.
	Databricks bool
}

func (d Delta) Engine() string {
	if d.Databricks {
		return spec.Databricks
	}
	return spec.Spark
}

func (d Delta) Capabilities() Capabilities {
	return Capabilities{
		DeclaresKeys:       d.Databricks,
		RunsBundles:        d.Databricks,
		DeclaresChecks:     true,
		UploadsRows:        true,
		NeedsLease:         true,
		ReviewedMigrations: true,
		BackslashEscapes:   true,
	}
}

func (d Delta) ObjectStore() ObjectStore { return d }

func (d Delta) DefaultCatalog(spec.Target) string {
	if d.Databricks {
		return "main"
	}
	return "spark_catalog"
}

func (d Delta) Quote(name string) string {
	if spec.IsReserved(name) {
		return name
	}
	return d.QuoteExact(name)
}

func (Delta) QuoteExact(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

func (Delta) Text(value string) string { return "'" + sqltext.Escaped(value) + "'" }

// Timestamp relies on the session's zone, which the drivers set to UTC.
func (Delta) Timestamp(value time.Time) string { return DuckDB{}.Timestamp(value) }

func (Delta) Type(t spec.Type) string { return strings.ToUpper(t.String()) }

// Stores accepts a bare DECIMAL for any decimal, as the Databricks driver does not report its size.
func (Delta) Stores(stored string, t spec.Type) bool {
	if t.Kind == spec.Timestamp {
		return stored == "TIMESTAMPTZ"
	}
	return stored == DuckDB{}.Type(t) || stored == "DECIMAL" && t.Kind == spec.Decimal
}

func (Delta) ParamPrefix() string { return ":" }

func (d Delta) Respell(sql string) string {
	if sql = sqltext.RenameClashingAliases(sql); d.Databricks {
		return sqltext.InlineWindows(sql)
	}
	return sqltext.ExpandQualify(sqltext.InlineWindows(sql))
}

func (d Delta) Use(catalog, schema string) string { return "USE " + Qualify(d, catalog, schema) }

// WorkTable is plain Parquet where the catalog allows. It needs no Delta log, as nothing reads it before it is whole.
func (d Delta) WorkTable(name, query string) []string {
	if d.Databricks {
		return DuckDB{}.WorkTable(name, query)
	}
	return []string{"DROP TABLE IF EXISTS " + name, fmt.Sprintf("CREATE TABLE %s USING parquet AS\n%s", name, query)}
}

func (Delta) CanRead(stored string, declared *spec.SourceColumn) bool {
	return canConvert(stored, declared)
}

func (d Delta) Convert(value, stored string, to spec.Type, spelling Spelling) string {
	return convert(d, value, stored, to, spelling)
}

func (d Delta) Misfit(value, converted string) string {
	return misfit(d, value, converted)
}

// Round goes through a decimal, as a cast to an integer cuts the fraction off.
func (d Delta) Round(expression string, to spec.Type) string {
	if to.IsInteger() {
		expression = "CAST(" + expression + " AS DECIMAL(20,0))"
	}
	return cast(d, expression, to)
}

func (d Delta) Matches(text, pattern string) string {
	return text + " RLIKE " + d.Text("^(?:"+pattern+`)\z`)
}

func (d Delta) decode(value string) string {
	return "try_validate_utf8(" + cast(d, value, textType) + ")"
}

// digitsOf relies on Java, which writes no more digits than tell a value from its neighbours.
func (d Delta) digitsOf(value string, _ int) string { return cast(d, value, textType) }

func (Delta) parse(text, layout string) string {
	return "try_to_timestamp(" + text + ", " + layout + ")"
}

// layoutCode doubles a letter only where it must, as the engine then requires two digits.
func (Delta) layoutCode(part layoutPart) string {
	code := map[string]string{"Y": "yyyy", "m": "M", "d": "d", "H": "H", "M": "m", "S": "s", "b": "MMM"}[part.code]
	if part.isPacked && len(code) == 1 {
		return code + code
	}
	return code
}

func (Delta) fromMicroseconds(count string) string { return "timestamp_micros(" + count + ")" }

func (d Delta) clock(text string) string { return tryCast(d, text, timestampType) }

func (d Delta) instant(text string) string { return d.clock(text) }

func (d Delta) cut(value string) string { return cast(d, value, timestampType) }

func (Delta) zonedToUTC(value string) string { return value }

func (Delta) localToUTC(value, zone string) string {
	return "to_utc_timestamp(" + value + ", " + zone + ")"
}

func (Delta) utcToLocal(value, zone string) string {
	return "from_utc_timestamp(" + value + ", " + zone + ")"
}

func (d Delta) JSON(names, values []string) string {
	return "to_json(named_struct(" + namesAndValues(d, names, values) + "))"
}

func (d Delta) JSONField(object, column string) string {
	return "get_json_object(" + object + ", " + d.Text("$['"+column+"']") + ")"
}

func (Delta) Try(expression string) string { return "(" + expression + ")" }

func (Delta) Hash(values []string) string { return "xxhash64(" + strings.Join(values, ", ") + ")" }

func (Delta) AddDays(date, days string) string { return DuckDB{}.AddDays(date, days) }

func (Delta) SecondsBetween(from, to string) string {
	return fmt.Sprintf("CAST(unix_seconds(%s) - unix_seconds(%s) AS DOUBLE)", to, from)
}

func (Delta) LastSet(value string) string { return "last_value(" + value + ") IGNORE NULLS" }

func (Delta) DeleteMatching(table, rows, on string) string {
	return fmt.Sprintf("MERGE INTO %s AS t\nUSING %s AS s\n  ON %s\nWHEN MATCHED THEN DELETE", table, rows, on)
}

func (Delta) RowNumber() string { return "monotonically_increasing_id()" }

func (Delta) Clock() string { return "current_timestamp()" }

func (d Delta) Uploaded(name string, columns []Column) []string {
	casts := make([]string, len(columns))
	for i, c := range columns {
		casts[i] = cast(d, d.Quote(c.Name), c.Type) + " AS " + d.Quote(c.Name)
	}
	return []string{fmt.Sprintf("CREATE OR REPLACE TEMP VIEW %s AS\nSELECT\n  %s\nFROM $uploaded", name, strings.Join(casts, ",\n  "))}
}

// Parquet names the files that a path or glob stands for.
func (d Delta) Parquet(path string) string { return "parquet." + d.QuoteExact(d.address(path)) }

// address gives S3 the scheme that Hadoop knows it by.
func (d Delta) address(path string) string {
	if rest, ok := strings.CutPrefix(path, "s3://"); ok && !d.Databricks {
		return "s3a://" + rest
	}
	return path
}

// Objects decodes the file's path, which Spark gives as a URL. A plus is escaped first, or it would decode as a space.
func (d Delta) Objects() ObjectReading {
	return ObjectReading{IsBetterCopied: d.Databricks, Rows: `(
  SELECT *, _metadata.row_index AS _record,
    url_decode(replace(regexp_replace(_metadata.file_path, '^[^/]+//[^/]+/', ''), '+', '%2B')) AS _object
  FROM $objects
)`}
}

// Hadoop's globs lose their escapes between braces, so each of these becomes a wildcard.
// Should that match another file, its rows are refused as unlisted.
var globSymbols = regexp.MustCompile(`[\\*?\[\]{},]`)

func (d Delta) ObjectParams(_ spec.Target, _, bucket string, keys []string, _ []Field) (map[string]string, error) {
	literal := make([]string, len(keys))
	for i, key := range keys {
		literal[i] = globSymbols.ReplaceAllString(key, "?")
	}
	return map[string]string{"objects": d.Parquet("s3://" + bucket + "/{" + strings.Join(literal, ",") + "}")}, nil
}

func (d Delta) Destination(_ spec.Target, url string) (string, error) {
	return d.Text(d.address(url)), nil
}

// Unload makes an external table, whose files outlive it.
func (d Delta) Unload(scratch, query string, partitions []string) []string {
	drop := "DROP TABLE IF EXISTS " + scratch
	return []string{drop, fmt.Sprintf("CREATE TABLE %s USING parquet PARTITIONED BY (%s) LOCATION $destination AS\n%s", scratch, List(d, partitions), query), drop}
}

func (d Delta) ColumnOptions(comment string) string {
	return commented(d, " COMMENT ", comment)
}

// TableOptions allows renames and wider types, and keeps statistics on the
// bookkeeping columns, which come last and which statements prune by. Without
// deletion vectors, changing one row rewrites its whole file.
func (d Delta) TableOptions(comment string, isLarge bool) string {
	var vectors string
	if isLarge {
		vectors = ",\n  'delta.enableDeletionVectors' = 'true'"
	}
	return " USING delta" + d.ColumnOptions(comment) + `
TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'delta.enableTypeWidening' = 'true', 'delta.dataSkippingNumIndexedCols' = '-1'` + vectors + ")"
}

func (d Delta) Comment(table, column, text string) string {
	if column == "" {
		return fmt.Sprintf("COMMENT ON TABLE %s IS %s", table, d.Text(text))
	}
	return fmt.Sprintf("ALTER TABLE %s ALTER COLUMN %s COMMENT %s", table, d.Quote(column), d.Text(text))
}

func (d Delta) AddColumn(table, column string, t spec.Type, fill string) []string {
	return thenFill(d, fmt.Sprintf("ALTER TABLE %s ADD COLUMNS (%s %s)", table, d.Quote(column), d.Type(t)), table, column, fill)
}

// Retype leaves out dates, which widen only to timestamps without a zone.
func (d Delta) Retype(table, column string, from, to spec.Type) string {
	if !from.WidensTo(to) || from.Kind == spec.Date || from.Kind == spec.BigInt && to.Precision-to.Scale < 20 {
		return ""
	}
	return fmt.Sprintf("ALTER TABLE %s ALTER COLUMN %s TYPE %s", table, d.Quote(column), d.Type(to))
}

func (d Delta) Cluster(table string, columns []string) (set, remove string) {
	return fmt.Sprintf("ALTER TABLE %s CLUSTER BY (%s)", table, List(d, columns)), "ALTER TABLE " + table + " CLUSTER BY NONE"
}

func (d Delta) RenameTable(schema, from, to string) string {
	if !d.Databricks {
		// Spark's own catalog would take the catalog's name for a schema's.
		_, own, _ := strings.Cut(schema, ".")
		return "ALTER TABLE " + schema + "." + d.Quote(from) + " RENAME TO " + own + "." + d.Quote(to)
	}
	return renameWithinSchema(d, schema, from, to)
}

func (d Delta) Require(table, column string) string {
	if !d.Databricks {
		return ""
	}
	return setNotNull(d, table, column)
}

// Tag is a table property where there is no Unity Catalog.
func (d Delta) Tag(table, column, _, name, value string) (set, unset string) {
	subject := "ALTER TABLE " + table
	if !d.Databricks {
		key := d.Text(strings.TrimSuffix("starloom.tag."+name+"."+column, "."))
		return subject + " SET TBLPROPERTIES (" + key + " = " + d.Text(value) + ")", subject + " UNSET TBLPROPERTIES IF EXISTS (" + key + ")"
	}
	if column != "" {
		subject += " ALTER COLUMN " + d.Quote(column)
	}
	return subject + " SET TAGS (" + d.Text(name) + " = " + d.Text(value) + ")", subject + " UNSET TAGS (" + d.Text(name) + ")"
}

func (d Delta) Grant(schema, role string) (useSchema, grantee string) {
	if !d.Databricks {
		return "", ""
	}
	return "GRANT USE SCHEMA ON SCHEMA " + schema + " TO " + d.QuoteExact(role), d.QuoteExact(role)
}

func (Delta) SearchPath([]string) string { return "" }

// AsText gives nothing, because the engine drops the order of a subquery.
func (Delta) AsText(string) string { return "" }

func (Delta) Attach(_, _ string) string { return "" }

// CopyTable sets the table's comment again, as a shallow clone leaves it behind.
func (d Delta) CopyTable(from, to string, details TableDetails) []string {
	return []string{"DROP TABLE IF EXISTS " + to, "CREATE TABLE " + to + " SHALLOW CLONE " + from, d.Comment(to, "", details.Comment)}
}
